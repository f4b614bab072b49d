"""A closer view of a small actor, from the source's own pixels, as if a camera had zoomed in and followed."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import dropwhile

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter1d

from tubegraph.core import geometry
from tubegraph.core.arrays import Floats, Pixels
from tubegraph.core.tube import Tube
from tubegraph.ingest.footage import Picture
from tubegraph.methods.people.parameters import SurveyParameters
from tubegraph.methods.people.survey import Stretch
from tubegraph.methods.people.tracks import Track


@dataclass(frozen=True)
class CloseUp:
    """One frame of a view."""

    index: int
    _whole: Picture
    _box: Floats
    starts_shot = False

    def rgb(self, width: int, height: int) -> Pixels:
        return self._whole.rgb_of(self._box, width, height)

    def grey(self, width: int, height: int) -> Pixels:
        return np.asarray(cv2.cvtColor(self.rgb(width, height), cv2.COLOR_RGB2GRAY), np.uint8)


@dataclass(frozen=True)
class View:
    """
    Attributes:
        path: What it shows on each frame of a stretch, in 0..1 of the whole picture.
        aspect: Its width over its height, as displayed.
    """

    path: Tube
    aspect: float

    def pictures(self, second_pass: Iterator[Picture]) -> Iterator[CloseUp]:
        """Its frames, from a pass over the video that has not got beyond their start. It is left at their end."""
        onward = dropwhile(lambda picture: picture.index < self.path.first, second_pass)
        for box, picture in zip(self.path.boxes, onward, strict=False):
            yield CloseUp(picture.index, picture, box)

    def to_whole(self, tube: Tube) -> Tube:
        """From 0..1 of the view to 0..1 of the whole picture."""
        views = self.path.at(tube.frames)
        return Tube(tube.frames, tube.boxes * np.tile(geometry.extent(views), 2) + np.tile(views[:, :2], 2))

    def shows(self, tube: Tube) -> bool:
        """Whether it holds most of a tube."""
        return bool(
            geometry.intersection(self.path.at(tube.frames), tube.boxes).sum() > geometry.area(tube.boxes).sum() / 2
        )


def view_of(
    track: Track,
    stretch: Stretch,
    source: tuple[int, int],
    detector: tuple[int, int],
    enlarging: float,
    own: SurveyParameters,
) -> View | None:
    """The view around a track, or None if it would show the detector little more.

    Sizes are in pixels, and `enlarging` is how many of the detector's one of the source's may become.
    """
    shape = np.array([detector[0] / detector[1] / stretch.aspect, 1])
    tube, seen = track.tube, track.chances.mean()
    # Motion in which the detector saw nobody is not the actor, but a region that holds one.
    wanted = np.quantile((geometry.extent(tube.boxes) / shape).max(1), 0.75) / (1 + seen * (own.close_height - 1))
    extent = np.minimum(shape * max(wanted, detector[1] / source[1] / enlarging), 1)
    if extent.prod() * own.least_zoom**2 > 1:
        return None
    path = tube.spanning(stretch.first, stretch.last)
    following = gaussian_filter1d(geometry.centre(path.boxes), stretch.rate / 3, axis=0, mode="nearest")
    # The view stands still along an axis where the actor stays near its middle.
    centres = np.where(np.ptp(following, axis=0) < extent / 3, np.median(following, axis=0), following)
    # Whole pixels, since a crop is taken to the nearest, and would else change its size from frame to frame.
    extent = np.floor(extent * source) / source
    corners = ((centres - extent / 2).clip(0, 1 - extent) * source).round() / source
    return View(Tube(path.frames, np.hstack([corners, corners + extent])), stretch.aspect * extent[0] / extent[1])
