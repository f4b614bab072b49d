"""How well found tubes agree with true ones. Every figure is a share in 0..1, for the videos of one class."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean

import numpy as np

from tubegraph.core import geometry
from tubegraph.core.arrays import Flags, Floats
from tubegraph.core.tube import Tube


@dataclass(frozen=True)
class Case:
    """One video's answer beside its truth.

    Attributes:
        found: Pairs of confidence and tube, in any order.
        true: Empty if the video does not show the action.
    """

    found: Sequence[tuple[float, Tube]]
    true: Sequence[Tube]

    @cached_property
    def ranked(self) -> list[tuple[float, Tube]]:
        """The most confident first."""
        return sorted(self.found, key=lambda pair: -pair[0])

    @cached_property
    def overlaps(self) -> Floats:
        """A row for each ranked tube, a column for each true one."""
        values = [tube.overlap(true) for _, tube in self.ranked for true in self.true]
        return np.reshape(values, (len(self.found), len(self.true)))


@dataclass(frozen=True)
class Ranking:
    """Detections, each a hit or a miss, and how many true items there were to hit."""

    confidences: Floats
    hits: Flags
    positives: int

    @property
    def average_precision(self) -> float:
        """The area under the envelope of precision against recall. Among equal confidences, misses come first."""
        hits = self.hits[np.lexsort((self.hits, -self.confidences))]
        precision = np.cumsum(hits) / np.arange(1, len(hits) + 1)
        envelope = np.maximum.accumulate(precision[::-1])[::-1]
        return float(envelope[hits].sum() / self.positives)

    @property
    def f1(self) -> float:
        return 2 * int(self.hits.sum()) / (len(self.hits) + self.positives)


def top_overlaps(cases: Iterable[Case]) -> Floats:
    """For each video that shows the action, how well its most confident tube overlaps a true one."""
    return np.array([case.overlaps[:1].max(initial=0) for case in cases if case.true])


def best_overlaps(candidates: Sequence[Tube], true: Sequence[Tube]) -> list[float]:
    """Each true tube's best overlap with any candidate. Its mean in a class, averaged over classes, is MABO."""
    return [max((tube.overlap(candidate) for candidate in candidates), default=0.0) for tube in true]


def rank_tubes(cases: Sequence[Case], threshold: float) -> Ranking:
    """Whole tubes as detections, for video AP."""
    confidences = [confidence for case in cases for confidence, _ in case.ranked]
    hits = []
    for case in cases:
        free = np.ones((1, len(case.true)), bool)
        hits += [_claim(row[None], free, threshold)[0] for row in case.overlaps]
    return Ranking(np.array(confidences, float), np.array(hits, bool), sum(len(case.true) for case in cases))


def rank_boxes(cases: Sequence[Case], threshold: float) -> Ranking:
    """Single boxes as detections, each with its tube's confidence, for frame AP."""
    confidences, hits = [np.empty(0)], [np.empty(0, bool)]
    for case in cases:
        frames = np.unique(np.concatenate([np.empty(0, int), *(tube.frames for tube in case.true)]))
        boxes = np.zeros((len(frames), len(case.true), 4))
        free = np.zeros(boxes.shape[:2], bool)
        for column, true in enumerate(case.true):
            rows = np.searchsorted(frames, true.frames)
            boxes[rows, column], free[rows, column] = true.boxes, True
        for confidence, tube in case.ranked:
            _, own, rows = np.intersect1d(tube.frames, frames, assume_unique=True, return_indices=True)
            left, hit = free[rows], np.zeros(len(tube), bool)
            hit[own] = _claim(geometry.iou(tube.boxes[own, None], boxes[rows]), left, threshold)
            free[rows] = left
            confidences.append(np.full(len(tube), confidence))
            hits.append(hit)
    positives = sum(len(tube) for case in cases for tube in case.true)
    return Ranking(np.concatenate(confidences), np.concatenate(hits), positives)


def _claim(overlaps: Floats, free: Flags, threshold: float) -> Flags:
    """In each row, take the best column that is still free if it overlaps enough, and mark it in `free`."""
    if not overlaps.size:
        return np.zeros(len(overlaps), bool)
    open_overlaps = np.where(free, overlaps, -1)
    # Of equally good columns the last is taken.
    best = overlaps.shape[1] - 1 - open_overlaps[:, ::-1].argmax(axis=1)
    hits = open_overlaps.max(axis=1) >= threshold
    free[hits, best[hits]] = False
    return hits


def figures(cases: Sequence[Case]) -> dict[str, float]:
    """The standard figures of one class, of which at least one video has a true tube."""
    tops, tubes, boxes = top_overlaps(cases), rank_tubes(cases, 0.5), rank_boxes(cases, 0.5)
    return {
        "loc@0.2": float(np.mean(tops >= 0.2)),
        "loc@0.5": float(np.mean(tops >= 0.5)),
        "iou": float(tops.mean()),
        "map@0.2": rank_tubes(cases, 0.2).average_precision,
        "map@0.5": tubes.average_precision,
        "f1@0.5": tubes.f1,
        "box_f1": boxes.f1,
        "frame_map@0.5": boxes.average_precision,
    }


def class_mean(classes: Iterable[Mapping[str, float]]) -> dict[str, float]:
    """Each figure averaged over the classes."""
    rows = list(classes)
    return {name: fmean(row[name] for row in rows) for name in rows[0]}
