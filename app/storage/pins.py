"""A project's pins: taking them in, taking them back, and reading those that hold for its videos as they are now."""

import logging
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from filelock import FileLock

from tubegraph.core.errors import TubegraphError, UsageError
from tubegraph.core.pinfile import read_entries, write_entries
from tubegraph.core.pins import Pin, revision_of
from tubegraph.core.user_files import naming
from tubegraph.storage.catalog import Entry, open_catalog
from tubegraph.storage.manifest import PINS
from tubegraph.storage.pin_scope import (
    checked_pin,
    classes_of,
    in_force,
    other_footage,
    relabelled,
    usable,
    with_classes,
)


def read_pins(folder: Path) -> dict[str, Pin]:
    """The pins in force, by video. They are checked again, as the file or a video may have changed since."""
    _, pins = _read(folder)
    videos = pinnable(folder) if pins else {}
    classes = classes_of(videos)
    for video in sorted(pins.keys() & videos.keys()):
        with _blaming_file(), naming(f"{folder / PINS}: {video}"):
            made, now = pins.pop(video), videos[video]
            if not (reason := other_footage(made, now)):
                if pin := in_force(made, now, classes):
                    pins[video] = pin
                    continue
                reason = f"it was made for {' and '.join(made.labels or ['no class'])}, which the video has left"
            _warn_once(f"The pin of {video} is kept but not used: {reason}. Pin or unpin the video")
    return pins


def store_pins(folder: Path, pins: Mapping[str, Pin], videos: Mapping[str, Entry]) -> None:
    """Keep checked pins, each in the place of what was pinned of its classes."""
    classes = classes_of(videos)
    with _editing(folder) as stored:
        for video, pin in pins.items():
            _store(stored, videos[video], classes, pin, replacing=pin.labels or ())


def unpin(folder: Path, names: Iterable[str], resolve: Callable[[str], str]) -> list[str]:
    """Take back the pins of all these videos, or of none. Returns their ids."""
    with _editing(folder) as stored:
        # A pin outlives its video, which the project then no longer knows.
        ids = sorted({name if name in stored else resolve(name) for name in names})
        for video in ids:
            if stored.pop(video, None) is None:
                raise UsageError(f"{video} has no pin")
    return ids


def replace_pin(folder: Path, video: str, entry: object | None, revision: str, label: str | None = None) -> None:
    """Pin one video, or unpin it with None, unless its whole pin is no longer that of `revision`.

    With `label`, the entry holds the tubes of that class alone, none for "no action here", and what is pinned of the
    video's other classes stays as it is. Without, it replaces the whole pin, so `Pin.to_json` restores an earlier one.
    """
    videos = pinnable(folder)
    classes, now = classes_of(videos), usable(video, videos)
    if label is not None and label not in now.labels:
        raise UsageError(f"{video} is not in the class {label}")
    pin = None if entry is None else checked_pin(video, entry, videos, classes, label)
    with _editing(folder) as stored:
        old = Pin.from_json(stored[video]) if video in stored else None
        standing = in_force(old, now, classes) if old and not other_footage(old, now) else None
        if revision_of(standing) != revision:
            raise TubegraphError(f"the pin of {video} was changed elsewhere in the meantime")
        _store(stored, now, classes, pin, replacing=now.labels if label is None else [label])


def bind_pins(folder: Path) -> None:
    """Write down the footage and classes of the pins that lack a fingerprint. Call it before any video changes."""
    path = folder / PINS
    with _blaming_file():
        entries = read_entries(path) if path.exists() else {}
    unbound = [video for video, entry in entries.items() if isinstance(entry, dict) and "fingerprint" not in entry]
    videos = pinnable(folder) if unbound else {}
    if videos.keys().isdisjoint(unbound):
        return
    classes = classes_of(videos)
    with _editing(folder) as stored:
        for video in videos.keys() & stored.keys() & set(unbound):
            with _blaming_file(), naming(f"{path}: {video}"):
                if not other_footage(Pin.from_json(stored[video]), videos[video]):
                    _store(stored, videos[video], classes, None, replacing=())


