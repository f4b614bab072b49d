"""The foreground map, and the score Ω that it gives to tubes."""

from collections.abc import Sequence

import cv2
import numpy as np
from numba import njit

from tubegraph.core import geometry
from tubegraph.core.arrays import Floats, Ints
from tubegraph.core.overlap import pack
from tubegraph.core.tube import Tube
from tubegraph.methods.paper import mrf
from tubegraph.methods.paper.flow import Motion, gradients
from tubegraph.methods.paper.parameters import PAPER, Smoothing
from tubegraph.methods.paper.tracks import STEPS, Tracks

CELL = 8  # Pixels on each side of a cell of the map.
_TOP_LABEL = 50
_LABELS = np.arange(0, _TOP_LABEL + 1, 2, dtype=np.float32)
_TUBES_AT_ONCE = 2000


def motion_cues(motion: Motion) -> list[Floats]:
    """The magnitudes of the flow's gradient, and of the flow against the camera."""
    along_x, along_y = gradients(motion.raw)
    squares = (along_x * along_x + along_y * along_y, motion.stabilised**2)
    return [np.sqrt(each[..., 0] + each[..., 1]) for each in squares]


def observe(cues: Sequence[Floats], width: int, height: int) -> Floats:
    """One frame's unsmoothed labels, from maps of motion and saliency of any size."""
    grid = (width // CELL, height // CELL)
    scaled = [_stretched(np.asarray(cv2.resize(cue, grid, interpolation=cv2.INTER_AREA))) for cue in cues]
    return np.round(_TOP_LABEL * _stretched(np.sum(scaled, axis=0)))


def _stretched(values: Floats) -> Floats:
    return (values - values.min()) / max(np.ptp(values), 1e-9)


def foreground_map(observed: Floats, parameters: Smoothing = PAPER.smoothing) -> Floats:
    """The smoothed labels of a shot, found a chunk at a time."""
    result, chunk, overlap = np.empty_like(observed), parameters.chunk, parameters.chunk_overlap
    for start in range(0, len(observed), chunk):
        lead = min(start, overlap)
        smoothed = mrf.smooth(observed[start - lead : start + chunk + overlap], _LABELS, parameters)
        result[start : start + chunk] = smoothed[lead : lead + chunk]
    return result


def prominence(tracks: Tracks, foreground: Floats, first_frame: int) -> Floats:
    """The mean label along each track."""
    frames = tracks.first[:, None] - first_frame + np.minimum(np.arange(STEPS + 1), tracks.steps[:, None])
    cells = (tracks.points / CELL).astype(np.int32)
    return foreground[frames, cells[..., 1], cells[..., 0]].mean(axis=1)


def omega(tubes: Sequence[Tube], foreground: Floats, first_frame: int) -> Floats:
    """Each tube's foreground above the frame's mean, over the root of its area, summed over the map's frames.

    Dividing by the area itself would favour the smallest box on the brightest spot. This peaks at the whole blob.
    """
    excess = foreground - foreground.mean(axis=(1, 2), keepdims=True)
    totals = np.zeros(len(tubes))
    for first in range(0, len(tubes), _TUBES_AT_ONCE):
        starts, frames, boxes = pack(tubes[first : first + _TUBES_AT_ONCE])
        per_frame = box_sums(excess, frames - first_frame, boxes / CELL) / np.sqrt(np.maximum(geometry.area(boxes), 1))
        totals[first : first + _TUBES_AT_ONCE] = np.add.reduceat(per_frame, starts[:-1])
    return np.maximum(totals, 0)


def box_sums(maps: Floats, frames: Ints, boxes: Floats) -> Floats:
    """The sum of `maps[frame]` inside each box, cells counting by the share of them that it covers."""
    integrals = np.pad(maps.cumsum(axis=1, dtype=np.float64).cumsum(axis=2), ((0, 0), (1, 0), (1, 0)))
    return _box_sums(integrals, frames, boxes)


@njit(cache=True)
def _box_sums(integrals: Floats, frames: Ints, boxes: Floats) -> Floats:
    sums = np.zeros(len(boxes))
    count, rows, columns = integrals.shape
    for n in range(len(boxes)):
        if not 0 <= frames[n] < count:
            continue
        table = integrals[frames[n]]
        for side_x, side_y, sign in ((0, 1, 1), (2, 1, -1), (0, 3, -1), (2, 3, 1)):
            x, y = min(max(boxes[n, side_x], 0), columns - 1), min(max(boxes[n, side_y], 0), rows - 1)
            left, top = min(int(x), columns - 2), min(int(y), rows - 2)
            upper = table[top, left] + (x - left) * (table[top, left + 1] - table[top, left])
            lower = table[top + 1, left] + (x - left) * (table[top + 1, left + 1] - table[top + 1, left])
            sums[n] += sign * (upper + (y - top) * (lower - upper))
    return sums
