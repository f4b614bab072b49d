"""The links between sightings that could be one person, and the best path along them."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numba import njit

from tubegraph.core.arrays import Flags, Floats, Ints
from tubegraph.methods.people.parameters import TrackParameters


class Links(NamedTuple):
    """A row for each pair of sightings, in order of the later, with what it costs to believe that they are one."""

    earlier: Ints
    later: Ints
    costs: Floats

    @classmethod
    def between(
        cls, times: Floats, boxes: Floats, arriving: Floats, leaving: Floats, colours: Floats, own: TrackParameters
    ) -> Links:
        """`times` holds each sighting's step, and the first and last that it stands for."""
        most = own.leeway * own.most_cost
        return cls(*_links(times, boxes, arriving, leaving, colours, own.prices, own.beat, own.longest_gap, most))

    def only(self, kept: Flags) -> Links:
        return Links(self.earlier[kept], self.later[kept], self.costs[kept])

    def best_path(self, gains: Floats) -> Ints:
        """The sightings, in order, whose gains most exceed the costs of their links."""
        return _best_path(gains, *self)


@njit(cache=True)
def _links(
    times: Floats,
    boxes: Floats,
    arriving: Floats,
    leaving: Floats,
    colours: Floats,
    prices: tuple[float, float, float, float],
    beat: float,
    longest_gap: float,
    most: float,
) -> tuple[Ints, Ints, Floats]:
    distance, resizing, recolouring, missing = prices
    centres = (boxes[:, :2] + boxes[:, 2:]) / 2
    extents = boxes[:, 2:] - boxes[:, :2] + 1e-3
    sizes, logs = np.sqrt(extents[:, 0] * extents[:, 1]), np.log(extents)
    earlier, later, costs = [], [], []
    for j in range(len(boxes)):
        for i in range(j - 1, -1, -1):
            passed, unseen = times[j, 0] - times[i, 0], times[j, 1] - times[i, 2]
            if unseen > longest_gap:
                break
            if passed == 0:
                continue
            carried = min(passed, beat) / 2
            dx = centres[j, 0] - centres[i, 0] - carried * (leaving[i, 0] + arriving[j, 0])
            dy = centres[j, 1] - centres[i, 1] - carried * (leaving[i, 1] + arriving[j, 1])
            off = (dx**2 + (0.75 * dy) ** 2) / ((sizes[i] + sizes[j]) / 2 + 0.03) ** 2 / max(passed / beat, 1)
            resized = abs(logs[i, 0] - logs[j, 0]) / 2 + abs(logs[i, 1] - logs[j, 1])
            cost = distance * off + resizing * resized + missing * unseen / beat
            if cost < most:
                cost += recolouring * np.abs(colours[i] - colours[j]).mean()
                if cost < most:
                    earlier.append(i)
                    later.append(j)
                    costs.append(cost)
    return np.array(earlier), np.array(later), np.array(costs)


@njit(cache=True)
def _best_path(gains: Floats, earlier: Ints, later: Ints, costs: Floats) -> Ints:
    totals = gains.copy()
    parents = np.full(len(gains), -1)
    for edge in range(len(costs)):
        i, j = earlier[edge], later[edge]
        total = totals[i] - costs[edge] + gains[j]
        if total > totals[j]:
            totals[j], parents[j] = total, i
    path = [totals.argmax()]
    while parents[path[-1]] >= 0:
        path.append(parents[path[-1]])
    return np.array(path[::-1])
