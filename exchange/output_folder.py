"""Folders of output that appear whole, and replace only what Tubegraph itself has written."""

import hashlib
import json
import logging
import os
import re
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath

from filelock import FileLock, Timeout
from pydantic import BaseModel

from tubegraph.core.errors import TubegraphError, UsageError
from tubegraph.ingest.folders import IGNORE_MARK

MANIFEST = ".tubegraph-files"
# What file managers leave wherever they look.
_LITTER = re.compile(r"\.DS_Store|\._.*|Thumbs\.db|desktop\.ini")
_COMPRESSED = (".jpg", ".png", ".mp4")


class _Manifest(BaseModel):
    """By path: each file's size, time of change and digest. Older folders have no digests."""

    classes: list[str] = []
    files: dict[str, tuple[int, int, str] | tuple[int, int]] = {}


@contextmanager
def building(out: Path, classes: Sequence[str] = ()) -> Iterator[Path]:
    """Yield an empty folder, which takes the place of `out` if the block succeeds.

    What others have added to an earlier output stays where it is. `classes` is remembered for `earlier_classes`.
    """
    out = out.resolve()
    if out.exists() and not out.is_dir():
        raise UsageError(f"{out} is a file. Name a new folder.")
    if Path.cwd().is_relative_to(out) or out.is_mount():
        raise UsageError(f"{out} is the current folder or a mount point, or holds one. Name a new folder inside it.")
    workshop = out.with_name(f".{out.name}.building")
    try:
        with _alone_in(workshop, out):
            new = workshop / "new"
            new.mkdir()
            _check_replaceable(out, new)
            (new / IGNORE_MARK).touch()  # so that its copies are not annotated, if it lies among the videos
            yield new
            files = {path.relative_to(new).as_posix(): _stamp(path) for path in new.rglob("*") if path.is_file()}
            (new / MANIFEST).write_text(json.dumps({"classes": list(classes), "files": files}))
            _check_replaceable(out, new)
            if out.exists():
                out.rename(workshop / "old")
            new.rename(out)
    except OSError as error:
        raise TubegraphError(f"Cannot write {out}: {error.strerror or error}.") from error


def earlier_classes(out: Path) -> list[str]:
    """The classes of the export in `out`, in the order of their numbers."""
    return _manifest(out).classes


@contextmanager
def _alone_in(workshop: Path, out: Path) -> Iterator[None]:
    """Hold a scratch folder, cleared of what a killed run has left in it, and remove it afterwards."""
    workshop.mkdir(parents=True, exist_ok=True)
    lock = FileLock(workshop / "lock", timeout=0)
    try:
        lock.acquire()
    except Timeout:
        raise TubegraphError(f"Another run is writing {out}.") from None
    try:
        _clear(workshop, out)
        try:
            yield
        finally:
            _clear(workshop, out)
    finally:
        lock.release()
        with suppress(OSError):
            (workshop / "lock").unlink(missing_ok=True)
            workshop.rmdir()


def _clear(workshop: Path, out: Path) -> None:
    """Empty the workshop, wherever a run has stopped. The folder that was replaced first hands over what was added."""
    new, old = workshop / "new", workshop / "old"
    shutil.rmtree(new, ignore_errors=True)
    if old.exists() and not out.exists():
        old.rename(out)
    elif old.exists():
        added = list(_added(old, out))
        for name in added:
            if os.path.lexists(out / name):
                raise TubegraphError(f"{old / name} belongs in {out}, which has a file of that name. Move one away.")
            (out / name).parent.mkdir(parents=True, exist_ok=True)
            (old / name).rename(out / name)
        if added:
            logging.getLogger(__name__).warning(f"Kept what was added to {out}, such as {min(added)!r}.")
        shutil.rmtree(old.rename(new), ignore_errors=True)


def _check_replaceable(out: Path, new: Path) -> None:
    """Refuse a folder that is no earlier output, or where anybody's work would be written over."""
    written = _manifest(out).files
    for name in _added(out, new) if out.exists() else ():
        if not written or os.path.lexists(new / name):
            raise UsageError(f"{out} holds {name}, which was not written by Tubegraph. Name a new folder.")
    for name, stamp in written.items():
        if (out / name).exists() and not _unchanged(out / name, *stamp):
            raise UsageError(
                f"{out} holds {name}, which has changed since it was written. Move it away, or name a new folder."
            )


def _added(folder: Path, successor: Path) -> Iterator[str]:
    """The files and whole folders that no run has written. A folder that `successor` has too is looked into."""
    written = _manifest(folder).files
    folders = {parent.as_posix() for name in written for parent in PurePosixPath(name).parents}
    # YOLO trainers index `labels/val` in `labels/val.cache`, and would trust it for new boxes of the same length.
    own = {MANIFEST, *written, *(f"{name}.cache" for name in folders if name.startswith("labels/"))}

    def below(parent: Path) -> Iterator[str]:
        for path in parent.iterdir():
            name = path.relative_to(folder).as_posix()
            if path.is_symlink() or not path.is_dir():
                if name not in own and not _LITTER.fullmatch(path.name):
                    yield name
            elif name in folders or (successor / name).is_dir():
                yield from below(path)
            elif any(path.iterdir()):
                yield name

    return below(folder)


def _unchanged(path: Path, size: int, time: int, digest: str | None = None) -> bool:
    """Copying changes a file's time, so then its content decides. No edit keeps the size of a compressed picture."""
    status = path.stat()
    if status.st_size != size or status.st_mtime_ns == time:
        return status.st_size == size
    return _stamp(path)[2] == digest if digest else not size or path.suffix in _COMPRESSED


def _stamp(path: Path) -> tuple[int, int, str]:
    with path.open("rb") as file:
        status = os.fstat(file.fileno())
        return status.st_size, status.st_mtime_ns, hashlib.file_digest(file, "sha256").hexdigest()[:16]


def _manifest(out: Path) -> _Manifest:
    try:
        return _Manifest.model_validate(json.loads((out / MANIFEST).read_bytes()))
    except (OSError, ValueError):
        return _Manifest()
