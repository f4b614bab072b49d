"""Where a project keeps its HDF5 files. They are named by content and settings, so none is ever rewritten."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from tubegraph.core.records import Record

RECORDS = "records"
# Linking asks for the same few videos again and again, and reading one costs more than comparing two.
RECENT = 32


def record_path(folder: Path, name: str) -> Path:
    return folder / RECORDS / name[:2] / f"{name}.h5"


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


@lru_cache(RECENT)
def _read(path: Path, _written: int | None) -> Record:
    from tubegraph.ingest.hdf5 import read_record

    return read_record(path)
