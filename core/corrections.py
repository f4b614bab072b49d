"""Corrections as people write them in JSON, and what each means."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np

from tubegraph.core import geometry
from tubegraph.core.errors import UsageError
from tubegraph.core.keys import key_of
from tubegraph.core.pins import PinnedTube
from tubegraph.core.records import VideoInfo
from tubegraph.core.tube import Tube

KEYS = ("exact", "keyframes", "person", "span", "label", "placed")
ROW = "[frame, x1, y1, x2, y2]"
# Four days of video. A slip of the hand beyond it would be interpolated into gigabytes.
LAST_FRAME = 10_000_000
# Editors round, and some count pixels from 1.
OVERHANG = 1.0


@dataclass(frozen=True)
class Correction:
    """One instance, in the user's own terms. At most one of the three kinds of boxes is given.

    Attributes:
        exact: Every box of the tube; gaps stay.
        keyframes: Boxes to interpolate between, held to the ends of `span` if there is one.
        person: One box on the person who acts.
        span: The first and last frame of the action, inclusive.
        placed: The frames of `exact` whose box was set by hand, which later edits on the page leave alone.
    """

    exact: Tube | None = None
    keyframes: Tube | None = None
    person: Tube | None = None
    span: tuple[int, int] | None = None
    label: str | None = None
    placed: tuple[int, ...] = ()

    def pinned(self) -> PinnedTube:
        """What the solver needs to know of it."""
        if self.keyframes:
            first, last = self.span or (self.keyframes.first, self.keyframes.last)
            return PinnedTube(tube=self.keyframes.spanning(first, last), label=self.label)
        return PinnedTube(self.exact, self.person, self.span, self.label)

    def to_json(self) -> dict[str, Any]:
        """With explicit keys only, so that reading it back involves no guess."""
        fields = {
            "label": self.label,
            "span": self.span and list(self.span),
            "placed": list(self.placed) or None,
            "person": self.person and self.person.rows()[0],
            "keyframes": self.keyframes and self.keyframes.rows(),
            "exact": self.exact and self.exact.rows(),
        }
        return {key: value for key, value in fields.items() if value is not None}

    def check(self, info: VideoInfo) -> None:
        """Refuse it unless it lies within this video's frames and picture."""
        tube = self.exact or self.keyframes or self.person
        last = max(tube.last if tube else 0, self.span[1] if self.span else 0)
        if last >= info.frames:
            raise UsageError(f"frame {last} is outside the video, whose frames are 0 to {info.frames - 1}")
        if tube is None:
            return
        far = np.array([info.width, info.height] * 2) + OVERHANG
        outside = ((tube.boxes < -OVERHANG) | (tube.boxes > far)).any(axis=1)
        if outside.any():
            frame = tube.frames[outside][0]
            raise UsageError(f"the box on frame {frame} reaches outside the {info.width}×{info.height} picture")
        if tube.boxes.max() <= 1:
            raise UsageError("the boxes lie within one pixel; give pixels, not shares of the picture")


def revision_of(corrections: Sequence[Correction] | None) -> str:
    """Changes with a video's pin, of which None is the absence."""
    return key_of(corrections and [correction.to_json() for correction in corrections])


def parse_video(entry: object, single_frame: bool = False) -> list[Correction]:
    """The corrections in one video's entry. `single_frame` says that one box is all the video can have."""
    tubes = entry.get("tubes") if isinstance(entry, dict) else None
    if not isinstance(tubes, list):
        raise UsageError('it needs a list "tubes", which is empty for "no action here"')
    return [_parse_instance(tube, single_frame) for tube in tubes]


