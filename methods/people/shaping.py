"""From one body's boxes on keyframes to steady boxes, and from those to loose ones."""

import numpy as np
from scipy.ndimage import gaussian_filter1d

from tubegraph.core import geometry
from tubegraph.core.arrays import Floats
from tubegraph.core.tube import Tube
from tubegraph.methods.people.parameters import LoosenessParameters, TrackParameters


def smooth(seen: Tube, chances: Floats, step: int, own: TrackParameters) -> Tube:
    """A body's size changes more slowly than its place, and a sure box says more about both than a blob."""
    apart = (seen.frames[:, None] - seen.frames) / step

    def averaged(values: Floats, spread: float) -> Floats:
        weights = np.exp(-np.square(apart / spread) / 2) * (chances + 0.1)
        return weights @ values / weights.sum(1, keepdims=True)

    centres = averaged(geometry.centre(seen.boxes), own.place_steps)
    return Tube(seen.frames, geometry.around(centres, averaged(geometry.extent(seen.boxes), own.size_steps)))


def loosened(track: Tube, seen: Floats, step: int, rate: float, margin: float, own: LoosenessParameters) -> Tube:
    """What a margin adds where a body is hard to place, as it is for someone who draws loosely.

    Args:
        seen: The detector's belief on each step of the track.
    """
    extents = geometry.extent(track.boxes)
    shrunk = (gaussian_filter1d(extents, own.usual_seconds * rate, axis=0) - extents).clip(0)
    boxes = geometry.around(geometry.centre(track.boxes), extents + min(own.restoring * margin, 1) * shrunk)
    reach = own.sweep_seconds * margin * rate
    beside = np.stack([Tube(track.frames, boxes).at(track.frames + shift) for shift in (-reach, 0, reach)])
    boxes[:, 1], boxes[:, 3] = beside[..., 1].min(0), beside[..., 3].max(0)
    unseen = 1 - np.interp((track.frames - track.first) / step, np.arange(len(seen)), gaussian_filter1d(seen, 4))
    return Tube(track.frames, geometry.grow(boxes, margin * unseen[:, None] ** 2))
