"""HOG, HOF and MBH: histograms of orientation in the patch around a moving point."""

import cv2
import numpy as np
from numba import njit

from tubegraph.core.arrays import Floats, Ints, Pixels
from tubegraph.methods.paper.flow import FLOW_STEP, gradients
from tubegraph.methods.paper.parameters import PAPER, Tracking

CELL = 4  # Patches snap to a grid this many pixels apart.
PATCH = 32
BINS = 8
# Where the bins of HOG, HOF, MBH of u and MBH of v start among the channels, and where they end.
CHANNELS = (0, BINS, 2 * BINS + 1, 3 * BINS + 1, 4 * BINS + 1)
TIME_CELLS = 3

_BIN_FLOOR = 0.05
_QUARTER = PATCH // 2 // CELL


def quarter_histograms(grey: Pixels, flow: Floats, parameters: Tracking = PAPER.tracking) -> Floats:
    """For the quarter patch whose corner is at each grid cell, all its histograms: (rows, columns, channels)."""
    cells = np.zeros((grey.shape[0] // CELL, grey.shape[1] // CELL, CHANNELS[-1]), np.float32)
    u, v = cv2.split(flow)
    _vote(*cv2.cartToPolar(*gradients(grey)), cells, CHANNELS[0], 1.0, -1.0)
    _vote(*cv2.cartToPolar(u, v), cells, CHANNELS[1], float(FLOW_STEP**2), parameters.still)
    for component, channel in zip((u, v), CHANNELS[2:4], strict=True):
        # A sample stands for FLOW_STEP² pixels, and its differences are FLOW_STEP times too large.
        _vote(*cv2.cartToPolar(*gradients(np.asarray(component, np.float32))), cells, channel, float(FLOW_STEP), -1.0)
    return np.asarray(cv2.boxFilter(cells, -1, (_QUARTER, _QUARTER), anchor=(0, 0), normalize=False), np.float32)


@njit(cache=True, fastmath=True)
def _vote(magnitudes: Floats, angles: Floats, cells: Floats, channel: int, weight: float, still: float) -> None:
    """Split each magnitude between two bins of its cell. Those up to `still` count in a ninth bin."""
    side = magnitudes.shape[0] // cells.shape[0]
    for y in range(magnitudes.shape[0]):
        row = cells[y // side]
        for column in range(cells.shape[1]):
            for x in range(column * side, (column + 1) * side):
                if magnitudes[y, x] <= still:
                    row[column, channel + BINS] += weight
                    continue
                place = angles[y, x] * (BINS / (2 * np.pi))
                lower = int(place)
                upper_share = (place - lower) * magnitudes[y, x] * weight
                row[column, channel + (lower & (BINS - 1))] += magnitudes[y, x] * weight - upper_share
                row[column, channel + ((lower + 1) & (BINS - 1))] += upper_share


@njit(cache=True, fastmath=True, error_model="numpy")
def along_paths(history: Floats, slots: Ints, points: Floats) -> Floats:
    """The HOG, HOF and MBH of each path, side by side, each ordered by time, x, y and bin.

    Path n is at `points[n, i]` in the picture whose `quarter_histograms` are `history[slots[n, i]]`.
    """
    count, steps = slots.shape
    result = np.zeros((count, 4 * TIME_CELLS * CHANNELS[-1]), np.float32)
    patch = np.empty(4 * (BINS + 1), np.float32)
    for n in range(count):
        for step in range(steps):
            left = min(max(round((points[n, step, 0] - PATCH / 2) / CELL), 0), history.shape[2] - 2 * _QUARTER)
            top = min(max(round((points[n, step, 1] - PATCH / 2) / CELL), 0), history.shape[1] - 2 * _QUARTER)
            picture = history[slots[n, step]]
            for kind in range(len(CHANNELS) - 1):
                first, bins = CHANNELS[kind], CHANNELS[kind + 1] - CHANNELS[kind]
                total = np.float32(0)
                for quarter in range(4):
                    histogram = picture[top + quarter % 2 * _QUARTER, left + quarter // 2 * _QUARTER, first:]
                    for b in range(bins):
                        patch[quarter * bins + b] = histogram[b] + np.float32(_BIN_FLOOR)
                        total += patch[quarter * bins + b]
                out = result[n, 4 * (TIME_CELLS * first + step * TIME_CELLS // steps * bins) :]
                for b in range(4 * bins):
                    out[b] += np.sqrt(patch[b] / total) * np.float32(TIME_CELLS / steps)
    return result
