"""A user's correction of one video: how it is written in JSON, and what it means."""

from collections.abc import Collection
from dataclasses import fields, replace
from functools import cached_property
from typing import Annotated, Any, Self

import numpy as np
from pydantic import (
    AfterValidator,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainValidator,
    StrictBool,
    StrictStr,
    TypeAdapter,
    ValidationError,
    ValidationInfo,
)
from pydantic.dataclasses import dataclass

from tubegraph.core.errors import UsageError
from tubegraph.core.keys import key_of
from tubegraph.core.names import quoted
from tubegraph.core.records import VideoInfo
from tubegraph.core.tube import Tube
from tubegraph.core.tube_checks import Number, check_last_frame, check_within, checked_frame, checked_tube

_KINDS = ("boxes", "exact", "keyframes", "person")

Frame = Annotated[int, PlainValidator(checked_frame)]
Boxes = Annotated[Tube, PlainValidator(lambda rows: rows if isinstance(rows, Tube) else checked_tube(rows))]
OneBox = Annotated[Tube, PlainValidator(lambda row: row if isinstance(row, Tube) else checked_tube([row]))]


@dataclass(frozen=True, config=ConfigDict(extra="forbid"))
class PinnedTube:
    """What the user knows of one instance: at most one of the three kinds of boxes, a span, or both.

    Attributes:
        exact: Every box of the tube; gaps stay.
        keyframes: Boxes to interpolate between, held to the ends of `span` if there is one.
        person: One box on one frame, on the person who acts.
        span: The first and last frame of the action, inclusive.
        label: The class that it shows; needed only in a video of several classes.
        placed: The frames of `exact` whose box was set by hand, which later edits on the page leave alone.
        followed: Whether `exact` was followed from the placed boxes. Only a `span` then states its ends.
    """

    exact: Boxes | None = None
    keyframes: Boxes | None = None
    person: OneBox | None = None
    span: tuple[Frame, Frame] | None = None
    label: StrictStr | None = None
    placed: Annotated[tuple[Frame, ...], AfterValidator(lambda frames: tuple(sorted(frames)))] = ()
    followed: StrictBool = False

    def __post_init__(self) -> None:
        if not self.span:
            if not self._boxes:
                raise UsageError('a tube needs "boxes", "exact", "keyframes", "person" or "span"')
            return
        first, last = self.span
        if first > last:
            raise UsageError(f'"span" ends on frame {last}, before it starts on frame {first}')
        if (boxes := self.exact) and self.span != (boxes.first, boxes.last):
            raise UsageError(f'"span" contradicts the boxes, which run from frame {boxes.first} to {boxes.last}')
        if (boxes := self.keyframes) and not first <= boxes.first <= boxes.last <= last:
            raise UsageError(f'keyframes from frame {boxes.first} to {boxes.last} reach outside "span"')

    @property
    def _boxes(self) -> Tube | None:
        return self.exact or self.keyframes or self.person

    @property
    def has_guessed_ends(self) -> bool:
        return self.followed and not self.span

    @cached_property
    def tube(self) -> Tube | None:
        """The tube that comes out, or None if the solver has to find it from `person` and `span`."""
        if self.keyframes:
            return self.keyframes.spanning(*(self.span or (self.keyframes.first, self.keyframes.last)))
        return self.exact

    def check(self, info: VideoInfo) -> None:
        """Refuse it unless it lies within this video's frames and picture."""
        if self.span:
            check_last_frame(self.span[1], info)
        if self._boxes:
            check_within(self._boxes, info)

    def to_json(self) -> dict[str, Any]:
        """With explicit keys only, so that reading it back involves no guess."""
        written = {
            "label": self.label,
            "span": self.span and list(self.span),
            "placed": list(self.placed) or None,
            "followed": self.followed or None,
            "person": self.person and self.person.rows()[0],
            "keyframes": self.keyframes and self.keyframes.rows(),
            "exact": self.exact and self.exact.rows(),
        }
        return {key: value for key, value in written.items() if value is not None}


_KEYS = [field.name for field in fields(PinnedTube)]


