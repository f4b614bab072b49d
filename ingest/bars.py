"""Finding the picture inside a video's black bars."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from tubegraph.core.arrays import Pixels
from tubegraph.ingest.video import Video

GLIMPSES = 8
BLACK = 20  # the brightest grey of a bar, of 255
THINNEST = 0.02  # of the side; a thinner bar does no harm
SMALLEST_PICTURE = 0.25  # of the side; an upright phone video in a wide frame has 0.32
EDGE = 4  # lines within which the picture must begin, since coding blurs the border


@dataclass(frozen=True)
class Window:
    """A rectangle of a frame, in stored pixels."""

    left: int
    top: int
    width: int
    height: int
    frame_width: int
    frame_height: int

    def cut(self, scaled: Callable[[int, int], Pixels], width: int, height: int) -> Pixels:
        """The window at this size, out of the whole frame that `scaled` gives at any size."""
        across, down = width / self.width, height / self.height
        whole = scaled(round(self.frame_width * across), round(self.frame_height * down))
        left = min(round(self.left * across), whole.shape[1] - width)
        top = min(round(self.top * down), whole.shape[0] - height)
        return np.ascontiguousarray(whole[top : top + height, left : left + width])


def find_window(video: Video) -> Window:
    """What is left of the frame without the bars that frames from all over the video have."""
    brightest = np.zeros((video.height, video.width), np.uint8)
    for frame in video.glimpses(GLIMPSES):
        np.maximum(brightest, frame.grey(), out=brightest)
        if not _black_lines(brightest) and not _black_lines(brightest.T):
            break  # further frames could only make bars thinner
    rows, columns = _black_lines(brightest), _black_lines(brightest.T)
    top = rows if _borders_picture(brightest[:, columns : video.width - columns], rows) else 0
    left = columns if _borders_picture(brightest[rows : video.height - rows].T, columns) else 0
    return Window(left, top, video.width - 2 * left, video.height - 2 * top, video.width, video.height)


def _black_lines(grey: Pixels) -> int:
    """How many rows are black at both the top and the bottom. Bars come in pairs; a night sky does not."""
    half = len(grey) // 2
    thinnest = max(1, round(THINNEST * len(grey)))
    for depth in (thinnest, half):  # most videos fail on the first few rows
        lit = (np.maximum(grey[:depth], grey[::-1][:depth]) > BLACK).mean(axis=1) > 0.01
        if lit.any():
            return int(lit.argmax()) if lit.argmax() >= thinnest else 0
    return half


def _borders_picture(grey: Pixels, bar: int) -> bool:
    """Whether a picture begins along a straight line behind the bars, as a lit figure in the dark does not."""
    inside = grey[bar : len(grey) - bar]
    if not bar or not inside.size or len(inside) < SMALLEST_PICTURE * len(grey):
        return False
    edges = inside[:EDGE].max(axis=0), inside[-EDGE:].max(axis=0)
    return any((edge > 2 * BLACK).mean() > 0.5 for edge in edges)
