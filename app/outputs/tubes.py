"""A project's tubes as exports, scores, pictures and a data frame."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from tubegraph.core.errors import TubegraphError
from tubegraph.core.results import Annotation
from tubegraph.core.tube import Tube
from tubegraph.exchange.options import ExportOptions, ExportReport
from tubegraph.progress import progress_bar
from tubegraph.storage.catalog import open_catalog
from tubegraph.storage.record_files import Loader

if TYPE_CHECKING:
    import pandas as pd

    from tubegraph.evaluation.report import Evaluation
    from tubegraph.exchange.threads import Decoding
    from tubegraph.project import Project


def export(project: Project, format: str, out: str | Path, options: ExportOptions | None = None) -> ExportReport:
    options = options or ExportOptions()
    if format == "graphml":
        from tubegraph.exchange.graphml import export_graph

        options.check_applies(format, ("classes",))
        report = export_graph(project.to_networkx(*options.classes), Path(out))
    else:
        from tubegraph.exchange import exporting

        annotations, load = _solved(project), _loader(project)
        with open_decoding(project, "Exporting") as decoding:
            report = exporting.export(format, annotations, Path(out), options, decoding, lambda video: load(video).look)
    return replace(report, notes=[*report.notes, *_caveats(project)])


def evaluate(
    project: Project, truth: str | Path, plot: str | Path | None = None, *, without_pinned: bool = False
) -> Evaluation:
    from tubegraph.evaluation import report
    from tubegraph.evaluation.truth import read_labelled_truth
    from tubegraph.exchange import importing

    annotations, settings, path = _solved(project), project.settings, Path(truth)
    if importing.is_foreign(path):
        true = importing.read_tubes(path, {video: annotation.info for video, annotation in annotations.items()})
    else:
        true = read_labelled_truth(path)
    if without_pinned:
        pinned = {video for video, annotation in annotations.items() if annotation.reviewed}
        annotations = {video: annotation for video, annotation in annotations.items() if video not in pinned}
        true = {video: tubes for video, tubes in true.items() if video not in pinned}
        if not annotations:
            raise TubegraphError("Every video is pinned, so none is left to score.")

    load = _loader(project)

    def proposals(video: str) -> list[Tube]:
        record = load(video)
        return [tube.grown(settings.margin, record.info.width, record.info.height) for tube in record.proposals.tubes]

    evaluation = report.evaluate(annotations, true, proposals)
    if plot is not None:
        evaluation.plot(Path(plot))
    return replace(evaluation, notes=[*evaluation.notes, *_caveats(project)])


def render(
    project: Project, out: str | Path | None = None, classes: Sequence[str] = (), *, sheets_only: bool = False
) -> list[Path]:
    from tubegraph.exchange import rendering

    annotations = _solved(project)
    with open_decoding(project, "Rendering") as decoding:
        return rendering.render(annotations, Path(out or project.folder / "render"), classes, sheets_only, decoding)


def to_dataframe(project: Project) -> pd.DataFrame:
    """A row for each box. `tube` is the place among its video's tubes, the most confident first."""
    import pandas as pd

    tubes = [
        (video, place, instance)
        for video, annotation in project.annotations().items()
        for place, instance in enumerate(annotation.instances)
    ]
    types = {"video": "string", "label": "string", "tube": int, "confidence": float, "pinned": bool}
    rows = [(video, each.label, place, each.confidence, each.pinned) for video, place, each in tubes]
    table = pd.DataFrame(rows, columns=list(types)).astype(types)
    table = table.loc[table.index.repeat([len(each.tube) for *_, each in tubes])].reset_index(drop=True)
    table["frame"] = np.concatenate([np.empty(0, int), *(each.tube.frames for *_, each in tubes)])
    table[["x1", "y1", "x2", "y2"]] = np.concatenate([np.empty((0, 4)), *(each.tube.boxes for *_, each in tubes)])
    return table


def _solved(project: Project) -> dict[str, Annotation]:
    annotations = project.annotations()
    if not annotations:
        raise TubegraphError(f"{project.folder} has no annotations yet. Run `tubegraph annotate` first.")
    return annotations


def _loader(project: Project) -> Loader:
    with open_catalog(project.folder) as catalog:
        return Loader(project.folder, {video: entry.record for video, entry in catalog.entries().items()})


def _caveats(project: Project) -> Iterator[str]:
    status = project.status()
    if status.out_of_date:
        yield f"These classes are out of date, until `tubegraph solve`: {', '.join(status.out_of_date)}."
    if status.skipped:
        yield f"Files that could not be added (see `tubegraph status`): {len(status.skipped)}."


@contextmanager
def open_decoding(project: Project, title: str) -> Iterator[Decoding]:
    import joblib

    from tubegraph.exchange.threads import Decoding
    from tubegraph.ingest.video import Video
    from tubegraph.pipeline.extraction import reopen

    with open_catalog(project.folder) as catalog:
        entries, frame_rate = catalog.entries(), project.settings.frame_rate

    def open_video(video: str) -> Video:
        return reopen(entries[video], frame_rate)

    with progress_bar(title, project.progress) as advance:
        yield Decoding(open_video, project.workers or joblib.cpu_count(), advance)
