"""Pins as the solver uses them: the nodes that they allow, and what they teach about the whole class."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import TypeAlias

import numpy as np

from tubegraph.core import geometry
from tubegraph.core.arrays import Flags, Floats
from tubegraph.core.pins import PinnedTube
from tubegraph.core.tube import Tube
from tubegraph.solver.candidates import Candidates


@dataclass(frozen=True)
class Guide:
    """One pinned instance.

    Attributes:
        track: The node of the track that follows its boxes, if it has boxes and one does.
        span: Its first and last frame, if the user said.
    """

    video: int
    pinned: PinnedTube
    track: int | None
    span: tuple[int, int] | None

    @classmethod
    def of(cls, candidates: Candidates, video: int, pinned: PinnedTube) -> "Guide":
        span = None if pinned.has_guessed_ends else _ends(pinned)
        boxes = pinned.tube or pinned.person
        nodes = candidates.nodes(video)
        tracks = [node for node in range(nodes.start, nodes.stop) if candidates.whole[node]]
        if boxes is None or not tracks:
            return cls(video, pinned, None, span)
        # Among tracks that follow the person equally well, the one of the right length wins.
        fits = [_fit(candidates.tube(node), boxes) for node in tracks]
        best = int(
            np.argmax([fit + candidates.tube(node).overlap(boxes) for node, fit in zip(tracks, fits, strict=True)])
        )
        return cls(video, pinned, tracks[best] if fits[best] >= candidates.parameters.least_fit else None, span)

    def coincides(self, other: "Guide") -> bool:
        """Whether the two may happen at the same time."""
        own, theirs = _ends(self.pinned), _ends(other.pinned)
        return not (own and theirs) or (own[0] <= theirs[1] and theirs[0] <= own[1])

    def allows(self, candidates: Candidates) -> Flags:
        """Which of its video's nodes can stand for it."""
        nodes = np.arange(*candidates.graph.starts[self.video : self.video + 2])
        allowed = np.ones(len(nodes), bool)
        if self.pinned.tube or self.pinned.person:
            allowed &= candidates.track[nodes] == self.track
        if ends := _ends(self.pinned):
            first, last = candidates.graph.first_frame[nodes], candidates.graph.last_frame[nodes]
            shared = np.minimum(last, ends[1]) - np.maximum(first, ends[0]) + 1
            allowed &= shared >= np.minimum(last - first + 1, ends[1] - ends[0] + 1) / 2
        return allowed


Guides: TypeAlias = Mapping[int, Sequence[Guide]]
"""For each pinned video, its instances; none if the user said that it shows no action."""


def obeying(candidates: Candidates, guides: Guides, allowed: Flags) -> Flags:
    """Fewer nodes: a pinned video stands in the clique with its first instance, or not at all if it has none."""
    allowed = allowed.copy()
    for video, own in guides.items():
        allowed[candidates.nodes(video)] &= own[0].allows(candidates) if own else False
    return allowed


def looseness(
    candidates: Candidates, guides: Guides, margin: float, tube: Callable[[int], Tube] | None = None
) -> Floats:
    """How far each side of a box should move outward, in √(width × height): as the user draws, or the margin.

    Args:
        tube: Gives the boxes that will be moved, for a whole track's node; by default the proposal's own.
    """
    lessons: dict[int, list[Floats]] = {}
    parameters = candidates.parameters
    for guide in chain.from_iterable(guides.values()):
        if guide.pinned.tube and guide.track is not None:
            track, drawn, info = (
                (tube or candidates.tube)(guide.track),
                guide.pinned.tube,
                candidates.records[guide.video].info,
            )
            found = track.at(drawn.frames)
            usable = np.isin(drawn.frames, track.frames) & (geometry.iou(found, drawn.boxes) > parameters.least_fit)
            sides = (drawn.boxes - found) * geometry.OUTWARD / np.sqrt(geometry.area(found) + 1)[:, None]
            # A side that was drawn at the edge of the picture might have gone further.
            free = np.abs(drawn.boxes - [0, 0, info.width, info.height]) > 2
            lessons.setdefault(guide.video, []).append(np.where(free & usable[:, None], sides, np.nan))
    tables = (np.ma.masked_invalid(np.vstack(rows)) for rows in lessons.values())
    medians = np.ma.array([np.ma.median(table, axis=0) for table in tables])  # type: ignore[no-untyped-call]
    if not medians.count():
        return np.full(4, margin)
    means, doubt = medians.mean(1).compressed(), parameters.margin_votes if margin else parameters.no_margin_votes
    pooled = np.average([np.median(means), margin], weights=[len(means), doubt])
    by_side = ((medians - medians.mean(1)[:, None]).sum(0) / (medians.count(0) + parameters.side_doubt)).filled(0)
    by_side[[0, 2]] = by_side[[0, 2]].mean()
    result: Floats = np.maximum(pooled + by_side, parameters.tightest)
    return result


def _ends(pinned: PinnedTube) -> tuple[int, int] | None:
    return (pinned.tube.first, pinned.tube.last) if pinned.tube else pinned.span


def _fit(track: Tube, boxes: Tube) -> float:
    return float((geometry.iou(track.at(boxes.frames), boxes.boxes) * np.isin(boxes.frames, track.frames)).mean())
