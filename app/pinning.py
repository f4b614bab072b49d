"""A project's pins: taking them in, taking them back, and reading them for the solver."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tubegraph.core.corrections import Correction, parse_video
from tubegraph.core.errors import TubegraphError, UsageError
from tubegraph.core.pinfile import naming, read_entries, write_entries
from tubegraph.core.pins import Pin

if TYPE_CHECKING:
    from tubegraph.project import Project

PINS = "pins.json"


def read_pins(folder: Path) -> dict[str, Pin]:
    """The pins of the project in `folder`, by video."""
    _, corrections = _read(folder)
    return {video: Pin(tuple(each.pinned() for each in own)) for video, own in corrections.items()}


def pin_file(project: Project, file: str | Path) -> list[str]:
    """Pin every video in a file of corrections or an editor's export, or none. Returns their ids."""
    from tubegraph.exchange import importing

    path = Path(file)
    if not path.exists():
        raise UsageError(f"{path}: no such file")
    if importing.is_foreign(path):
        infos = {video: project.info(video) for videos in project.classes().values() for video in videos}
        exported = importing.read_tubes(path, infos)
        entries = {
            video: {"tubes": [Correction(exact=tube, label=label).to_json() for label, tube in tubes]}
            for video, tubes in exported.items()
        }
    else:
        entries = read_entries(path)
    with naming(path):
        if not entries:
            raise UsageError("it names no video")
        checked = _checked(project, entries)
    with _editing(project.folder) as stored:
        stored.update(checked)
    return sorted(checked)


def unpin(project: Project, videos: Iterable[str]) -> list[str]:
    """Take back the pins of all these videos, or of none. Returns their ids."""
    with _editing(project.folder) as stored:
        # A pin outlives its video, which the project then no longer knows.
        ids = sorted({name if name in stored else project.resolve(name) for name in videos})
        for video in ids:
            if stored.pop(video, None) is None:
                raise UsageError(f"{video} has no pin")
    return ids


def _checked(project: Project, entries: Mapping[str, Any]) -> dict[str, Any]:
    """The entries as they are stored: under the videos' ids, with explicit keys."""
    classes = {label: set(videos) for label, videos in project.classes().items()}
    checked: dict[str, Any] = {}
    for name, entry in entries.items():
        video = project.resolve(name)
        with naming(name):
            if video in checked:
                raise UsageError(f"this is a second entry for {video}")
            info = project.info(video)
            corrections = parse_video(entry, single_frame=info.frames == 1)
            for correction in corrections:
                correction.check(info)
            checked[video] = {"tubes": [_labelled(each, video, classes).to_json() for each in corrections]}
    return checked


def _labelled(correction: Correction, video: str, classes: Mapping[str, set[str]]) -> Correction:
    """With a label only where the video has several classes. Editors' own labels, like "person", say nothing."""
    own = sorted(label for label, videos in classes.items() if video in videos)
    if correction.label in classes and correction.label not in own:
        raise UsageError(f"a tube is labelled {correction.label}, but the video's class is {' and '.join(own)}")
    if len(own) == 1:
        return replace(correction, label=None)
    if correction.label not in own:
        raise UsageError(f'the video has several classes, so each tube needs a "label": {" or ".join(own)}')
    return correction


def _read(folder: Path) -> tuple[dict[str, Any], dict[str, list[Correction]]]:
    path = folder / PINS
    try:
        entries = read_entries(path) if path.exists() else {}
        corrections = {}
        for video, entry in entries.items():
            with naming(f"{path}: {video}"):
                corrections[video] = parse_video(entry)
    except UsageError as error:
        raise TubegraphError(f"{error} (mend the file by hand; it was left as it is)") from None
    return entries, corrections


@contextmanager
def _editing(folder: Path) -> Iterator[dict[str, Any]]:
    """Yield the stored entries under the lock, and write them back if the block succeeds."""
    from filelock import FileLock

    with FileLock(folder / f".{PINS}.lock"):
        entries, _ = _read(folder)
        yield entries
        write_entries(folder / PINS, entries)
