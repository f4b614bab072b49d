"""Overlaps between many tubes at once."""

from collections.abc import Sequence

import numpy as np
from numba import njit

from tubegraph.core.arrays import Floats, Ints
from tubegraph.core.tube import Tube


def pack(tubes: Sequence[Tube]) -> tuple[Ints, Ints, Floats]:
    """Where each tube starts (with the total at the end), and all frames and boxes in a row."""
    starts = np.cumsum([0, *map(len, tubes)], dtype=np.int64)
    frames = np.concatenate([np.empty(0), *(tube.frames for tube in tubes)]).astype(np.int32)
    boxes = np.concatenate([np.empty((0, 4)), *(tube.boxes for tube in tubes)]).astype(np.float32)
    return starts, frames, boxes


def overlaps(a: Sequence[Tube], b: Sequence[Tube]) -> Floats:
    """The matrix of `Tube.overlap` between each of `a` and each of `b`."""
    return _overlaps(*pack(a), *pack(b))


@njit(cache=True)
def _overlaps(
    starts_a: Ints, frames_a: Ints, boxes_a: Floats, starts_b: Ints, frames_b: Ints, boxes_b: Floats
) -> Floats:
    result = np.zeros((len(starts_a) - 1, len(starts_b) - 1), np.float32)
    for m in range(result.shape[0]):
        for n in range(result.shape[1]):
            i, end_i, j, end_j = starts_a[m], starts_a[m + 1], starts_b[n], starts_b[n + 1]
            if frames_a[i] > frames_b[end_j - 1] or frames_b[j] > frames_a[end_i - 1]:
                continue
            total, either = 0.0, end_i - i + end_j - j
            # Straight to the first shared frame, or a long track would be walked once for each of its windows.
            i += np.searchsorted(frames_a[i:end_i], frames_b[j])
            j += np.searchsorted(frames_b[j:end_j], frames_a[i])
            while i < end_i and j < end_j:
                if frames_a[i] < frames_b[j]:
                    i += 1
                elif frames_a[i] > frames_b[j]:
                    j += 1
                else:
                    width = min(boxes_a[i, 2], boxes_b[j, 2]) - max(boxes_a[i, 0], boxes_b[j, 0])
                    height = min(boxes_a[i, 3], boxes_b[j, 3]) - max(boxes_a[i, 1], boxes_b[j, 1])
                    if width > 0 and height > 0:
                        areas = (boxes_a[i, 2] - boxes_a[i, 0]) * (boxes_a[i, 3] - boxes_a[i, 1])
                        areas += (boxes_b[j, 2] - boxes_b[j, 0]) * (boxes_b[j, 3] - boxes_b[j, 1])
                        total += width * height / (areas - width * height)
                    i, j, either = i + 1, j + 1, either - 1
            result[m, n] = total / either
    return result
