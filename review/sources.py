"""What the page needs of a project."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any, Protocol

from tubegraph.core.pins import Pin
from tubegraph.core.records import Record, VideoInfo
from tubegraph.core.results import Verdict
from tubegraph.ingest.video import Video


class Status(Protocol):
    @property
    def out_of_date(self) -> Sequence[str]: ...


class Project(Protocol):
    """It holds no lock between calls, so other commands work while the page is open."""

    def status(self) -> Status: ...

    def classes(self) -> Mapping[str, Sequence[str]]: ...

    def verdicts(self, label: str, /) -> Mapping[str, Verdict]: ...

    def info(self, video: str, /) -> VideoInfo: ...

    def record(self, video: str, /) -> Record: ...

    def open_video(self, video: str, /) -> Video: ...

    def solve(self, *classes: str) -> object: ...

    def query(self, name: str, /, **parameters: Any) -> Sequence[Mapping[str, Any]]: ...


class Files(Protocol):
    """The project's pins, and cheap signs that another command has been at work."""

    def corrections(self) -> Mapping[str, Pin]: ...

    def replace_pin(self, video: str, entry: object | None, revision: str) -> None:
        """Pin, or unpin with None. Fails if the present pin is not that of `revision`."""

    def pins_stamp(self) -> Hashable:
        """Changes when the pins do."""

    def results_stamp(self) -> Hashable:
        """Changes when the videos or their verdicts do."""
