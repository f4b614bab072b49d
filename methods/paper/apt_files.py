"""Proposals in the HDF5 layout of APT's own code."""

from pathlib import Path

import h5py
import numpy as np

from tubegraph.core.errors import UsageError
from tubegraph.core.tube import Tube
from tubegraph.core.tube_checks import ROW, checked_tube
from tubegraph.core.user_files import naming


def read_tubes(path: Path) -> list[Tube]:
    """The datasets "0", "1", ... in order, each with rows of frame (from 0), xmin, ymin, xmax, ymax."""
    try:
        with h5py.File(path, "r") as file:
            names = sorted((name for name in file if name.isdecimal()), key=int)
            if len(file) and not names:
                raise UsageError(f'{path} holds no proposals: APT names them "0", "1" and so on')
            return [tube for name in names if (tube := _tube(file[name], f"{path}, proposal {name}"))]
    except OSError as error:
        raise UsageError(f"{path} cannot be read as HDF5: {str(error).splitlines()[0]}") from error


def _tube(entry: h5py.Dataset | h5py.Group, where: str) -> Tube | None:
    """Without its boxes of no width or height, which say that the actor is not seen."""
    if not isinstance(entry, h5py.Dataset) or entry.dtype.kind not in "fiu" or entry.ndim != 2 or entry.shape[1] != 5:
        raise UsageError(f"{where} is not a table of {ROW}")
    rows = np.asarray(entry, np.float64)
    seen = rows[(rows[:, 1:3] != rows[:, 3:]).all(axis=1)]
    with naming(where):
        return checked_tube(seen) if len(seen) else None
