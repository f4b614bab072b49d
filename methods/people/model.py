"""The model of a class of the `people` method: who acts in each video, from when to when, and how surely."""

from collections.abc import Mapping

import numpy as np

from tubegraph.core.arrays import Flags, Floats, Ints
from tubegraph.core.settings import Settings
from tubegraph.core.tube import Tube
from tubegraph.methods.people.alignment import Alignment
from tubegraph.methods.people.confidence import confidence, evidence
from tubegraph.methods.people.cutting import decide, whole
from tubegraph.methods.people.parameters import MODEL, ModelParameters
from tubegraph.methods.people.shaping import loosened
from tubegraph.methods.people.signs import Signs
from tubegraph.methods.people.timelines import WINDOW, Timelines
from tubegraph.solver.candidates import Candidates
from tubegraph.solver.gmcp.problem import NONE
from tubegraph.solver.guides import Guides, looseness, obeying
from tubegraph.solver.plain import PlainModel


class PeopleModel(PlainModel):
    """A `ClassModel`. Its nodes are windows if the action is brief, and else whole tracks."""

    def __init__(
        self, candidates: Candidates, guides: Guides, settings: Settings, own: ModelParameters = MODEL
    ) -> None:
        self._duration, self._own = settings.duration, own
        self._timelines = [Timelines.of(record.proposals) for record in candidates.records]
        self._unseen = [
            video
            for video, timelines in enumerate(self._timelines)
            if timelines.seen.max(initial=0) < own.confidence.sighted and video not in guides
        ]
        self._alignment: Alignment | None = None
        self._loosened: dict[tuple[int, float], Tube] = {}
        self._cut = whole("the duration is set to whole" if settings.duration == "whole" else "no track is long")
        super().__init__(candidates, guides)
        # The user's own tracks are as exact as the user says.
        self._margin = 0.0 if settings.proposals else settings.margin
        for _ in range(0 if settings.proposals else 3):
            # Pins teach a margin, which loosens the tracks that the pins are then held against.
            self._margin = (self._margin + looseness(candidates, guides, settings.margin, self.track).mean()) / 2
        self.decision = self._cut.decision
        if self._unseen and not settings.proposals:
            self.decision += (
                f" The detector saw no {settings.actor} in {len(self._unseen)} of {len(self._timelines)} videos;"
                " if something else acts, try --actor or --method paper."
            )

    def first_clique(self) -> tuple[Flags, Ints]:
        candidates, guides, duration = self.candidates, self.guides, self._duration
        if duration == "whole" or candidates.whole.all():
            return super().first_clique()
        self._alignment = alignment = Alignment(
            candidates, self._timelines, obeying(candidates, guides, ~candidates.whole)
        )
        signs = Signs.of(candidates, self._timelines, alignment)
        steps = np.array([own.step for own in self._timelines], float)
        seconds = None if isinstance(duration, str) else duration
        self._cut = decide(candidates, alignment, signs, steps, guides, seconds, self._own)
        if self._cut.reach is None:
            return super().first_clique()
        allowed, choice = _windows(candidates, guides), alignment.choice.copy()
        for node in np.flatnonzero(obeying(candidates, guides, allowed) & candidates.whole)[::-1]:
            choice[candidates.video[node]] = node
        return allowed, choice

    def fit(self) -> Floats:
        return self._alignment.fit if self._alignment and self._cut.reach is not None else super().fit()

    def next_clique(self, allowed: Flags, fixed: Ints) -> Ints:
        """The first clique is the model, so later instances need not agree with each other."""
        choice = np.full(len(fixed), NONE)
        nodes = np.flatnonzero(allowed)
        nodes = nodes[np.argsort(self.merit[nodes], kind="stable")]
        choice[self.candidates.video[nodes]] = nodes
        return choice

    def tube(self, node: int) -> Tube:
        candidates, reach = self.candidates, self._cut.reach
        if not self._alignment or reach is None or candidates.whole[node]:
            return self.track(node)
        first, beyond = self._alignment.frame(node) + reach[candidates.video[node]]
        return self.track(node).between(first, beyond - 1)

    def track(self, node: int) -> Tube:
        """Loosened by the margin."""
        candidates, video, track = self.candidates, self.candidates.video[node], super().track(node)
        key = candidates.track[node], self._margin
        if self._margin > 0 and key not in self._loosened:
            own, rate = self._timelines[video], float(candidates.records[video].info.rate)
            seen = own.seen[own.rows(own.track[candidates.place(node)])]
            self._loosened[key] = loosened(track, seen, int(own.step), rate, self._margin, self._own.looseness)
        return self._loosened.get(key, track)

    def rivals(self, node: int) -> Flags:
        candidates, reach = self.candidates, self._cut.reach
        nodes = candidates.beside(node)
        middles = (candidates.graph.first_frame[nodes] + candidates.graph.last_frame[nodes]) / 2
        length = np.inf if reach is None or candidates.whole[node] else np.ptp(reach[candidates.video[node]])
        close = (np.abs(middles - middles[candidates.place(node)]) < length) | candidates.whole[nodes]
        return close & super().rivals(node)

    def further(self, first: int) -> Flags:
        """Windows that fit the class nearly as usual, or tracks of someone like the actor who is nearly as active."""
        candidates, own = self.candidates, self._own
        nodes, timelines = candidates.beside(first), self._timelines[candidates.video[first]]
        if not candidates.whole[first]:
            expected = np.sqrt(np.clip(self.agreement[first], 1e-9, 1))  # between the first's fit and the usual
            return np.minimum(self.agreement[nodes] / expected, candidates.own[nodes]) >= own.further_window
        starts, ends = candidates.graph.first_frame, candidates.graph.last_frame
        frames, track = ends[nodes] - starts[nodes] + 1, timelines.track[candidates.place(first)]
        beside = (np.minimum(ends[nodes], ends[first]) - np.maximum(starts[nodes], starts[first]) + 1).clip(0) / frames
        # Passers-by come and go, so someone beside the actor must stay longer than someone alone.
        stay = np.minimum(frames / (timelines.step * WINDOW * (1 + own.company * beside)), 1)
        alike = timelines.body @ timelines.body[track] if timelines.body.any() else 1
        strength = timelines.activity / max(timelines.activity[track], 1e-9) * timelines.sureness * alike
        return strength[timelines.track] * stay >= own.further_track

    def assess(self, node: int, rival: int | None) -> tuple[float, Mapping[str, float]]:
        candidates, video = self.candidates, self.candidates.video[node]
        timelines, tubes = self._timelines[video], candidates.records[video].proposals.tubes
        # A class too small to agree on anything holds nothing against a tube.
        agreement = self.agreement[node] if candidates.votes.nnz else 1
        terms = evidence(timelines, tubes, candidates.place(node), agreement, self._cut.belief)
        # Motion alone is no actor.
        sighted = min(float(timelines.seen.max()) / self._own.confidence.sighted, 1)
        return sighted * confidence(terms, self._own.confidence), terms

    def find_strays(self) -> list[int]:
        return sorted({*super().find_strays(), *self._unseen})


def _windows(candidates: Candidates, guides: Guides) -> Flags:
    """The windows. A video, or a pin, that has no window to choose from keeps its whole tracks."""
    windows, allowed = ~candidates.whole, ~candidates.whole
    for video in range(len(candidates.records)):
        nodes = candidates.nodes(video)
        wanted = [guide.allows(candidates) for guide in guides.get(video, ())] or [np.ones_like(windows[nodes])]
        for options in wanted:
            if not (options & windows[nodes]).any():
                allowed[nodes] |= options
    return allowed
