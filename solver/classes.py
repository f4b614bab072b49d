"""Solving one class: from its graph and pins to a verdict for each video."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from tubegraph.core.graph import ClassGraph
from tubegraph.core.pins import Pin
from tubegraph.core.records import Record
from tubegraph.core.results import Instance, Verdict
from tubegraph.core.settings import Settings
from tubegraph.core.tube import Tube
from tubegraph.solver import confidence
from tubegraph.solver.field import Balance, Field
from tubegraph.solver.gmcp.problem import NONE
from tubegraph.solver.guides import Guide, looseness
from tubegraph.solver.instances import pick_instances, rivals
from tubegraph.solver.plan import Plan, make_plan

VERSION = "4"
PAPER_ALPHA = 0.07  # the paper's weight of a proposal's own score
BALANCES = {"paper": Balance(own=PAPER_ALPHA / 2, kin=1.0), "people": Balance(own=0.3, kin=0.1)}
RUNNERS_UP = 3
STRAY_CONFIDENCE = 0.5  # a factor


def solve_class(
    graph: ClassGraph,
    load: Callable[[str], Record],
    pins: Mapping[str, Pin],
    settings: Settings,
    matching: bool = True,
) -> dict[str, Verdict]:
    """Pick the tubes of a class. Without `matching`, each video has only its own evidence and the pins' lessons."""
    if not graph.videos:
        return {}
    field = Field(graph, [load(video) for video in graph.videos], BALANCES[settings.method], matching)
    guides = {
        number: [Guide.of(field, number, tube) for tube in pins[video].tubes if tube.label in (None, graph.label)]
        for number, video in enumerate(graph.videos)
        if video in pins
    }
    empty = [video for video, own in guides.items() if not own]
    field.weigh(doubted=empty)
    strays = confidence.strays(field, trusted=guides)
    field.weigh(pinned=guides, doubted=[*empty, *strays])
    plan = make_plan(field, guides, settings)
    judge = _Judge(plan, [guide for own in guides.values() for guide in own], settings.margin)
    picks = pick_instances(plan, judge.agreement, guides, settings.instances)
    return {
        video: judge.pinned(number, guides[number])
        if number in guides
        else judge.found(number, picks[number], number in strays)
        for number, video in enumerate(graph.videos)
    }


class _Judge:
    """Turns nodes into finished instances.

    Attributes:
        agreement: Each node's agreement with the clique, over the usual one of the clique's own nodes.
    """

    def __init__(self, plan: Plan, guides: Sequence[Guide], margin: float) -> None:
        self._plan, self._field = plan, plan.field
        self._margins = looseness(plan.field, guides, margin)
        agreement = plan.field.agreement(plan.choice)
        chosen = agreement[plan.choice[plan.choice != NONE]]
        self.agreement = agreement / max(np.median(chosen) if len(chosen) else 0, 1e-9)
        self._merit = plan.field.balance.own * plan.field.own + agreement

    def found(self, video: int, picks: Sequence[int], stray: bool) -> Verdict:
        others = self._runners_up(video, picks)
        instances = [self._instance(node, others[0] if others else None) for node in picks]
        # The clique's own pick stays first, and each later one is at most as sure as the one before.
        sure = np.minimum.accumulate([instance.confidence for instance in instances])
        sure = sure * (STRAY_CONFIDENCE if stray else 1)
        ranked = (replace(one, confidence=round(float(c), 4)) for one, c in zip(instances, sure, strict=True))
        return Verdict(tuple(ranked), tuple(self._instance(node, picks[0]) for node in others), stray or not picks)

    def pinned(self, video: int, guides: Sequence[Guide]) -> Verdict:
        nodes, instances = self._field.nodes(video), []
        taken: dict[int, int] = {}
        for number, guide in enumerate(guides):
            free = guide.allows(self._field) & self._plan.allowed[nodes]
            ranks = np.where(free, self._merit[nodes], -np.inf)
            # Two instances at one time are two people; one after another, they may be the same.
            for earlier, used in taken.items():
                ranks -= 1e3 * (guide.coincides(guides[earlier]) & rivals(self._plan, used))
            node = nodes.start + int(ranks.argmax()) if free.any() else NONE
            if node != NONE:
                taken[number] = node
            if tube := self._pinned_tube(guide, node):
                place = self._field.place(node) if node != NONE else None
                instances.append(Instance(self._field.graph.label, tube, 1.0, pinned=True, proposal=place))
        picks = list(taken.values())
        others = (self._instance(node, picks[0] if picks else None) for node in self._runners_up(video, picks))
        return Verdict(tuple(instances), tuple(others), flagged=len(instances) < len(guides))

    def _pinned_tube(self, guide: Guide, node: int) -> Tube | None:
        if guide.pinned.tube:
            return guide.pinned.tube
        if node != NONE:
            track = self._field.tube(self._field.track(node))
            return self._finished(track.spanning(*guide.span) if guide.span else self._plan.tube(node), guide.video)
        # No track is on this person, so the user's one box is all that is known.
        person = guide.pinned.person
        return person.spanning(*guide.span) if person and guide.span else person

    def _runners_up(self, video: int, picks: Sequence[int]) -> list[int]:
        nodes = self._field.nodes(video)
        free, others = self._plan.allowed[nodes].copy(), list(picks)
        for node in picks:
            free &= ~rivals(self._plan, node)
        while free.any() and len(others) < len(picks) + RUNNERS_UP:
            others.append(nodes.start + int(np.where(free, self._merit[nodes], -np.inf).argmax()))
            free &= ~rivals(self._plan, others[-1])
        return others[len(picks) :]

    def _instance(self, node: int, rival: int | None) -> Instance:
        field = self._field
        lead = 1 - (0 if rival is None else self._merit[rival] / max(self._merit[node], 1e-9))
        terms = confidence.evidence(field, node, float(self.agreement[node]), float(lead))
        tube = self._finished(self._plan.tube(node), field.video[node])
        return Instance(field.graph.label, tube, confidence.confidence(terms), False, field.place(node), terms)

    def _finished(self, tube: Tube, video: int) -> Tube:
        info = self._field.records[video].info
        return tube.grown(self._margins, info.width, info.height)
