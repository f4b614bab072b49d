"""From clusters of tracks to tubes."""

import numpy as np
from numba import njit
from scipy.ndimage import gaussian_filter1d

from tubegraph.core import geometry
from tubegraph.core.arrays import Flags, Floats, Ints
from tubegraph.core.tube import Tube
from tubegraph.methods.paper.parameters import PAPER, Clustering
from tubegraph.methods.paper.tracks import Tracks

# Points spread evenly over a side of length s have a standard deviation of s / √12.
_SIDE_PER_DEVIATION = 12**0.5


class Outlines:
    """Collects the tubes of one shot, leaving out those that are within a few pixels of an earlier one.

    A box comes from the mean and spread of the cluster's points, since one stray track ruins a bounding box.
    """

    def __init__(
        self,
        tracks: Tracks,
        prominence: Floats,
        frames: range,
        width: int,
        height: int,
        parameters: Clustering = PAPER.clustering,
    ) -> None:
        self._parameters = parameters
        self.tubes: list[Tube] = []
        self._tracks, self._frames, self._corner = tracks, np.array(frames), (width, height, width, height)
        self._prominence = prominence.astype(np.float64) + 1
        self._seen: set[tuple[int, int, bytes]] = set()

    def add(self, homes: Ints, parents: Ints) -> None:
        """Add the proposals of `apt.single_linkage`."""
        tracks, first = self._tracks, self._tracks.first - self._frames[0]
        for power, scale in self._parameters.powers_and_scales:
            weights = self._prominence**power
            sums = _moments(homes, parents, first, tracks.steps, tracks.points, weights, len(self._frames))
            self._collect(_boxes(sums, scale, self._parameters), sums[..., 4] > 0)

    def _collect(self, boxes: Floats, present: Flags) -> None:
        length = len(self._frames)
        firsts, lasts = present.argmax(axis=1), length - 1 - present[:, ::-1].argmax(axis=1)
        boxes = _held(boxes, present).clip(0, self._corner).astype(np.float32)
        compared = np.linspace(firsts, lasts, self._parameters.compared_frames, axis=1).astype(np.int64)
        sketches = (boxes[np.arange(len(boxes))[:, None], compared] / self._parameters.alike).astype(np.int16)
        for own, sketch, first, last in zip(boxes, sketches, firsts.tolist(), lasts.tolist(), strict=True):
            spans = [(first, last + 1)]
            # Tracks need motion, but an actor is still there while standing still.
            if last + 1 - first >= self._parameters.share_to_hold * length:
                spans.append((0, length))
            for start, stop in spans:
                if (key := (start, stop, sketch.tobytes())) not in self._seen:
                    self._seen.add(key)
                    self.tubes.append(Tube(self._frames[start:stop], own[start:stop].copy()))


def _boxes(sums: Floats, scale: float, parameters: Clustering) -> Floats:
    """Boxes that are smooth in time, each frame counting by the weight of its points."""
    counts = sums[..., 4:]
    means = sums[..., :4] / np.maximum(counts, 1)
    deviations = np.sqrt(np.maximum(means[..., 2:] - means[..., :2] ** 2, 0))
    boxes = geometry.around(means[..., :2], scale * _SIDE_PER_DEVIATION * deviations + parameters.padding)
    weighted = gaussian_filter1d(
        np.concatenate([boxes * counts, counts], axis=2), parameters.smoothing, axis=1, mode="constant"
    )
    return np.asarray(weighted[..., :4] / np.maximum(weighted[..., 4:], 1e-9))


def _held(boxes: Floats, present: Flags) -> Floats:
    """On frames without a point, the last box before, or else the first box."""
    latest = np.maximum.accumulate(present * np.arange(present.shape[1]), axis=1)
    return np.take_along_axis(boxes, np.maximum(latest, present.argmax(axis=1)[:, None])[..., None], axis=1)


@njit(cache=True)
def _moments(
    homes: Ints, parents: Ints, first: Ints, steps: Ints, points: Floats, weights: Floats, frames: int
) -> Floats:
    """For each proposal and frame, the weighted sums of x, y, x², y² and 1 over its points."""
    sums = np.zeros((len(parents), frames, 5))
    for track in range(len(homes)):
        if homes[track] >= 0:
            own = sums[homes[track], first[track] :]
            for step in range(steps[track] + 1):
                own[step, 4] += weights[track]
                for axis in range(2):
                    own[step, axis] += weights[track] * points[track, step, axis]
                    own[step, axis + 2] += weights[track] * points[track, step, axis] ** 2
    for child in range(len(parents)):
        if parents[child] >= 0:
            for frame in range(frames):
                for moment in range(5):
                    sums[parents[child], frame, moment] += sums[child, frame, moment]
    return sums
