"""When the action happens: whether it is brief, and if so where it lies around the windows of the clique."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.special import softmax

from tubegraph.core.arrays import Floats, Ints, unit
from tubegraph.methods.people.timelines import WINDOW, Timelines
from tubegraph.solver.candidates import Candidates

FEWEST_VIDEOS = 6  # with fewer, some windows agree by chance
SHORTEST_TRACKS = 2.5  # windows: shorter clips are taken to be cut to the action already
MOST_ROAMING = 0.45  # body heights per 15 steps
MOST_ECHO = 0.5
MOST_CHANCE = 0.85
MOST_BURST = 3.0
APART = 2 * WINDOW // 3  # steps between two performances
NOISE = 0.15  # of the videos' greatest agreement
SHARPNESS = 10.0  # how much a better cosine outweighs a worse one, in placing a moment
FRINGE = 6.5  # steps


@dataclass(frozen=True)
class Signs:
    """What tells a brief action from a lasting one, each a middle value over the class's videos.

    Attributes:
        length: Of the actor's track, in windows.
        roaming: Someone who travels, or whom the camera follows, is acting all the while.
        echo: How well the track's next two best moments fit the class, over the window. Near 1 if it repeats.
        chance: The same for the opposite of the class's motion. Near 1 if the windows agree only by chance.
        burst: The motion in the window over that outside. Standing still around it is the action's lead-in.
    """

    videos: int
    length: float
    roaming: float
    echo: float
    chance: float
    burst: float

    @property
    def brief(self) -> bool:
        # Trimming a lasting action costs twice what trimming a brief one gains, so every sign must agree.
        return (
            self.videos >= FEWEST_VIDEOS
            and self.length >= SHORTEST_TRACKS
            and self.roaming <= MOST_ROAMING
            and self.echo <= MOST_ECHO
            and self.chance <= MOST_CHANCE
            and (self.burst <= MOST_BURST or self.length > 3 * SHORTEST_TRACKS)
        )


class Alignment:
    """The videos of a class, laid over each other at the windows of a clique."""

    def __init__(self, candidates: Candidates, timelines: Sequence[Timelines], choice: Ints) -> None:
        self._candidates, self.timelines = candidates, timelines
        self._windows = [int(node) for node in choice if node >= 0 and not candidates.whole[node]]
        described = {candidates.video[node]: self._described(node, np.zeros(1, int))[0] for node in self._windows}
        stacked = np.zeros((len(choice), max(map(len, described.values()), default=0)), np.float32)
        for video, phases in described.items():
            stacked[video] = phases
        # Each video is held against the others' windows, never its own.
        self._templates: Floats = unit(candidates.votes @ stacked)

    def signs(self) -> Signs:
        rows, fits = [], []
        for node in self._windows:
            timelines, track, middle = self._locate(node)
            energy = timelines.energy[timelines.rows(track)]
            lags = np.arange(len(energy)) - middle
            inside = np.abs(lags) <= WINDOW // 2
            outside = energy[~inside].mean() if (~inside).any() else np.inf
            rows.append([len(energy) / WINDOW, timelines.roaming[track], energy[inside].mean() / max(outside, 1e-9)])
            fit = self._fit(node, lags)
            rest, echoes = np.where(np.abs(lags) > APART, fit, 0), []
            for _ in range(2):
                echoes.append(rest.max())
                rest[np.abs(lags - lags[rest.argmax()]) <= APART] = 0
            fits.append([fit[inside].max(), np.mean(echoes), -fit.min()])
        if not rows:
            return Signs(0, 0, 0, 1, 1, 1)
        length, roaming, burst = np.median(rows, axis=0).tolist()
        best, elsewhere, opposite = np.maximum(np.mean(fits, axis=0), 1e-9).tolist()
        return Signs(len(rows), length, roaming, elsewhere / best, opposite / best, burst)

    def moment(self, node: int) -> float:
        """The frame at the middle of a window, moved toward the steps nearby that fit the class best."""
        timelines, _, middle = self._locate(node)
        lags = np.arange(-3, 4)
        step = middle + softmax(SHARPNESS * self._fit(node, lags)) @ lags
        return float(self._candidates.graph.first_frame[self._candidates.track[node]] + step * timelines.step)

    def extent(self) -> tuple[float, float]:
        """The steps from a `moment` to the action's start and to its end: where the videos still move alike."""
        lags = np.arange(-WINDOW, WINDOW + 1)
        total, squares, count = 0.0, np.zeros(len(lags)), np.zeros(len(lags))
        for node in self._windows:
            timelines, track, middle = self._locate(node)
            poses = gaussian_filter1d(timelines.poses[timelines.rows(track)].astype(np.float32), 1, axis=0)
            seen = (middle + lags >= 0) & (middle + lags < len(poses))
            laid = poses.take(middle + lags, axis=0, mode="clip") * seen[:, None]
            total, squares, count = total + laid, squares + np.square(laid).sum(1), count + seen
        if len(self._windows) < 2:
            return -WINDOW / 2, WINDOW / 2
        shared = np.square(total).sum(1) - squares
        shared = (shared - NOISE * shared.max()).clip(0) + 1e-9
        middle_lag = np.average(lags, weights=shared)
        spread = np.sqrt(np.average((lags - middle_lag) ** 2, weights=shared))
        # The wind-up and follow-through vary too much to be shared, but belong to the action.
        half = FRINGE + spread
        return float(middle_lag - half), float(middle_lag + half)

    def _locate(self, node: int) -> tuple[Timelines, int, int]:
        timelines, place = self.timelines[self._candidates.video[node]], self._candidates.place(node)
        return timelines, int(timelines.track[place]), int(timelines.middle[place])

    def _described(self, node: int, lags: Ints) -> Floats:
        timelines, track, middle = self._locate(node)
        return timelines.phases(track, middle + lags)

    def _fit(self, node: int, lags: Ints) -> Floats:
        template = self._templates[self._candidates.video[node]]
        return self._described(node, lags) @ template if template.any() else np.zeros(len(lags))
