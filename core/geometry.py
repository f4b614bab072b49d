"""Boxes: arrays whose last axis is x1, y1, x2, y2."""

import numpy as np

from tubegraph.core.arrays import Floats

OUTWARD = np.array([-1, -1, 1, 1], np.float32)


def extent(boxes: Floats) -> Floats:
    """Width and height."""
    return boxes[..., 2:] - boxes[..., :2]


def centre(boxes: Floats) -> Floats:
    return (boxes[..., 2:] + boxes[..., :2]) / 2


def area(boxes: Floats) -> Floats:
    sides = np.maximum(extent(boxes), 0)
    return sides[..., 0] * sides[..., 1]


def around(centres: Floats, extents: Floats) -> Floats:
    """The boxes with these centres, widths and heights."""
    return np.concatenate([centres - extents / 2, centres + extents / 2], axis=-1)


def grow(boxes: Floats, margin: float | Floats) -> Floats:
    """Move each side outward by `margin` × √(width × height). Each of the four sides may have its own margin."""
    return boxes + OUTWARD * margin * np.sqrt(area(boxes))[..., None]


def intersection(a: Floats, b: Floats) -> Floats:
    """The shared area of boxes, which broadcast against each other."""
    width = np.minimum(a[..., 2], b[..., 2]) - np.maximum(a[..., 0], b[..., 0])
    height = np.minimum(a[..., 3], b[..., 3]) - np.maximum(a[..., 1], b[..., 1])
    return np.maximum(width, 0) * np.maximum(height, 0)


def iou(a: Floats, b: Floats) -> Floats:
    """Intersection over union of boxes, which broadcast against each other."""
    shared = intersection(a, b)
    return shared / np.maximum(area(a) + area(b) - shared, 1e-12)
