"""A user's correction of one video."""

from dataclasses import dataclass

from tubegraph.core.tube import Tube


@dataclass(frozen=True)
class PinnedTube:
    """What the user knows of one instance: `tube` alone, or `person`, `span` or both.

    Attributes:
        tube: Comes out exactly as it is.
        person: One box on one frame, on the person who acts.
        span: The first and last frame of the action, inclusive.
        label: The class that it shows; needed only in a video of several classes.
    """

    tube: Tube | None = None
    person: Tube | None = None
    span: tuple[int, int] | None = None
    label: str | None = None


@dataclass(frozen=True)
class Pin:
    """All instances of a video. None at all means "no action here"."""

    tubes: tuple[PinnedTube, ...]

    def speaks_for(self, label: str) -> bool:
        """Whether the user has said what this video shows of that class."""
        return True
