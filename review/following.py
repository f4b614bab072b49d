"""From one box to a track, so that nobody has to draw on every frame."""

from collections.abc import Sequence

import numpy as np

from tubegraph.core import geometry
from tubegraph.core.arrays import Floats
from tubegraph.core.tube import Tube

# A tube is on the person in a box if it overlaps the box this much, and nearly as well as the best tube does.
LEAST_OVERLAP = 0.25
SHARE_OF_BEST = 0.8


def follow(proposals: Sequence[Tube], frame: int, box: Floats) -> Tube:
    """The longest proposal through `box` on `frame`, moved and scaled to meet it; or that box alone."""
    present = [tube for tube in proposals if frame in tube.frames]
    here = np.array([frame])
    overlaps = [float(geometry.iou(tube.at(here)[0], box)) for tube in present]
    enough = max(LEAST_OVERLAP, SHARE_OF_BEST * max(overlaps, default=0))
    through = [tube for tube, overlap in zip(present, overlaps, strict=True) if overlap >= enough]
    if not through:
        return Tube(here, box[None])
    track = max(through, key=len)
    own = track.at(here)[0]
    offset = (box - own) / np.tile(geometry.extent(own), 2)
    return Tube(track.frames, track.boxes + offset * np.tile(geometry.extent(track.boxes), 2))
