"""What commands tell their caller."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from tubegraph.core.settings import Settings

if TYPE_CHECKING:
    from tubegraph.core.results import Annotation


@dataclass
class Report:
    """What one command did. Videos are given by id.

    Attributes:
        added: New or changed videos, whether or not they had to be decoded.
        decoded: Those that had to be.
        moved: The new id of each video that was moved or renamed, by its old id.
        skipped: Files that could not be used, with the reason. Those that had tubes keep them.
        solved: The classes that were solved.
        decisions: For each of them, how its tubes were cut in time, and why.
        changed: The videos whose tubes differ visibly from those of the solve before, the largest change first.
        changes: For each of them, in that order, what changed.
        warnings: What else the user should know, a line each.
    """

    added: list[str] = field(default_factory=list)
    decoded: list[str] = field(default_factory=list)
    moved: dict[str, str] = field(default_factory=dict)
    removed: list[str] = field(default_factory=list)
    skipped: dict[str, str] = field(default_factory=dict)
    solved: list[str] = field(default_factory=list)
    changed: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    decisions: dict[str, str] = field(default_factory=dict)
    changes: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Prediction:
    """
    Attributes:
        annotations: By video. Its `labels` are the classes found, the clearest first; there may be none.
        skipped: Files that could not be used, with the reason.
    """

    annotations: dict[str, Annotation]
    skipped: dict[str, str]


@dataclass(frozen=True)
class ClassStatus:
    """
    Attributes:
        out_of_date: Whether `solve` has work to do on it.
        waiting: How many of its videos cannot be decoded again for now.
        decision: How its tubes were last cut in time, and why.
    """

    videos: int
    pinned: int
    out_of_date: bool
    waiting: int = 0
    decision: str = ""


@dataclass(frozen=True)
class Status:
    """A project's state.

    Attributes:
        videos: How many are usable.
        skipped: Files that could not be used, with the reason.
        unfinished: The path given to an `add` that is still running or was stopped.
        waiting: Videos that keep their last tubes because they cannot be decoded again for now, with the reason.
    """

    settings: Settings
    videos: int
    classes: dict[str, ClassStatus]
    skipped: dict[str, str]
    unfinished: str | None
    waiting: dict[str, str] = field(default_factory=dict)

    @property
    def out_of_date(self) -> list[str]:
        return [label for label, status in self.classes.items() if status.out_of_date]
