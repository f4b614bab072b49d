"""A project's pins: taking them in, taking them back, and reading those that hold for its videos as they are now."""

from __future__ import annotations

import logging
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any, Protocol

from filelock import FileLock

from tubegraph.core.errors import TubegraphError, UsageError
from tubegraph.core.names import composed
from tubegraph.core.pinfile import naming, read_entries, write_entries
from tubegraph.core.pins import Pin, PinnedTube, revision_of
from tubegraph.core.results import Annotation
from tubegraph.core.video_ids import VideoIds
from tubegraph.storage.catalog import Entry, open_catalog
from tubegraph.storage.manifest import PINS, Manifest


class Project(Protocol):
    folder: Path

    def resolve(self, name: str, /) -> str: ...

    def annotations(self) -> Mapping[str, Annotation]: ...


def read_pins(folder: Path) -> dict[str, Pin]:
    """The pins in force, by video. They are checked again, as the file or a video may have changed since."""
    _, pins = _read(folder)
    videos = _videos(folder) if pins else {}
    classes = _classes(videos)
    for video in sorted(pins.keys() & videos.keys()):
        with _blaming_file(), naming(f"{folder / PINS}: {video}"):
            made, now = pins.pop(video), videos[video]
            if not (reason := _other_footage(made, now)):
                if pin := _in_force(made, now, classes):
                    pins[video] = pin
                    continue
                reason = f"it was made for {' and '.join(made.labels or ['no class'])}, which the video has left"
            _warn_once(f"The pin of {video} is kept but not used: {reason}. Pin or unpin the video")
    return pins


def pin_file(project: Project, file: str | Path) -> list[str]:
    """Pin every video in a file of corrections or an editor's export, or none. Returns their ids."""
    from tubegraph.exchange import importing

    path = Path(file)
    Manifest.read(project.folder)
    videos = _videos(project.folder)
    classes, known = _classes(videos), VideoIds(videos)
    if importing.is_foreign(path):
        exported = importing.read_tubes(path, {video: entry.video_info() for video, entry in videos.items()})
        given = {
            video: {"tubes": [PinnedTube(exact=tube, label=label) for label, tube in tubes]}
            for video, tubes in exported.items()
        }
    else:
        given = read_entries(path)
    with naming(path):
        if not given:
            raise UsageError("it names no video")
        ids = [found[0] if len(found := known.matches(name)) == 1 else project.resolve(name) for name in given]
        [(video, count)] = Counter(ids).most_common(1)
        if count > 1:
            raise UsageError(f"it has {count} entries for {video}; keep one")
        entries = dict(zip(ids, given.values(), strict=True))
        pins = {video: _checked(video, entry, videos, classes) for video, entry in entries.items()}
        pins = _stated(project, pins, entries)
        if not pins:
            raise UsageError('it only repeats that no tube was found; for "no action here", set "reviewed" to true')
    with _editing(project.folder) as stored:
        for video, pin in pins.items():
            _store(stored, videos[video], classes, pin, replacing=pin.labels or ())
    return sorted(pins)


def unpin(project: Project, names: Iterable[str]) -> list[str]:
    """Take back the pins of all these videos, or of none. Returns their ids."""
    with _editing(project.folder) as stored:
        # A pin outlives its video, which the project then no longer knows.
        ids = sorted({name if name in stored else project.resolve(name) for name in names})
        for video in ids:
            if stored.pop(video, None) is None:
                raise UsageError(f"{video} has no pin")
    return ids


def replace_pin(folder: Path, video: str, entry: object | None, revision: str, label: str | None = None) -> None:
    """Pin one video, or unpin it with None, unless its whole pin is no longer that of `revision`.

    With `label`, the entry holds the tubes of that class alone, none for "no action here", and what is pinned of the
    video's other classes stays as it is. Without, it replaces the whole pin, so `Pin.to_json` restores an earlier one.
    """
    videos = _videos(folder)
    classes, now = _classes(videos), _usable(video, videos)
    if label is not None and label not in now.labels:
        raise UsageError(f"{video} is not in the class {label}")
    pin = None if entry is None else _checked(video, entry, videos, classes, label)
    with _editing(folder) as stored:
        old = Pin.from_json(stored[video]) if video in stored else None
        standing = _in_force(old, now, classes) if old and not _other_footage(old, now) else None
        if revision_of(standing) != revision:
            raise TubegraphError(f"the pin of {video} was changed elsewhere in the meantime")
        _store(stored, now, classes, pin, replacing=now.labels if label is None else [label])


