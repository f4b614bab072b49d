"""Writing files so that a reader, or the run after a crash, never meets half of one."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

PARTIAL = ".partial"
MANIFEST = "tubegraph.json"  # makes a folder a project
RECORD_FORMAT = 1  # of the HDF5 files


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a temporary sibling to write, which takes the place of `path` if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{uuid.uuid4().hex}{PARTIAL}")
    try:
        yield temporary
        with temporary.open("r+b") as written:
            os.fsync(written.fileno())
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def write_whole(path: Path, text: str) -> None:
    """Replace `path` by `text` in UTF-8, or leave it as it was."""
    with replacing(path) as temporary:
        temporary.write_text(text, encoding="utf-8")
