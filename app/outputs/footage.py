"""Decoding a project's videos for an output."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import joblib

from tubegraph.core.files import replacing
from tubegraph.core.results import Annotation
from tubegraph.exchange import sheets
from tubegraph.exchange.parallel_decoding import Decoding
from tubegraph.outputs.source import Project
from tubegraph.pipeline.extraction import reopen
from tubegraph.progress import progress_bar
from tubegraph.storage.catalog import open_catalog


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
