"""The shots of all classes, each with its nearest ones in other videos.

Each shot is also written as a weighted sum of those neighbours, by kernel ridge regression among them. What is known of
them then gives an estimate for the shot, in which its own video has no say. Signatures are rounded to whole numbers,
so that distances are exact, and an index that grew step by step equals one that was made at once.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields, replace
from typing import NamedTuple, Self

import faiss
import numpy as np

from tubegraph.core.arrays import Floats, Ints
from tubegraph.core.records import Signatures
from tubegraph.solver.parameters import ACROSS

SHOT = -1
"""The `track` of a row that stands for a whole shot."""

_SCALE = 512  # squared lengths stay below 2^24, up to which single precision holds whole numbers
_BLOCK = 256


class Wanted(NamedTuple):
    """A record for the index. With `tracks`, these get rows too, though they are no row's neighbours."""

    footage: str
    tracks: bool = False


@dataclass(frozen=True)
class Rows:
    """Shots and tracks, in order of their records.

    Attributes:
        track: The place of its whole track among the record's proposals, or `SHOT`.
        spans: Its first and last frame. A shot's are those of its tracks.
        strength: The track's own score.
    """

    track: Ints
    spans: Ints
    strength: Floats
    vectors: Ints

    @classmethod
    def of(cls, own: Signatures, tracks: bool) -> Self:
        """A shot's signature is the mean of its tracks', in which the likely actors count most."""
        order = np.argsort(own.shot, kind="stable")
        shots = np.split(order, np.flatnonzero(np.diff(own.shot[order])) + 1) if len(order) else []
        rows = [
            (SHOT, (own.spans[its, 0].min(), own.spans[its, 1].max()), 1.0, _mean(own.vectors[its], own.scores[its]))
            for its in shots
        ]
        rows += zip(own.places, own.spans, own.scores, own.vectors, strict=True) if tracks else ()
        track, spans, strength, vectors = zip(*rows, strict=True) if rows else ((),) * 4
        whole = np.rint(_SCALE * np.array(vectors).reshape(len(rows), -1 if rows else 0)).astype(np.int16)
        return cls(np.array(track, int), np.array(spans, int).reshape(-1, 2), np.array(strength, np.float32), whole)


class Neighbours(NamedTuple):
    """For each row its nearest shots, the nearest first; -1 where there are too few.

    Attributes:
        distances: Squared. About 1 lies between unrelated shots.
    """

    rows: Ints
    distances: Floats
    weights: Floats

    def estimate(self, known: Floats) -> Floats:
        """From a value for each row of the index."""
        total = np.zeros((len(self.rows), known.shape[1]), np.float32)
        for rows, weights in zip(self.rows.T, self.weights.T, strict=True):
            total += weights[:, None] * known[rows]
        return total


