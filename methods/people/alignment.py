"""The videos of a class, laid over each other at the moment that they share.

The clique of windows gives each video a first moment. A video's *template* is the mean of the other videos' windows at
theirs, and a step's *fit* is how well the window around it matches that. Each video then takes the moment that fits
best, and the templates follow, so a video never agrees with itself.
"""

from collections.abc import Sequence

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.special import softmax

from tubegraph.core.arrays import Flags, Floats, Ints, unit
from tubegraph.methods.people.parameters import USUAL
from tubegraph.methods.people.timelines import PHASES, VIEWS, WINDOW, Timelines
from tubegraph.solver.candidates import Candidates
from tubegraph.solver.gmcp.problem import NONE

MOST_TURNS = 4
LAGS = np.arange(-4 * WINDOW, 4 * WINDOW + 1)


class Alignment:
    """
    Attributes:
        choice: For each video, the window at its moment, or `NONE`.
        rows: For each node, the row of its video's timelines, near its middle, that fits best.
        fit: For each node, the fit of that row; 0 for a whole track.
        fits: For each video, the fit of each row.
    """

    def __init__(self, candidates: Candidates, timelines: Sequence[Timelines], allowed: Flags) -> None:
        self._candidates, self._timelines = candidates, timelines
        self.rows: Ints = np.hstack([own.middle_rows for own in timelines])
        self.fit: Floats = np.zeros(len(self.rows))
        self.choice = candidates.clique(allowed)
        lengths = [_window_lengths(own) for own in timelines]
        for _ in range(MOST_TURNS):
            before = self.rows[self.choice[self.videos]]
            templates = [self._templates(view) for view in VIEWS]
            self.fits = [
                (_fits(own, [each[video] for each in templates]) / lengths[video]).sum(0)
                for video, own in enumerate(timelines)
            ]
            for video in range(len(timelines)):
                self._choose(video, allowed)
            if np.array_equal(before, self.rows[self.choice[self.videos]]):
                break

    @property
    def videos(self) -> Ints:
        """Those that have a moment."""
        return np.flatnonzero(self.choice != NONE)

    def frame(self, node: int) -> float:
        """The frame of a window's moment: the mean of the steps nearby, each weighed by its fit."""
        candidates, track = self._candidates, self.track_rows(node)
        video = candidates.video[node]
        rows = np.arange(
            max(self.rows[node] - WINDOW // 3, track.start), min(self.rows[node] + WINDOW // 3 + 1, track.stop)
        )
        step = softmax(self.fits[video][rows] / USUAL.windows.chance) @ rows - track.start
        return float(candidates.graph.first_frame[candidates.track[node]] + step * self._timelines[video].step)

    def track_rows(self, node: int) -> slice:
        own = self._timelines[self._candidates.video[node]]
        return own.rows(own.track[self._candidates.place(node)])

    def agreement_by_lag(self) -> Floats:
        """For each of `LAGS` steps from the moment, how alike the videos move and stand."""
        votes, total, seen = self._candidates.votes, np.zeros(len(LAGS)), np.zeros((len(self.choice), len(LAGS)))
        for view, weight in VIEWS.items():
            width = max(getattr(own, view).shape[1] for own in self._timelines)
            laid = np.zeros((len(LAGS), len(self.choice), width), np.float32)
            for video in self.videos:
                track = self.track_rows(node := self.choice[video])
                rows = self.rows[node] + LAGS
                seen[video] = inside = (rows >= track.start) & (rows < track.stop)
                steps = getattr(self._timelines[video], view)[rows[inside]].astype(np.float32)
                laid[inside, video, : steps.shape[1]] = unit(gaussian_filter1d(steps, 1, axis=0))
            total += weight * np.array([(each * (votes @ each)).sum() for each in laid])
        # Far from the moment few videos are left, and what they share by chance must not count in full.
        return total / ((seen * (votes @ seen)).sum(0) + 0.1 * votes.sum() + 1e-9)

    def _templates(self, view: str) -> Floats:
        width = PHASES * max(getattr(own, view).shape[1] for own in self._timelines)
        windows = np.zeros((len(self.choice), width), np.float32)
        for video in self.videos:
            phases = self._timelines[video].phases(view, self.rows[self.choice[video], None])
            windows[video] = unit(phases[0])
        votes = self._candidates.votes
        return (votes @ windows / np.maximum(votes @ (self.choice != NONE), 1e-9)[:, None]).astype(np.float32)

    def _choose(self, video: int, allowed: Flags) -> None:
        candidates, own = self._candidates, self._timelines[video]
        nodes, fit = candidates.nodes(video), self.fits[video]
        if not len(fit):
            return
        # In this order, the middle wins a tie.
        near = (own.middle_rows[:, None] + [0, -1, 1]).clip(own.starts[own.track, None], own.ends[own.track, None] - 1)
        self.rows[nodes] = near[np.arange(len(near)), fit[near].argmax(1)]
        self.fit[nodes] = fit[self.rows[nodes]] * (own.middle >= 0)
        if self.choice[video] != NONE:
            merit = candidates.balance.own * candidates.own[nodes] + self.fit[nodes]
            self.choice[video] = nodes.start + np.where(allowed[nodes], merit, -np.inf).argmax()


def _window_lengths(own: Timelines) -> Floats:
    """For each view, the length of the window around each row, over the view's weight."""
    rows = np.arange(len(own.motion))
    return np.array(
        [(np.linalg.norm(own.phases(view, rows), axis=1) + 1e-6) / weight for view, weight in VIEWS.items()]
    )


def _fits(own: Timelines, templates: Sequence[Floats]) -> Floats:
    """For each view, the product of its template with the window around each row."""
    if not len(own.motion):
        return np.empty((len(VIEWS), 0))
    bounds, phases = own.bounds(np.arange(len(own.motion))), np.arange(PHASES)
    products = (own.totals(view) @ each.reshape(PHASES, -1).T for view, each in zip(VIEWS, templates, strict=True))
    return np.array([(each[bounds[:, 1:], phases] - each[bounds[:, :-1], phases]).sum(1) for each in products])
