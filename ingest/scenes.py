"""What thumbnails tell about footage: where its shots begin, and how its scene looks."""

from collections.abc import Iterable, Iterator

import cv2
import numpy as np

from tubegraph.core.arrays import Floats, Pixels
from tubegraph.ingest.bars import Window
from tubegraph.ingest.frames import Frame


def thumbnail(frame: Frame, window: Window) -> Pixels:
    return np.asarray(cv2.resize(window.cut(frame.sample, 96, 72), (32, 24), interpolation=cv2.INTER_AREA), np.uint8)


def mark_shots(frames: Iterable[tuple[Frame, Pixels]]) -> Iterator[tuple[Frame, Pixels, bool]]:
    before = None
    for frame, small in frames:
        yield frame, small, before is None or cv2.absdiff(before, small).mean() > 50
        before = small


class Look:
    def __init__(self) -> None:
        self._sum = np.zeros((24, 32, 3), np.float32)

    def add(self, small: Pixels) -> None:
        self._sum += small

    def vector(self) -> Floats:
        layout = cv2.resize(self._sum, (8, 6), interpolation=cv2.INTER_AREA).ravel()
        layout = np.append(layout - layout.mean(), 1e-3).astype(np.float32)
        return layout / np.linalg.norm(layout)
