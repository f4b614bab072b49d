"""A video as the methods see it: without its black bars, and divided into shots."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from tubegraph.core.arrays import Floats, Pixels
from tubegraph.ingest.bars import Window, find_window
from tubegraph.ingest.frames import Frame
from tubegraph.ingest.scenes import SceneSummary, mark_shots, thumbnail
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

    def rgb_of(self, box: Floats | Sequence[float], width: int, height: int) -> Pixels:
        """A part of the picture, scaled to this size from the source's own pixels.

        Args:
            box: x1, y1, x2, y2 in 0..1 of the picture, taken to the nearest pixel. What lies outside is black.
        """
        window = self._window
        size = np.array([window.width, window.height])
        corners = np.rint(np.reshape(box, (2, 2)) * size).astype(int)
        corners[1] = np.maximum(corners[1], corners[0] + 1)
        inside = np.clip(corners, 0, size)
        scale = np.array([width, height]) / (corners[1] - corners[0])
        (x1, y1), (x2, y2) = np.rint((inside - corners[0]) * scale).astype(int).clip(0, [width, height])
        crop = np.zeros((height, width, 3), np.uint8)
        if x2 > x1 and y2 > y1:
            part = self._frame.part(*(inside + np.array([window.left, window.top])).ravel())
            how = cv2.INTER_AREA if scale.max() < 1 else cv2.INTER_LINEAR
            crop[y1:y2, x1:x2] = cv2.resize(part, (x2 - x1, y2 - y1), interpolation=how)
        return crop


class Footage:
    """Iterates over a video's pictures, holding only a few at a time.

    Attributes:
        threads: How many cores a method may keep busy with it.
        size: Width and height of what is inside the bars, in stored pixels.
        aspect: Its width over its height, as displayed.
        look: A unit vector for `core.looks`; there after a full pass.
    """

    look: Floats

    def __init__(self, video: Video, threads: int = 1) -> None:
        self.video, self.threads = video, threads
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

    def again(self) -> Iterator[Picture]:
        """Another pass, for any thread. It marks no cuts, and decodes nothing until it is asked."""
        for frame in Video(self.video.path):
            yield Picture(frame.index, False, frame, self._window)

    def __iter__(self) -> Iterator[Picture]:
        scene = SceneSummary()
        small = ((frame, thumbnail(frame, self._window)) for frame in self.video)
        for frame, pixels, starts_shot in mark_shots(small):
            scene.add(pixels)
            yield Picture(frame.index, starts_shot, frame, self._window)
        self.look = scene.look()
