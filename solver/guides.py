"""Pins as the solver uses them: the nodes that they allow, and what they teach about the whole class."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from tubegraph.core import geometry
from tubegraph.core.arrays import Flags, Floats
from tubegraph.core.pins import PinnedTube
from tubegraph.core.tube import Tube
from tubegraph.solver.field import Field

LEAST_FIT = 0.15  # the mean IoU at which a track is on the pinned person
BRIEF_COVERAGE, LASTING_COVERAGE = 0.6, 0.85  # of the actor's time in view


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
    def of(cls, field: Field, video: int, pinned: PinnedTube) -> "Guide":
        span = (pinned.tube.first, pinned.tube.last) if pinned.tube else pinned.span
        boxes = pinned.tube or pinned.person
        nodes = field.nodes(video)
        tracks = [node for node in range(nodes.start, nodes.stop) if field.whole[node]]
        if boxes is None or not tracks:
            return cls(video, pinned, None, span)
        # Among tracks that follow the person equally well, the one of the right length wins.
        fits = [_fit(field.tube(node), boxes) for node in tracks]
        best = int(np.argmax([fit + field.tube(node).overlap(boxes) for node, fit in zip(tracks, fits, strict=True)]))
        return cls(video, pinned, tracks[best] if fits[best] >= LEAST_FIT else None, span)

    def coincides(self, other: "Guide") -> bool:
        """Whether the two may happen at the same time."""
        return not (self.span and other.span) or (self.span[0] <= other.span[1] and other.span[0] <= self.span[1])

    def allows(self, field: Field) -> Flags:
        """Which of its video's nodes can stand for it."""
        nodes = np.arange(*field.graph.starts[self.video : self.video + 2])
        allowed = np.ones(len(nodes), bool)
        if self.pinned.tube or self.pinned.person:
            allowed &= np.array([field.track(node) == self.track for node in nodes.tolist()], bool)
        if self.span:
            first, last = field.graph.first_frame[nodes], field.graph.last_frame[nodes]
            shared = np.minimum(last, self.span[1]) - np.maximum(first, self.span[0]) + 1
            allowed &= shared >= np.minimum(last - first + 1, self.span[1] - self.span[0] + 1) / 2
        return allowed


def say_brief(field: Field, guides: Mapping[int, Sequence[Guide]]) -> bool | None:
    """Whether the pinned videos show a brief action or a lasting one; None unless several agree.

    The videos that people correct are the odd ones, so one alone must not turn the class.
    """
    timed = ([guide for guide in own if guide.span] for own in guides.values())
    covered = np.array([_coverage(field, own) for own in timed if own])
    for brief, agreeing in [(True, covered < BRIEF_COVERAGE), (False, covered > LASTING_COVERAGE)]:
        if agreeing.sum() >= 2 and agreeing.mean() > 0.6:
            return brief
    return None


def _coverage(field: Field, guides: Sequence[Guide]) -> float:
    """The share of the actor's time in view that one video's pins cover; NaN if no track is on the actor."""
    for guide in guides:
        nodes = field.nodes(guide.video)
        if (tracks := np.flatnonzero(guide.allows(field) & field.whole[nodes])).size:
            frames, spans = field.tube(nodes.start + tracks[0]).frames, np.array([one.span for one in guides])
            return float(((frames >= spans[:, :1]) & (frames <= spans[:, 1:])).any(0).mean())
    return np.nan


def looseness(field: Field, guides: Sequence[Guide], margin: float) -> Floats:
    """How far each side of a box should move outward, in √(width × height): as the user draws, or the margin."""
    lessons: dict[int, list[Floats]] = {}
    for guide in guides:
        if guide.pinned.tube and guide.track is not None:
            track, drawn, info = field.tube(guide.track), guide.pinned.tube, field.records[guide.video].info
            found = track.at(drawn.frames)
            usable = np.isin(drawn.frames, track.frames) & (geometry.iou(found, drawn.boxes) > LEAST_FIT)
            sides = (drawn.boxes - found) * geometry.OUTWARD / np.sqrt(geometry.area(found) + 1)[:, None]
            # A side that was drawn at the edge of the picture might have gone further.
            free = np.abs(drawn.boxes - [0, 0, info.width, info.height]) > 2
            lessons.setdefault(guide.video, []).append(np.where(free & usable[:, None], sides, np.nan))
    tables = (np.ma.masked_invalid(np.vstack(rows)) for rows in lessons.values())
    medians = np.ma.array([np.ma.median(table, axis=0) for table in tables])  # type: ignore[no-untyped-call]
    if not medians.count():
        return np.full(4, margin)
    # A stated margin counts as two more pinned videos. Few videos say little about how the sides differ.
    means, doubt = medians.mean(1).compressed(), 2 if margin else 0.5
    pooled = np.average([np.median(means), margin], weights=[len(means), doubt])
    by_side = ((medians - medians.mean(1)[:, None]).sum(0) / (medians.count(0) + 2)).filled(0)
    by_side[[0, 2]] = by_side[[0, 2]].mean()
    result: Floats = np.maximum(pooled + by_side, -0.1)
    return result


def _fit(track: Tube, boxes: Tube) -> float:
    return float((geometry.iou(track.at(boxes.frames), boxes.boxes) * np.isin(boxes.frames, track.frames)).mean())
