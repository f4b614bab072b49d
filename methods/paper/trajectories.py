"""Improved dense trajectories (Wang and Schmid, 2013), one picture at a time."""

import cv2
import numpy as np

from tubegraph.core.arrays import Flags, Floats, Ints, Pixels
from tubegraph.methods.paper import histograms
from tubegraph.methods.paper.flow import FLOW_STEP, FlowMeter, Motion
from tubegraph.methods.paper.parameters import PAPER, Tracking
from tubegraph.methods.paper.tracks import DESCRIPTORS, STEPS, Tracks


class Tracker:
    """Follows points through the grey pictures of one shot. Their sides are multiples of `histograms.CELL`."""

    def __init__(self, width: int, height: int, first_frame: int = 0, parameters: Tracking = PAPER.tracking) -> None:
        self._parameters = parameters
        self._size = np.array([width, height])
        self._meter = FlowMeter(width, height, parameters)
        # Most tracks turn out to be still, so histograms wait here until a track is known to be kept.
        grid = (height // histograms.CELL, width // histograms.CELL)
        self._history = np.zeros((STEPS, *grid, histograms.CHANNELS[-1]), np.float32)
        self._previous: Pixels | None = None
        self._frame = first_frame
        self._first: Ints = np.empty(0, np.int64)
        # For each live track and step: x, y, and the stabilised move from there.
        self._paths: Floats = np.empty((0, STEPS + 1, 4), np.float32)
        self._finished: list[Tracks] = []

    def see(self, grey: Pixels) -> Motion | None:
        """Take the next picture. Returns the motion that led to it, or None for the first."""
        earlier, self._previous = self._previous, grey
        if earlier is None:
            return None
        corners = np.asarray(cv2.cornerMinEigenVal(earlier, 3), np.float32)
        textured = corners - self._parameters.corner_quality * max(corners.max(), 0)
        motion = self._meter.between(earlier, grey, textured)
        self._history[self._frame % STEPS] = histograms.quarter_histograms(earlier, motion.stabilised, self._parameters)
        self._start(textured)
        self._advance(motion)
        return motion

    def finish(self) -> Tracks:
        """End the live tracks, and return all that were kept."""
        self._finish(np.ones(len(self._first), np.bool_), self._frame - self._first)
        finished, self._finished = self._finished, []
        return Tracks.join(finished)

    def _start(self, textured: Floats) -> None:
        """Start a track in each textured cell that has none."""
        spacing = self._parameters.spacing
        free = textured[spacing // 2 :: spacing, spacing // 2 :: spacing] > 0
        taken = (self._paths[np.arange(len(self._first)), self._frame - self._first, :2] / spacing).astype(np.int64)
        free[taken[:, 1], taken[:, 0]] = False
        fresh = np.zeros((free.sum(), STEPS + 1, 4), np.float32)
        fresh[:, 0, :2] = (np.argwhere(free)[:, ::-1] + 0.5) * spacing
        self._paths = np.concatenate([self._paths, fresh])
        self._first = np.concatenate([self._first, np.full(len(fresh), self._frame)])

    def _advance(self, motion: Motion) -> None:
        rows, ages = np.arange(len(self._first)), self._frame - self._first
        self._frame += 1
        if not len(rows):
            return
        here = self._paths[rows, ages, :2]
        there = here + _sample(motion.raw, here)
        self._paths[rows, ages, 2:] = _sample(motion.stabilised, here)
        self._paths[rows, ages + 1, :2] = there
        inside = ((there >= 0) & (there < self._size)).all(axis=1)
        steps = ages + inside
        self._finish(~inside | (steps == STEPS), steps)

    def _finish(self, ending: Flags, steps: Ints) -> None:
        chosen = np.flatnonzero(ending & (steps >= self._parameters.fewest_steps))
        first, steps, paths = self._first[chosen], steps[chosen], self._paths[chosen]
        self._first, self._paths = self._first[~ending], self._paths[~ending]

        rows = np.arange(len(paths))[:, None]
        # A short track is stretched to the full number of steps, so that all descriptors compare.
        stretched = np.arange(STEPS) * steps[:, None] // STEPS
        moves = paths[rows, stretched, 2:]
        moving = np.flatnonzero(np.hypot(moves[..., 0], moves[..., 1]).max(axis=1) > self._parameters.least_step)
        points = paths[moving[:, None], np.minimum(np.arange(STEPS + 1), steps[moving, None]), :2]
        plausible = _plausible(points, self._parameters)
        kept = moving[plausible]
        slots = (first[kept, None] + stretched[kept]) % STEPS
        patches = histograms.along_paths(self._history, slots, paths[kept[:, None], stretched[kept], :2])
        descriptors = _normalised(np.hstack([moves[kept].reshape(-1, 2 * STEPS), patches]))
        self._finished.append(Tracks(first[kept], steps[kept], points[plausible], descriptors))


def _sample(flow: Floats, points: Floats) -> Floats:
    places = (points / FLOW_STEP - 0.5)[None]
    return np.asarray(cv2.remap(flow, places, np.empty(0), cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)[0])


def _plausible(points: Floats, parameters: Tracking) -> Flags:
    """Which paths neither run wild nor consist of one jump."""
    spread = points.std(axis=1).max(axis=1)
    strides = np.linalg.norm(np.diff(points, axis=1), axis=2)
    jump = strides.max(axis=1) > np.maximum(parameters.longest_jump, parameters.jump_share * strides.sum(axis=1))
    return (spread <= parameters.most_spread) & ~jump


def _normalised(descriptors: Floats) -> Floats:
    *whole, mbh = (descriptors[:, columns] for columns in DESCRIPTORS.values())
    for part in (*whole, *np.hsplit(mbh, 2)):
        part /= np.linalg.norm(part, axis=1, keepdims=True)
    mbh *= 0.5**0.5
    return descriptors
