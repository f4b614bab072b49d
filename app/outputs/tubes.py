"""A project's tubes as exports, scores, pictures and a data frame. Each honours the saved pins."""

from __future__ import annotations

import logging
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from tubegraph.core.arrays import Floats
from tubegraph.core.errors import TubegraphError
from tubegraph.core.records import Record
from tubegraph.core.tube import Tube
from tubegraph.core.video_ids import VideoIds
from tubegraph.evaluation import report
from tubegraph.evaluation.truth import read_labelled_truth
from tubegraph.exchange import exporting, importing, rendering
from tubegraph.exchange.formats.graphml import export_graph
from tubegraph.exchange.options import ExportOptions, ExportReport
from tubegraph.outputs.current import Current, current
from tubegraph.outputs.footage import open_decoding
from tubegraph.outputs.source import Project
from tubegraph.storage.catalog import open_catalog
from tubegraph.storage.record_files import record_or_blank

if TYPE_CHECKING:
    import pandas as pd


def export(project: Project, format: str, out: str | Path, options: ExportOptions | None = None) -> ExportReport:
    options = options or ExportOptions()
    if format == "graphml":
        options.check_applies(format, ("classes",))
        now = current(project, options.classes)
        graph = project.to_networkx(*options.classes)
        for node in graph.nodes.values():
            if (node["label"], node["video"]) in now.unsolved:
                node.update(selected=False, pinned=False)
        written = export_graph(graph, Path(out))
    else:
        now = _annotated(project, options.classes)
        looks = _looks(project, now.annotations) if options.test_share else {}
        with open_decoding(project, "Exporting") as decoding:
            written = exporting.export(format, now.annotations, Path(out), options, decoding, looks.__getitem__)
    return replace(written, notes=[*written.notes, *now.notes])


def evaluate(
    project: Project, truth: str | Path, plot: str | Path | None = None, *, without_pinned: bool = False
) -> report.Evaluation:
    path = Path(truth)
    # Before any solve, so that a faulty file is refused at once.
    own_file = None if importing.is_foreign(path) else read_labelled_truth(path)
    now, settings = _annotated(project), project.settings
    annotations, load = now.annotations, _loader(project)
    if own_file is None:
        infos = {video: annotation.info for video, annotation in annotations.items()}
        true = importing.read_tubes(path, infos, {video: each.labels for video, each in annotations.items()})
    else:
        true = dict(zip(_as_ids(own_file, annotations), own_file.values(), strict=True))
    if without_pinned:
        annotations = {video: annotation for video, annotation in annotations.items() if video not in now.pinned}
        true = {video: tubes for video, tubes in true.items() if video not in now.pinned}
        if not annotations:
            raise TubegraphError("Every video is pinned, so none is left to score.")

    def proposals(video: str) -> list[Tube]:
        record = load(video)
        margin = settings.of_class(annotations[video].labels[0]).margin
        return [tube.grown(margin, record.info.width, record.info.height) for tube in record.proposals.tubes]

    evaluation = report.evaluate(annotations, true, proposals)
    if plot is not None:
        evaluation.plot(Path(plot))
    return replace(evaluation, notes=[*evaluation.notes, *now.notes])


def render(
    project: Project, out: str | Path | None = None, classes: Sequence[str] = (), *, sheets_only: bool = False
) -> list[Path]:
    now = _annotated(project, classes)
    _log(now.notes)
    with open_decoding(project, "Rendering") as decoding:
        return rendering.render(now.annotations, Path(out or project.folder / "render"), classes, sheets_only, decoding)


def to_dataframe(project: Project) -> pd.DataFrame:
    """A row for each box. `tube` is the place among its video's tubes, the most confident first."""
    import pandas as pd  # slow to import, and no command needs it

    now = current(project)
    _log(now.notes)
    tubes = [
        (video, place, instance)
        for video, annotation in now.annotations.items()
        for place, instance in enumerate(annotation.instances)
    ]
    types = {"video": "string", "label": "string", "tube": int, "confidence": float, "pinned": bool}
    rows = [(video, each.label, place, each.confidence, each.pinned) for video, place, each in tubes]
    table = pd.DataFrame(rows, columns=list(types)).astype(types)
    table = table.loc[table.index.repeat([len(each.tube) for *_, each in tubes])].reset_index(drop=True)
    table["frame"] = np.concatenate([np.empty(0, int), *(each.tube.frames for *_, each in tubes)])
    table[["x1", "y1", "x2", "y2"]] = np.concatenate([np.empty((0, 4)), *(each.tube.boxes for *_, each in tubes)])
    return table


def _annotated(project: Project, classes: Sequence[str] = ()) -> Current:
    now = current(project, classes)
    if not now.annotations:
        raise TubegraphError(f"{project.folder} has no annotations yet. Run `tubegraph annotate` first.")
    return now


def _as_ids(names: Iterable[str], videos: Iterable[str]) -> list[str]:
    """Each name as the project's id, where it means one video and no other name means that too."""
    ids = VideoIds(videos)
    meant = {name: found[0] if len(found := ids.matches(name)) == 1 else name for name in names}
    uses = Counter(meant.values())
    return [video if uses[video] == 1 else name for name, video in meant.items()]


def _loader(project: Project) -> Callable[[str], Record]:
    with open_catalog(project.folder) as catalog:
        entries = catalog.entries()
    return lambda video: record_or_blank(project.folder, entries[video])


def _looks(project: Project, videos: Iterable[str]) -> dict[str, Floats]:
    """A video whose record is lost gets zeros, and so looks like no other."""
    load = _loader(project)
    looks = {video: load(video).look for video in videos}
    size = max(map(len, looks.values()))
    return {video: np.pad(look, (0, size - len(look))) for video, look in looks.items()}


def _log(notes: Sequence[str]) -> None:
    for note in notes:
        logging.getLogger(__name__).warning(note)
