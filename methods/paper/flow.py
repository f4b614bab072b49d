"""Optical flow between two pictures, with and without the camera's share of it."""

from dataclasses import dataclass

import cv2
import numpy as np

from tubegraph.core.arrays import Floats, Pixels
from tubegraph.methods.paper.parameters import PAPER, Tracking

# Flow is found on a grid this many pixels apart. Its values are in whole-size pixels all the same.
FLOW_STEP = 2


@dataclass(frozen=True)
class Motion:
    """Two flow fields of shape (rows, columns, 2): as seen, and as a still camera would have seen it."""

    raw: Floats
    stabilised: Floats


class FlowMeter:
    """Measures the motion between grey pictures of one size."""

    def __init__(self, width: int, height: int, parameters: Tracking = PAPER.tracking) -> None:
        self._parameters = parameters
        self._size = (width // FLOW_STEP, height // FLOW_STEP)
        columns, rows = np.meshgrid(*map(np.arange, self._size))
        self._places = ((np.dstack([columns, rows]) + 0.5) * FLOW_STEP).astype(np.float32)
        self._search = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_FAST)
        self._search.setFinestScale(0)
        self._search.setGradientDescentIterations(parameters.descent_steps)
        self._search.setVariationalRefinementIterations(parameters.refinement_steps)

    def between(self, earlier: Pixels, later: Pixels, textured: Floats) -> Motion:
        """`textured` is positive at the pixels of `earlier` where flow can be trusted."""
        first, second = (cv2.resize(grey, self._size, interpolation=cv2.INTER_AREA) for grey in (earlier, later))
        raw = np.asarray(cv2.medianBlur(self._search.calc(first, second, np.empty(0)), 3), np.float32) * FLOW_STEP
        arrivals = self._places + raw
        undo_camera = self._undo_camera(arrivals, textured[::FLOW_STEP, ::FLOW_STEP])
        return Motion(raw, np.asarray(cv2.perspectiveTransform(arrivals, undo_camera) - self._places, np.float32))

    def _undo_camera(self, arrivals: Floats, textured: Floats) -> Floats:
        """The homography that takes most of the later picture back to the earlier one."""
        parameters = self._parameters
        sample = (slice(parameters.camera_sample_step // 2, None, parameters.camera_sample_step),) * 2
        trusted = textured[sample] > 0
        if trusted.sum() > parameters.fewest_matches:
            homography, inliers = cv2.findHomography(
                arrivals[sample][trusted],
                self._places[sample][trusted],
                cv2.RANSAC,
                parameters.camera_tolerance,
                maxIters=200,
            )
            if homography is not None and inliers.sum() > parameters.fewest_inliers:
                return np.asarray(homography, np.float64)
        return np.eye(3)


def gradients(picture: Floats | Pixels) -> tuple[Floats, Floats]:
    """The filter [-1, 0, 1] along x, and along y."""
    along_x, along_y = (cv2.Sobel(picture, cv2.CV_32F, x, 1 - x, ksize=1) for x in (1, 0))
    return np.asarray(along_x, np.float32), np.asarray(along_y, np.float32)
