"""What two pictures say of the thing in a box: how it moved, and whether it is still there."""

from dataclasses import dataclass

import cv2
import numpy as np

from tubegraph.core import geometry
from tubegraph.core.arrays import Flags, Floats, Ints, Pixels

# A patch is a square around a box, twice as wide as the box's longer side, at this many pixels whatever the video.
SIDE = 64
_PIXELS = np.stack(np.meshgrid(np.arange(SIDE), np.arange(SIDE)), axis=-1).astype(np.float32)
_REACH = SIDE // 4
_LEVELS = 8  # of red, green and blue


def patch_side(box: Floats) -> float:
    return 2 * float(geometry.extent(box).max())


class Patch:
    """A box and its surroundings.

    Attributes:
        inside: Which pixels of the patch are in the box.
        core: Weights that fall off from the box's middle, as boxes are loose and their edges show the background.
    """

    def __init__(self, box: Floats) -> None:
        self.zoom = patch_side(box) / SIDE
        self._corner = geometry.centre(box) - self.zoom * (SIDE - 1) / 2 - 0.5
        places = (_PIXELS - (SIDE - 1) / 2) / np.maximum(geometry.extent(box) / self.zoom, 2)
        self.inside = (np.abs(places) < 0.5).all(axis=-1)
        self.core = np.exp(-8 * np.square(places).sum(axis=-1)) * self.inside

    def cut(self, picture: Pixels) -> Pixels:
        warp = np.column_stack([self.zoom * np.eye(2), self._corner])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return np.asarray(cv2.warpAffine(picture, warp, (SIDE, SIDE), None, flags, cv2.BORDER_REPLICATE), np.uint8)


@dataclass(frozen=True)
class Step:
    """From one picture to the next.

    Attributes:
        shift: How far the thing in the box moved, in pixels.
        change: The mean difference of colour that motion leaves unexplained, in 0..1. It is large at a cut.
    """

    shift: Floats
    change: float


class StepMeter:
    def __init__(self) -> None:
        self._flow = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
        self._flow.setFinestScale(0)

    def between(self, earlier: Pixels, later: Pixels, box: Floats) -> Step:
        patch = Patch(box)
        before = patch.cut(earlier)
        # Flow misses a small thing that moves fast, so correlation takes the first leap and flow finds the rest.
        leap = _leap(before, patch.cut(later), patch.inside) * patch.zoom
        after = Patch(box + np.tile(leap, 2)).cut(later)
        greys = (cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY) for pixels in (before, after))
        flow = self._flow.calc(*greys, None)  # type: ignore[call-overload]
        # What moves against its surroundings is the actor. The small constant lets one who stands still count.
        apart = np.linalg.norm(flow - np.median(flow[~patch.inside][::7], axis=0), axis=-1)
        weights = (patch.core * (apart + 0.1))[patch.inside]
        shift = np.quantile(flow[patch.inside], 0.5, axis=0, weights=weights, method="inverted_cdf")
        moved_back = cv2.remap(after, _PIXELS + flow, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)  # type: ignore[call-overload]
        return Step(leap + shift * patch.zoom, float(cv2.absdiff(before, moved_back).mean()) / 255)


def _leap(before: Pixels, after: Pixels, inside: Flags) -> Floats:
    """How far the middle of the box has gone from one patch to the next, in their pixels. Nowhere, if in doubt."""
    half = np.maximum(np.array([inside.any(axis=0).sum(), inside.any(axis=1).sum()]) // 3, 2)
    (x1, y1), (x2, y2) = SIDE // 2 - half, SIDE // 2 + half
    window = after[y1 - _REACH : y2 + _REACH, x1 - _REACH : x2 + _REACH]
    misfit = cv2.matchTemplate(window, before[y1:y2, x1:x2], cv2.TM_SQDIFF)
    least, _, place, _ = cv2.minMaxLoc(misfit)
    return np.subtract(place, float(_REACH)) * (least < misfit[_REACH, _REACH] / 2)


class Colours:
    """The colours that set the thing in a box apart from its surroundings. They outlast any change of pose."""

    def __init__(self, picture: Pixels, box: Floats) -> None:
        patch = Patch(box)
        colours = _colours(patch.cut(picture))
        own = np.bincount(colours.ravel(), patch.core.ravel(), _LEVELS**3) / patch.core.sum()
        around = np.bincount(colours[~patch.inside], minlength=_LEVELS**3) / (~patch.inside).sum()
        self._telling = np.square(own / (own + around + 1e-4))
        self._at_first = float(self._telling @ own)

    def share_in(self, picture: Pixels, box: Floats) -> float:
        """How much of them another box holds, where the first held 1."""
        patch = Patch(box)
        return float(np.average(self._telling[_colours(patch.cut(picture))], weights=patch.core)) / self._at_first


def _colours(pixels: Pixels) -> Ints:
    return (pixels // (256 // _LEVELS)).astype(np.int64) @ _LEVELS ** np.arange(3)
