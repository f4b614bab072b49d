"""What a class's tubes are made of: whole tracks, or a stretch of time around a window."""

from collections.abc import Sequence

import numpy as np

from tubegraph.core.arrays import Flags, Ints
from tubegraph.core.settings import Settings
from tubegraph.core.tube import Tube
from tubegraph.methods.people.instances import plausible
from tubegraph.methods.people.timelines import Timelines
from tubegraph.methods.people.timing import Alignment
from tubegraph.solver.candidates import Candidates
from tubegraph.solver.guides import Guide, Guides, obeying
from tubegraph.solver.plain import PlainModel

BRIEF_COVERAGE, LASTING_COVERAGE = 0.6, 0.85  # of the actor's time in view


class PeopleModel(PlainModel):
    """A `ClassModel`.

    Attributes:
        alignment: There if the action is brief, as is `reach`.
        reach: For each video, the frames from a window's moment to the action's start and end.
    """

    def __init__(self, candidates: Candidates, guides: Guides, settings: Settings) -> None:
        self.settings = settings
        self.timelines = [Timelines.of(record.proposals) for record in candidates.records]
        self.alignment: Alignment | None = None
        self.reach: Sequence[tuple[float, float]] = ()
        super().__init__(candidates, guides)

    def first_clique(self) -> tuple[Flags, Ints]:
        candidates, guides, duration = self.candidates, self.guides, self.settings.duration
        stated = _say_brief(candidates, guides) if duration == "auto" else duration != "whole"
        why = "as the duration is set" if duration != "auto" else "as the pins show"
        if not candidates.whole.all() and (stated or (stated is None and candidates.votes.nnz)):
            allowed = _windows(candidates, guides)
            choice = candidates.clique(obeying(candidates, guides, allowed))
            alignment = Alignment(candidates, self.timelines, choice)
            if stated or alignment.signs().brief:
                self.alignment, self.reach = alignment, _reach(candidates, alignment, choice, guides, self.settings)
                self.decision = f"Tubes are cut to the action, {why if stated else 'as the videos share a moment'}."
                return allowed, choice
        self.decision = f"Tubes are whole tracks, {why if stated is False else 'as no brief moment is shared'}."
        return super().first_clique()

    def tube(self, node: int) -> Tube:
        candidates = self.candidates
        if self.alignment is None or candidates.whole[node]:
            return candidates.tube(node)
        moment, (before, after) = self.alignment.moment(node), self.reach[candidates.video[node]]
        return candidates.tube(candidates.track[node]).between(moment + before, moment + after - 1)

    def further(self, first: int) -> Flags:
        return plausible(self.candidates, self.timelines[self.candidates.video[first]], first, self.agreement)

    def rivals(self, node: int) -> Flags:
        candidates = self.candidates
        nodes = candidates.beside(node)
        middles = (candidates.graph.first_frame[nodes] + candidates.graph.last_frame[nodes]) / 2
        length = np.ptp(self.reach[candidates.video[node]]) if self.reach and not candidates.whole[node] else np.inf
        close = (np.abs(middles - middles[candidates.place(node)]) < length) | candidates.whole[nodes]
        return close & super().rivals(node)


def _say_brief(candidates: Candidates, guides: Guides) -> bool | None:
    """Whether the pinned videos show a brief action or a lasting one; None unless several agree.

    The videos that people correct are the odd ones, so one alone must not turn the class.
    """
    timed = ([guide for guide in own if guide.span] for own in guides.values())
    covered = np.array([_coverage(candidates, own) for own in timed if own])
    for brief, agreeing in [(True, covered < BRIEF_COVERAGE), (False, covered > LASTING_COVERAGE)]:
        if agreeing.sum() >= 2 and agreeing.mean() > 0.6:
            return brief
    return None


def _coverage(candidates: Candidates, guides: Sequence[Guide]) -> float:
    """The share of the actor's time in view that one video's pins cover; NaN if no track is on the actor."""
    for guide in guides:
        nodes = candidates.nodes(guide.video)
        if (tracks := np.flatnonzero(guide.allows(candidates) & candidates.whole[nodes])).size:
            frames, spans = candidates.tube(nodes.start + tracks[0]).frames, np.array([one.span for one in guides])
            return float(((frames >= spans[:, :1]) & (frames <= spans[:, 1:])).any(0).mean())
    return np.nan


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


def _reach(
    candidates: Candidates, alignment: Alignment, choice: Ints, guides: Guides, settings: Settings
) -> list[tuple[float, float]]:
    """What the videos share, corrected by the pinned spans, and stretched to a stated duration."""
    steps = np.array([timelines.step for timelines in alignment.timelines], float)
    found = np.array(alignment.extent())
    taught = [
        (np.add(own[0].span, [0, 1]) - alignment.moment(choice[video])) / steps[video]
        for video, own in guides.items()
        if own and own[0].span and choice[video] >= 0 and not candidates.whole[choice[video]]
    ]
    spans = [
        (guide.span[1] - guide.span[0] + 1) / steps[video]
        for video, own in guides.items()
        for guide in own
        if guide.span
    ]
    # Performances vary in length, so what the whole class shows counts as two pins.
    middle = np.median([found.mean(), found.mean(), *np.mean(np.reshape(taught, (-1, 2)), axis=1)])
    lengths = steps * (np.median([np.ptp(found), np.ptp(found), *spans]))
    if not isinstance(settings.duration, str):
        lengths = np.array([settings.duration * float(record.info.rate) for record in candidates.records])
    return list(zip(middle * steps - lengths / 2, middle * steps + lengths / 2, strict=True))
