"""Which of a detector's classes count as the actor."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from tubegraph.core.errors import UsageError

ANIMALS = frozenset(("animal", "bear", "bird", "cat", "cow", "dog", "elephant", "giraffe", "horse", "sheep", "zebra"))


@dataclass(frozen=True)
class Actor:
    """
    Attributes:
        columns: Its places among the detector's classes.
        upright: Whether it is usually taller than wide, as people are.
        owners: The place of people among the classes, if they are not actors.
    """

    columns: tuple[int, ...]
    upright: bool
    owners: tuple[int, ...] = ()

    @classmethod
    def named(cls, actor: str, classes: Sequence[str]) -> Self:
        """From the setting, which may join several names by commas."""
        known = [name.casefold() for name in classes]
        names = {name.strip().casefold() for name in actor.split(",")}
        columns: list[int] = []
        for name in sorted(names):
            own = [place for place, each in enumerate(known) if each == name or (name == "animal" and each in ANIMALS)]
            if not own:
                listed = ", ".join(sorted(set(known) - {"n/a"}))
                raise UsageError(f"The detector knows no {name!r}; --actor takes animal, or one of {listed}")
            columns += own
        owners = tuple(place for place, name in enumerate(known) if name == "person" and place not in columns)
        return cls(tuple(sorted(set(columns))), names == {"person"}, owners)
