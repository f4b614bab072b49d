"""Where a video can be entered, so that a frame is reached without decoding all that comes before it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class FrameIndex:
    """The frames at which decoding can begin."""

    entries: tuple[int, ...] = (0,)
