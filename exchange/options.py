"""What an export is asked for, and what it answers. Light enough for the command line to import."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Literal, TypeAlias

from tubegraph.core.errors import UsageError

Format: TypeAlias = Literal["cvat", "label-studio", "ava", "ucf24", "mot", "coco", "yolo", "graphml"]


@dataclass(frozen=True)
class ExportOptions:
    """What goes into an export.

    Attributes:
        classes: Only these classes, numbered in this order. None named means all.
        min_confidence: Leaves out the tubes below it, unless they are pinned.
        reviewed: Only the videos that are pinned in each exported class that they have.
        test_share: The share of each class's videos that is set aside for testing.
        every: COCO and YOLO take every Nth frame.
        keyframe_error: Between an editor's keyframes, each box keeps an IoU of 1 minus this with the real one.
        media: Whether to write frames or copies of the videos as well.
    """

    classes: Sequence[str] = ()
    min_confidence: float = 0.0
    reviewed: bool = False
    test_share: float = 0.0
    every: int = 1
    keyframe_error: float = 0.05
    media: bool = True

    def __post_init__(self) -> None:
        if isinstance(self.classes, str):
            raise UsageError(f"Give the classes as a list, such as [{self.classes!r}].")
        if not 0 <= self.min_confidence <= 1:
            raise UsageError(f"The least confidence must be from 0 to 1, not {self.min_confidence}.")
        if not 0 <= self.test_share < 1:
            raise UsageError(f"The test share must be at least 0 and below 1, not {self.test_share}.")
        if not 0 <= self.keyframe_error < 1:
            raise UsageError(f"The keyframe error must be at least 0 and below 1, not {self.keyframe_error}.")
        if self.every < 1:
            raise UsageError(f"The step between frames must be 1 or more, not {self.every}.")

    def check_applies(self, format: str, known: Collection[str]) -> None:
        """Refuse an option that the format would ignore."""
        for option in fields(self):
            if option.name not in known and getattr(self, option.name) != option.default:
                raise UsageError(f"--{option.name.replace('_', '-')} has no meaning for {format}.")


@dataclass(frozen=True)
class ExportReport:
    """What an export holds. Its folder's README.md says the same.

    Attributes:
        summary: Its size in words.
        left_out: The reason, by id of a video that is missing or lost a tube.
        renamed: The name in the export, by id of a video whose own name would do harm there or clash.
        notes: What else a user should know, a line each.
    """

    folder: Path
    summary: str
    left_out: Mapping[str, str] = field(default_factory=dict)
    renamed: Mapping[str, str] = field(default_factory=dict)
    notes: Sequence[str] = ()

    def remarks(self) -> list[str]:
        """All that was left out, renamed or noted, in a few lines."""
        reasons = Counter(self.left_out.values())
        lines = [f"Left out {reason}: {count}." for reason, count in reasons.items()]
        if self.renamed:
            video, name = min(self.renamed.items())
            lines.append(f"Renamed {len(self.renamed)} of the videos, such as {video!r} to {name}.")
        return [*lines, *self.notes]
