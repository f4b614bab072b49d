"""The videos that a user points at, with their ids and classes."""

import hashlib
import os
import posixpath
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TypeAlias

from tubegraph.core.errors import UsageError
from tubegraph.core.names import composed
from tubegraph.core.records import Stretch
from tubegraph.ingest.folders import after_gaps, images_in, videos_below
from tubegraph.ingest.labels import read_labels

_SPLITS = frozenset({"train", "training", "val", "valid", "validation", "test", "testing"})

# The classes of each id, and the reason for each name that has none.
_Labelled: TypeAlias = tuple[dict[str, list[str]], dict[str, str]]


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
        labels, unused = _from_list(Path(labels_file), videos, root)
    elif label is not None:
        labels, unused = {name: [composed(label.strip())] for name in videos}, {}
    else:
        labels, unused = _from_folders(videos, path)
    return [Source(name, videos[name], tuple(sorted(set(labels[name])))) for name in sorted(labels)], unused | skipped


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


def _from_folders(videos: Collection[str], path: Path | str) -> _Labelled:
    """A video's class is the first folder of its id."""
    parts = {name: name.split("/") for name in videos if "/" in name}
    if videos and not parts:
        raise UsageError(f"{path} has no class folders; give the folder above it, or the class with --label NAME")
    nested = {top for top, *rest in parts.values() if len(rest) > 1}
    direct = {top for top, *rest in parts.values() if len(rest) == 1}
    for top in sorted(nested - direct):
        if top.casefold() in _SPLITS or nested | direct == {top}:
            folder = Path(path, top)
            raise UsageError(
                f"{top} holds only folders, so it may not be a class; give {folder}, with --label NAME if it is one"
            )
    loose = {name: "it is in no class folder; give its class with --label NAME" for name in videos if name not in parts}
    return {name: [part[0]] for name, part in parts.items()}, loose


def _from_list(file: Path, videos: Mapping[str, Path], root: Path) -> _Labelled:
    """The list also chooses: a video that it does not name is left out."""
    lines = read_labels(file)
    finder = _Finder(videos, root, file.parent)
    labels: dict[str, list[str]] = {}
    unused: dict[str, str] = {}
    for listed in lines:
        found = next(filter(None, map(finder.find, listed.names)), [])
        name, where = listed.names[0], f"{file.name}, line {listed.line}"
        if not name:
            unused[where] = "it names no video"
        elif not found:
            if root not in videos.values():  # one video was asked for, so the list's others are not missed
                unused.setdefault(name, f"{where}: there is no such video")
        elif len(found) > 1:
            unused.setdefault(name, f"{where}: it could be {found[0]} or {found[1]}; give the whole path")
        elif not listed.labels:
            unused.setdefault(found[0], f"{where}: no class is given")
        else:
            labels.setdefault(found[0], []).extend(listed.labels)
    if not labels:
        detail = "".join(f" ({name}: {reason})" for name, reason in islice(unused.items(), 1))
        raise UsageError(f"{file} gives a class to no video in {root}{detail}")
    return labels, {name: reason for name, reason in unused.items() if name not in labels}


class _Finder:
    """The ids that a name in a label list can mean."""

    def __init__(self, videos: Mapping[str, Path], root: Path, list_folder: Path) -> None:
        self._ids = set(videos)
        self._bases = list_folder.absolute(), *root.parents[:2]
        self._by_path = {composed(str(path)): name for name, path in videos.items()}
        self._by_ending: dict[str, list[str]] = {}
        for name, path in videos.items():
            for spelling in {name, name.removesuffix(path.suffix)}:
                parts = spelling.casefold().split("/")
                for start in range(len(parts)):
                    self._by_ending.setdefault("/".join(parts[start:]), []).append(name)

    def find(self, written: str) -> list[str]:
        name = posixpath.normpath(written.replace("\\", "/"))
        if exact := [spelling for spelling in (written, name) if spelling in self._ids]:
            return exact[:1]
        for base in self._bases:
            if found := self._by_path.get(composed(os.path.normpath(base / name))):
                return [found]
        if re.match(r"/|\w:/", name):  # an absolute path of the machine that the list was made on
            parts = name.split("/")
            endings = ("/".join(parts[start:]) for start in range(len(parts)))
            return [ending for ending in endings if ending in self._ids][:1]
        matches = self._by_ending.get(name.casefold(), [])
        return [match for match in matches if name in match] or matches  # case counts where it tells them apart
