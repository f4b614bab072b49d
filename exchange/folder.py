"""Folders of output that appear whole, and replace only what Tubegraph itself has written."""

import json
import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from tubegraph.core.errors import TubegraphError, UsageError
from tubegraph.ingest.folders import IGNORE_MARK

MANIFEST = ".tubegraph-files"
_LITTER = (".DS_Store", "Thumbs.db")


@contextmanager
def building(out: Path, classes: Sequence[str] = ()) -> Iterator[Path]:
    """Yield an empty folder, which takes the place of `out` if the block succeeds.

    `classes` is remembered for `earlier_classes`.
    """
    out = out.resolve()
    _check_replaceable(out)
    workshop = out.with_name(f".{out.name}.building")
    try:
        with _alone_in(workshop, out):
            new = workshop / "new"
            new.mkdir()
            (new / IGNORE_MARK).touch()  # so that its copies are not annotated, if it lies among the videos
            yield new
            (new / MANIFEST).write_text(json.dumps({"classes": list(classes), "files": dict(_listing(new))}))
            _check_replaceable(out)
            if out.exists():
                out.rename(workshop / "old")
            new.rename(out)
    except OSError as error:
        raise TubegraphError(f"Cannot write {out}: {error.strerror or error}.") from error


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
        _clear(workshop)
        yield
    finally:
        _clear(workshop)
        lock.release()
        with suppress(OSError):
            (workshop / "lock").unlink(missing_ok=True)
            workshop.rmdir()


def _clear(workshop: Path) -> None:
    for name in ("new", "old"):
        shutil.rmtree(workshop / name, ignore_errors=True)


def _check_replaceable(out: Path) -> None:
    """Refuse a folder with any file that is not exactly as an earlier run wrote it."""
    if not out.exists():
        return
    if not out.is_dir():
        raise UsageError(f"{out} is a file. Name a new folder.")
    if Path.cwd().is_relative_to(out) or out.is_mount():
        raise UsageError(f"{out} is the current folder or a mount point, or holds one. Name a new folder inside it.")
    written = _manifest(out).get("files", {})
    for name, stamp in _listing(out):
        if written.get(name) != stamp:
            cause = "has changed since it was written" if name in written else "was not written by Tubegraph"
            raise UsageError(f"{out} holds {name}, which {cause}. Name a new folder.")


def earlier_classes(out: Path) -> list[str]:
    """The classes of the export in `out`, in the order of their numbers."""
    return list(_manifest(out).get("classes", []))


def _manifest(out: Path) -> dict[str, Any]:
    try:
        return dict(json.loads((out / MANIFEST).read_bytes()))
    except (OSError, TypeError, ValueError):
        return {}


def _listing(folder: str | Path, prefix: str = "") -> Iterator[tuple[str, list[int]]]:
    """The path, size and time of change of each file and link."""
    with os.scandir(folder) as entries:
        for entry in entries:
            if entry.is_dir(follow_symlinks=False):
                yield from _listing(entry.path, f"{prefix}{entry.name}/")
            elif entry.name not in _LITTER and prefix + entry.name != MANIFEST:
                status = entry.stat(follow_symlinks=False)
                yield prefix + entry.name, [status.st_size, status.st_mtime_ns]
