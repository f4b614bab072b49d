"""The fixed tables that Tubegraph adds to a detector, whichever library runs it."""

from functools import cache

import numpy as np

from tubegraph.core.arrays import Floats

PART_FEATURES, GIST_FEATURES = 64, 256
DETR_SIZE = 320, 256
FIRST_CELL = 0.082  # where DETR takes its first row and column of features to lie, in 0..1 of a small picture


@cache
def projection(channels: int, features: int) -> Floats:
    """Random directions keep the angles between features, and need no data. They are the same on every machine."""
    signs = np.random.RandomState(0).randint(2, size=(channels, features)) * 2.0 - 1
    # Each sums to zero, which takes out what all channels have in common.
    return ((signs - signs.mean(0)) / np.sqrt(channels)).astype(np.float32)


def position_code(features: int, rows: int, columns: int) -> Floats:
    """DETR's position code, as features × rows × columns, for pictures a third of the size that it was trained on.

    Its own code puts cell i of n at (i + 1) / n. With few cells that is too far down and right, and boxes lose heads.
    """
    rates = 2 * np.pi / 10000 ** (np.arange(0, features, 4) / features)
    places = np.meshgrid(np.linspace(FIRST_CELL, 1, rows), np.linspace(FIRST_CELL, 1, columns), indexing="ij")
    angles = rates[:, None, None] * np.array(places)[:, None]
    return np.stack([np.sin(angles), np.cos(angles)], 2).reshape(features, rows, columns).astype(np.float32)
