"""What the outputs need of a project."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, Protocol

from tubegraph.core.pins import Pin
from tubegraph.core.records import Record, VideoInfo
from tubegraph.core.results import Annotation, Verdict
from tubegraph.core.settings import Settings
from tubegraph.graphstore.store import GraphStore
from tubegraph.reports import Report, Status


class Project(Protocol):
    folder: Path
    workers: int | None
    progress: bool

    @property
    def settings(self) -> Settings: ...

    def status(self) -> Status: ...

    def solve(self, *classes: str) -> Report: ...

    def resolve(self, name: str, /) -> str: ...

    def classes(self) -> Mapping[str, Sequence[str]]: ...

    def annotations(self) -> dict[str, Annotation]: ...

    def verdicts(self, label: str, /) -> Mapping[str, Verdict]: ...

    def pins(self) -> Mapping[str, Pin]: ...

    def info(self, video: str, /) -> VideoInfo: ...

    def record(self, video: str, /) -> Record: ...

    def open_graph(self) -> AbstractContextManager[GraphStore]: ...

    def query(self, name: str, /, **parameters: Any) -> list[dict[str, Any]]: ...

    def to_networkx(self, *classes: str) -> Any: ...
