"""What the outputs need of a project."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any, Protocol

import joblib

from tubegraph.core.files import replacing
from tubegraph.core.pins import Pin
from tubegraph.core.records import Record, VideoInfo
from tubegraph.core.results import Annotation, Verdict
from tubegraph.core.settings import Settings
from tubegraph.exchange import sheets
from tubegraph.exchange.parallel_decoding import Decoding
from tubegraph.graphstore.store import GraphStore
from tubegraph.pipeline.extraction import reopen
from tubegraph.progress import progress_bar
from tubegraph.reports import Report, Status
from tubegraph.storage.catalog import open_catalog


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


@contextmanager
def open_decoding(project: Project, title: str) -> Iterator[Decoding]:
    """Threads that decode the project's videos, under a progress bar."""
    with open_catalog(project.folder) as catalog:
        entries, frame_rate = catalog.entries(), project.settings.frame_rate
    workers = project.workers or joblib.cpu_count()
    with progress_bar(title, project.progress) as advance:
        yield Decoding(lambda video: reopen(entries[video], frame_rate), workers, advance)


def draw_sheet(project: Project, title: str, shown: Sequence[tuple[str, Annotation]], picture: str | Path) -> None:
    with open_decoding(project, "Drawing") as decoding:
        decoding.expect(sum(annotation.info.frames for _, annotation in shown))
        cards = decoding.map(lambda each: sheets.card(*each, decoding), shown)
    with replacing(Path(picture)) as temporary:
        sheets.sheet(title, cards).save(temporary, "PNG")
