"""Chains a stretch's sightings into tracks, the best first."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.spatial.distance import cdist

from tubegraph.core import geometry
from tubegraph.core.arrays import Flags, Floats, Ints
from tubegraph.core.tube import Tube
from tubegraph.methods.people import shaping
from tubegraph.methods.people.parameters import TrackParameters
from tubegraph.methods.people.paths import Links
from tubegraph.methods.people.sightings import Spotter
from tubegraph.methods.people.survey import Stretch


@dataclass(frozen=True)
class Chain:
    """One person through a stretch.

    Attributes:
        tube: In 0..1 of the picture, on every frame.
        gains: `Spotter.gain` on each frame.
        chances: The detector's belief on each frame.
        appearance: The detector's features, summed.
    """

    tube: Tube
    gains: Floats
    chances: Floats
    appearance: Floats


def link(stretch: Stretch, spotter: Spotter, parameters: TrackParameters) -> Iterator[Chain]:
    pool = _Pool(stretch, spotter, parameters)
    for number in range(parameters.most_tracks):
        if pool.gains.max() <= 0:
            return
        path = pool.best_person()
        yield pool.take(pool.through_flight(pool.or_motion(path) if number == 0 else path))


class _Pool:
    """All sightings of a stretch, as rows in order of time. A path is a list of rows.

    Attributes:
        gains: What a track gains by each; minus infinity once that person has a track there.
    """

    def __init__(self, stretch: Stretch, spotter: Spotter, own: TrackParameters) -> None:
        self._own = own
        self._stretch, keys = stretch, stretch.keyframes
        self._boxes, self._chances, self._lively, arriving, leaving, self._colours, self._states = (
            np.concatenate([getattr(key, name) for key in keys])
            for name in ("boxes", "chances", "lively", "arriving", "leaving", "colours", "states")
        )
        self._key_frames = key_frames = np.array([key.frame for key in keys])
        self._key = np.repeat(np.arange(len(keys)), [len(key.boxes) for key in keys])
        # Each keyframe stands for the frames that are nearest to it.
        bounds = np.concatenate([[stretch.first - 0.5], (key_frames[1:] + key_frames[:-1]) / 2, [stretch.last + 0.5]])
        self._frames, self._since, self._until = key_frames[self._key], bounds[self._key], bounds[self._key + 1]
        self._beats = (self._until - self._since) / stretch.step / own.beat
        self._sizes = np.sqrt(geometry.area(self._boxes))

        # A blob counts as a person only as far as the detector sees nobody move: else it is spray, or a ball.
        explained = gaussian_filter1d(self._most_by_key(self._chances * self._lively), 15, mode="reflect")[self._key]
        blobs = self._belief(self._lively * np.exp(-4 * explained))
        self._worth = spotter.gain(self._boxes, np.where(self._chances > 0, self._chances, blobs), self._lively)
        self._hope = spotter.gain(self._boxes, np.maximum(self._chances, self._belief(self._lively)), self._lively)
        self.gains = (self._worth - own.idle) * self._beats

        times = np.stack([self._frames, self._since, self._until], axis=1) / stretch.step
        links = Links.between(times, self._boxes, arriving, leaving, self._colours, own)
        steady = _within(self._sizes[links.earlier], self._sizes[links.later], own.most_growth)
        self._strict = links.only(steady & (links.costs < own.most_cost))
        self._loose = links._replace(costs=links.costs / own.leeway)

    def best_person(self) -> Ints:
        """The best path, found again with its usual colours in mind: left alone, it hops to whoever moves most."""
        path = self._strict.best_path(self.gains)
        apart = cdist(self._colours, self._colours[path], "cityblock") / self._colours.shape[1]
        usual = (((self._chances * self._beats)[path] + 1e-3) @ apart[path].clip(max=0.15)).argmin()
        likeness = np.exp(-self._own.loyalty * apart[:, usual])
        # Light and pose change everyone's colours, so a sighting loses only against a better match at its time.
        best = self._most_by_key(likeness * (np.isfinite(self.gains) & (self._chances > 0.5)))[self._key]
        shares = np.minimum(likeness / np.maximum(best, 1e-3), 1)
        return self._strict.best_path(self.gains * np.where(self.gains > 0, shares, 1))

    def or_motion(self, path: Ints) -> Ints:
        """The path, unless something stirs far more: then the detector has seen only spectators."""
        gains = (self._hope - self._own.flight_idle / 2) * self._beats
        moving = self._loose.best_path(gains)
        if self.gains[path].sum() >= self._own.spectator * gains[moving].sum():
            return path
        self._worth[moving] = self._hope[moving]
        return moving

    def through_flight(self, path: Ints) -> Ints:
        """The path, carried on at both ends by whatever stirs: the detector loses a body that leaps or tumbles."""
        beyond = (self._key < self._key[path[0]]) | (self._key > self._key[path[-1]])
        fit = (self._lively >= self._own.flight_lively) & _within(
            self._sizes, np.median(self._sizes[path]), self._own.flight_growth
        )
        gains = np.where(
            beyond & fit & np.isfinite(self.gains), (self._hope - self._own.flight_idle) * self._beats, -np.inf
        )
        gains[path] = 1e6
        return self._loose.best_path(gains)

    def take(self, path: Ints) -> Chain:
        """The path as a chain. No later path may use this person while it lasts."""
        stretch, since, until = self._stretch, self._since[path[0]], self._until[path[-1]]
        near = self._own.near_end * stretch.step
        first = stretch.first if since - stretch.first < near else int(np.ceil(since))
        last = stretch.last if stretch.last - until < near else int(until)
        seen, chances = Tube(self._frames[path], self._boxes[path]), self._chances[path]
        tube = shaping.steadied(seen, chances, first, last, stretch, self._own)
        on_keys = np.zeros((2, len(self._key_frames)))
        on_keys[:, self._key[path]] = self._worth[path], chances
        worths, beliefs = (np.interp(tube.frames, self._key_frames, values) for values in on_keys)
        during = (self._frames >= first) & (self._frames <= last)
        self.gains[during & _same_person(seen.at(self._frames), self._boxes)] = -np.inf
        return Chain(
            Tube(tube.frames, tube.boxes.clip(0, 1)),
            worths,
            beliefs,
            chances @ self._states[path],
        )

    def _belief(self, lively: Floats) -> Floats:
        """That a box holds a person, by its motion alone."""
        belief: Floats = (0.7 * lively) ** 2.5 * (geometry.area(self._boxes) < self._own.blob_area)
        return belief

    def _most_by_key(self, values: Floats) -> Floats:
        return np.maximum.reduceat(values, np.searchsorted(self._key, np.arange(len(self._key_frames))))


def _within(sizes: Floats, others: Floats, factor: float) -> Flags:
    return (sizes < factor * others) & (others < factor * sizes)


def _same_person(tracked: Floats, boxes: Floats) -> Flags:
    overlap = geometry.iou(tracked, boxes)
    inside = geometry.intersection(tracked, boxes) > 0.6 * geometry.area(boxes)
    return (overlap > 0.4) | (inside & (overlap > 0.15))