@dataclass(frozen=True)
class ShotIndex:
    """
    Attributes:
        starts: The nth of `records` owns the rows from `starts[n]` up to `starts[n + 1]`.
    """

    records: Mapping[str, Wanted]
    starts: Ints
    rows: Rows
    near: Neighbours

    @classmethod
    def empty(cls) -> Self:
        rows = Rows(np.zeros(0, int), np.zeros((0, 2), int), np.zeros(0, np.float32), np.zeros((0, 0), np.int16))
        return cls({}, np.zeros(1, int), rows, _no_neighbours(0))

    def ranges(self) -> dict[str, range]:
        """The rows of each record."""
        starts = self.starts.tolist()
        return dict(zip(self.records, map(range, starts, starts[1:]), strict=True))

    def footage(self) -> Ints:
        """For each row, a number that the records of one video's content share."""
        numbers = np.unique([each.footage for each in self.records.values()], return_inverse=True)[1]
        return np.repeat(numbers, np.diff(self.starts))

    def updated(self, wanted: Mapping[str, Wanted], load: Callable[[str], Signatures]) -> "ShotIndex":
        """The index of these records. Only new ones are loaded, and only rows whose neighbours change are fitted."""
        records, ranges = dict(sorted(wanted.items())), self.ranges()
        blocks, sources = list[Rows](), list[int]()
        for name, kind in records.items():
            if self.records.get(name) == kind:
                own = slice(ranges[name].start, ranges[name].stop)
                blocks.append(Rows(*(getattr(self.rows, field.name)[own] for field in fields(Rows))))
                sources += ranges[name]
            else:
                blocks.append(Rows.of(load(name), kind.tracks))
                sources += [-1] * len(blocks[-1].track)
        starts = np.cumsum([0, *(len(block.track) for block in blocks)])
        if not sources:
            return replace(self.empty(), records=records, starts=starts)
        filled = [block for block in blocks if len(block.track)]
        rows = Rows(*(np.concatenate([getattr(block, field.name) for block in filled]) for field in fields(Rows)))
        index = ShotIndex(records, starts, rows, _no_neighbours(len(sources)))
        stale = index._take_over(self.near, np.array(sources))
        found = index.neighbours(rows.vectors[stale], index.footage()[stale])
        for column, values in zip(index.near, found, strict=True):
            column[stale] = values
        return index

    def _take_over(self, old: Neighbours, sources: Ints) -> Ints:
        """Copy what is known of the rows that were there. Returns those whose neighbours may be others now."""
        kept, stale = np.flatnonzero(sources >= 0), sources < 0
        moved = np.full(len(old.rows) + 1, -1)
        moved[sources[kept]] = kept
        before = old.rows[sources[kept]]
        self.near.rows[kept] = moved[before]
        self.near.distances[kept], self.near.weights[kept] = old.distances[sources[kept]], old.weights[sources[kept]]
        arrivals = self.rows.vectors[stale & (self.rows.track == SHOT)].astype(np.float32)
        stale[kept] = ((before >= 0) & (moved[before] < 0)).any(1)
        if len(kept) and len(arrivals):
            closest = faiss.knn(self.rows.vectors[kept].astype(np.float32), arrivals, 1)[0][:, 0]
            stale[kept] |= closest / _SCALE**2 <= self.near.distances[kept, -1]
        return np.flatnonzero(stale)

    def neighbours(self, vectors: Ints, footage: Ints | None = None) -> Neighbours:
        """Those of any rows. None is of the row's own `footage`."""
        found = _no_neighbours(len(vectors))
        shots = np.flatnonzero(self.rows.track == SHOT)
        if not len(shots):
            return found
        table, owners = self.rows.vectors[shots].astype(np.float32), self.footage()[shots]
        footage = np.full(len(vectors), -1) if footage is None else footage
        for start in range(0, len(vectors), _BLOCK):
            block = slice(start, start + _BLOCK)
            own = np.bincount(owners[np.isin(owners, footage[block])], minlength=1).max()
            count = int(min(ACROSS.neighbours + own, len(shots)))
            all_distances, all_places = faiss.knn(vectors[block].astype(np.float32), table, count)
            for row, (distances, places) in enumerate(zip(all_distances, all_places, strict=True), start):
                order = np.lexsort((places, distances))
                order = order[owners[places[order]] != footage[row]][: ACROSS.neighbours]
                if size := len(order):
                    found.rows[row, :size] = shots[places[order]]
                    found.distances[row, :size] = distances[order] / _SCALE**2
                    found.weights[row, :size] = _ridge(table[places[order]], distances[order])
        return found


def similarity(distances: Floats) -> Floats:
    """1 for the same signature, and about a third for unrelated ones."""
    return np.exp(-distances)


def _mean(vectors: Floats, scores: Floats) -> Floats:
    mean: Floats = np.average(vectors, axis=0, weights=scores.astype(float) ** 2 + 1e-9)
    return mean


def _no_neighbours(count: int) -> Neighbours:
    shape = count, ACROSS.neighbours
    return Neighbours(np.full(shape, -1, np.int32), np.full(shape, np.inf, np.float32), np.zeros(shape, np.float32))


def _ridge(neighbours: Floats, distances: Floats) -> Floats:
    """The kernel is as wide as the neighbours lie apart, so footage that is all alike is still told apart."""
    products = (neighbours @ neighbours.T).astype(float)
    apart = np.add.outer(products.diagonal(), products.diagonal()) - 2 * products
    width = apart.mean() or float(_SCALE**2)
    return np.linalg.solve(np.exp(-apart / width) + ACROSS.ridge * np.eye(len(apart)), np.exp(-distances / width))
