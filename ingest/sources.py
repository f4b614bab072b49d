"""The videos that a user points at, with their ids and classes."""

import hashlib
import os
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TypeAlias

from tubegraph.core.errors import UsageError
from tubegraph.core.names import composed
from tubegraph.core.records import Stretch
from tubegraph.core.video_ids import LONGEST_PATH, VideoIds
from tubegraph.ingest.classes import Listed, is_split
from tubegraph.ingest.columns import Find
from tubegraph.ingest.folders import after_gaps, images_in, videos_below
from tubegraph.ingest.labels import read_labels

# The sources, and the reason for each name that gives none.
_Labelled: TypeAlias = tuple[list["Source"], dict[str, str]]


@dataclass(frozen=True)
class Source:
    """A video file or a folder of images. Its id is its path below the folder that was given, with `/`.

    Attributes:
        stretches: Where a label list says that its actions lie. A label without one may be anywhere.
    """

    id: str
    path: Path
    labels: tuple[str, ...]
    stretches: tuple[Stretch, ...] = ()


def find_sources(
    path: Path | str, labels_file: Path | str | None = None, label: str | None = None, columns: str | None = None
) -> tuple[list[Source], dict[str, str]]:
    """The videos at `path` in the order of their ids, and the reason for each name that cannot be used.

    Args:
        columns: What the columns of `labels_file` hold, out of `video`, `label`, `start` and `end`. Either by their
            titles, as in `video=Media file,label=Behavior`, or in their order, as in `video,-,label`, where `-` is a
            column to pass over. `label` may come several times.
    """
    if columns is not None and labels_file is None:
        raise UsageError("--columns names the columns of a list; give the list with --labels")
    if labels_file is not None and label is not None:
        raise UsageError("give either --labels or --label, not both")
    if label is not None and not label.strip():
        raise UsageError("--label needs the name of a class")
    root = Path(os.path.abspath(path))  # noqa: PTH100  `resolve` would replace the name of a link
    if not root.exists():
        raise UsageError(f"{path} does not exist")
    videos, skipped = _by_id(root)
    if not videos and not skipped:
        raise UsageError(f"there are no videos in {path}")
    if labels_file is not None:
        sources, unused = _from_list(Path(labels_file), columns, videos, root)
    elif label is not None:
        sources, unused = [Source(name, video, (composed(label.strip()),)) for name, video in videos.items()], {}
    else:
        sources, unused = _from_folders(videos, path)
    return sorted(sources, key=lambda source: source.id), unused | skipped


def fingerprint(path: Path) -> str:
    """A hash of the content, whatever the name."""
    parts = _files(path)
    # Videos with one fingerprint share their warnings, and gaps in a folder's numbers are among those.
    whole = hashlib.sha256(b"".join(map(os.fsencode, after_gaps(parts))))
    for part in parts:
        with part.open("rb") as content:
            whole.update(hashlib.file_digest(content, "sha256").digest())
    return whole.hexdigest()


def stamp(path: Path) -> str:
    """Changes when the content is likely to have, without reading it."""
    facts = [(part.name, (status := part.stat()).st_size, status.st_mtime_ns) for part in _files(path)]
    return hashlib.sha256(ascii(facts).encode()).hexdigest()[:24]


def _files(path: Path) -> list[Path]:
    return images_in(path) if path.is_dir() else [path]


def _by_id(root: Path) -> tuple[dict[str, Path], dict[str, str]]:
    videos: dict[str, Path] = {}
    skipped = {}
    for video in videos_below(root) if root.is_dir() else [root]:
        written = video.name if video == root else video.relative_to(root).as_posix()
        try:
            name = composed(os.fsencode(written).decode())
        except UnicodeDecodeError:
            skipped[os.fsencode(written).decode(errors="backslashreplace")] = "its name is not UTF-8; rename it"
            continue
        if name in videos:
            skipped[ascii(written)] = "another file has this name, with its accents encoded differently; rename one"
        elif obstacle := _obstacle(video):
            skipped[name] = obstacle
        else:
            videos[name] = video
    return videos, skipped


