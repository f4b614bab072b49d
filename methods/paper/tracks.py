"""A set of dense trajectories, as arrays with a row for each."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tubegraph.core.arrays import Floats, Ints

STEPS = 15
# The columns of each descriptor.
DESCRIPTORS = {"traj": slice(0, 30), "hog": slice(30, 126), "hof": slice(126, 234), "mbh": slice(234, 426)}
WIDTH = DESCRIPTORS["mbh"].stop


@dataclass(frozen=True)
class Tracks:
    """Short paths of points that move.

    Attributes:
        first: The frame of each track's first point.
        steps: How far it was followed: `STEPS` frames, or fewer if it left the picture or the shot ended.
        points: (tracks, STEPS + 1, 2). A short track repeats its last point.
        descriptors: (tracks, WIDTH). Each descriptor has unit length, as has each half of MBH but for a factor √½.
    """

    first: Ints
    steps: Ints
    points: Floats
    descriptors: Floats

    @classmethod
    def join(cls, parts: Sequence[Tracks]) -> Tracks:
        return cls(
            np.concatenate([np.empty(0, np.int64), *(part.first for part in parts)]),
            np.concatenate([np.empty(0, np.int64), *(part.steps for part in parts)]),
            np.concatenate([np.empty((0, STEPS + 1, 2), np.float32), *(part.points for part in parts)]),
            np.concatenate([np.empty((0, WIDTH), np.float32), *(part.descriptors for part in parts)]),
        )

    def __len__(self) -> int:
        return len(self.first)

    def __getitem__(self, which: slice) -> Tracks:
        return Tracks(self.first[which], self.steps[which], self.points[which], self.descriptors[which])
