"""The one pass over a video, which turns each shot into tracks and a foreground map."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from tubegraph.core.arrays import Floats
from tubegraph.ingest.footage import Footage, Picture
from tubegraph.methods.paper import foreground
from tubegraph.methods.paper.parameters import PAPER, PaperParameters, Reading
from tubegraph.methods.paper.saliency import saliency
from tubegraph.methods.paper.tracks import Tracks
from tubegraph.methods.paper.trajectories import Tracker


@dataclass(frozen=True)
class Shot:
    """Consecutive frames without a cut, in pixels of the working size."""

    frames: range
    tracks: Tracks
    foreground: Floats


def working_size(footage: Footage, parameters: Reading = PAPER.reading) -> tuple[int, int]:
    """About as many pixels as 320×240, in the picture's own proportions and in whole cells."""
    most, shortest = parameters.working_area, parameters.shortest_side
    area = min(most, parameters.most_enlargement**2 * footage.size[0] * footage.size[1])
    sides = np.sqrt([area * footage.aspect, area / footage.aspect]).clip(shortest, most / shortest)
    width, height = (sides / foreground.CELL).round().astype(int) * foreground.CELL
    return int(width), int(height)


def shots(footage: Footage, parameters: PaperParameters = PAPER) -> Iterator[Shot]:
    width, height = working_size(footage, parameters.reading)
    reader = _ShotReader(width, height, 0, parameters)
    for picture in footage:
        if reader.frames and (picture.starts_shot or reader.frames == parameters.reading.longest_shot):
            yield reader.finish()
            reader = _ShotReader(width, height, picture.index, parameters)
        reader.see(picture)
    yield reader.finish()


class _ShotReader:
    def __init__(self, width: int, height: int, first_frame: int, parameters: PaperParameters) -> None:
        self._parameters = parameters
        self.frames = 0
        self._width, self._height, self._first_frame = width, height, first_frame
        self._tracker = Tracker(width, height, first_frame, parameters.tracking)
        self._salient: Floats = np.zeros((1, 1), np.float32)
        self._motion: list[Floats] = []
        self._observed: list[Floats] = []

    def see(self, picture: Picture) -> None:
        if motion := self._tracker.see(picture.grey(self._width, self._height)):
            self._motion = foreground.motion_cues(motion)
            self._observe()
        if self.frames % self._parameters.saliency.every == 0:
            self._salient = saliency(picture.rgb(self._width // 4, self._height // 4), self._parameters.saliency)
        self.frames += 1

    def _observe(self) -> None:
        self._observed.append(foreground.observe([*self._motion, self._salient], self._width, self._height))

    def finish(self) -> Shot:
        self._observe()  # The last frame has no forward flow, and keeps that of the one before.
        frames = range(self._first_frame, self._first_frame + self.frames)
        smoothed = foreground.foreground_map(np.array(self._observed), self._parameters.smoothing)
        return Shot(frames, self._tracker.finish(), smoothed)
