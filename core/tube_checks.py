"""The rules for a tube that comes from outside: a pin, a file of true tubes, an editor's export or a plugin.

Each refusal is a `UsageError` without a place; the caller puts the file or video in front, with `naming`.
"""

from typing import Annotated

import numpy as np
from pydantic import Field, TypeAdapter, ValidationError

from tubegraph.core import geometry
from tubegraph.core.arrays import Floats
from tubegraph.core.errors import UsageError
from tubegraph.core.names import quoted
from tubegraph.core.records import VideoInfo
from tubegraph.core.tube import Tube

ROW = "[frame, x1, y1, x2, y2]"
# Four days of video. A slip of the hand beyond it would be interpolated into gigabytes.
LAST_FRAME = 10_000_000
# Editors round, and some count pixels from 1.
OVERHANG = 1.0
LARGEST = 1e100  # of any number, so that areas stay finite

Number = Annotated[float, Field(strict=True, gt=-LARGEST, lt=LARGEST, allow_inf_nan=False)]
_ROWS: TypeAdapter[list[tuple[float, float, float, float, float]]] = TypeAdapter(
    Annotated[list[tuple[Number, Number, Number, Number, Number]], Field(min_length=1, fail_fast=True)]
)


def checked_tube(rows: object) -> Tube:
    """The tube of a list or array of rows, in any order. Frames are whole and distinct, and each box has an area."""
    table = _table(rows)
    frames = table[:, 0]
    for odd in frames[(frames % 1 > 0) | (frames < 0) | (frames > LAST_FRAME)].tolist():
        checked_frame(odd if odd % 1 else int(odd))
    tube = Tube.from_rows(table)
    if (twice := np.diff(tube.frames) == 0).any():
        raise UsageError(f"a tube has two boxes on frame {tube.frames[1:][twice][0]}")
    if (empty := (geometry.extent(tube.boxes) <= 0).any(axis=1)).any():
        raise UsageError(f"the box on frame {tube.frames[empty][0]} is empty or inverted; a row is {ROW}")
    return tube


def _table(rows: object) -> Floats:
    if isinstance(rows, np.ndarray):
        if rows.dtype == float and rows.shape[1:] == (5,) and rows.size and abs(rows).max() < LARGEST:
            return rows
        rows = rows.tolist()
    try:
        return np.array(_ROWS.validate_python(rows))
    except ValidationError as error:
        if (place := error.errors()[0]["loc"]) and isinstance(rows, list):
            raise UsageError(f"{quoted(rows[int(place[0])])} is not five finite numbers {ROW}") from None
        raise UsageError(f"boxes must be a list of one or more {ROW}, not {quoted(rows)}") from None


def checked_frame(number: object) -> int:
    if isinstance(number, bool) or not isinstance(number, int | float | np.integer):
        raise UsageError(f"the frame {quoted(number)} is not a number")
    if not 0 <= number <= LAST_FRAME or number % 1:
        raise UsageError(f"frame {quoted(number)} is outside the video, whose frames are whole numbers from 0")
    return int(number)


def check_last_frame(last: int, info: VideoInfo) -> None:
    if last >= info.frames:
        raise UsageError(f"frame {last} is outside the video, whose frames are 0 to {info.frames - 1}")


def check_within(tube: Tube, info: VideoInfo) -> None:
    """Refuse a tube unless it lies within this video's frames and picture."""
    check_last_frame(tube.last, info)
    far = np.array([info.width, info.height] * 2) + OVERHANG
    if (outside := ((tube.boxes < -OVERHANG) | (tube.boxes > far)).any(axis=1)).any():
        frame = tube.frames[outside][0]
        raise UsageError(f"the box on frame {frame} reaches outside the {info.width}×{info.height} picture")
    if tube.boxes.max() <= 1:
        raise UsageError("the boxes lie within one pixel; give pixels, not shares of the picture")
