"""A pass over a video: motion on every step, and the detector on keyframes chosen as it goes."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby, starmap
from typing import Any, Protocol

import cv2
import numpy as np

from tubegraph.core import geometry
from tubegraph.core.arrays import Floats, Pixels
from tubegraph.core.tube import Tube
from tubegraph.methods.people import motion
from tubegraph.methods.people.detector import Detector
from tubegraph.methods.people.motion import STILL, Motion, MotionMeter
from tubegraph.methods.people.parameters import SurveyParameters
from tubegraph.methods.people.sightings import Sightings, Spotter

STEPS_PER_SECOND = 15


class Picture(Protocol):
    """A frame, or a close-up of one."""

    @property
    def index(self) -> int: ...

    @property
    def starts_shot(self) -> bool: ...

    def rgb(self, width: int, height: int) -> Pixels: ...

    def grey(self, width: int, height: int) -> Pixels: ...


@dataclass(eq=False)
class Stretch:
    """Consecutive frames of one shot. Motion t leads from frame `first + t * step` to the next step.

    Attributes:
        aspect: The pictures' width over their height, as displayed.
        goes_on: Whether the next stretch is of the same shot.
        view: If they are close-ups, where each lies in the whole picture.
    """

    first: int
    last: int
    step: int
    rate: float
    aspect: float
    starts_shot: bool
    goes_on: bool = False
    motions: list[Motion] = field(default_factory=list)
    keyframes: list[Sightings] = field(default_factory=list)
    view: Tube | None = None

    def is_step(self, frame: int) -> bool:
        return (frame - self.first) % self.step == 0

    def motion_at(self, frame: int) -> Motion:
        return self.motions[min((frame - self.first) // self.step, len(self.motions) - 1)] if self.motions else STILL


Part = tuple[Stretch, Iterable[Picture]]


@dataclass(frozen=True)
class Surveyor:
    """Without a detector, its stretches have no keyframes. It `aims` if a small actor will get a close-up next."""

    detector: Detector | None
    spotter: Spotter
    parameters: SurveyParameters
    aims: bool = False

    def divide(self, pictures: Iterable[Picture], rate: float, aspect: float) -> Iterator[Part]:
        """Empty stretches, each with its pictures. A stretch knows its end once those have all been drawn."""
        step, stretch = max(2, round(rate / STEPS_PER_SECOND)), None

        def stretch_of(picture: Picture) -> Stretch:
            nonlocal stretch
            if not stretch or picture.starts_shot or picture.index - stretch.first == self.parameters.most_steps * step:
                if stretch:
                    stretch.goes_on = not picture.starts_shot
                stretch = Stretch(picture.index, picture.index, step, rate, aspect, picture.starts_shot)
            stretch.last = picture.index
            return stretch

        return groupby(pictures, stretch_of)

    def fill(self, stretch: Stretch, pictures: Iterable[Picture]) -> Stretch:
        filler = _Filler(stretch, self)
        for picture in pictures:
            filler.add(picture)
        return filler.finish()

    def stretches(self, pictures: Iterable[Picture], rate: float, aspect: float) -> Iterator[Stretch]:
        return starmap(self.fill, self.divide(pictures, rate, aspect))

    def set_aside(self, stretch: Stretch, pictures: Iterable[Picture]) -> Part:
        """Small copies of all that `fill` can ask for, so that decoding can go on while another thread does that."""
        size, kept = self.shown_size(stretch), list[Picture]()
        for picture in pictures:
            if stretch.is_step(picture.index):
                kept.append(_Copy(picture, size))
        return stretch, kept if stretch.is_step(picture.index) else [*kept, _Copy(picture, size)]

    def shown_size(self, stretch: Stretch) -> list[int]:
        """The width and height of the part of the detector's picture that a keyframe fills."""
        size, most = np.array(self.detector.size if self.detector else (1, 1)), self.parameters.most_distortion
        wider = stretch.aspect * size[1] / size[0]
        filled = np.minimum([wider * most, most / wider], 1) * size
        return list(map(int, np.maximum(filled.round(), 1)))


class _Copy:
    """A `Picture` at the two sizes that a survey uses."""

    def __init__(self, picture: Picture, size: Sequence[int]) -> None:
        self.index, self.starts_shot = picture.index, picture.starts_shot
        self._rgb, self._grey = picture.rgb(*size), picture.grey(motion.WIDTH, motion.HEIGHT)

    def rgb(self, width: int, height: int) -> Pixels:
        return self._rgb

    def grey(self, width: int, height: int) -> Pixels:
        return self._grey


