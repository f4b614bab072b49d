"""From one person's boxes on keyframes to steady boxes that hold the whole body."""

import numpy as np

from tubegraph.core import geometry
from tubegraph.core.arrays import Floats
from tubegraph.core.tube import Tube

PLACE_STEPS, SIZE_STEPS, USUAL_STEPS = 1.0, 4.0, 30.0  # how far each average reaches
RESTORING = 0.5  # of the way from a shrunken size back to the usual one
DOUBT = 0.25  # how much larger a box is where the detector saw nobody
SWEEP_SECONDS = 1 / 12


def smooth(seen: Tube, chances: Floats, step: int) -> Tube:
    """A body's size changes more slowly than its place, and a sure box says more about both than a blob."""
    apart = (seen.frames[:, None] - seen.frames) / step

    def averaged(values: Floats, spread: float, say: Floats | float = chances + 0.1) -> Floats:
        weights = np.exp(-np.square(apart / spread) / 2) * say
        mean: Floats = weights @ values / weights.sum(1, keepdims=True)
        return mean

    extents, usual = (averaged(geometry.extent(seen.boxes), spread) for spread in (SIZE_STEPS, USUAL_STEPS))
    # A box that shrinks for a while, or that the detector hardly believes, mostly holds just a part of the body.
    extents = extents + RESTORING * (usual - extents).clip(0)
    extents = extents * (1 + DOUBT * averaged(1 - chances[:, None], SIZE_STEPS, say=1) ** 2)
    return Tube(seen.frames, geometry.around(averaged(geometry.centre(seen.boxes), PLACE_STEPS), extents))


def sweep(tube: Tube, step: int, rate: float) -> Tube:
    """Between keyframes a body may leap or land unseen, so each box also covers its heights of the moments beside."""
    frames = min(step, rate * SWEEP_SECONDS)
    places = np.stack([tube.at(tube.frames - frames), tube.boxes, tube.at(tube.frames + frames)])
    boxes = tube.boxes.copy()
    boxes[:, 1], boxes[:, 3] = places[..., 1].min(0), places[..., 3].max(0)
    return Tube(tube.frames, boxes.clip(0, 1))
