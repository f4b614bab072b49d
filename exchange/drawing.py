"""Boxes and captions on pictures."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import matplotlib
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from tubegraph.core.results import Instance

INK = "#e8e8e8"
PAPER = "#16181d"
_COLOURS = ("#ffd60a", "#32d7ff", "#ff6ad5", "#7dff6a", "#ff9f43", "#b69cff")


def colour(place: int) -> str:
    """Of a video's tube, by its place among them. The most confident is yellow."""
    return _COLOURS[place % len(_COLOURS)]


@cache
def font(size: int) -> ImageFont.FreeTypeFont:
    """DejaVu Sans, which comes with Matplotlib and covers far more than Latin letters."""
    return ImageFont.truetype(Path(matplotlib.get_data_path(), "fonts", "ttf", "DejaVuSans.ttf"), size)


def printable(text: str) -> str:
    return "".join(letter if letter.isprintable() else "?" for letter in text)


def standing(instance: Instance) -> str:
    return "pinned" if instance.pinned else f"{instance.confidence:.2f}"


def draw_boxes(
    picture: Image.Image, instances: Sequence[Instance], frame: int, size: tuple[int, int], captions: bool
) -> None:
    """Draw what the tubes have on this frame. `size` is that of the video, of which `picture` may be a small copy."""
    draw = ImageDraw.Draw(picture)
    thickness = max(2, round(min(picture.size) / 240))
    for place, instance in reversed(list(enumerate(instances))):
        row = np.searchsorted(instance.tube.frames, frame)
        if row == len(instance.tube) or instance.tube.frames[row] != frame:
            continue
        box = instance.tube.boxes[row] * (picture.size * 2) / (size * 2)
        x1, y1, x2, y2 = box.clip(0, np.subtract(picture.size * 2, 1)).tolist()
        draw.rectangle((x1, y1, x2, y2), outline=colour(place), width=thickness)
        if captions:
            text, letters = printable(f" {instance.label} {standing(instance)} "), font(6 * thickness)
            width, height = letters.getlength(text), 7.5 * thickness
            left, top = max(min(x1, picture.width - width), 0), max(y1 - height, 0)
            draw.rectangle((left, top, left + width, top + height), fill=colour(place))
            draw.text((left, top), text, "black", letters)
