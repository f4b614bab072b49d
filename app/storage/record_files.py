"""A project's HDF5 files. They are named by content and settings, so only a damaged one is ever rewritten."""

import threading
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from cachetools import LRUCache, cached

from tubegraph.core.records import Record
from tubegraph.ingest.hdf5 import read_record
from tubegraph.storage.manifest import record_path

# Linking asks for the same videos again and again, and reading one costs more than comparing two.
RECENT_BYTES = 128 << 20


def delete_records(folder: Path, fingerprints: Iterable[str]) -> None:
    """Delete what was computed from these contents, under any settings."""
    for fingerprint in fingerprints:
        pattern = record_path(folder, f"{fingerprint}-*")
        for path in pattern.parent.glob(pattern.name):
            path.unlink()


@dataclass(frozen=True)
class Loader:
    """Reads the record of a video by its id, in whichever process it is sent to."""

    folder: Path
    names: Mapping[str, str]

    def __call__(self, video: str) -> Record:
        path = record_path(self.folder, self.names[video])
        return _read(path, path.stat().st_mtime_ns if path.exists() else None)


def _bytes(record: Record) -> int:
    found = record.proposals
    arrays = [
        record.look,
        *found.descriptors.values(),
        *(it for tube in found.tubes for it in (tube.frames, tube.boxes)),
    ]
    return sum(array.nbytes for array in arrays)


@cached(LRUCache(RECENT_BYTES, _bytes), lock=threading.Lock())
def _read(path: Path, _written: int | None) -> Record:
    return read_record(path)