def _explicit(written: object, validation: ValidationInfo) -> object:
    """A tube with "boxes", or with bare rows, put under the key that says what they mean."""
    if isinstance(written, list):
        written = {"boxes": written}
    if not isinstance(written, dict):
        return written
    if len(kinds := [key for key in _KINDS if key in written]) > 1:
        raise UsageError(f'a tube has both "{kinds[0]}" and "{kinds[1]}"; keep one')
    if kinds != ["boxes"]:
        return written
    tube = checked_tube(written["boxes"])
    if len(tube) == 1:
        kind = "exact" if (validation.context or {}).get("single_frame") else "person"
    else:
        kind = "keyframes" if np.mean(np.diff(tube.frames) > 1) >= 0.5 else "exact"
    # Beside "boxes" stand the other fields of annotations.json. Elsewhere a strange key is a typing error.
    return {key: written[key] for key in _KEYS if key in written} | {kind: tube}


@dataclass(frozen=True)
class Pin:
    """All instances that a video shows of some of its classes.

    Attributes:
        labels: The classes that it speaks for; None for any. One of them that has no tube is "no action here".
        fingerprint: The hash of the footage that it was made on, if that is known.
        frames: How many frames that footage has.
        size: Its width and height.
    """

    tubes: Annotated[tuple[Annotated[PinnedTube, BeforeValidator(_explicit)], ...], Field(fail_fast=True)]
    labels: Annotated[tuple[StrictStr, ...], Field(fail_fast=True)] | None = None
    fingerprint: StrictStr | None = None
    frames: Number | None = None
    size: tuple[Number, Number] | None = None

    @staticmethod
    def from_json(entry: object, single_frame: bool = False) -> "Pin":
        """One video's entry of a file. `single_frame` says that one box is all the video can have."""
        if isinstance(entry, dict) and entry.keys() >= {"width", "height"}:
            entry = {"size": [entry["width"], entry["height"]]} | entry
        try:
            return _PIN.validate_python(entry, context={"single_frame": single_frame})
        except ValidationError as error:
            raise UsageError(_complaint(entry, error)) from None

    def to_json(self) -> dict[str, Any]:
        written = {
            "labels": self.labels and list(self.labels),
            "fingerprint": self.fingerprint,
            "frames": self.frames and int(self.frames),
            "size": self.size and [int(side) for side in self.size],
            "tubes": [tube.to_json() for tube in self.tubes],
        }
        return {key: value for key, value in written.items() if value is not None}

    def speaks_for(self, label: str) -> bool:
        """Whether the user has said what this video shows of that class."""
        return self.labels is None or label in self.labels

    def tubes_of(self, label: str) -> tuple[PinnedTube, ...]:
        return tuple(tube for tube in self.tubes if tube.label in (None, label) and self.speaks_for(label))

    def rejects(self, label: str) -> bool:
        """Whether the user has said "no action here" of that class."""
        return self.speaks_for(label) and not self.tubes_of(label)

    def only(self, labels: Collection[str]) -> Self:
        """What it says of these classes, with the class on each tube."""
        spoken = tuple(sorted(filter(self.speaks_for, labels)))
        tubes = (replace(tube, label=label) for tube in self.tubes for label in spoken if tube.label in (None, label))
        return replace(self, tubes=tuple(tubes), labels=spoken)


_PIN = TypeAdapter(Pin)
_EXPECTED = {
    "span": "[first frame, last frame]",
    "placed": "a list of frames",
    "followed": "true or false",
    "labels": "a list of classes in quotes",
    "frames": "a number",
    "size": "[width, height]",
}


def revision_of(pin: Pin | None) -> str:
    """Changes with a video's pin, of which None is the absence."""
    return key_of(pin and [pin.labels, [tube.to_json() for tube in pin.tubes]])


def _complaint(entry: Any, error: ValidationError) -> str:
    """The first fault, in the file's own terms."""
    fault = error.errors()[0]
    match fault["loc"]:
        case () | ("tubes",):
            return 'it needs a list "tubes", which is empty for "no action here"'
        case ("tubes", _):
            return f"{quoted(fault['input'])} is not a tube"
        case ("tubes", int(place), key, *_):
            if key not in _KEYS:
                return f"a tube has the unknown key {quoted(key)}; use boxes, {', '.join(_KEYS)}"
            value = entry["tubes"][place][key]
        case _:
            key = fault["loc"][0]
            value = entry[key]
    return f'"{key}" must be {_EXPECTED.get(str(key), "text in quotes")}, not {quoted(value)}'
