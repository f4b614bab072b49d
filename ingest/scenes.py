"""What thumbnails tell about footage: where its shots begin, and how its scene looks."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from typing import cast

import cv2
import numpy as np

from tubegraph.core.arrays import Floats, Pixels
from tubegraph.ingest.bars import Window
from tubegraph.ingest.frames import Frame

WIDTH, HEIGHT = 32, 24

LEAST_CHANGE = 18.0  # mean difference of two thumbnails, of 255
LONGEST_FLASH = 3  # frames, after which the scene is back
HISTORY = 8  # frames; some videos show each picture six times

# A false cut splits an actor's tube, so a change is a cut only if it is beyond all three figures of one row: how many
# times the largest change around it it is, how well its shapes match, and how well its colours do.
CUTS = (
    (2.0, 0.45, np.inf),  # other shapes
    (2.0, 0.75, 0.93),  # neither is quite alike
    (1.3, 0.75, 0.85),  # other colours, in the midst of fast motion
    (5.0, 0.85, 0.85),  # other colours between calm shots of one layout, such as a wall above a floor
)

LAYOUT_SHARE = 0.25  # of a look; the rest is colour
LOOK_THUMBNAILS = 32


@dataclass(frozen=True)
class _Seen:
    frame: Frame
    small: Pixels
    change: float  # from the frame before


def thumbnail(frame: Frame, window: Window) -> Pixels:
    picked = window.cut(frame.sample, 2 * WIDTH, 2 * HEIGHT)
    return cast(Pixels, cv2.resize(picked, (WIDTH, HEIGHT), interpolation=cv2.INTER_AREA))


def mark_shots(frames: Iterable[tuple[Frame, Pixels]]) -> Iterator[tuple[Frame, Pixels, bool]]:
    """Add to each frame and its thumbnail whether it starts a shot. Reads a few frames ahead."""
    shown: deque[Pixels] = deque(maxlen=LONGEST_FLASH + 1)
    changes: deque[float] = deque(maxlen=HISTORY)
    for ahead in _looking_ahead(frames):
        now = ahead[0]
        starts_shot = not shown or _is_cut(shown, changes, ahead)
        if starts_shot:
            shown.clear()
            changes.clear()
        else:
            changes.append(now.change)
        shown.append(now.small)
        yield now.frame, now.small, starts_shot


def _looking_ahead(frames: Iterable[tuple[Frame, Pixels]]) -> Iterator[Sequence[_Seen]]:
    """Each frame with the few that follow it."""
    ahead: deque[_Seen] = deque()
    for frame, small in frames:
        ahead.append(_Seen(frame, small, _difference(ahead[-1].small, small) if ahead else 0.0))
        if len(ahead) > LONGEST_FLASH:
            yield ahead
            ahead.popleft()
    while ahead:
        yield ahead
        ahead.popleft()


def _is_cut(shown: Sequence[Pixels], changes: Iterable[float], ahead: Sequence[_Seen]) -> bool:
    if ahead[0].change < LEAST_CHANGE:
        return False
    now, *later = ahead
    if any(_difference(before, after.small) < LEAST_CHANGE for before, after in product(shown, ahead)):
        return False
    around = max([0.0, *changes, *(seen.change for seen in later)])
    limits = [(shapes, colours) for sudden, shapes, colours in CUTS if now.change >= sudden * around]
    if not limits:
        return False
    likeness = _shape_likeness(shown[-1], now.small), _colour_likeness(shown[-1], now.small)
    return any(likeness[0] < shapes and likeness[1] < colours for shapes, colours in limits)


def _difference(a: Pixels, b: Pixels) -> float:
    return cv2.norm(a, b, cv2.NORM_L1) / a.size


def _shape_likeness(a: Pixels, b: Pixels) -> float:
    """How well the parts of `a` are found anywhere in `b`, however the camera or the light has changed."""
    corners = product(range(0, HEIGHT // 2 + 1, HEIGHT // 4), range(0, WIDTH // 2 + 1, WIDTH // 4))
    parts = (a[y : y + HEIGHT // 2, x : x + WIDTH // 2] for y, x in corners)
    return float(np.mean([cv2.matchTemplate(b, part, cv2.TM_CCOEFF_NORMED).max() for part in parts]))


def _colour_likeness(a: Pixels, b: Pixels) -> float:
    first, second = (cv2.calcHist([small], [0, 1, 2], None, [6] * 3, [0, 256] * 3) for small in (a, b))
    return float(np.sqrt(first * second).sum()) / (WIDTH * HEIGHT)


class SceneSummary:
    """Sums up a video's scene from a bounded number of evenly spaced thumbnails."""

    def __init__(self) -> None:
        self._kept: list[Pixels] = []
        self._count = 0
        self._stride = 1

    def add(self, small: Pixels) -> None:
        if self._count % self._stride == 0:
            self._kept.append(small)
        if len(self._kept) > LOOK_THUMBNAILS:
            self._kept = self._kept[::2]
            self._stride *= 2
        self._count += 1

    def look(self) -> Floats:
        """A unit vector: the colours of the upper and the lower half, and the layout of the mean picture."""
        smalls = np.array(self._kept)
        colours = np.concatenate([_colours(half[:, ::2, ::2]) for half in np.split(smalls, 2, axis=1)])
        mean = cv2.resize(smalls.mean(axis=0), (8, 6), interpolation=cv2.INTER_AREA)
        # The constant is the direction of a blank picture, whose layout is only noise.
        layout = np.append(mean - mean.mean(axis=(0, 1)), 20)
        parts = (colours, 1 - LAYOUT_SHARE), (layout, LAYOUT_SHARE)
        return np.concatenate([part * np.sqrt(share) / np.linalg.norm(part) for part, share in parts], dtype=np.float32)


def _colours(pixels: Pixels) -> Floats:
    """The root of a histogram with soft bins, so that coding noise moves no plain wall to another bin."""
    luma, red, blue = cv2.cvtColor(pixels.reshape(1, -1, 3), cv2.COLOR_RGB2YCrCb)[0].T.astype(np.float32)
    # Most scenes are nearly grey, so the bins are finest there.
    reds, blues = (_soft_bins(0.5 + np.tanh((chroma - 128) / 24) / 2, 9) for chroma in (red, blue))
    joint = (_soft_bins(luma / 255, 4)[:, None] * reds).reshape(-1, len(luma)) @ blues.T
    return cast(Floats, np.sqrt(joint).ravel())


def _soft_bins(values: Floats, count: int) -> Floats:
    """How much each of the values, from 0 to 1, belongs to each of `count` bins."""
    shares: Floats = np.maximum(1 - np.abs(values * (count - 1) - np.arange(count, dtype=np.float32)[:, None]), 0)
    return shares
