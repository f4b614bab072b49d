"""Chains a stretch's sightings into tracks, the best first."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numba import njit
from scipy.ndimage import gaussian_filter1d

from tubegraph.core import geometry
from tubegraph.core.arrays import Flags, Floats, Ints
from tubegraph.core.tube import Tube
from tubegraph.ingest.people.sightings import actorness
from tubegraph.ingest.people.survey import Stretch

MOST_TRACKS = 6
BEAT = 2.5  # steps: the stretch of time for which gains and costs are stated
LONGEST_GAP = 7  # steps
MOST_GROWTH = 1.8  # of a body's size along one link
MOST_COST = 0.9  # a long track could pay for any link, and would jump from person to person
NEAR_END = 8  # steps: a track that comes this close to an end of its stretch reaches it
SWEEP_SECONDS = 1 / 12
IDLE = 0.1  # the gain below which a sighting is not worth following
DISTANCE, RESIZING, RECOLOURING, MISSING = 0.7, 0.2, 1.0, 0.25  # the costs of a link


@dataclass(frozen=True)
class Chain:
    """One person through a stretch.

    Attributes:
        tube: In 0..1 of the picture, on every frame.
        gains: The `actorness` on each frame.
        chances: The detector's belief on each frame.
        appearance: The detector's features, summed.
    """

    tube: Tube
    gains: Floats
    chances: Floats
    appearance: Floats


def link(stretch: Stretch) -> Iterator[Chain]:
    keys = stretch.keyframes
    counts = [len(key.boxes) for key in keys]
    key_frames = np.array([key.frame for key in keys])
    boxes, chances, lively, arriving, leaving, colours, states = (
        np.concatenate([getattr(key, name) for key in keys])
        for name in ("boxes", "chances", "lively", "arriving", "leaving", "colours", "states")
    )
    # Each keyframe stands for the frames that are nearest to it.
    bounds = np.concatenate([[stretch.first - 0.5], (key_frames[1:] + key_frames[:-1]) / 2, [stretch.last + 0.5]])
    frames, since, until = (np.repeat(values, counts) for values in (key_frames, bounds[:-1], bounds[1:]))
    worth = actorness(boxes, np.where(chances > 0, chances, _blob_chances(boxes, chances, lively, counts)), lively)
    gains = (worth - IDLE) * (until - since) / stretch.step / BEAT
    times = np.stack([frames, since, until], axis=1) / stretch.step
    links = _links(times, boxes, arriving, leaving, colours)
    for _ in range(MOST_TRACKS):
        path = _best_path(gains, *links)
        if gains[path].max() <= 0:
            return
        near = NEAR_END * stretch.step
        first = stretch.first if since[path[0]] - stretch.first < near else int(np.ceil(since[path[0]]))
        last = stretch.last if stretch.last - until[path[-1]] < near else int(until[path[-1]])
        seen = Tube(frames[path], boxes[path])
        tube = _smooth(seen, chances[path], stretch.step).spanning(first, last)
        missed = np.ones(len(key_frames), bool)
        missed[np.searchsorted(key_frames, seen.frames)] = False
        on_keys = (np.where(missed, 0, np.interp(key_frames, seen.frames, x[path])) for x in (worth, chances))
        worths, beliefs = (np.interp(tube.frames, key_frames, values) for values in on_keys)
        swept = _sweep(tube, min(stretch.step, stretch.rate * SWEEP_SECONDS))
        yield Chain(swept, worths, beliefs, chances[path] @ states[path])
        gains[(frames >= first) & (frames <= last) & _same_person(seen.at(frames), boxes)] = -np.inf


def _blob_chances(boxes: Floats, chances: Floats, lively: Floats, counts: list[int]) -> Floats:
    """A blob counts as a person only as far as the detector sees nobody move: else it is spray, or a ball."""
    starts = np.cumsum([0, *counts[:-1]])
    explained = gaussian_filter1d(np.maximum.reduceat(chances * lively, starts), 15, mode="reflect")
    belief: Floats = (0.7 * lively * np.exp(-4 * np.repeat(explained, counts))) ** 2.5
    return belief * (geometry.area(boxes) < 0.15)


def _same_person(tracked: Floats, boxes: Floats) -> Flags:
    overlap = geometry.iou(tracked, boxes)
    inside = geometry.intersection(tracked, boxes) > 0.6 * geometry.area(boxes)
    return (overlap > 0.4) | (inside & (overlap > 0.15))


def _smooth(seen: Tube, chances: Floats, step: int) -> Tube:
    """A body's size changes more slowly than its place, and a sure box says more about both than a blob."""
    apart = (seen.frames[:, None] - seen.frames) / step

    def averaged(values: Floats, spread: float) -> Floats:
        weights = np.exp(-np.square(apart / spread) / 2) * (chances + 0.1)
        mean: Floats = weights @ values / weights.sum(1, keepdims=True)
        return mean

    centres, extents = averaged(geometry.centre(seen.boxes), 1), averaged(geometry.extent(seen.boxes), 4)
    return Tube(seen.frames, geometry.around(centres, extents))


def _sweep(tube: Tube, frames: float) -> Tube:
    """Between keyframes a fast body's place is uncertain, so each box also covers the moments beside it."""
    places = np.stack([tube.at(tube.frames - frames), tube.boxes, tube.at(tube.frames + frames)])
    return Tube(tube.frames, np.hstack([places.min(0)[:, :2], places.max(0)[:, 2:]]).clip(0, 1))


@njit(cache=True)
def _links(
    times: Floats, boxes: Floats, arriving: Floats, leaving: Floats, colours: Floats
) -> tuple[Ints, Ints, Floats]:
    """Each pair of sightings that could be one person, in order of the later, and what it costs to believe so."""
    centres = (boxes[:, :2] + boxes[:, 2:]) / 2
    extents = boxes[:, 2:] - boxes[:, :2] + 1e-3
    sizes, logs = np.sqrt(extents[:, 0] * extents[:, 1]), np.log(extents)
    earlier, later, costs = [], [], []
    for j in range(len(boxes)):
        for i in range(j - 1, -1, -1):
            passed, unseen = times[j, 0] - times[i, 0], times[j, 1] - times[i, 2]
            if unseen > LONGEST_GAP:
                break
            if passed == 0:
                continue
            carried = min(passed, BEAT) / 2
            dx = centres[j, 0] - centres[i, 0] - carried * (leaving[i, 0] + arriving[j, 0])
            dy = centres[j, 1] - centres[i, 1] - carried * (leaving[i, 1] + arriving[j, 1])
            off = (dx**2 + (0.75 * dy) ** 2) / ((sizes[i] + sizes[j]) / 2 + 0.03) ** 2 / max(passed / BEAT, 1)
            resized = abs(logs[i, 0] - logs[j, 0]) / 2 + abs(logs[i, 1] - logs[j, 1])
            cost = DISTANCE * off + RESIZING * resized + MISSING * unseen / BEAT
            if cost < MOST_COST and 1 / MOST_GROWTH < sizes[i] / sizes[j] < MOST_GROWTH:
                cost += RECOLOURING * np.abs(colours[i] - colours[j]).mean()
                if cost < MOST_COST:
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