def bind_pins(folder: Path) -> None:
    """Write down the footage and classes of the pins that lack a fingerprint. Call it before any video changes."""
    path = folder / PINS
    with _blaming_file():
        entries = read_entries(path) if path.exists() else {}
    unbound = [video for video, entry in entries.items() if isinstance(entry, dict) and "fingerprint" not in entry]
    videos = _videos(folder) if unbound else {}
    if videos.keys().isdisjoint(unbound):
        return
    classes = _classes(videos)
    with _editing(folder) as stored:
        for video in videos.keys() & stored.keys() & set(unbound):
            with _blaming_file(), naming(f"{path}: {video}"):
                if not _other_footage(Pin.from_json(stored[video]), videos[video]):
                    _store(stored, videos[video], classes, None, replacing=())


def move_pins(folder: Path, moves: Mapping[str, str]) -> None:
    """Let pins follow their videos, before the catalog does. `moves` gives each new id by its old one."""
    _, pins = _read(folder)
    if moves.keys().isdisjoint(pins):
        return
    videos = _videos(folder)
    # A pin that was made on other footage than the one that moves stays behind.
    moving = [
        old for old in moves.keys() & pins.keys() if not (old in videos and _other_footage(pins[old], videos[old]))
    ]
    renamed = _renamed_folders(videos, moves)
    with _editing(folder) as stored:
        for old, entry in {old: stored.pop(old) for old in moving if old in stored}.items():
            _set_aside(stored, moves[old])
            stored[moves[old]] = entry
            if (labels := pins[old].labels) and len(labels) == 1 and labels[0] in renamed:
                entry |= _relabelled(pins[old], renamed[labels[0]]).to_json()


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


def _checked(
    video: str, entry: object, videos: Mapping[str, Entry], classes: set[str], label: str | None = None
) -> Pin:
    """A given entry, with the classes that it speaks for and the class of each tube."""
    with naming(video):
        now = _usable(video, videos)
        info = now.video_info()
        pin = Pin.from_json(entry, single_frame=info.frames == 1)
        if pin.fingerprint not in (None, now.fingerprint):
            raise UsageError('it was pinned on other footage; if that shows the same, delete its "fingerprint"')
        if pin.tubes and pin.size and pin.size != (info.width, info.height):
            width, height = pin.size
            raise UsageError(
                f"its boxes are for a picture of {width:g}×{height:g}, and the video is {info.width}×{info.height}"
            )
        for tube in pin.tubes:
            tube.check(info)
        # Names that are no class of the project, like an editor's "person", say nothing.
        named = classes.intersection(map(composed, pin.labels or ()))
        own = [label] if label else [each for each in now.labels if each in named or not named]
        if not own:
            raise UsageError(f"it is for {' and '.join(sorted(named))}, but the video's class is {now.labels[0]}")
        tubes = tuple(replace(tube, label=_class_of(tube, own, classes)) for tube in pin.tubes)
        # Silence on a class is not "no action".
        spoken = own if named or not tubes else {tube.label for tube in tubes}
        return Pin(tubes, tuple(each for each in own if each in spoken))


def _class_of(tube: PinnedTube, own: list[str], classes: set[str]) -> str:
    label = composed(tube.label or "")
    if label in own:
        return label
    if label in classes:
        raise UsageError(f"a tube is labelled {label}, but the pin's class is {' and '.join(own)}")
    if len(own) > 1:
        raise UsageError(f'the video has several classes, so each tube needs a "label": {" or ".join(own)}')
    return own[0]


def _stated(project: Project, pins: Mapping[str, Pin], entries: Mapping[str, Any]) -> dict[str, Pin]:
    """Without what a copy of annotations.json only repeats: that the solver found no tube is not "no action"."""
    stated, solved = dict(pins), cache(project.annotations)
    for video, pin in pins.items():
        labels = pin.labels or ()
        if entries[video].get("reviewed") is False and any(map(pin.rejects, labels)):
            found = {instance.label for instance in solved()[video].instances} if video in solved() else set()
            stated[video] = pin.only([label for label in labels if label in found or not pin.rejects(label)])
    return {video: pin for video, pin in stated.items() if pin.labels}


