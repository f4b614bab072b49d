"""What moves between two pictures, with the camera's own motion taken out."""

from dataclasses import dataclass

import cv2
import numpy as np

from tubegraph.core import geometry
from tubegraph.core.arrays import Floats, Pixels

WIDTH, HEIGHT = 160, 120
SIZE = np.array([WIDTH, HEIGHT], np.float32)
_GRID = np.stack(np.meshgrid(np.arange(WIDTH), np.arange(HEIGHT)), axis=-1).astype(np.float32)
_SAMPLES = np.s_[4::8, 4::8]


@dataclass(frozen=True)
class Motion:
    """One step of a video, on a grid of `WIDTH` × `HEIGHT`.

    Attributes:
        camera: The affine map from a place on the grid to how far the background moves there.
        flow: How far each place moves beyond that.
        stir: The geometric mean of the flow's length and the change in brightness. Flow alone is noise on
            water, sky and bare walls, and change alone is strong on any shaken edge.
    """

    camera: Floats
    flow: Floats
    stir: Floats

    def drift(self, boxes: Floats) -> Floats:
        """How far the background moves behind boxes. All lengths are in 0..1 of the picture."""
        shift: Floats = (geometry.centre(boxes) * SIZE) @ self.camera[:, :2].T + self.camera[:, 2]
        return shift / SIZE

    def shift(self, boxes: Floats) -> Floats:
        """How far the middle of each box moves in the picture."""
        totals, areas = box_sums(self.flow, geometry.around(geometry.centre(boxes), 0.6 * geometry.extent(boxes)))
        return totals / areas[:, None] / SIZE + self.drift(boxes)


STILL = Motion(np.zeros((2, 3), np.float32), np.zeros_like(_GRID), np.zeros((HEIGHT, WIDTH), np.float32))


class MotionMeter:
    def __init__(self) -> None:
        self._flow = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
        self._flow.setFinestScale(0)

    def between(self, earlier: Pixels, later: Pixels) -> Motion:
        flow = self._flow.calc(earlier, later, None)  # type: ignore[call-overload]
        places = _GRID[_SAMPLES].reshape(-1, 2)
        warp, _ = cv2.estimateAffine2D(
            places, places + flow[_SAMPLES].reshape(-1, 2), method=cv2.LMEDS, maxIters=50, refineIters=0
        )
        camera = (warp - np.eye(2, 3)).astype(np.float32)
        flow -= cv2.transform(_GRID, camera)
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        steadied = cv2.warpAffine(later, warp, (WIDTH, HEIGHT), earlier.copy(), flags, cv2.BORDER_TRANSPARENT)
        change = cv2.blur(cv2.absdiff(steadied, earlier).astype(np.float32), (5, 5)).clip(0)
        return Motion(camera, flow, np.sqrt(change * cv2.magnitude(*cv2.split(flow))))


def box_sums(field: Floats, boxes: Floats) -> tuple[Floats, Floats]:
    """The sum of a field on the grid inside each box, and the number of cells, which is at least one."""
    table = cv2.integral(field)
    low = np.floor(boxes[:, :2] * SIZE).clip(0, SIZE - 1).astype(int)
    high = np.ceil(boxes[:, 2:] * SIZE).clip(low + 1, SIZE).astype(int)
    (x1, y1), (x2, y2) = low.T, high.T
    return np.asarray(table[y2, x2] - table[y1, x2] - table[y2, x1] + table[y1, x1], float), (high - low).prod(1)
