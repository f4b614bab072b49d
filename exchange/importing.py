"""Tubes from other tools' files: CVAT, Label Studio, MOT and AVA. Nothing here runs or unpickles what it reads."""

import logging
import re
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import ExitStack
from pathlib import Path

from tubegraph.core.errors import UsageError
from tubegraph.core.names import composed
from tubegraph.core.records import VideoInfo
from tubegraph.core.tube_checks import check_last_frame
from tubegraph.core.user_files import naming
from tubegraph.exchange.formats import ava, cvat, label_studio, mot
from tubegraph.exchange.import_files import SUFFIXES, File, find_files, start_of
from tubegraph.exchange.readings import Context, Labelled, Reading, inside

READERS: dict[str, Callable[[File, Context], Iterator[Reading]]] = {
    "CVAT": cvat.read,
    "Label Studio": label_studio.read,
    "MOT": mot.read,
    "AVA": ava.read,
}
_MOST_WARNINGS = 10


def is_foreign(path: Path) -> bool:
    """Whether this is for `read_tubes`, rather than one of Tubegraph's own JSON files."""
    if not path.is_file():
        return path.is_dir()
    return start_of(path).startswith("[") if path.suffix.lower() == ".json" else not start_of(path).startswith("{")


def read_tubes(
    path: Path,
    videos: Mapping[str, VideoInfo],
    labels: Mapping[str, Collection[str]] | None = None,
    *,
    own_classes: bool = False,
) -> dict[str, list[Labelled]]:
    """The tubes in a file, zip or folder by video id, cut to the picture. What is passed over is logged.

    A video is there only if the file speaks of all its frames. An empty list is one that it says shows no action.

    Args:
        labels: Each video's classes. With them, a tube's label is a class of the project, or None for the video's
            own, and tubes of other things are left out. Without them, labels are as the file has them.
        own_classes: Also leave out the tubes of the project's other classes, as a pin has no place for them.
    """
    readings = _read(path, Context(path, videos))
    if labels is not None:
        _name_classes([reading for reading in readings if not reading.unusable], labels, own_classes)
    tubes, remarks = {}, []
    for reading in readings:
        video, unread = reading.video, " and ".join(sorted(reading.unread)[:3])
        if reading.unusable or (unread and not reading.tubes):
            remarks.append(f"{reading.file} is not used for {video}: {reading.unusable or f'it has only {unread}'}.")
            continue
        if unread:
            remarks.append(f"{reading.file}: passed over {unread} in {video}.")
        with naming(f"{reading.file}: {video}"):
            tubes[video] = [_cut(pair, videos[video]) for pair in reading.tubes]
    if not tubes:
        raise UsageError(remarks[0] if remarks else f"{path} holds no finished annotation.")
    if len(remarks) > _MOST_WARNINGS:
        unused = len(readings) - len(tubes)
        remarks[_MOST_WARNINGS:] = [f"That is so for {len(remarks)} videos, of which {unused} are not used."]
    for remark in remarks:
        logging.getLogger(__name__).warning(remark)
    return tubes


def _read(path: Path, context: Context) -> list[Reading]:
    if not path.exists():
        raise UsageError(f"{path} does not exist.")
    found: list[Reading] = []
    try:
        with ExitStack() as archives:
            format, files = _one_format(path, find_files(path, archives))
            for file in files:
                with naming(file):
                    found += READERS[format](file, context)
    except (OSError, EOFError, zipfile.BadZipFile, zlib.error, NotImplementedError) as error:
        raise UsageError(f"Cannot read {path}: {error}.") from error
    readings: dict[str, Reading] = {}
    for reading in found:
        if reading.video not in readings or readings[reading.video].unusable:
            readings[reading.video] = reading
        elif not reading.unusable:
            raise UsageError(f"{path} annotates {reading.video} more than once. Keep the one that is right.")
    return list(readings.values())


def _name_classes(readings: list[Reading], labels: Mapping[str, Collection[str]], own_classes: bool) -> None:
    """Where a file's labels name classes, keep the tubes of those. Elsewhere one label a class stands for its actor."""
    classes = {label for own in labels.values() for label in own}
    spellings = {_plain(label): label for label in classes}
    if len(spellings) < len(classes):  # The project itself tells such spellings apart.
        spellings = {}

    def class_of(label: str) -> str | None:
        return label if label in classes else spellings.get(_plain(label))

    offered: dict[str, set[str]] = defaultdict(set)
    for reading in readings:
        offered[str(reading.file)].update(reading.offered, (label for label, _ in reading.tubes if label))
    names_classes = {file: any(map(class_of, own)) for file, own in offered.items()}
    stand_ins: dict[frozenset[str], str] = {}
    for reading in readings:
        own, given, reading.tubes = labels[reading.video], reading.tubes, []
        for label, tube in given:
            if not label or not (reading.actions or names_classes[str(reading.file)]):
                if label and (other := stand_ins.setdefault(frozenset(own), label)) != label:
                    raise UsageError(
                        f"{reading.file} has tubes of both {other!r} and {label!r}, and neither is a class. "
                        f"Name the actor's label {min(own)!r}, in the editor, in labels.txt or in a .pbtxt label map."
                    )
                reading.tubes.append((None, tube))
            elif (found := class_of(label)) and (found in own or not own_classes):
                reading.tubes.append((found, tube))
            else:
                reading.unread.add(f"tubes of {label!r} (the class is {' and '.join(map(repr, own))})")


def _plain(label: str) -> str:
    """`High Jump`, `high_jump` and `HighJump` are one name."""
    return re.sub(r"[\s_-]", "", composed(label)).casefold()


def _cut(labelled: Labelled, info: VideoInfo) -> Labelled:
    label, tube = labelled
    check_last_frame(tube.last, info)
    if not (seen := inside(tube, info)):
        raise UsageError(f"a tube lies outside the {info.width}×{info.height} picture")
    return label, seen


def _one_format(path: Path, files: list[File]) -> tuple[str, list[File]]:
    """The one format among the files, and those that are in it."""
    sequences = any(file.name == "gt.txt" for file in files)
    formats: dict[str, list[File]] = {}
    for file in files:
        format = _format_of(file)
        if format and not (format == "MOT" and sequences and file.name != "gt.txt"):
            formats.setdefault(format, []).append(file)
    if not formats:
        raise UsageError(f"{path} holds no CVAT for video XML, Label Studio JSON, MOT tracks or AVA CSV.")
    if len(formats) > 1:
        examples = " and ".join(f"{format} ({files[0]})" for format, files in formats.items())
        raise UsageError(f"{path} mixes {examples}. Name one file, or a folder of one format.")
    return formats.popitem()


def _format_of(file: File) -> str | None:
    """None for the label maps, configs and notes that lie beside annotations."""
    name, start = file.name.lower(), start_of(file)
    if name.endswith(".xml"):
        return None if start.startswith("<View") else "CVAT"
    if name.endswith(".json"):
        return "Label Studio" if start.startswith("[") and name != "labels.json" else None
    if not name.endswith(SUFFIXES) or name in ("labels.txt", "readme.txt") or "_timestamps" in name:
        return None
    return "AVA" if ava.is_ava(file, start) else "MOT"
