"""Contact sheets: a card for each video, to see at a glance whether its tubes are right."""

from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw

from tubegraph.core.results import Annotation
from tubegraph.exchange.drawing import INK, PAPER, colour, draw_boxes, fitted, font, printable, standing
from tubegraph.exchange.parallel_decoding import Decoding

COLUMNS, ROWS = 2, 10
_SHOWN = 5
_CELL_WIDTH, _CELL_HEIGHT = 184, 138
_TITLE, _TIMELINE, _GAP, _HEADING = 20, 14, 12, 34
_CARD_WIDTH = _SHOWN * (_CELL_WIDTH + 2)
_CARD_HEIGHT = _TITLE + _CELL_HEIGHT + _TIMELINE


def telling_frames(annotation: Annotation) -> list[int]:
    """The top tube from end to end, and first of all any moment that those frames would hide.

    Such moments are the middle of another tube, and the middle of the longest stretch without a tube, where the
    action may really be.
    """
    total = annotation.info.frames
    if not annotation.instances:
        return _spread(range(total), _SHOWN)
    top, *others = (instance.tube for instance in annotation.instances)
    extra = [int(tube.frames[len(tube) // 2]) for tube in others if tube.first > top.last or tube.last < top.first]
    covered = np.unique(np.concatenate([[-1, total], *(tube.frames for tube in (top, *others))]))
    longest = np.diff(covered).argmax()
    if covered[longest + 1] - covered[longest] - 1 > total / 10:
        extra = [int(covered[longest : longest + 2].mean()), *extra]
    extra = extra[:2]
    return sorted({*extra, *_spread(top.frames.tolist(), _SHOWN - len(extra))})


def _spread(frames: Sequence[int], count: int) -> list[int]:
    return sorted({frames[round(place)] for place in np.linspace(0, len(frames) - 1, count)})


def card(video: str, annotation: Annotation, decoding: Decoding) -> Image.Image:
    """The video's name and confidences, some frames with their boxes, and where in time the tubes lie."""
    info, shown = annotation.info, telling_frames(annotation)
    image = Image.new("RGB", (_CARD_WIDTH, _CARD_HEIGHT), PAPER)
    draw = ImageDraw.Draw(image)
    for place, frame in enumerate(decoding.frames(video, info, shown)):
        small = fitted(frame, info, _CELL_WIDTH, _CELL_HEIGHT, enlarge=True)
        draw_boxes(small, [instance.tube for instance in annotation.instances], frame.index, info)
        left = place * (_CELL_WIDTH + 2)
        image.paste(small, (left + (_CELL_WIDTH - small.width) // 2, _TITLE + (_CELL_HEIGHT - small.height) // 2))
        corner = left + 3, _TITLE + _CELL_HEIGHT - 2
        draw.text(corner, str(frame.index), INK, font(11), anchor="ld", stroke_width=2, stroke_fill="black")
    _title(draw, video, annotation)
    _timeline(draw, annotation, shown)
    return image


def _title(draw: ImageDraw.ImageDraw, video: str, annotation: Annotation) -> None:
    parts = [
        (f"{standing(instance)} [{instance.tube.first}–{instance.tube.last}]", colour(place))
        for place, instance in enumerate(annotation.instances[:3])
    ]
    if len(annotation.instances) > 3:
        parts.append((f"+{len(annotation.instances) - 3}", INK))
    if not parts:
        parts.append(("pinned: no action" if annotation.reviewed else "no tube", "#ff6b6b"))
    if annotation.flagged:
        parts.append(("flagged", "#ff6b6b"))
    parts.append((f"of {annotation.info.frames}", INK))
    right = _CARD_WIDTH - 2.0
    for text, fill in reversed(parts):
        draw.text((right, 1), text, fill, font(14), anchor="ra")
        right -= font(14).getlength(text) + 12
    name = printable(video)
    while font(14).getlength(name) > right and len(name) > 2:
        name = "…" + name[2:]
    draw.text((0, 1), name, INK, font(14))


def _timeline(draw: ImageDraw.ImageDraw, annotation: Annotation, shown: Sequence[int]) -> None:
    top, height = _TITLE + _CELL_HEIGHT + 3, _TIMELINE - 4
    step = (_CARD_WIDTH - 3) / annotation.info.frames
    lane = height / max(len(annotation.instances), 1)
    draw.rectangle((0, top, _CARD_WIDTH - 3, top + height), "#3a3f4b")
    for place, instance in enumerate(annotation.instances):
        for run in instance.tube.segments():
            bar = run.first * step, top + place * lane, (run.last + 1) * step, top + (place + 1) * lane
            draw.rectangle(bar, colour(place))
    for frame in shown:
        draw.rectangle(((frame + 0.5) * step - 2, top - 2, (frame + 0.5) * step + 2, top + height), "white", "black")


def sheet(heading: str, cards: Sequence[Image.Image]) -> Image.Image:
    """Up to `COLUMNS` × `ROWS` cards, in reading order."""
    rows = -(-len(cards) // COLUMNS)
    width, height = _CARD_WIDTH + _GAP, _CARD_HEIGHT + _GAP
    image = Image.new("RGB", (_GAP + width * min(len(cards), COLUMNS), _GAP + _HEADING + height * rows), PAPER)
    ImageDraw.Draw(image).text((_GAP, _GAP), printable(heading), INK, font(18))
    for place, each in enumerate(cards):
        image.paste(each, (_GAP + width * (place % COLUMNS), _GAP + _HEADING + height * (place // COLUMNS)))
    return image
