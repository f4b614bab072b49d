"""A project's HDF5 files. They are named by content and settings, so only a damaged one is ever rewritten."""

import threading
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from cachetools import LRUCache, cached

from tubegraph.core.records import Proposals, Record
from tubegraph.ingest.hdf5 import DamagedRecord, read_record
from tubegraph.storage.catalog import Entry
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


def record_or_blank(folder: Path, entry: Entry) -> Record:
    """For what can do without: where the record is lost, one with no proposals and an empty look."""
    try:
        return Loader(folder, {entry.id: entry.record})(entry.id)
    except DamagedRecord:
        return Record(entry.fingerprint, entry.video_info(), np.zeros(0), Proposals([], np.zeros(0), {}))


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
