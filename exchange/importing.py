"""Tubes from other tools' files: CVAT, Label Studio, MOT and AVA. Nothing here runs or unpickles what it reads."""

import codecs
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path

from tubegraph.core.errors import TubegraphError, UsageError
from tubegraph.core.records import VideoInfo
from tubegraph.exchange.ava_reader import is_ava, read_ava
from tubegraph.exchange.cvat_reader import read_cvat
from tubegraph.exchange.label_studio_reader import read_label_studio
from tubegraph.exchange.mot_reader import read_mot
from tubegraph.exchange.naming import VideoFinder
from tubegraph.exchange.reading import Context, File, Found, Labelled, check_frames, inside

READERS: dict[str, Callable[[Sequence[File], Context], Found]] = {
    "CVAT": read_cvat,
    "Label Studio": read_label_studio,
    "MOT": read_mot,
    "AVA": read_ava,
}
LARGEST_MEMBER = 2**30
_SUFFIXES = (".xml", ".json", ".txt", ".csv")


def is_foreign(path: Path) -> bool:
    """Whether this is for `read_tubes`, rather than one of Tubegraph's own JSON files."""
    if not path.is_file():
        return path.is_dir()
    start = _start(path)
    return start.startswith(b"[") if path.suffix.lower() == ".json" else not start.startswith(b"{")


def read_tubes(path: Path, videos: Mapping[str, VideoInfo]) -> dict[str, list[Labelled]]:
    """The tubes in a file, zip or folder by video id, each with its class if the file names one.

    A video with an empty list is one that the file says has no tube. Boxes are cut to the picture.
    """
    if not path.exists():
        raise UsageError(f"{path} does not exist.")
    try:
        with ExitStack() as archives:
            format, files = _annotation_files(path, archives)
            found = list(READERS[format](files, Context(path, videos, VideoFinder(videos))))
    except (OSError, zipfile.BadZipFile, zlib.error, NotImplementedError) as error:
        raise TubegraphError(f"Cannot read {path}: {error}.") from error
    if not found:
        raise TubegraphError(f"{path} holds no finished annotation.")
    tubes: dict[str, list[Labelled]] = {}
    for video, labelled in found:
        if video in tubes:
            raise TubegraphError(f"{path} annotates {video} more than once. Keep the one that is right.")
        tubes[video] = [_checked(pair, videos[video], f"{path}: {video}") for pair in labelled]
    return tubes


def _checked(labelled: Labelled, info: VideoInfo, where: str) -> Labelled:
    label, tube = labelled
    check_frames(tube.first, tube.last, info, where)
    seen = inside(tube, info)
    if seen is None:
        raise TubegraphError(f"{where} has a tube outside its {info.width}×{info.height} picture.")
    return label, seen


def _annotation_files(path: Path, archives: ExitStack) -> tuple[str, list[File]]:
    """The one format under `path`, and its files."""
    files = list(_walk(path, archives)) if path.is_dir() else list(_unpacked(path, archives))
    sequences = any(file.name == "gt.txt" for file in files)
    formats: dict[str, list[File]] = {}
    for file in files:
        format = _format_of(file)
        if format and not (format == "MOT" and sequences and file.name != "gt.txt"):
            formats.setdefault(format, []).append(file)
    if not formats:
        raise TubegraphError(f"{path} holds no CVAT for video XML, Label Studio JSON, MOT tracks or AVA CSV.")
    if len(formats) > 1:
        examples = " and ".join(f"{format} ({files[0]})" for format, files in formats.items())
        raise TubegraphError(f"{path} mixes {examples}. Name one file, or a folder of one format.")
    return formats.popitem()


def _walk(folder: Path, archives: ExitStack) -> Iterator[File]:
    for path in sorted(folder.iterdir()):
        if _is_litter(path.name):
            continue
        if path.suffix.lower() in (*_SUFFIXES, ".zip") and path.is_file():
            yield from _unpacked(path, archives)
        elif path.is_dir():
            yield from _walk(path, archives)


def _unpacked(path: Path, archives: ExitStack) -> Iterator[File]:
    """A file itself, or the members of a zip that may hold annotations."""
    if path.suffix.lower() != ".zip":
        yield path
        return
    archive = archives.enter_context(zipfile.ZipFile(path))
    for member in archive.infolist():
        if member.filename.lower().endswith(_SUFFIXES) and not any(map(_is_litter, member.filename.split("/"))):
            if member.file_size > LARGEST_MEMBER or member.flag_bits & 1:
                raise TubegraphError(f"{path}: {member.filename} is encrypted or over 1 GB. Unpack it first.")
            yield zipfile.Path(archive, member.filename)


def _is_litter(name: str) -> bool:
    return name.startswith(".") or name == "__MACOSX"


def _format_of(file: File) -> str | None:
    """None for the label maps, configs and notes that lie beside annotations."""
    name, start = file.name.lower(), _start(file)
    if name.endswith(".xml"):
        return None if start.startswith(b"<View") else "CVAT"
    if name.endswith(".json"):
        return "Label Studio" if start.startswith(b"[") and name != "labels.json" else None
    if not name.endswith(_SUFFIXES) or name in ("labels.txt", "readme.txt") or "_timestamps" in name:
        return None
    return "AVA" if is_ava(file) else "MOT"


def _start(file: File) -> bytes:
    with file.open("rb") as opened:
        return opened.read(256).removeprefix(codecs.BOM_UTF8).lstrip()