def move_pins(folder: Path, moves: Mapping[str, str]) -> None:
    """Let pins follow their videos, before the catalog does. `moves` gives each new id by its old one."""
    _, pins = _read(folder)
    if moves.keys().isdisjoint(pins):
        return
    videos = pinnable(folder)
    # A pin that was made on other footage than the one that moves stays behind.
    moving = [
        old for old in moves.keys() & pins.keys() if not (old in videos and other_footage(pins[old], videos[old]))
    ]
    renamed = _renamed_folders(videos, moves)
    with _editing(folder) as stored:
        for old, entry in {old: stored.pop(old) for old in moving if old in stored}.items():
            _set_aside(stored, moves[old])
            stored[moves[old]] = entry
            if (labels := pins[old].labels) and not pins[old].tubes:
                # Under both names, since a label list may go on giving the old one.
                entry["labels"] = sorted({*labels, *(renamed.get(label, label) for label in labels)})
            elif labels and len(labels) == 1 and labels[0] in renamed:
                entry |= relabelled(pins[old], renamed[labels[0]]).to_json()


def _renamed_folders(videos: Mapping[str, Entry], moves: Mapping[str, str]) -> dict[str, str]:
    """The new name of each class whose folder has moved as a whole to a name that was no class."""
    targets: dict[str, list[str]] = {}
    for video, entry in videos.items():
        for label in entry.labels:
            moved = video in moves and video.startswith(f"{label}/")
            targets.setdefault(label, []).append(moves[video].split("/")[0] if moved else label)
    # The move of a class's only video may as well correct its label.
    whole = {label: to[0] for label, to in targets.items() if len(to) > 1 and len(set(to)) == 1}
    return {label: name for label, name in whole.items() if name not in targets}


def _store(stored: dict[str, Any], now: Entry, classes: set[str], pin: Pin | None, replacing: Collection[str]) -> None:
    """Put a checked pin in the place of what a video's entry says of some classes. The rest of the entry stays."""
    parts = [pin] if pin else []
    if now.id in stored:
        old = Pin.from_json(stored[now.id])
        if other_footage(old, now, strict=False):
            _set_aside(stored, now.id)
        else:
            old = with_classes(old, now, classes)
            parts.insert(0, old.only([label for label in old.labels or () if label not in replacing]))
    labels = sorted(label for part in parts for label in part.labels or ())
    if not labels:
        stored.pop(now.id, None)
        return
    info = now.video_info()
    tubes = tuple(tube for part in parts for tube in part.tubes)
    whole = Pin(tubes, tuple(labels), now.fingerprint or None, info.frames, (info.width, info.height))
    stored[now.id] = stored.get(now.id, {}) | (relabelled(whole, labels[0]) if len(labels) == 1 else whole).to_json()


def _set_aside(stored: dict[str, Any], video: str) -> None:
    """Keep an entry, under a name of no video, when the pin of other footage needs its place."""
    if video in stored:
        name = f"{video} (earlier footage)"
        _set_aside(stored, name)
        stored[name] = stored.pop(video)


def pinnable(folder: Path) -> dict[str, Entry]:
    with open_catalog(folder) as catalog:
        return {video: entry for video, entry in catalog.entries().items() if entry.info and not entry.problem}


def _read(folder: Path) -> tuple[dict[str, Any], dict[str, Pin]]:
    """The stored entries, and what they mean."""
    path = folder / PINS
    pins = {}
    with _blaming_file():
        entries = read_entries(path) if path.exists() else {}
        for video, entry in entries.items():
            with naming(f"{path}: {video}"):
                pins[video] = Pin.from_json(entry)
    return entries, pins


@contextmanager
def _editing(folder: Path) -> Iterator[dict[str, Any]]:
    """Yield the stored entries under the lock, and write them back if the block succeeds."""
    with FileLock(folder / ".pins.lock"):
        entries, _ = _read(folder)
        yield entries
        write_entries(folder / PINS, entries)


@contextmanager
def _blaming_file() -> Iterator[None]:
    """A fault in the stored file is no fault of the command that met it."""
    try:
        yield
    except UsageError as error:
        raise TubegraphError(f"{error} (mend the file by hand; it was left as it is)") from None


@cache
def _warn_once(message: str) -> None:
    logging.getLogger(__name__).warning(message)
