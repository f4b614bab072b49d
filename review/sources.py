"""What the page needs of a project."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any, Protocol

from tubegraph.core.pins import Pin
from tubegraph.core.records import Record, VideoInfo
from tubegraph.core.results import Verdict
from tubegraph.core.settings import Settings
from tubegraph.ingest.video import Video


class ClassStatus(Protocol):
    @property
    def out_of_date(self) -> bool: ...

    @property
    def decision(self) -> str: ...


class Status(Protocol):
    @property
    def settings(self) -> Settings: ...

    @property
    def classes(self) -> Mapping[str, ClassStatus]: ...

    @property
    def skipped(self) -> Mapping[str, str]: ...

    @property
    def waiting(self) -> Mapping[str, str]: ...


class Report(Protocol):
    @property
    def changes(self) -> Mapping[str, str]: ...


class Project(Protocol):
    """It holds no lock between calls, so other commands work while the page is open."""

    def status(self) -> Status: ...

    def classes(self) -> Mapping[str, Sequence[str]]: ...

    def verdicts(self, label: str, /) -> Mapping[str, Verdict]: ...

    def pins(self) -> Mapping[str, Pin]: ...

    def info(self, video: str, /) -> VideoInfo: ...

    def record(self, video: str, /) -> Record: ...

    def open_video(self, video: str, /) -> Video: ...

    def solve(self, *classes: str) -> Report: ...

    def configure(self, label: str, **settings: Any) -> object: ...

    def relabel(self, video: str, /, *classes: str) -> object: ...

    def query(self, name: str, /, **parameters: Any) -> Sequence[Mapping[str, Any]]: ...


class Files(Protocol):
    """The project's pins, and cheap signs that another command has been at work."""

    def replace_pin(self, video: str, entry: object | None, revision: str, label: str) -> None:
        """Pin a video in one class, or unpin it there with None. Fails if its pin is not that of `revision`."""

    def fingerprint(self, video: str) -> str:
        """Changes with a video's content."""

    def pins_stamp(self) -> Hashable:
        """Changes when the pins do."""

    def results_stamp(self) -> Hashable:
        """Changes when the settings, the videos or their verdicts do."""
