"""What commands tell their caller."""

from dataclasses import dataclass, field

from tubegraph.core.settings import Settings


@dataclass
class Report:
    """What one command did. Videos are given by id.

    Attributes:
        added: New or changed videos, whether or not they had to be decoded.
        decoded: Those that had to be.
        moved: The new id of each video that was moved or renamed, by its old id.
        skipped: Files that could not be used, with the reason.
        solved: The classes that were solved.
        changed: The videos whose tubes differ from those of the solve before.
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


@dataclass(frozen=True)
class ClassStatus:
    videos: int
    pinned: int
    out_of_date: bool


@dataclass(frozen=True)
class Status:
    """A project's state.

    Attributes:
        videos: How many are usable.
        skipped: Files that could not be used, with the reason.
        unfinished: The path given to an `add` that is still running or was stopped.
    """

    settings: Settings
    videos: int
    classes: dict[str, ClassStatus]
    skipped: dict[str, str]
    unfinished: str | None

    @property
    def out_of_date(self) -> list[str]:
        return [label for label, status in self.classes.items() if status.out_of_date]
