"""Solving one class, a round at a time: from its graph and pins to a verdict for each video."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace

import numpy as np

from tubegraph.core.arrays import Flags, Ints
from tubegraph.core.graph import ClassGraph, Pick
from tubegraph.core.pins import Pin
from tubegraph.core.records import Record
from tubegraph.core.results import Instance, Solution, Verdict
from tubegraph.core.settings import Settings
from tubegraph.core.tube import Tube
from tubegraph.solver.candidates import Candidates
from tubegraph.solver.gmcp.problem import NONE
from tubegraph.solver.guides import Guide, looseness
from tubegraph.solver.model import Modeller
from tubegraph.solver.parameters import SOLVER, SolverParameters


class ClassSolver:
    """Fits the method's model. It remembers no round: each is told what the earlier ones picked.

    Without `matching`, each video has only its own evidence and the pins' lessons.
    """

    def __init__(
        self,
        graph: ClassGraph,
        load: Callable[[str], Record],
        pins: Mapping[str, Pin],
        settings: Settings,
        method: Modeller,
        matching: bool = True,
        parameters: SolverParameters = SOLVER,
        guests: Collection[str] = (),
    ) -> None:
        records = [load(video) for video in graph.videos]
        layouts = [method.matcher.layout(record) for record in records]
        self.graph, self.parameters = graph, parameters
        self.infos = {video: record.info for video, record in zip(graph.videos, records, strict=True)}
        self._numbers = {video: number for number, video in enumerate(graph.videos)}
        visiting = [self._numbers[video] for video in guests]
        candidates = Candidates(graph, records, layouts, method.balance, matching, parameters, visiting)
        self.candidates = candidates
        self._guides = {
            number: [Guide.of(candidates, number, tube) for tube in pins[video].tubes_of(graph.label)]
            for video, number in self._numbers.items()
            if video in pins and pins[video].speaks_for(graph.label)
        }
        self.model = model = method.model(candidates, self._guides, settings)
        self._margins = looseness(candidates, self._guides, settings.margin, model.tube)
        self._pinned = {video: self._pinned_instances(own) for video, own in self._guides.items()}
        self._rounds = settings.instances or parameters.most_rounds
        self._firsts = [node for video, node in enumerate(model.choice) if node != NONE and video not in self._guides]
        self._open = model.allowed & ~np.isin(candidates.video, list(self._guides))
        if settings.instances is None:
            for first in self._firsts:
                self._open[candidates.beside(first)] &= model.further(first)

    @property
    def unfitting(self) -> list[str]:
        """The videos with a pinned span that no proposal fills. They are flagged, since that is no "no action"."""
        return [self.graph.videos[video] for video, own in self._guides.items() if len(self._pinned[video]) < len(own)]

    @property
    def reviewed(self) -> set[str]:
        """The videos whose tubes are all that their pins ask for."""
        return {self.graph.videos[video] for video in self._guides}.difference(self.unfitting)

    def first_round(self) -> list[Pick]:
        """The pinned instances, and the first clique's node in each other video."""
        pinned = [
            Pick(self.graph.videos[video], rank, 0, one.proposal, one.tube.first, one.tube.last)
            for video, instances in self._pinned.items()
            for rank, one in enumerate(instances, 1)
        ]
        return pinned + [self._pick(node, 1) for node in self._firsts]

    def next_round(self, picks: Sequence[Pick], overlapped: Collection[tuple[str, int]]) -> list[Pick]:
        """At most one more instance in each video; none when the class is done.

        Args:
            overlapped: The video and place of each proposal that strongly overlaps that of a pick.
        """
        number = max((pick.round for pick in picks), default=0) + 1
        allowed, fixed = self._open.copy(), np.full(len(self.graph.videos), NONE)
        allowed[[self._node(video, place) for video, place in overlapped]] = False
        for pick in picks:
            if pick.place is not None:
                node = self._node(pick.video, pick.place)
                allowed[node] = False
                allowed[self.candidates.beside(node)] &= ~self.model.rivals(node)
                if pick.rank == 1:
                    fixed[self._numbers[pick.video]] = node
        if number > self._rounds or not allowed.any():
            return []
        return [self._pick(node, number) for node in self.model.next_clique(allowed, fixed) if node != NONE]

    def conclude(self, picks: Sequence[Pick]) -> Solution:
        """The finished tubes of all rounds, with their confidences and runners-up."""
        nodes: list[list[int]] = [[] for _ in self.graph.videos]
        for pick in sorted(picks, key=lambda pick: pick.rank):
            if pick.place is not None:
                nodes[self._numbers[pick.video]].append(self._node(pick.video, pick.place))
        verdicts = {video: self._verdict(number, nodes[number]) for video, number in self._numbers.items()}
        return Solution(verdicts, self.model.decision)

    def _node(self, video: str, place: int) -> int:
        return int(self.graph.starts[self._numbers[video]]) + place

    def _pick(self, node: int, number: int) -> Pick:
        tube, video = self.model.tube(int(node)), self.graph.videos[self.candidates.video[node]]
        return Pick(video, number, number, self.candidates.place(node), tube.first, tube.last)

    def _verdict(self, video: int, nodes: Sequence[int]) -> Verdict:
        others = self._runners_up(video, nodes)
        runners_up = tuple(self._instance(node, nodes[0] if nodes else None) for node in others)
        if video in self._pinned:
            instances = self._pinned[video]
            return Verdict(tuple(instances), runners_up, flagged=len(instances) < len(self._guides[video]))
        stray = video in self.model.strays
        instances = [self._instance(node, others[0] if others else None) for node in nodes]
        # The clique's own pick stays first, and each later one is at most as sure as the one before.
        sure = np.minimum.accumulate([instance.confidence for instance in instances])
        sure = sure * (self.parameters.stray_confidence if stray else 1)
        ranked = (replace(one, confidence=round(float(c), 4)) for one, c in zip(instances, sure, strict=True))
        return Verdict(tuple(ranked), runners_up, stray or not nodes)

    def _pinned_instances(self, guides: Sequence[Guide]) -> list[Instance]:
        instances = []
        taken: list[tuple[Guide, int]] = []
        for guide in guides:
            nodes = self.candidates.nodes(guide.video)
            free = guide.allows(self.candidates) & self.model.allowed[nodes]
            ranks = np.where(free, self.model.merit[nodes], -np.inf)
            # Two instances at one time are two people; one after another, they may be the same.
            for earlier, used in taken:
                ranks -= 1e3 * (guide.coincides(earlier) & self._rivals(used))
            place = int(ranks.argmax()) if free.any() else None
            if place is None:
                # No track is on this person, so the user's own boxes are all that is known.
                person = guide.pinned.person
                tube = guide.pinned.tube or (person.spanning(*guide.span) if person and guide.span else person)
            else:
                node = int(nodes.start) + place
                taken.append((guide, node))
                tube = guide.pinned.tube or self._with_margin(self.model.pinned_tube(guide, node), node)
            if tube:
                instances.append(Instance(self.graph.label, tube, 1.0, pinned=True, proposal=place))
        return instances

    def overlapped(self, node: int) -> Ints:
        """The places of the proposals that strongly overlap a node."""
        overlaps = self.graph.overlaps
        row = slice(*overlaps.indptr[node : node + 2])
        strong: Ints = overlaps.indices[row][overlaps.data[row] > self.parameters.strong_overlap]
        return strong - self.candidates.beside(node).start

    def _rivals(self, node: int) -> Flags:
        same = self.model.rivals(node).copy()
        same[[*self.overlapped(node), self.candidates.place(node)]] = True
        return same

    def _runners_up(self, video: int, picked: Sequence[int]) -> list[int]:
        nodes = self.candidates.nodes(video)
        free = self.model.allowed[nodes].copy()
        for node in picked:
            free &= ~self._rivals(node)
        others: list[int] = []
        while free.any() and len(others) < self.parameters.runners_up:
            others.append(int(nodes.start + np.where(free, self.model.merit[nodes], -np.inf).argmax()))
            free &= ~self._rivals(others[-1])
        return others

    def _instance(self, node: int, rival: int | None) -> Instance:
        confidence, evidence = self.model.assess(node, rival)
        tube = self._with_margin(self.model.tube(node), node)
        return Instance(self.graph.label, tube, round(confidence, 4), False, self.candidates.place(node), evidence)

    def _with_margin(self, tube: Tube, node: int) -> Tube:
        info = self.candidates.records[self.candidates.video[node]].info
        return tube.grown(self._margins, info.width, info.height)

    def solve(self) -> Solution:
        """All rounds in memory, which leaves no trace in the graph."""
        picks: list[Pick] = []
        overlapped: set[tuple[str, int]] = set()
        latest = self.first_round()
        while latest:
            picks += latest
            for pick in latest:
                if pick.place is not None:
                    places = self.overlapped(self._node(pick.video, pick.place))
                    overlapped.update((pick.video, place) for place in places.tolist())
            latest = self.next_round(picks, overlapped)
        return self.conclude(picks)
