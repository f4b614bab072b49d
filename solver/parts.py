"""Solving a class that has only parts of some videos. The model meets each part as a clip of its own."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from tubegraph.core.arrays import Ints
from tubegraph.core.claims import Claim, Part
from tubegraph.core.graph import ClassGraph, Pick
from tubegraph.core.pins import Pin
from tubegraph.core.records import Record
from tubegraph.core.results import Instance, Solution, Verdict
from tubegraph.core.settings import Settings
from tubegraph.core.tube import Tube
from tubegraph.solver.classes import ClassSolver
from tubegraph.solver.model import Modeller
from tubegraph.solver.parameters import SOLVER


class _Clip(NamedTuple):
    """`places` are those in its video of its proposals."""

    name: str
    places: Ints
    record: Record
    sure: bool = True


class PartsSolver:
    """A `ClassSolver` that obeys claims, and speaks of whole videos. A pin overrules a claim.

    Args:
        guests: Videos that follow the class without moving it.
    """

    def __init__(
        self,
        graph: ClassGraph,
        load: Callable[[str], Record],
        pins: Mapping[str, Pin],
        settings: Settings,
        method: Modeller,
        matching: bool = True,
        claims: Mapping[str, Claim] = {},
        guests: Collection[str] = (),
    ) -> None:
        records = {video: load(video) for video in graph.videos}
        self.infos = {video: record.info for video, record in records.items()}
        self.graph, self.parameters, self._most = graph, SOLVER, settings.instances
        pinned = {video: pin for video, pin in pins.items() if pin.speaks_for(graph.label)}
        self._claims = {video: claim for video, claim in claims.items() if video not in pinned}
        self._clips = clips = {
            video: list(_clips(video, record, self._claims.get(video, Claim()).parts, method))
            for video, record in records.items()
        }
        self._owners = {clip.name: (video, n) for video, own in clips.items() for n, clip in enumerate(own)}
        by_name = {clip.name: clip.record for own in clips.values() for clip in own}
        visiting = [clip.name for video in guests for clip in clips[video]]
        parted = _graph_of(graph, clips) if any(claim.parts for claim in self._claims.values()) else graph
        self._solver = ClassSolver(parted, by_name.__getitem__, pinned, settings, method, matching, guests=visiting)
        self.unfitting, self.reviewed = self._solver.unfitting, self._solver.reviewed

    def first_round(self) -> list[Pick]:
        return list(map(self._in_video, self._solver.first_round()))

    def next_round(self, picks: Sequence[Pick], overlapped: Collection[tuple[str, int]]) -> list[Pick]:
        places: dict[str, list[int]] = {}
        for video, place in overlapped:
            places.setdefault(video, []).append(place)
        in_clips = [
            (clip.name, place)
            for video, own in places.items()
            for clip in self._clips[video]
            for place in np.flatnonzero(np.isin(clip.places, own)).tolist()
        ]
        return list(map(self._in_video, self._solver.next_round(list(map(self._in_clip, picks)), in_clips)))

    def conclude(self, picks: Sequence[Pick]) -> Solution:
        return self._joined(self._solver.conclude(list(map(self._in_clip, picks))))

    def solve(self) -> Solution:
        """All rounds in memory."""
        return self._joined(self._solver.solve())

    def _in_video(self, pick: Pick) -> Pick:
        """The ranks of a video's clips take turns, so that a rank tells its clip."""
        video, number = self._owners[pick.video]
        clips = self._clips[video]
        place = None if pick.place is None else int(clips[number].places[pick.place])
        return replace(pick, video=video, place=place, rank=(pick.rank - 1) * len(clips) + number + 1)

    def _in_clip(self, pick: Pick) -> Pick:
        rank, number = divmod(pick.rank - 1, len(self._clips[pick.video]))
        clip = self._clips[pick.video][number]
        place = None if pick.place is None else int(np.searchsorted(clip.places, pick.place))
        return replace(pick, video=clip.name, place=place, rank=rank + 1)

    def _joined(self, solution: Solution) -> Solution:
        return replace(solution, verdicts={video: self._verdict(video, solution.verdicts) for video in self._clips})

    def _verdict(self, video: str, of_clips: Mapping[str, Verdict]) -> Verdict:
        claim, clips = self._claims.get(video, Claim()), self._clips[video]
        own = [of_clips[clip.name] for clip in clips]
        verdict = own[0]
        if claim.parts:
            found, lost = (
                sorted(
                    (_placed(one, clip) for clip, each in zip(clips, own, strict=True) for one in getattr(each, kind)),
                    key=lambda one: -one.confidence,
                )
                for kind in ("instances", "runners_up")
            )
            flagged = all(each.flagged for each in own) or not all(each.instances for each in own)
            # A stated number of instances is that of the video, or of each rough stretch.
            verdict = Verdict(
                tuple(found[: None if claim.stated else self._most]), tuple(lost[: SOLVER.runners_up]), flagged
            )
        return replace(verdict, flagged=verdict.flagged or bool(claim.doubt), suggested=claim.suggested)


def _clips(video: str, record: Record, parts: Sequence[Part], method: Modeller) -> Iterator[_Clip]:
    tubes = record.proposals.tubes
    if not parts:
        yield _Clip(video, np.arange(len(tubes)), record)
        return
    first, last = np.array([(tube.first, tube.last) for tube in tubes]).reshape(-1, 2).T
    track = method.matcher.layout(record).track
    whole = track == np.arange(len(tubes))
    for number, part in enumerate(parts):
        seen = whole & (first <= part.last) & (last >= part.first)
        seen[list(part.without)] = False
        for place in np.flatnonzero(seen).tolist():
            seen[place] = _reaches(tubes[place], part)
        inside = whole | ((first + last >= 2 * part.first) & (first + last <= 2 * part.last))
        places = np.flatnonzero(seen[track] & inside)
        # No id holds a null character.
        yield _Clip(f"{video}\0{number}", places, method.matcher.part(record, places, part.first, part.last), part.sure)


def _reaches(tube: Tube, part: Part) -> bool:
    """A track with gaps may pass over a part."""
    return part.first <= tube.between(part.first, part.last).first <= part.last


def _graph_of(graph: ClassGraph, by_video: Mapping[str, Sequence[_Clip]]) -> ClassGraph:
    placed = [(clip, graph.starts[n] + clip.places) for n, own in enumerate(by_video.values()) for clip in own]
    clips, nodes = [clip for clip, _ in placed], np.hstack([own for _, own in placed])
    starts = np.cumsum([0, *(len(clip.places) for clip in clips)])
    scores = [graph.score[own] if clip.name in by_video else clip.record.proposals.scores for clip, own in placed]
    spans = np.array([(tube.first, tube.last) for clip in clips for tube in clip.record.proposals.tubes], int)
    # A track may run through several parts, and overlaps count within each.
    overlaps, owner = graph.overlaps[nodes][:, nodes], np.repeat(np.arange(len(clips)), np.diff(starts))
    overlaps.data *= owner[overlaps.indices] == np.repeat(owner, np.diff(overlaps.indptr))
    overlaps.eliminate_zeros()
    similar = graph.similar[nodes][:, nodes].sorted_indices()
    first, last = spans.reshape(-1, 2).T
    return ClassGraph(graph.label, [it.name for it in clips], starts, np.hstack(scores), first, last, similar, overlaps)


def _placed(instance: Instance, clip: _Clip) -> Instance:
    confidence = round(instance.confidence * (1 if clip.sure else SOLVER.stray_confidence), 4)
    place = None if instance.proposal is None else int(clip.places[instance.proposal])
    return replace(instance, confidence=confidence, proposal=place)
