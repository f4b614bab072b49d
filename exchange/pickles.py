"""Writing the pickles that some trainers ask for."""

import pickle
from pathlib import Path
from typing import Any

import numpy as np


class _Portable(pickle.Pickler):
    """NumPy 2 pickles arrays by a module that NumPy 1 lacks, and these trainers mostly run on NumPy 1."""

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, np.ndarray):
            return np.array, (value.tolist(), "float32")
        return NotImplemented


def write_pickle(path: Path, content: object) -> None:
    """Arrays come back as float32."""
    with path.open("wb") as file:
        _Portable(file, protocol=2).dump(content)
