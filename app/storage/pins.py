"""A project's pins: taking them in, taking them back, and reading them for the solver."""

from __future__ import annotations

import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tubegraph.core.corrections import Correction, parse_video, revision_of
from tubegraph.core.errors import TubegraphError, UsageError
from tubegraph.core.pinfile import naming, read_entries, write_entries
from tubegraph.core.pins import Pin
from tubegraph.storage.catalog import Entry, open_catalog
from tubegraph.storage.manifest import PINS, Manifest

if TYPE_CHECKING:
    from tubegraph.project import Project


def read_pins(folder: Path) -> dict[str, Pin]:
    """The pins of the project in `folder`, by video."""
    return {video: Pin(tuple(each.pinned() for each in own)) for video, own in read_corrections(folder).items()}


def read_corrections(folder: Path) -> dict[str, list[Correction]]:
    """The pins as they were given. They are checked again, as the file or a video may have changed since."""
    entries, corrections = _read(folder)
    videos = _videos(folder) if entries else {}
    classes = _classes(videos)
    for video in sorted(entries.keys() & videos.keys()):
        with _blaming_file(), naming(f"{folder / PINS}: {video}"):
            if reason := _lapsed(entries[video], corrections[video], videos[video], classes):
                _warn_once(f"The pin of {video} is kept but not used: {reason}. Pin or unpin the video")
                del corrections[video]
            elif len(now := videos[video].labels) > 1 and len(then := entries[video].get("labels", now)) == 1:
                # The video has gained a class, of which its tubes do not speak.
                corrections[video] = [replace(each, label=each.label or then[0]) for each in corrections[video]]
    return corrections


def pin_file(project: Project, file: str | Path) -> list[str]:
    """Pin every video in a file of corrections or an editor's export, or none. Returns their ids."""
    from tubegraph.exchange import importing

    path = Path(file)
    Manifest.read(project.folder)
    videos = _videos(project.folder)
    if importing.is_foreign(path):
        exported = importing.read_tubes(path, {video: entry.video_info() for video, entry in videos.items()})
        given = {
            video: {"tubes": [Correction(exact=tube, label=label).to_json() for label, tube in tubes]}
            for video, tubes in exported.items()
        }
    else:
        given = read_entries(path)
    with naming(path):
        if not given:
            raise UsageError("it names no video")
        ids = [project.resolve(name) for name in given]
        [(video, count)] = Counter(ids).most_common(1)
        if count > 1:
            raise UsageError(f"it has {count} entries for {video}; keep one")
        checked = _checked(dict(zip(ids, given.values(), strict=True)), videos)
    with _editing(project.folder) as stored:
        stored |= {video: stored.get(video, {}) | entry for video, entry in checked.items()}
    return sorted(checked)


def unpin(project: Project, names: Iterable[str]) -> list[str]:
    """Take back the pins of all these videos, or of none. Returns their ids."""
    with _editing(project.folder) as stored:
        # A pin outlives its video, which the project then no longer knows.
        ids = sorted({name if name in stored else project.resolve(name) for name in names})
        for video in ids:
            if stored.pop(video, None) is None:
                raise UsageError(f"{video} has no pin")
    return ids


def replace_pin(folder: Path, video: str, entry: object | None, revision: str) -> None:
    """Pin one video, or unpin it with None, unless its pin is no longer that of `revision`."""
    videos = _videos(folder)
    with _editing(folder) as stored:
        old = stored.pop(video, None)
        standing = old and parse_video(old)
        if old and _lapsed(old, standing, videos[video], _classes(videos)):
            standing = None
        if revision_of(standing) != revision:
            raise TubegraphError(f"the pin of {video} was changed elsewhere in the meantime")
        if entry is not None:
            stored[video] = (old or {}) | _checked({video: entry}, videos)[video]


def move_pins(folder: Path, moves: Mapping[str, str]) -> None:
    """Let pins follow their videos. `moves` gives each new id by its old one."""
    if moves.keys() & _read(folder)[0].keys():
        with _editing(folder) as stored:
            stored.update({new: stored.pop(old) for old, new in moves.items() if old in stored})


def _checked(given: Mapping[str, Any], videos: Mapping[str, Entry]) -> dict[str, Any]:
    """The entries as they are stored: with explicit keys, and with what the video was like when it was pinned."""
    classes = _classes(videos)
    checked = {}
    for video, entry in given.items():
        with naming(video):
            if video not in videos:
                raise UsageError("it was skipped, so it has no frames to pin")
            own, info = videos[video], videos[video].video_info()
            corrections = parse_video(entry, single_frame=info.frames == 1)
            size = entry.get("size", [entry.get("width", info.width), entry.get("height", info.height)])
            if corrections and size != [info.width, info.height]:
                raise UsageError(f"its boxes are for a picture of {size}, and the video is {info.width}×{info.height}")
            for correction in corrections:
                correction.check(info)
            tubes = [_labelled(each, own.labels, classes).to_json() for each in corrections]
            checked[video] = _description(own) | {"tubes": tubes}
    return checked


def _description(video: Entry) -> dict[str, Any]:
    info = video.video_info()
    return {"labels": list(video.labels), "frames": info.frames, "size": [info.width, info.height]}


def _lapsed(entry: Mapping[str, Any], corrections: Sequence[Correction], video: Entry, classes: set[str]) -> str | None:
    """Why a change of the video has made its pin wrong, if one has. A pin that never fitted is refused."""
    now, info = _description(video), video.video_info()
    then = {key: entry.get(key, value) for key, value in now.items()}
    if not corrections:
        # It spoke of the old class, and is often the very reason for the move. A renamed class is no move.
        left = [label for label in classes.difference(video.labels) if then["labels"] == [label]]
        return f'it says "no action" of {left[0]}, which the video has left' if left else None
    if then["size"] != now["size"]:
        return f"the picture's size has changed to {info.width}×{info.height}"
    try:
        for correction in corrections:
            correction.check(info)
            if correction.label not in (None, *video.labels):
                raise UsageError(f"a tube is labelled {correction.label}, which is not a class of the video")
    except UsageError as error:
        if then == now:
            raise
        return str(error)
    return None


def _labelled(correction: Correction, own: tuple[str, ...], classes: set[str]) -> Correction:
    """With a label only where the video has several classes. Editors' own labels, like "person", say nothing."""
    if correction.label in classes and correction.label not in own:
        raise UsageError(f"a tube is labelled {correction.label}, but the video's class is {' and '.join(own)}")
    if len(own) == 1:
        return replace(correction, label=None)
    if correction.label not in own:
        raise UsageError(f'the video has several classes, so each tube needs a "label": {" or ".join(own)}')
    return correction


def _videos(folder: Path) -> dict[str, Entry]:
    with open_catalog(folder) as catalog:
        return {video: entry for video, entry in catalog.entries().items() if entry.info and not entry.problem}


def _classes(videos: Mapping[str, Entry]) -> set[str]:
    return {label for entry in videos.values() for label in entry.labels}


def _read(folder: Path) -> tuple[dict[str, Any], dict[str, list[Correction]]]:
    """The stored entries, and what they mean."""
    path = folder / PINS
    corrections = {}
    with _blaming_file():
        entries = read_entries(path) if path.exists() else {}
        for video, entry in entries.items():
            with naming(f"{path}: {video}"):
                corrections[video] = parse_video(entry)
    return entries, corrections


@contextmanager
def _editing(folder: Path) -> Iterator[dict[str, Any]]:
    """Yield the stored entries under the lock, and write them back if the block succeeds."""
    from filelock import FileLock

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
