"""From a tube to the few boxes that an editor shows as handles."""

import numpy as np

from tubegraph.core import geometry
from tubegraph.core.arrays import Flags
from tubegraph.core.tube import Tube


def keyframes(segment: Tube, error: float) -> Flags:
    """Which boxes to keep, so that straight lines between them give every box at an IoU of 1 − `error` or more."""
    keep = np.zeros(len(segment), bool)
    keep[[0, -1]] = True
    while True:
        drawn = Tube(segment.frames[keep], segment.boxes[keep]).at(segment.frames)
        losses = np.where(keep, 0, 1 - geometry.iou(drawn, segment.boxes))
        # The worst box of every stretch between two keyframes is added at once.
        worst = np.maximum.reduceat(losses, np.flatnonzero(keep))[np.cumsum(keep) - 1]
        candidates = np.flatnonzero((losses == worst) & (losses > error + 1e-9))
        if not len(candidates):
            return keep
        _, firsts = np.unique(np.cumsum(keep)[candidates], return_index=True)
        keep[candidates[firsts]] = True
