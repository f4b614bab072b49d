"""The one pass over a video: motion on every step, and the detector on keyframes chosen as it goes."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import cv2
import numpy as np

from tubegraph.core import geometry
from tubegraph.core.arrays import Pixels
from tubegraph.ingest.footage import Footage, Picture
from tubegraph.methods.people import models, motion
from tubegraph.methods.people.detector import Detector
from tubegraph.methods.people.motion import STILL, Motion, MotionMeter
from tubegraph.methods.people.sightings import Sightings, actorness, sight

STEPS_PER_SECOND = 15
USUAL_RATE = 24
MOST_STEPS = 450  # in a stretch, which bounds the memory
SMALL = 0.14  # of the picture: the detector's boxes around such a person are rough, so more are averaged
MOST_DISTORTION = 1.45  # of a picture's proportions on its way to the detector; past it, the picture is padded


@dataclass(frozen=True)
class Pace:
    """Steps between keyframes: `hurried` while the actor is fast, small or unseen, and else up to `calm`."""

    hurried: int
    calm: int


USUAL, FAST = Pace(2, 4), Pace(5, 9)


@dataclass
class Stretch:
    """Consecutive frames of one shot. Motion t leads from frame `first + t * step` to the next step."""

    first: int
    last: int
    step: int
    rate: float
    starts_shot: bool
    motions: list[Motion] = field(default_factory=list)
    keyframes: list[Sightings] = field(default_factory=list)

    def motion_at(self, frame: int) -> Motion:
        return self.motions[min((frame - self.first) // self.step, len(self.motions) - 1)] if self.motions else STILL


def survey(footage: Footage, detector: Detector | None, pace: Pace) -> Iterator[Stretch]:
    """Without a detector, the stretches have no keyframes."""
    rate, meter = float(footage.video.rate), MotionMeter()
    step = max(2, round(rate / STEPS_PER_SECOND))
    if rate < USUAL_RATE:
        # Steps are long here, and a body changes its shape a lot between calm keyframes.
        pace = replace(pace, calm=max(pace.hurried, round(pace.calm * rate / USUAL_RATE)))
    surveyor = None
    for picture in footage:
        if surveyor is None or picture.starts_shot or picture.index - surveyor.stretch.first == MOST_STEPS * step:
            if surveyor is not None:
                yield surveyor.finish()
            stretch = Stretch(picture.index, picture.index, step, rate, picture.starts_shot)
            surveyor = _Surveyor(stretch, meter, detector, pace, footage.aspect)
        surveyor.add(picture)
    if surveyor is not None:
        yield surveyor.finish()


class _Surveyor:
    """Fills one stretch."""

    def __init__(self, stretch: Stretch, meter: MotionMeter, detector: Detector | None, pace: Pace, aspect: float):
        self.stretch = stretch
        self._meter, self._detector, self._pace = meter, detector, pace
        wider = aspect * models.HEIGHT / models.WIDTH
        filled = np.minimum([wider * MOST_DISTORTION, MOST_DISTORTION / wider], 1) * [models.WIDTH, models.HEIGHT]
        self._width, self._height = np.maximum(filled.round().astype(int), 1).tolist()
        self._grey: Pixels | None = None
        self._waiting: list[tuple[int, Pixels]] = []
        self._interval = pace.hurried - 1
        self._since = MOST_STEPS

    def add(self, picture: Picture) -> None:
        self._latest, self.stretch.last = picture, picture.index
        if (picture.index - self.stretch.first) % self.stretch.step:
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
            self._interval = self._next_interval() if self._detector.batch == 1 else self._pace.hurried
        if self._since >= max(self._interval, self._pace.hurried):
            self._take(picture)

    def finish(self) -> Stretch:
        if self._since >= self._pace.hurried:
            self._take(self._latest)
        if self._detector and self._waiting:
            self._detect(self._detector)
        return self.stretch

    def _take(self, picture: Picture) -> None:
        if self._detector:
            self._waiting.append((picture.index, picture.rgb(self._width, self._height)))
        self._since = 0

    def _detect(self, detector: Detector) -> None:
        stretch, below, beside = self.stretch, models.HEIGHT - self._height, models.WIDTH - self._width
        # Every other keyframe is mirrored, so that the detector's errors differ and smoothing takes them out.
        mirrored = [(len(stretch.keyframes) + place) % 2 for place in range(len(self._waiting))]
        pictures: list[Any] = [
            cv2.copyMakeBorder(cv2.flip(rgb, 1) if mirror else rgb, 0, below, 0, beside, cv2.BORDER_CONSTANT)
            for (_, rgb), mirror in zip(self._waiting, mirrored, strict=True)
        ]
        for (frame, rgb), mirror, look in zip(self._waiting, mirrored, detector(pictures), strict=True):
            boxes = look.boxes * np.tile([models.WIDTH / self._width, models.HEIGHT / self._height], 2)
            if mirror:
                boxes[:, [0, 2]] = 1 - boxes[:, [2, 0]]
            around = [stretch.motion_at(max(frame + side * stretch.step, stretch.first)) for side in (-1, 0, 1)]
            stretch.keyframes.append(sight(frame, rgb, look._replace(boxes=boxes), around))
        self._waiting.clear()

    def _next_interval(self) -> int:
        """As long as the likeliest actor needs to move by a sixth of its size, and only a step longer than the last."""
        seen = self.stretch.keyframes[-1]
        lead = actorness(seen.boxes, seen.chances, seen.lively).argmax()
        size = np.sqrt(geometry.area(seen.boxes[lead]))
        if seen.chances[lead] < 0.5 or size < SMALL:
            return self._pace.hurried
        steps = float(size / 6 / max(np.hypot(*seen.leaving[lead]), 1e-6))
        return int(np.clip(round(steps), self._pace.hurried, min(self._interval + 1, self._pace.calm)))
