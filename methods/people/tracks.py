"""Tracks through a whole video, each with its body's motion and pose on every step."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from scipy.interpolate import make_interp_spline
from scipy.ndimage import gaussian_filter1d

from tubegraph.core import geometry
from tubegraph.core.arrays import Floats
from tubegraph.core.tube import Tube
from tubegraph.methods.people.chains import Chain
from tubegraph.methods.people.motion import SIZE
from tubegraph.methods.people.sightings import Spotter, liveliness
from tubegraph.methods.people.survey import STEPS_PER_SECOND, Stretch

ROWS, COLUMNS = 4, 4  # the cells of one half of the body
FEATURES = ROWS * COLUMNS * 3
_CELL = np.array([2, 5])  # samples across and down a cell
_CROP = _CELL * [2 * COLUMNS, ROWS]
_REACH = np.array([1, 1.25])  # of the crop, in body heights
BANDS = 3  # of a body, from head to foot


@dataclass(frozen=True)
class Track:
    """A `Chain`, of any length, with a row of the other arrays for each step.

    Attributes:
        sums: What the detector saw of the body and around it, by name, each summed over the keyframes.
        pose: The detector's features of each band of the body.
        motion: How much each cell around the body moves down, up and sideways.
        roaming: How fast the person or the camera travels, in body heights per `STEPS_PER_SECOND` steps.
    """

    tube: Tube
    sums: Mapping[str, Floats]
    gains: Floats
    chances: Floats
    pose: Floats
    motion: Floats
    roaming: Floats

    def then(self, other: Track) -> Track:
        tube = Tube(np.hstack([self.tube.frames, other.tube.frames]), np.vstack([self.tube.boxes, other.tube.boxes]))
        rows = (np.concatenate([getattr(self, name), getattr(other, name)]) for name in _BY_STEP)
        return Track(tube, {name: total + other.sums[name] for name, total in self.sums.items()}, *rows)

    def repeats(self, other: Track) -> bool:
        """Whether the other is on the same body for most of this one's time."""
        same = geometry.iou(self.tube.boxes, other.tube.at(self.tube.frames)) > 0.5
        return bool((same & np.isin(self.tube.frames, other.tube.frames)).mean() > 0.5)


_BY_STEP = ("gains", "chances", "pose", "motion", "roaming")


def describe(chain: Chain, stretch: Stretch) -> Track:
    """Its steps start at the tube's first frame."""
    tube, step = chain.tube, stretch.step
    frames = np.arange(tube.first, tube.last + 1, step)
    boxes = tube.at(frames + step / 2)
    square = np.array([1 / stretch.aspect, 1])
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
    if view := stretch.view:
        # The close-up's own panning is not the camera's.
        drift += geometry.centre(view.at(frames + step) - view.at(frames)) / geometry.extent(view.at(frames))
    speeds = np.hypot(*(gaussian_filter1d(travel, 6, axis=0) / square).T) + np.hypot(*(drift / square).T)
    gains, chances = (np.interp(frames, tube.frames, values) for values in (chain.gains, chain.chances))
    pose, sums = _seen(tube, stretch, frames + step / 2)
    sums["appearance"] = chain.appearance
    return Track(tube, sums, gains, chances, pose, _pool(crops), speeds / heights * STEPS_PER_SECOND)


def follow(tube: Tube, stretch: Stretch, spotter: Spotter) -> Chain | None:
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
    return Chain(part, spotter.gain(boxes, sure, lively), sure, np.zeros(1))


def carry_on(tracks: Sequence[Track], later: Sequence[Track]) -> list[Track]:
    """All of both, where each of `later` that goes on from the end of one of `tracks` is joined to it."""
    joined = list(tracks)
    for track in later:
        ending = [place for place, earlier in enumerate(joined) if earlier.tube.last + 1 == track.tube.first]
        # The body may have moved on a little between the two.
        ends = {place: geometry.grow(joined[place].tube.boxes[-1], 0.25) for place in ending}
        fits = {
            place: float(geometry.iou(end, geometry.grow(track.tube.boxes[0], 0.25))) for place, end in ends.items()
        }
        if fits and fits[place := max(fits, key=fits.__getitem__)] > 0.3:
            joined[place] = joined[place].then(track)
        else:
            joined.append(track)
    return joined


def _seen(tube: Tube, stretch: Stretch, times: Floats) -> tuple[Floats, dict[str, Floats]]:
    """The pose at these times, and the other `Track.sums`. Without a detector, all are zero."""
    keys = [key for key in stretch.keyframes if tube.first <= key.frame <= tube.last]
    if not keys:
        return np.zeros((len(times), 1), np.float32), dict.fromkeys(("body", "scene", "things"), np.zeros(1))
    frames = np.array([key.frame for key in keys])
    boxes = tube.at(frames)
    poses = np.stack([_under(key.parts, box, BANDS).ravel() for key, box in zip(keys, boxes, strict=True)])
    between = make_interp_spline(frames, poses, k=min(1, len(keys) - 1))
    return between(times.clip(frames[0], frames[-1])).astype(np.float32), {
        "body": np.sum([_under(key.gist, box, 1)[0] for key, box in zip(keys, boxes, strict=True)], axis=0),
        **surroundings(tube, stretch),
    }


def surroundings(tube: Tube, stretch: Stretch) -> dict[str, Floats]:
    """Those of `Track.sums` that are of the picture: while the tube lasts, or else on the nearest keyframe."""
    keys = [key for key in stretch.keyframes if tube.first <= key.frame <= tube.last]
    keys = keys or [min(stretch.keyframes, key=lambda key: abs(key.frame - tube.first))]
    return {
        "scene": np.sum([key.gist.mean((0, 1), np.float32) for key in keys], axis=0),
        "things": np.sum([key.things for key in keys], axis=0),
    }


def _under(grid: Floats, box: Floats, bands: int) -> Floats:
    """The mean of a grid of features under each band of a box."""

    def weights(start: float, end: float, cells: int, parts: int) -> Floats:
        places = (start + (end - start) * (np.arange(3 * parts) + 0.5) / (3 * parts)) * cells - 0.5
        nearness = 1 - np.abs(places.clip(0, cells - 1)[:, None] - np.arange(cells))
        return nearness.clip(0).reshape(parts, 3, cells).mean(1, np.float32)

    across, down = weights(box[0], box[2], grid.shape[1], 1)[0], weights(box[1], box[3], grid.shape[0], bands)
    return down @ (across @ grid.astype(np.float32))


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
