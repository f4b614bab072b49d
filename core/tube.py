"""A tube: one box on each of some frames."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tubegraph.core import geometry
from tubegraph.core.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class Tube:
    """Boxes over time. Never empty; it may have gaps.

    Attributes:
        frames: Rising frame numbers, which count decoded pictures from 0.
        boxes: For each frame x1, y1, x2, y2, in pixels of the upright picture.
    """

    frames: Ints
    boxes: Floats

    @classmethod
    def from_rows(cls, rows: Sequence[Sequence[float]] | Floats) -> Tube:
        """From rows of frame, x1, y1, x2, y2, in any order."""
        table = np.asarray(rows, dtype=np.float64)
        table = table[np.argsort(table[:, 0])]
        return cls(table[:, 0].astype(np.int64), table[:, 1:5])

    def rows(self) -> list[list[float]]:
        return [[frame, *box] for frame, box in zip(self.frames.tolist(), self.boxes.tolist(), strict=True)]

    def __len__(self) -> int:
        return len(self.frames)

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Tube)
            and np.array_equal(self.frames, other.frames)
            and np.array_equal(self.boxes, other.boxes)
        )

    @property
    def first(self) -> int:
        return int(self.frames[0])

    @property
    def last(self) -> int:
        return int(self.frames[-1])

    def at(self, frames: Ints | Floats) -> Floats:
        """Boxes at any frames: linear between this tube's own, and held beyond its ends."""
        return np.stack([np.interp(frames, self.frames, side) for side in self.boxes.T], axis=-1)

    def spanning(self, first: int, last: int) -> Tube:
        """The tube with a box on every frame from `first` to `last`, inclusive."""
        frames = np.arange(first, last + 1)
        return Tube(frames, self.at(frames))

    def between(self, first: float, last: float) -> Tube:
        """Its own boxes from `first` to `last`, inclusive; the nearest one if it has none there."""
        start = min(int(np.searchsorted(self.frames, first)), len(self) - 1)
        inside = slice(start, max(int(np.searchsorted(self.frames, last, side="right")), start + 1))
        return Tube(self.frames[inside], self.boxes[inside])

    def segments(self) -> list[Tube]:
        """The runs of consecutive frames."""
        gaps = np.flatnonzero(np.diff(self.frames) > 1) + 1
        return [Tube(*run) for run in zip(np.split(self.frames, gaps), np.split(self.boxes, gaps), strict=True)]

    def grown(self, margin: float | Floats, width: int, height: int) -> Tube:
        """With a margin around each box, kept inside the picture and rounded to a tenth of a pixel."""
        boxes = geometry.grow(self.boxes.astype(np.float64), margin)
        return Tube(self.frames, boxes.clip(0, [width, height, width, height]).round(1))

    def overlap(self, other: Tube) -> float:
        """Box IoU, averaged over the frames where either tube exists."""
        if self.first > other.last or other.first > self.last:
            return 0.0
        _, mine, theirs = np.intersect1d(self.frames, other.frames, assume_unique=True, return_indices=True)
        total = geometry.iou(self.boxes[mine], other.boxes[theirs]).sum()
        return float(total / (len(self) + len(other) - len(mine)))
