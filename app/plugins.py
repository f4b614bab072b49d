"""A user's own proposals and descriptors, from files or from Python functions."""

from __future__ import annotations

import hashlib
import importlib
import importlib.util
import re
import sys
import traceback
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np
from numpy.typing import ArrayLike

from tubegraph.core.arrays import Floats
from tubegraph.core.errors import TubegraphError, UnreadableVideo, UsageError
from tubegraph.core.settings import Settings
from tubegraph.core.tube import Tube
from tubegraph.core.tube_checks import check_last_frame
from tubegraph.core.user_files import naming
from tubegraph.exchange.formats.mot import read_tracks
from tubegraph.exchange.readings import inside, tube_from
from tubegraph.exchange.video_names import without_extension
from tubegraph.ingest.folders import VIDEO_SUFFIXES
from tubegraph.ingest.sources import Source, fingerprint

if TYPE_CHECKING:
    from tubegraph.ingest.video import Video

_FUNCTION = re.compile(r"\w+(\.\w+)*:\w+")
_TRACK_FILES = (".txt", ".csv", "/gt/gt.txt", ".h5", ".hdf5")


class Proposer(Protocol):
    """The function that `proposals="module:function"` names. It runs in a worker process, once for each video."""

    def __call__(self, video: Video, /) -> Iterable[Tube]:
        """Candidates for the actor, in pixels of the upright picture. `video` may be iterated any number of times."""


class Descriptor(Protocol):
    """The function that `descriptor="module:function"` names. It runs in a worker process, once for each video."""

    def __call__(self, video: Video, tubes: Sequence[Tube], /) -> ArrayLike:
        """A row of numbers for each tube, of one length in all videos. Rows are compared by their cosine."""


def key(settings: Settings, source: Source) -> str:
    """Changes with the video's file of tracks, and with the text of the modules that hold the functions."""
    parts = [_code_key(settings.descriptor) if settings.descriptor else ""]
    if settings.proposals and _FUNCTION.fullmatch(settings.proposals):
        parts.append(_code_key(settings.proposals))
    elif settings.proposals:
        parts += [fingerprint(path) for path in _track_files(settings.proposals, source)]
        parts += [path.name for path in _namesakes(settings.proposals, source)]
    return hashlib.sha256(ascii(parts).encode()).hexdigest()


def given_tubes(settings: Settings, source: Source, video: Video) -> list[Tube]:
    """The user's proposals for a video, cut to its picture. Faulty ones make it an UnreadableVideo."""
    origin = str(settings.proposals)
    if _FUNCTION.fullmatch(origin):
        propose: Proposer = _load(origin)
        with _blaming(origin):
            tubes = [_validated(tube) for tube in propose(video)]
    else:
        path = _track_file(origin, source)
        origin = str(path)
        with _skipping():
            tubes = _read_tracks(path)
    if not hasattr(video, "info"):  # Only a full pass tells how many frames there are.
        for _ in video:
            pass
    with _skipping(), naming(origin):
        for tube in tubes:
            check_last_frame(tube.last, video.info)
    return [seen for tube in tubes if (seen := inside(tube, video.info))]


def describe(settings: Settings, video: Video, tubes: Sequence[Tube]) -> Floats:
    """The user's descriptors of a video's proposals."""
    name = str(settings.descriptor)
    function: Descriptor = _load(name)
    if not tubes:
        return np.empty((0, 0), np.float32)
    with _blaming(name):
        rows = np.asarray(function(video, tubes), np.float32)
    if rows.ndim != 2 or len(rows) != len(tubes) or not rows.size or not np.isfinite(rows).all():
        raise UnreadableVideo(f"{name} must give a row of finite numbers for each of {len(tubes)} tubes")
    return rows


def _validated(tube: Tube) -> Tube:
    if not isinstance(tube, Tube):
        raise TypeError(f"it gave a {type(tube).__name__} in place of a Tube")
    return tube_from(np.column_stack([tube.frames, tube.boxes]))


def _track_files(folder: str, source: Source) -> list[Path]:
    """Those named after the whole id, or else those named after it without its extension."""
    if not Path(folder).is_dir():
        raise UsageError(f"The proposals {folder} are neither a folder nor module:function.")
    for name in (source.id, without_extension(source.id)):
        if found := [path for ending in _TRACK_FILES if (path := Path(folder, name + ending)).is_file()]:
            return found
    return []


def _namesakes(folder: str, source: Source) -> list[Path]:
    """Other videos that a file of tracks without the video's extension could be for."""
    if any(Path(folder, source.id + ending).is_file() for ending in _TRACK_FILES):
        return []
    others = sorted(VIDEO_SUFFIXES - {source.path.suffix.lower()})
    return [path for suffix in others if (path := source.path.with_suffix(suffix)).exists()]


def _track_file(folder: str, source: Source) -> Path:
    files = _track_files(folder, source)
    if not files:
        raise UnreadableVideo(f"it has no tracks at {Path(folder, without_extension(source.id))}.txt")
    if len(files) > 1:
        raise UnreadableVideo(f"it has tracks in both {files[0]} and {files[1]}; keep one")
    if others := _namesakes(folder, source):
        raise UnreadableVideo(f"{files[0]} could be for {others[0].name} too; name it {source.path.name}.txt")
    return files[0]


def _read_tracks(path: Path) -> list[Tube]:
    if path.suffix in (".h5", ".hdf5"):
        from tubegraph.methods.paper.apt_files import read_tubes

        return read_tubes(path)
    with naming(path):
        return [tube for _, tube in read_tracks(path)]


def _module_and_function(name: str) -> tuple[str, str]:
    module, _, function = name.partition(":")
    if not _FUNCTION.fullmatch(name) or module == "__main__":
        raise UsageError(f"'{name}' is not module:function, with a module that other processes can import.")
    # Last, so that a file in the current folder never stands in for a library.
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    return module, function


def _code_key(name: str) -> str:
    """Found without running the module, which may load a model."""
    module, _ = _module_and_function(name)
    try:
        spec = importlib.util.find_spec(module)
    except ModuleNotFoundError:
        spec = None
    if spec is None or not spec.has_location:
        raise UsageError(f"There is no module {module} in the current folder or the environment, for {name}.")
    return name + fingerprint(Path(str(spec.origin)))


def _load(name: str) -> Callable[..., Any]:
    module, function = _module_and_function(name)
    try:
        return getattr(importlib.import_module(module), function)
    except Exception as error:
        raise UsageError(f"Cannot load {name}: {_one_line(error)}") from error


@contextmanager
def _blaming(name: str) -> Iterator[None]:
    """A failure in the user's function costs one video, and says where it was."""
    try:
        yield
    except UnreadableVideo:
        raise
    except Exception as error:
        place = traceback.extract_tb(error.__traceback__)[-1]
        raise UnreadableVideo(f"{name} failed: {_one_line(error)} ({place.filename}:{place.lineno})") from error


@contextmanager
def _skipping() -> Iterator[None]:
    try:
        yield
    except (TubegraphError, OSError) as error:
        raise UnreadableVideo(str(error).removesuffix(".")) from error


def _one_line(error: Exception) -> str:
    return " ".join(f"{type(error).__name__}: {error}".split())
