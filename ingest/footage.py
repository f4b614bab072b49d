"""A video as the methods see it: without its black bars, and divided into shots."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from tubegraph.core.arrays import Floats, Pixels
from tubegraph.ingest.bars import Window, find_window
from tubegraph.ingest.frames import Frame
from tubegraph.ingest.scenes import Look, mark_shots, thumbnail
from tubegraph.ingest.video import Video


@dataclass(frozen=True)
class Picture:
    """What is inside the bars of one frame. It stays usable after the iteration has moved on.

    Attributes:
        starts_shot: True on frame 0 and after a cut.
    """

    index: int
    starts_shot: bool
    _frame: Frame
    _window: Window

    def rgb(self, width: int, height: int) -> Pixels:
        return self._window.cut(self._frame.rgb, width, height)

    def grey(self, width: int, height: int) -> Pixels:
        return self._window.cut(self._frame.grey, width, height)


class Footage:
    """Iterates over a video's pictures, holding only a few at a time.

    Attributes:
        size: Width and height of what is inside the bars, in stored pixels.
        aspect: Its width over its height, as displayed.
        look: A unit vector for `core.looks`; there after a full pass.
    """

    look: Floats

    def __init__(self, video: Video) -> None:
        self.video = video
        self._window = window = find_window(video)
        self.size = window.width, window.height
        self.aspect = float(video.pixel_aspect * window.width / window.height)
        self._origin = np.array([window.left, window.top] * 2, np.float32)
        self._extent = np.array(self.size * 2, np.float32)

    def to_pixels(self, unit_boxes: Floats) -> Floats:
        """From 0..1 of what is inside the bars to pixels of the full frame."""
        return unit_boxes * self._extent + self._origin

    def to_unit(self, pixel_boxes: Floats) -> Floats:
        """The reverse of `to_pixels`."""
        return (pixel_boxes - self._origin) / self._extent

    def __iter__(self) -> Iterator[Picture]:
        look = Look()
        small = ((frame, thumbnail(frame, self._window)) for frame in self.video)
        for frame, pixels, starts_shot in mark_shots(small):
            look.add(pixels)
            yield Picture(frame.index, starts_shot, frame, self._window)
        self.look = look.vector()
