"""The videos of a class, laid over each other at the moment that they share.

The clique of windows gives each video a first moment. A video's *template* is the mean of the other videos' windows at
theirs, and a step's *fit* is how well the window around it matches that. Each video then takes the moment that fits
best, and the templates follow, so a video never agrees with itself.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.special import softmax

from tubegraph.core.arrays import Flags, Floats, Ints, unit
from tubegraph.methods.people.parameters import USUAL
from tubegraph.methods.people.timelines import PHASES, VIEWS, WINDOW, Timelines, phases
from tubegraph.solver.candidates import Candidates
from tubegraph.solver.gmcp.problem import NONE

MOST_TURNS = 4
LAGS = np.arange(-4 * WINDOW, 4 * WINDOW + 1)


class _Windows:
    """The window around each row of one video.

    Attributes:
        lengths: For each view, those of the windows, over the view's weight.
        near: For each proposal, its middle row and the two beside it. In this order, the middle wins a tie.
    """

    def __init__(self, own: Timelines) -> None:
        self.totals, self.bounds = {view: own.totals(view) for view in VIEWS}, own.bounds(np.arange(len(own.motion)))
        lengths = (np.linalg.norm(phases(totals, self.bounds), axis=1) + 1e-6 for totals in self.totals.values())
        self.lengths = [length / weight for length, weight in zip(lengths, VIEWS.values(), strict=True)]
        first, last = own.starts[own.track, None], own.ends[own.track, None] - 1
        self.near = (own.middle_rows[:, None] + [0, -1, 1]).clip(first, last)

    def fits(self, templates: Sequence[Floats]) -> Floats:
        """Those of the windows to a template for each view."""
        fits, each = np.zeros(len(self.bounds), np.float32), np.arange(PHASES)
        for totals, template, lengths in zip(self.totals.values(), templates, self.lengths, strict=True):
            if len(fits):
                products = totals @ template.reshape(PHASES, -1).T
                fits += (products[self.bounds[:, 1:], each] - products[self.bounds[:, :-1], each]).sum(1) / lengths
        return fits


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
        windows = list(map(_Windows, timelines))
        for _ in range(MOST_TURNS):
            before = self.rows[self.choice[self.videos]]
            templates = zip(*(self._templates(windows, view) for view in VIEWS), strict=True)
            self.fits = [own.fits(each) for own, each in zip(windows, templates, strict=True)]
            self._choose(windows, allowed)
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

    def lagged(self) -> Iterator[tuple[int, slice, slice]]:
        """For each video that has a moment, the `LAGS` that its track reaches, and the rows at those."""
        for video in self.videos:
            track, start = self.track_rows(self.choice[video]), self.rows[self.choice[video]] + LAGS[0]
            first, beyond = max(start, track.start), min(start + len(LAGS), track.stop)
            yield video, slice(first - start, beyond - start), slice(first, beyond)

    def agreement_by_lag(self) -> Floats:
        """For each of `LAGS` steps from the moment, how alike the videos move and stand."""
        votes, total, seen = self._candidates.votes, np.zeros(len(LAGS)), np.zeros((len(self.choice), len(LAGS)))
        for view, weight in VIEWS.items():
            laid = np.zeros((len(LAGS), len(self.choice), self._width(view)), np.float32)
            for video, lags, rows in self.lagged():
                steps, seen[video, lags] = getattr(self._timelines[video], view)[rows].astype(np.float32), 1
                laid[lags, video] = unit(gaussian_filter1d(steps, 1, axis=0))
            total += weight * np.array([(each * (votes @ each)).sum() for each in laid])
        # Far from the moment few videos are left, and what they share by chance must not count in full.
        return total / ((seen * (votes @ seen)).sum(0) + 0.1 * votes.sum() + 1e-9)

    def _width(self, view: str) -> int:
        return int(max(getattr(own, view).shape[1] for own in self._timelines))

    def _templates(self, windows: Sequence[_Windows], view: str) -> Floats:
        chosen = np.zeros((len(self.choice), PHASES * self._width(view)), np.float32)
        for video in self.videos:
            own = windows[video]
            chosen[video] = phases(own.totals[view], own.bounds[self.rows[self.choice[video]], None])
        votes = self._candidates.votes
        return (votes @ unit(chosen) / np.maximum(votes @ (self.choice != NONE), 1e-9)[:, None]).astype(np.float32)

    def _choose(self, windows: Sequence[_Windows], allowed: Flags) -> None:
        candidates, near = self._candidates, np.vstack([own.near for own in windows])
        fits = np.vstack([fit[own.near] for fit, own in zip(self.fits, windows, strict=True)])
        self.rows, self.fit[:] = near[np.arange(len(near)), fits.argmax(1)], fits.max(1) * ~candidates.whole
        merit = np.where(allowed, candidates.balance.own * candidates.own + self.fit, -np.inf)
        for video in self.videos:
            nodes = candidates.nodes(video)
            self.choice[video] = nodes.start + merit[nodes].argmax()