def _parse_instance(fields: object, single_frame: bool) -> Correction:
    if isinstance(fields, list):
        fields = {"boxes": fields}
    if not isinstance(fields, dict):
        raise UsageError(f"{_quote(fields)} is not a tube")
    kinds = [key for key in ("boxes", "exact", "keyframes", "person") if key in fields]
    if len(kinds) > 1:
        raise UsageError(f'a tube has both "{kinds[0]}" and "{kinds[1]}"; keep one')
    # Beside "boxes" stand the other fields of annotations.json. Elsewhere a strange key is a typing error.
    if kinds != ["boxes"] and (strange := [key for key in fields if key not in KEYS]):
        raise UsageError(f"a tube has the unknown key {_quote(strange[0])}; use boxes, {', '.join(KEYS)}")
    label = fields.get("label")
    if label is not None and not isinstance(label, str):
        raise UsageError(f"the label {_quote(label)} must be in quotes")
    span = _parse_span(fields["span"]) if "span" in fields else None
    if not kinds:
        if span is None:
            raise UsageError('a tube needs "boxes", "exact", "keyframes", "person" or "span"')
        return Correction(span=span, label=label)

    [kind] = kinds
    tube = _parse_rows([fields[kind]] if kind == "person" else fields[kind])
    if kind == "boxes":
        kind = "exact" if single_frame else _kind_of(tube)
    if span and kind == "exact" and span != (tube.first, tube.last):
        raise UsageError(f'"span" contradicts the boxes, which run from frame {tube.first} to {tube.last}')
    if span and kind == "keyframes" and not span[0] <= tube.first <= tube.last <= span[1]:
        raise UsageError(f'keyframes from frame {tube.first} to {tube.last} reach outside "span"')
    placed = fields.get("placed", [])
    if not (isinstance(placed, list) and _are_numbers(placed)):
        raise UsageError(f'"placed" must be a list of frames, not {_quote(placed)}')
    frames = tuple(sorted(map(_parse_frame, placed)))
    return Correction(**{kind: tube}, span=None if kind == "exact" else span, label=label, placed=frames)


def _kind_of(tube: Tube) -> str:
    if len(tube) == 1:
        return "person"
    return "keyframes" if np.mean(np.diff(tube.frames) > 1) >= 0.5 else "exact"


def _parse_span(span: object) -> tuple[int, int]:
    if not (isinstance(span, list) and len(span) == 2 and _are_numbers(span)):
        raise UsageError(f'"span" must be [first frame, last frame], not {_quote(span)}')
    first, last = map(_parse_frame, span)
    if first > last:
        raise UsageError(f'"span" ends on frame {last}, before it starts on frame {first}')
    return first, last


def _parse_rows(rows: object) -> Tube:
    if not isinstance(rows, list) or not rows:
        raise UsageError(f"boxes must be a list of one or more {ROW}, not {_quote(rows)}")
    if not _are_rows(rows):
        fault = next(row for row in rows if not _are_rows([row]))
        raise UsageError(f"{_quote(fault)} is not five finite numbers {ROW}")
    for row in rows:
        _parse_frame(row[0])
    tube = Tube.from_rows(rows)
    twice = np.diff(tube.frames) == 0
    if twice.any():
        raise UsageError(f"a tube has two boxes on frame {tube.frames[1:][twice][0]}")
    inverted = (geometry.extent(tube.boxes) <= 0).any(axis=1)
    if inverted.any():
        raise UsageError(f"the box on frame {tube.frames[inverted][0]} is empty or inverted; a row is {ROW}")
    return tube


def _parse_frame(number: float) -> int:
    if number % 1 or not 0 <= number <= LAST_FRAME:
        raise UsageError(f"frame {number} is outside the video, whose frames are whole numbers from 0")
    return int(number)


def _are_rows(rows: list[Any]) -> bool:
    return {*map(type, rows)} == {list} and {*map(len, rows)} == {5} and _are_numbers([*chain.from_iterable(rows)])


def _are_numbers(values: list[Any]) -> bool:
    # By type, as True is an int; NaN fails the comparison.
    return {*map(type, values)} <= {int, float} and all(-1e300 < value < 1e300 for value in values)


def _quote(value: object) -> str:
    text = json.dumps(value, ensure_ascii=False)
    return text if len(text) <= 60 else f"{text[:60]}…"
