"""What a class's tubes are made of: whole tracks, or a stretch of time around a window."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from tubegraph.core.arrays import Flags, Ints
from tubegraph.core.settings import Settings
from tubegraph.core.tube import Tube
from tubegraph.solver.field import Field
from tubegraph.solver.guides import Guide, say_brief
from tubegraph.solver.timing import Alignment


@dataclass(frozen=True)
class Plan:
    """A class's first clique, and how to cut tubes from nodes.

    Attributes:
        allowed: The nodes of the kind that this class uses.
        alignment: There if the action is brief, as is `reach`.
        reach: For each video, the frames from a window's moment to the action's start and end.
    """

    field: Field
    allowed: Flags
    choice: Ints
    alignment: Alignment | None = None
    reach: Sequence[tuple[float, float]] = ()

    def tube(self, node: int) -> Tube:
        if self.alignment is None or self.field.whole[node]:
            return self.field.tube(node)
        moment, (before, after) = self.alignment.moment(node), self.reach[self.field.video[node]]
        return self.field.tube(self.field.track(node)).between(moment + before, moment + after - 1)


def make_plan(field: Field, guides: Mapping[int, Sequence[Guide]], settings: Settings) -> Plan:
    stated = say_brief(field, guides) if settings.duration == "auto" else settings.duration != "whole"
    if not field.whole.all() and (stated or (stated is None and field.votes.nnz)):
        allowed = _windows(field, guides)
        choice = field.clique(_first_guides(field, guides, allowed))
        alignment = Alignment(field, choice)
        if stated or alignment.signs().brief:
            return Plan(field, allowed, choice, alignment, _reach(field, alignment, choice, guides, settings))
    allowed = field.whole
    return Plan(field, allowed, field.clique(_first_guides(field, guides, allowed)))


def _windows(field: Field, guides: Mapping[int, Sequence[Guide]]) -> Flags:
    """The windows. A video, or a pin, that has no window to choose from keeps its whole tracks."""
    windows, allowed = ~field.whole, ~field.whole
    for video in range(len(field.records)):
        nodes = field.nodes(video)
        wanted = [guide.allows(field) for guide in guides.get(video, ())] or [np.ones_like(windows[nodes])]
        for options in wanted:
            if not (options & windows[nodes]).any():
                allowed[nodes] |= options
    return allowed


def _first_guides(field: Field, guides: Mapping[int, Sequence[Guide]], allowed: Flags) -> Flags:
    """A pinned video stands in the clique with its first instance, or not at all if it has none."""
    allowed = allowed.copy()
    for video, own in guides.items():
        allowed[field.nodes(video)] &= own[0].allows(field) if own else False
    return allowed


def _reach(
    field: Field, alignment: Alignment, choice: Ints, guides: Mapping[int, Sequence[Guide]], settings: Settings
) -> list[tuple[float, float]]:
    """What the videos share, corrected by the pinned spans, and stretched to a stated duration."""
    steps = np.array([timelines.step if timelines else 1 for timelines in field.timelines], float)
    found = np.array(alignment.extent())
    taught = [
        (np.add(own[0].span, [0, 1]) - alignment.moment(choice[video])) / steps[video]
        for video, own in guides.items()
        if own and own[0].span and choice[video] >= 0 and not field.whole[choice[video]]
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
        lengths = np.array([settings.duration * float(record.info.rate) for record in field.records])
    return list(zip(middle * steps - lengths / 2, middle * steps + lengths / 2, strict=True))