def _store(stored: dict[str, Any], now: Entry, classes: set[str], pin: Pin | None, replacing: Collection[str]) -> None:
    """Put a checked pin in the place of what a video's entry says of some classes. The rest of the entry stays."""
    parts = [pin] if pin else []
    if now.id in stored:
        old = Pin.from_json(stored[now.id])
        if _other_footage(old, now, strict=False):
            _set_aside(stored, now.id)
        else:
            old = _with_classes(old, now, classes)
            parts.insert(0, old.only([label for label in old.labels or () if label not in replacing]))
    labels = sorted(label for part in parts for label in part.labels or ())
    if not labels:
        stored.pop(now.id, None)
        return
    info = now.video_info()
    tubes = tuple(tube for part in parts for tube in part.tubes)
    whole = Pin(tubes, tuple(labels), now.fingerprint, info.frames, (info.width, info.height))
    stored[now.id] = stored.get(now.id, {}) | (_relabelled(whole, labels[0]) if len(labels) == 1 else whole).to_json()


def _set_aside(stored: dict[str, Any], video: str) -> None:
    """Keep an entry, under a name of no video, when the pin of other footage needs its place."""
    if video in stored:
        name = f"{video} (earlier footage)"
        _set_aside(stored, name)
        stored[name] = stored.pop(video)


def _other_footage(pin: Pin, now: Entry, strict: bool = True) -> str | None:
    """Why the video is not the one that was pinned, if it is not. With `strict`, a pin that never fitted is refused."""
    info = now.video_info()
    if pin.size not in (None, (info.width, info.height)):
        return f"the picture's size has changed to {info.width}×{info.height}"
    if pin.fingerprint not in (None, now.fingerprint):
        return "it was made on other footage"
    changed = pin.frames not in (None, info.frames)
    if changed and pin.fingerprint is None:
        return f"it was made on footage of {pin.frames:g} frames, and this has {info.frames}"
    try:
        for tube in pin.tubes:
            tube.check(info)
    except UsageError as error:
        if changed:
            return str(error)
        if strict:
            raise
    return None


def _with_classes(pin: Pin, now: Entry, classes: set[str]) -> Pin:
    """A stored pin with the classes that it was made for, under their present names."""
    if pin.labels is None:
        # Written by hand.
        named = {tube.label for tube in pin.tubes}
        labels = now.labels if None in named or not named else sorted(filter(None, named))
        return replace(pin, labels=tuple(labels))
    renamed = len(pin.labels) == len(now.labels) == 1 and pin.labels[0] not in classes
    # A class also vanishes when its last video leaves, and "no action" is often the very reason for that move.
    return _relabelled(pin, now.labels[0]) if renamed and (pin.tubes or pin.fingerprint is None) else pin


def _in_force(pin: Pin, now: Entry, classes: set[str]) -> Pin | None:
    """What a stored pin says of the video's present classes. Tubes are labelled only if there are several."""
    pin = _with_classes(pin, now, classes)
    if strange := {tube.label for tube in pin.tubes} - {None, *(pin.labels or ())}:
        raise UsageError(f'a tube is labelled {strange.pop()}, which is not among its "labels"')
    own = pin.only(now.labels)
    if not own.labels:
        return None
    return _relabelled(own, now.labels[0]) if len(now.labels) == 1 else own


def _relabelled(pin: Pin, label: str) -> Pin:
    return replace(pin, labels=(label,), tubes=tuple(replace(tube, label=None) for tube in pin.tubes))


def _usable(video: str, videos: Mapping[str, Entry]) -> Entry:
    if video not in videos:
        raise UsageError("it was skipped, so it has no frames to pin")
    return videos[video]


def _videos(folder: Path) -> dict[str, Entry]:
    with open_catalog(folder) as catalog:
        return {video: entry for video, entry in catalog.entries().items() if entry.info and not entry.problem}


def _classes(videos: Mapping[str, Entry]) -> set[str]:
    return {label for entry in videos.values() for label in entry.labels}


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
