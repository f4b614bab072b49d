"""Tracks through a whole video, each with its body's motion on every step."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter1d

from tubegraph.core import geometry
from tubegraph.core.arrays import Floats
from tubegraph.core.tube import Tube
from tubegraph.methods.people.chains import Chain
from tubegraph.methods.people.motion import SIZE
from tubegraph.methods.people.sightings import actorness, liveliness
from tubegraph.methods.people.survey import STEPS_PER_SECOND, Stretch

ROWS, COLUMNS = 4, 4  # the cells of one half of the body
FEATURES = ROWS * COLUMNS * 3
_CELL = np.array([2, 5])  # samples across and down a cell
_CROP = _CELL * [2 * COLUMNS, ROWS]
_REACH = np.array([1, 1.25])  # of the crop, in body heights


@dataclass(frozen=True)
class Track:
    """A `Chain`, of any length, with a row of the other arrays for each step.

    Attributes:
        motion: How much each cell around the body moves down, up and sideways.
        roaming: How fast the person or the camera travels, in body heights per `STEPS_PER_SECOND` steps.
    """

    tube: Tube
    appearance: Floats
    gains: Floats
    chances: Floats
    motion: Floats
    roaming: Floats

    def then(self, other: Track) -> Track:
        tube = Tube(np.hstack([self.tube.frames, other.tube.frames]), np.vstack([self.tube.boxes, other.tube.boxes]))
        rows = (np.concatenate([getattr(self, name), getattr(other, name)]) for name in _BY_STEP)
        return Track(tube, self.appearance + other.appearance, *rows)


_BY_STEP = ("gains", "chances", "motion", "roaming")


def describe(chain: Chain, stretch: Stretch, aspect: float) -> Track:
    """Its steps start at the tube's first frame."""
    tube, step = chain.tube, stretch.step
    frames = np.arange(tube.first, tube.last + 1, step)
    boxes = tube.at(frames + step / 2)
    square = np.array([1 / aspect, 1])
    heights = gaussian_filter1d((geometry.extent(boxes) / square).max(1), 8, mode="nearest").clip(0.01)
    motions = [stretch.motion_at(frame) for frame in frames.tolist()]
    crops = np.stack(
        [
            _crop(motion.flow, middle * SIZE, height * square * SIZE)
            for motion, middle, height in zip(motions, geometry.centre(boxes), heights, strict=True)
        ]
    )
    drift = np.vstack([motion.drift(box[None]) for motion, box in zip(motions, boxes, strict=True)])
    travel = geometry.centre(tube.at(frames + step)) - geometry.centre(tube.at(frames)) - drift
    speeds = np.hypot(*(gaussian_filter1d(travel, 6, axis=0) / square).T) + np.hypot(*(drift / square).T)
    gains, chances = (np.interp(frames, tube.frames, values) for values in (chain.gains, chain.chances))
    return Track(tube, chain.appearance, gains, chances, _pool(crops), speeds / heights * STEPS_PER_SECOND)


def follow(tube: Tube, stretch: Stretch) -> Chain | None:
    """The steps of a user's own track that begin in the stretch. Where it has a box, it is taken to be a person."""
    first = max(tube.first, stretch.first + (tube.first - stretch.first) % stretch.step)
    if first > (last := min(tube.last, stretch.last)):
        return None
    part = tube.spanning(first, last)
    boxes = part.boxes.clip(0, 1)
    stirs = (stretch.motion_at(frame).stir for frame in part.frames)
    lively = np.hstack([liveliness(stir, box[None]) for stir, box in zip(stirs, boxes, strict=True)])
    # Trackers that run on every few frames leave short gaps.
    seen = np.searchsorted(tube.frames, part.frames[:, None] + np.array([-4, 4]) * stretch.step)
    sure = (seen[:, 1] > seen[:, 0]).astype(float)
    return Chain(part, actorness(boxes, sure, lively), sure, np.zeros(1))


def carry_on(tracks: Sequence[Track], later: Sequence[Track]) -> list[Track]:
    """All of both, where each of `later` that goes on from the end of one of `tracks` is joined to it."""
    joined = list(tracks)
    for track in later:
        ending = [place for place, earlier in enumerate(joined) if earlier.tube.last + 1 == track.tube.first]
        fits = {place: float(geometry.iou(joined[place].tube.boxes[-1], track.tube.boxes[0])) for place in ending}
        if fits and fits[place := max(fits, key=fits.__getitem__)] > 0.3:
            joined[place] = joined[place].then(track)
        else:
            joined.append(track)
    return joined


def _crop(flow: Floats, middle: Floats, body: Floats) -> Floats:
    """The flow around a body, in body heights."""
    extent = body * _REACH
    sampling = np.hstack([np.diag(extent / _CROP), (middle - extent / 2 + extent / _CROP / 2 - 0.5)[:, None]])
    crop: Floats = cv2.warpAffine(flow, sampling, _CROP.tolist(), flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP) / body
    return crop


def _pool(crops: Floats) -> Floats:
    """Left and right are folded together, since an action is the same in a mirror."""
    across, down = crops[..., 0], crops[..., 1]
    ways = np.stack([down.clip(0), (-down).clip(0), np.abs(across)], axis=-1)
    folded = (ways + ways[:, :, ::-1])[:, :, : _CROP[0] // 2]
    cells = folded.reshape(len(crops), ROWS, _CELL[1], COLUMNS, _CELL[0], 3).mean(axis=(2, 4))
    return np.sqrt(cells).reshape(len(crops), FEATURES).astype(np.float32)
