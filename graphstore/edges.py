"""Turning records into nodes and edges. This is the work that may run on other processes."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import product

import numpy as np

from tubegraph.core.arrays import Flags, Floats, Ints, unit
from tubegraph.core.errors import TubegraphError
from tubegraph.core.overlap import overlaps
from tubegraph.core.records import Record
from tubegraph.core.tube import Tube
from tubegraph.graphstore.matching import Matcher
from tubegraph.graphstore.parameters import BUDGET, Budget
from tubegraph.graphstore.rows import Edges, Group, Member

_TUBES = 256


def member_of(video: str, number: int, key: str, record: Record, label: str = "") -> Member:
    look = record.look.astype(np.float32)
    return Member(video, number, key, record.fingerprint, look, len(record.proposals.tubes), label)


def group_of(member: Member, record: Record, matcher: Matcher) -> Group:
    tubes, scores = record.proposals.tubes, record.proposals.scores
    if not np.isfinite(scores).all():
        raise TubegraphError(f"A proposal of {member.video} has a score that is not a finite number")
    return Group(
        member,
        scores.astype(np.float64),
        [tube.first for tube in tubes],
        [tube.last for tube in tubes],
        matcher.layout(record),
        _overlaps(tubes),
    )


def _overlaps(tubes: Sequence[Tube]) -> Edges:
    """A block of tubes at a time, against those that are there when one of them begins."""
    first, last = np.array([(tube.first, tube.last) for tube in tubes]).reshape(-1, 2).T
    found = []
    for block in np.array_split(np.argsort(first, kind="stable"), len(tubes) // _TUBES + 1):
        others = np.flatnonzero((first <= first[block].max(initial=0)) & (last >= first[block[:1]].sum()))
        iou = overlaps([tubes[place] for place in block.tolist()], [tubes[place] for place in others.tolist()])
        rows, columns = np.nonzero((iou > 0) & (block[:, None] != others))
        ends = np.sort([block[rows], others[columns]], axis=0)
        found.append(Edges(ends[0], ends[1], {"iou": iou[rows, columns]}))
    return _joined(found)


def compare_pairs(
    load: Callable[[str], Record],
    matcher: Matcher,
    best: int | None,
    pairs: Sequence[tuple[str, str]],
    budget: Budget = BUDGET,
) -> list[Edges]:
    """The SIMILAR edges of each pair of videos: all, or each proposal's `best` few."""
    record = cache(load)
    found = []
    for first, second in pairs:
        a, b = record(first), record(second)
        if len(a.proposals.tubes) * len(b.proposals.tubes) <= budget.cells or best is None:
            found.append(_edges(matcher, a, b, best, budget))
        else:
            found.append(_edges_in_blocks(matcher, a, b, best, budget))
        if not all(np.isfinite(values).all() for values in found[-1].values.values()):
            raise TubegraphError(f"The similarity of {first} and {second} is not a finite number")
    return found


def _edges(matcher: Matcher, a: Record, b: Record, best: int | None, budget: Budget) -> Edges:
    """What is not finite is kept, so that it shows."""
    values, floor = _similarities(matcher, a, b), budget.score_floor
    weight = values["weight"]
    keep = weight > 0
    if best is not None:
        keep &= (
            _best_in_rows(weight, b.proposals.scores + floor, best)
            | _best_in_rows(weight.T, a.proposals.scores + floor, best).T
        )
    for matrix in values.values():
        keep |= ~np.isfinite(matrix)
    sources, targets = np.nonzero(keep)
    return Edges(sources, targets, {name: matrix[keep] for name, matrix in values.items()})


def _edges_in_blocks(matcher: Matcher, a: Record, b: Record, best: int, budget: Budget) -> Edges:
    """Each block of time meets a few of the other video, spread over it, so the work grows with their lengths."""
    mine, theirs = (list(_blocks(matcher, record, budget.block)) for record in (a, b))
    most, fewest = max(len(mine), len(theirs)), min(len(mine), len(theirs))
    shifts = np.unique(np.arange(budget.blocks) * fewest // budget.blocks)
    found = []
    for longer, shift in product(range(most), shifts.tolist()):
        shorter = (longer + shift) % fewest
        (rows, x), (columns, y) = (
            (mine[longer], theirs[shorter]) if len(mine) == most else (mine[shorter], theirs[longer])
        )
        edges = _edges(matcher, x, y, best, budget)
        found.append(Edges(rows[edges.sources], columns[edges.targets], edges.values))
    return _joined(found)


def _blocks(matcher: Matcher, record: Record, size: int) -> Iterator[tuple[Ints, Record]]:
    """Proposals that follow each other in time, with their tracks."""
    tubes, track = record.proposals.tubes, matcher.layout(record).track
    first, last = np.array([(tube.first, tube.last) for tube in tubes]).T
    for block in np.array_split(np.argsort(first + last, kind="stable"), -(-len(tubes) // size)):
        places = np.union1d(block, track[block])
        # A long track is seen in part. It must not draw all of the video into its block.
        bounds = np.where(track[block] == block, (first + last)[block] // 2, [first[block], last[block]])
        yield places, matcher.part(record, places, int(bounds.min()), int(bounds.max()))


def _joined(parts: Sequence[Edges]) -> Edges:
    """In order, and each edge once."""
    ends = np.hstack([[part.sources, part.targets] for part in parts])
    (sources, targets), kept = np.unique(ends, axis=1, return_index=True)
    values = {name: np.hstack([part.values[name] for part in parts])[kept] for name in parts[0].values}
    return Edges(sources, targets, values)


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
