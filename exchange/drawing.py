"""The one painter of boxes and captions, for renderings, contact sheets and the review page's previews."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import matplotlib
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from tubegraph.core import geometry
from tubegraph.core.records import VideoInfo
from tubegraph.core.results import Instance
from tubegraph.core.tube import Tube
from tubegraph.ingest.video import Frame

INK = "#e8e8e8"
PAPER = "#16181d"
# Of a video's tubes, in their order. The most confident is yellow.
COLOURS = ("#ffd60a", "#32d7ff", "#ff6ad5", "#7dff6a", "#ff9f43", "#b69cff")


def colour(place: int, colours: Sequence[str] = COLOURS) -> str:
    return colours[place % len(colours)]


@cache
def font(size: int) -> ImageFont.FreeTypeFont:
    """DejaVu Sans, which comes with Matplotlib and covers far more than Latin letters."""
    return ImageFont.truetype(Path(matplotlib.get_data_path(), "fonts", "ttf", "DejaVuSans.ttf"), size)


def printable(text: str) -> str:
    return "".join(letter if letter.isprintable() else "?" for letter in text)


def standing(instance: Instance) -> str:
    return "pinned" if instance.pinned else f"{instance.confidence:.2f}"


def fitted(frame: Frame, info: VideoInfo, width: int, height: int, enlarge: bool = False) -> Image.Image:
    """The frame with square pixels, scaled to fit into `width` × `height`."""
    shown = np.array([float(info.width * info.pixel_aspect), info.height])
    scale = min(*np.divide((width, height), shown), np.inf if enlarge else 1)
    return Image.fromarray(frame.rgb(*(max(round(side * scale), 2) for side in shown.tolist())))


def draw_boxes(
    picture: Image.Image,
    tubes: Sequence[Tube],
    frame: int,
    info: VideoInfo,
    captions: Sequence[str] = (),
    colours: Sequence[str] = COLOURS,
) -> None:
    """Draw what the tubes have on this frame, on a picture of any size. `captions` has none, or one for each tube."""
    draw = ImageDraw.Draw(picture)
    thickness = max(2, round(min(picture.size) / 240))
    for place, tube in reversed(list(enumerate(tubes))):
        for box in tube.boxes[tube.frames == frame] * (picture.size * 2) / ([info.width, info.height] * 2):
            box = box.clip(0, np.subtract(picture.size * 2, 1))
            # Edged in black, to stand out from sky and water.
            draw.rectangle((box + geometry.OUTWARD).tolist(), outline="black", width=thickness + 2)
            draw.rectangle(box.tolist(), outline=colour(place, colours), width=thickness)
            if captions:
                text, letters = printable(f" {captions[place]} "), font(6 * thickness)
                width, height = letters.getlength(text), 7.5 * thickness
                left, top = max(min(box[0], picture.width - width), 0), max(box[1] - height, 0)
                draw.rectangle((left, top, left + width, top + height), fill=colour(place, colours))
                draw.text((left, top), text, "black", letters)