def _obstacle(video: Path) -> str | None:
    try:
        if not video.is_file() and not video.is_dir():
            return "it is not an ordinary file" if video.exists() else "it is a link to nothing"
        if not os.access(video, os.R_OK | (os.X_OK if video.is_dir() else 0)):
            return "it cannot be read: Permission denied"
    except OSError as error:
        return f"it cannot be read: {error.strerror}"
    return None


def _from_folders(videos: Mapping[str, Path], path: Path | str) -> _Labelled:
    """A video's class is the first folder of its id."""
    parts = {name: name.split("/") for name in videos if "/" in name}
    if videos and not parts:
        raise UsageError(f"{path} has no class folders; give the folder above it, or the class with --label NAME")
    nested = {top for top, *rest in parts.values() if len(rest) > 1}
    direct = {top for top, *rest in parts.values() if len(rest) == 1}
    for top in sorted(nested - direct):
        if is_split(top) or nested | direct == {top}:
            folder = Path(path, top)
            raise UsageError(
                f"{top} holds only folders, so it may not be a class; give {folder}, with --label NAME if it is one"
            )
    loose = {name: "it is in no class folder; give its class with --label NAME" for name in videos if name not in parts}
    return [Source(name, videos[name], (part[0],)) for name, part in parts.items()], loose


def _from_list(file: Path, columns: str | None, videos: Mapping[str, Path], root: Path) -> _Labelled:
    """The list also chooses: a video that it does not name is left out."""
    rows: dict[str, list[Listed]] = {}
    unused: dict[str, str] = {}
    one_video = root in videos.values()  # then the list's others are not missed
    for row in read_labels(file, _finder(videos, root, file.parent), columns):
        where = f"{file.name}, {row.where}"
        if not row.name:
            unused[where] = "it names no video"
        elif not row.found:
            if not one_video:
                unused.setdefault(row.name, f"{where}: there is no such video")
        elif len(row.found) > 1:
            unused.setdefault(row.name, f"{where}: it could be {row.found[0]} or {row.found[1]}; give the whole path")
        elif not row.labels:
            unused.setdefault(row.found[0], f"{where}: no class is given")
        else:
            rows.setdefault(row.found[0], []).append(row)
    if not rows:
        detail = "".join(f" ({name}: {reason})" for name, reason in islice(unused.items(), 1))
        raise UsageError(f"{file} gives a class to no video in {root}{detail}")
    sources = [_source(name, videos[name], its_rows) for name, its_rows in rows.items()]
    return sources, {name: reason for name, reason in unused.items() if name not in rows}


def _source(name: str, path: Path, rows: list[Listed]) -> Source:
    anywhere = {label for row in rows if not row.span for label in row.labels}
    stretches = {Stretch(label, *row.span) for row in rows if row.span for label in set(row.labels) - anywhere}
    return Source(name, path, tuple(sorted(anywhere | {each.label for each in stretches})), tuple(sorted(stretches)))


def _finder(videos: Mapping[str, Path], root: Path, list_folder: Path) -> Find:
    """A name in a list is an id, a path from the list or from just above the videos, or else part of an id."""
    ids = VideoIds(videos)
    by_path = {composed(str(path)): name for name, path in videos.items()}
    file_names = {name.rpartition("/")[2] for name in videos}
    bases = [composed(str(base)) for base in (root, list_folder.absolute(), *root.parents[:2])]

    def find(written: str) -> list[str]:
        if not 0 < len(written) < LONGEST_PATH:
            return []
        name = composed(written).replace("\\", "/")
        likely = name.rstrip("/").rpartition("/")[2] in file_names
        paths = (os.path.normpath(os.path.join(base, name)) for base in bases if likely)  # noqa: PTH118
        return next(([by_path[path]] for path in paths if path in by_path), None) or ids.matches(written)

    return find
