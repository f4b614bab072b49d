"""Turning records into nodes and edges. This is the work that may run on other processes."""

from collections.abc import Callable, Sequence
from functools import cache

import numpy as np

from tubegraph.core.arrays import Flags, Floats, unit
from tubegraph.core.errors import TubegraphError
from tubegraph.core.overlap import overlaps
from tubegraph.core.records import Record
from tubegraph.graphstore.matching import Matcher
from tubegraph.graphstore.parameters import BUDGET, Budget
from tubegraph.graphstore.rows import Edges, Group, Member


def member_of(video: str, number: int, key: str, record: Record) -> Member:
    return Member(video, number, key, record.fingerprint, record.look.astype(np.float32), len(record.proposals.tubes))


def group_of(member: Member, record: Record, matcher: Matcher) -> Group:
    tubes, scores = record.proposals.tubes, record.proposals.scores
    if not np.isfinite(scores).all():
        raise TubegraphError(f"A proposal of {member.video} has a score that is not a finite number")
    iou = np.triu(overlaps(tubes, tubes), 1)
    sources, targets = np.nonzero(iou > 0)
    return Group(
        member,
        scores.astype(np.float64),
        [tube.first for tube in tubes],
        [tube.last for tube in tubes],
        matcher.layout(record),
        Edges(sources, targets, {"iou": iou[sources, targets]}),
    )


def compare_pairs(
    load: Callable[[str], Record],
    matcher: Matcher,
    best: int | None,
    pairs: Sequence[tuple[str, str]],
    budget: Budget = BUDGET,
) -> list[Edges]:
    """The SIMILAR edges of each pair of videos: all, or each proposal's `best` few."""
    record, floor = cache(load), budget.score_floor
    found = []
    for first, second in pairs:
        a, b = record(first), record(second)
        values = _similarities(matcher, a, b)
        if not all(np.isfinite(matrix).all() for matrix in values.values()):
            raise TubegraphError(f"The similarity of {first} and {second} is not a finite number")
        weight = values["weight"]
        keep = weight > 0
        if best is not None:
            keep &= (
                _best_in_rows(weight, b.proposals.scores + floor, best)
                | _best_in_rows(weight.T, a.proposals.scores + floor, best).T
            )
        sources, targets = np.nonzero(keep)
        found.append(Edges(sources, targets, {name: matrix[keep] for name, matrix in values.items()}))
    return found


def _similarities(matcher: Matcher, a: Record, b: Record) -> dict[str, Floats]:
    values = matcher.compare(a, b)
    if all("custom" in record.proposals.descriptors for record in (a, b)):
        mine, theirs = (unit(record.proposals.descriptors["custom"].astype(np.float64)) for record in (a, b))
        if mine.shape[1] != theirs.shape[1]:
            raise TubegraphError(f"The descriptor gave rows of {mine.shape[1]} and of {theirs.shape[1]} numbers")
        custom = mine @ theirs.T
        values = values | {"custom": custom, "weight": values["weight"] + custom}
    return {name: matrix.astype(np.float32) for name, matrix in values.items()}


def _best_in_rows(weight: Floats, scores: Floats, best: int) -> Flags:
    """Each row's strongest columns. A column's own score counts too, since the solver favours it."""
    columns = np.argsort(-weight * scores, axis=1, kind="stable")[:, :best]
    keep = np.zeros(weight.shape, bool)
    np.put_along_axis(keep, columns, True, axis=1)
    return keep