class _Filler:
    """Fills one stretch."""

    def __init__(self, stretch: Stretch, surveyor: Surveyor) -> None:
        self.stretch, self._size, self._meter = stretch, surveyor.shown_size(stretch), MotionMeter()
        self._detector, self._spotter, self._own = surveyor.detector, surveyor.spotter, surveyor.parameters
        self._hurried = self._own.hurried
        self._calm = max(self._hurried, round(self._own.calm * min(stretch.rate / self._own.full_rate, 1)))
        self._when_small = min(self._own.aiming, self._calm) if surveyor.aims else self._hurried
        self._grey: Pixels | None = None
        self._waiting: list[tuple[int, Pixels]] = []
        self._interval = self._hurried
        self._since = self._own.most_steps

    def add(self, picture: Picture) -> None:
        self._latest = picture
        if not self.stretch.is_step(picture.index):
            return
        grey = np.ascontiguousarray(picture.grey(motion.WIDTH, motion.HEIGHT))
        if self._grey is not None:
            self.stretch.motions.append(self._meter.between(self._grey, grey))
        self._grey = grey
        self._since += 1
        # A keyframe waits two steps, so that the motion after it is known.
        if self._detector and self._since >= 2 and len(self._waiting) >= self._detector.batch:
            self._detect(self._detector)
            # A detector that takes batches is on a GPU, where the densest keyframes cost little.
            self._interval = self._next_interval() if self._detector.batch == 1 else self._hurried
        if self._since >= self._interval:
            self._take(picture)

    def finish(self) -> Stretch:
        """If the shot goes on, its tracks are joined at the last frame, so that must be a keyframe."""
        if self._since >= (1 if self.stretch.goes_on else self._hurried):
            self._take(self._latest)
        if self._detector and self._waiting:
            self._detect(self._detector)
        return self.stretch

    def _take(self, picture: Picture) -> None:
        if self._detector:
            self._waiting.append((picture.index, picture.rgb(*self._size)))
        self._since = 0

    def _detect(self, detector: Detector) -> None:
        stretch, filled = self.stretch, np.array(self._waiting[0][1].shape[1::-1])
        beside, below = (detector.size - filled).tolist()
        shares = filled / detector.size
        # Every other keyframe is mirrored, so that the detector's errors differ and smoothing takes them out.
        mirrored = [bool((len(stretch.keyframes) + place) % 2) for place in range(len(self._waiting))]
        pictures: list[Any] = [
            cv2.copyMakeBorder(cv2.flip(rgb, 1) if mirror else rgb, 0, below, 0, beside, cv2.BORDER_CONSTANT)
            for (_, rgb), mirror in zip(self._waiting, mirrored, strict=True)
        ]
        for (frame, rgb), mirror, found in zip(self._waiting, mirrored, detector(pictures), strict=True):
            boxes = found.boxes / np.tile(shares, 2)
            if mirror:
                boxes[:, [0, 2]] = 1 - boxes[:, [2, 0]]
            parts, gist = (_unpadded(grid, shares, mirror) for grid in (found.parts, found.gist))
            around = [stretch.motion_at(max(frame + side * stretch.step, stretch.first)) for side in (-1, 0, 1)]
            found = found._replace(boxes=boxes, parts=parts, gist=gist)
            stretch.keyframes.append(self._spotter.sight(frame, rgb, found, around))
        self._waiting.clear()

    def _next_interval(self) -> int:
        """As long as the likeliest actor needs for its `move`, and only a step longer than the last."""
        seen = self.stretch.keyframes[-1]
        lead = self._spotter.gain(seen.boxes, seen.chances, seen.lively).argmax()
        size = np.sqrt(geometry.area(seen.boxes[lead]))
        if size < self._own.small:
            return self._when_small
        if seen.chances[lead] < 0.5:
            return self._hurried
        steps = float(size * self._own.move / max(np.hypot(*seen.leaving[lead]), 1e-6))
        return int(np.clip(round(steps), self._hurried, min(self._interval + 1, self._calm)))


def _unpadded(grid: Floats, shares: Floats, mirrored: bool) -> Floats:
    """The cells that lie on the picture, the right way round."""
    columns, rows = np.maximum((shares * grid.shape[1::-1]).round().astype(int), 1)
    return grid[:rows, :columns][:, :: -1 if mirrored else 1]
