"""The file that keeps the index of shots, and what was learnt from it. The HDF5 files can always give it again."""

import json
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from tubegraph.core.arrays import Floats
from tubegraph.core.files import replacing
from tubegraph.solver.shots import Neighbours, Rows, ShotIndex, Wanted
from tubegraph.storage.manifest import SHOTS


@dataclass(frozen=True)
class Shots:
    """
    Attributes:
        key: Of the videos, labels and code behind it.
        chances: As in `Beliefs`, like `labels` and `fits`.
    """

    key: str
    index: ShotIndex
    labels: list[str]
    chances: Floats
    fits: Floats


def write_shots(folder: Path, code: str, shots: Shots) -> None:
    index = shots.index
    header = json.dumps([code, shots.key, shots.labels, index.records]).encode()
    arrays = np.frombuffer(header, np.uint8), index.starts, shots.chances, shots.fits
    with replacing(folder / SHOTS) as temporary, temporary.open("wb") as file:
        np.savez(file, *arrays, *index.near, *vars(index.rows).values())


def read_shots(folder: Path, code: str) -> Shots:
    """Empty if the file is missing or damaged, or was made by other `code`."""
    with suppress(FileNotFoundError, BadZipFile, EOFError, ValueError), np.load(folder / SHOTS) as file:
        header, starts, chances, fits, *arrays = file.values()
        made_by, key, labels, records = json.loads(header.tobytes())
        if made_by == code:
            wanted, split = {name: Wanted(*kind) for name, kind in records.items()}, len(Neighbours._fields)
            index = ShotIndex(wanted, starts, Rows(*arrays[split:]), Neighbours(*arrays[:split]))
            return Shots(key, index, labels, chances, fits)
    return Shots("", ShotIndex.empty(), [], np.zeros((0, 0)), np.zeros((0, 0)))
