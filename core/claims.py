"""What the comparison across classes leaves to a class in one of its videos. It is all that the class learns of it."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

UNTIL_THE_END = 2**31 - 1


class Part(NamedTuple):
    """Frames that hold an instance, from `first` to `last` inclusive.

    Attributes:
        without: The places of the whole tracks that other classes have there.
        sure: Whether the class is more likely there than not.
    """

    first: int
    last: int
    without: tuple[int, ...] = ()
    sure: bool = True


class Claim(NamedTuple):
    """
    Attributes:
        parts: In order of time. No instance lies outside them. With none, the class has the whole video.
        doubt: Why the video is flagged, if it is.
        suggested: The class that it fits better.
        stated: Whether the parts come from the user's rough times.
    """

    parts: tuple[Part, ...] = ()
    doubt: str = ""
    suggested: str | None = None
    stated: bool = False

    @classmethod
    def from_json(cls, stored: Sequence[Any]) -> Self:
        parts, *rest = stored
        return cls(tuple(Part(first, last, tuple(out), sure) for first, last, out, sure in parts), *rest)
