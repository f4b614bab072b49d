"""From one body's boxes on keyframes to steady boxes, and from those to loose ones."""

import numpy as np
from scipy.ndimage import gaussian_filter1d

from tubegraph.core import geometry
from tubegraph.core.arrays import Floats
from tubegraph.core.tube import Tube
from tubegraph.methods.people.parameters import LoosenessParameters, TrackParameters
from tubegraph.methods.people.survey import Stretch


def steadied(seen: Tube, chances: Floats, first: int, last: int, stretch: Stretch, own: TrackParameters) -> Tube:
    """A box on each frame from `first` to `last`. Motion carries it between keyframes, and sightings correct it.

    A sure box says more than a blob, and a large one more than a small one, which has usually missed a limb.
    """
    steps = np.arange(min(first, seen.first), max(last, seen.last) + stretch.step, stretch.step)
    shifts = np.vstack(
        [stretch.motion_at(frame).shift(box[None]) for frame, box in zip(steps.tolist(), seen.at(steps), strict=True)]
    )
    carried = Tube(steps, np.tile(shifts.cumsum(0) - shifts, 2))
    apart = (seen.frames[:, None] - seen.frames) / stretch.rate

    def averaged(values: Floats, seconds: float) -> Floats:
        weights = np.exp(-np.square(apart / seconds) / 2) * (chances + 0.1) * geometry.area(seen.boxes)
        return weights @ values / weights.sum(1, keepdims=True)

    centres = averaged(geometry.centre(seen.boxes - carried.at(seen.frames)), own.place_seconds)
    extents = averaged(geometry.extent(seen.boxes), own.size_seconds)
    rest = Tube(seen.frames, geometry.around(centres, extents)).spanning(first, last)
    return Tube(rest.frames, rest.boxes + carried.at(rest.frames))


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
