"""Proposals in the HDF5 layout of APT's own code."""

from pathlib import Path

import h5py
import numpy as np

from tubegraph.core.errors import UsageError
from tubegraph.core.tube import Tube


def read_tubes(path: Path) -> list[Tube]:
    """The datasets "0", "1", ... in order, each with rows of frame (from 0), xmin, ymin, xmax, ymax."""
    try:
        with h5py.File(path, "r") as file:
            names = sorted((name for name in file if name.isdecimal()), key=int)
            if len(file) and not names:
                raise UsageError(f'{path} holds no proposals: APT names them "0", "1" and so on')
            return [_tube(path, name, file[name]) for name in names]
    except OSError as error:
        raise UsageError(f"{path} cannot be read as HDF5: {str(error).splitlines()[0]}") from error


def _tube(path: Path, name: str, entry: h5py.Dataset | h5py.Group) -> Tube:
    is_table = isinstance(entry, h5py.Dataset) and entry.dtype.kind in "fiu" and entry.ndim == 2
    if not is_table or entry.shape[1] != 5 or not len(entry):
        raise UsageError(f"{path}: proposal {name} is not a table of frame, xmin, ymin, xmax, ymax")
    rows = np.asarray(entry, np.float64)
    frames = rows[:, 0]
    if not np.isfinite(rows).all() or (rows[:, 3:] < rows[:, 1:3]).any():
        raise UsageError(f"{path}: proposal {name} has a box that is not finite, or whose maximum is below its minimum")
    if (frames < 0).any() or (frames % 1).any() or len(np.unique(frames)) < len(frames):
        raise UsageError(f"{path}: the frames of proposal {name} are not distinct whole numbers from 0")
    return Tube.from_rows(rows)
