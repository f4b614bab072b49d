"""A video's tube beside its closest matches in the graph."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from tubegraph.core.errors import TubegraphError
from tubegraph.core.results import Annotation
from tubegraph.outputs.footage import draw_sheet
from tubegraph.outputs.source import Project
from tubegraph.storage import verdicts
from tubegraph.storage.catalog import open_catalog


def neighbors(project: Project, video: str, limit: int, picture: str | Path | None) -> list[dict[str, Any]]:
    """The closest selected tubes of other videos. `picture` gets a PNG of the video, then of each match."""
    video = project.resolve(video)
    if not _annotations(project, [video]):
        raise TubegraphError(f"{video} has no annotation yet. Run `tubegraph solve` first.")
    rows = project.query("video-neighbors", video=video, limit=limit)
    if picture is None:
        return rows

    annotations = _annotations(project, [video, *(row["video"] for row in rows)])

    def only_the_match(row: dict[str, Any]) -> Annotation:
        annotation = annotations[row["video"]]
        tubes = (each for each in annotation.instances if (each.label, each.proposal) == (row["label"], row["place"]))
        return replace(annotation, instances=tuple(tubes))

    shown = [(video, annotations[video]), *((row["video"], only_the_match(row)) for row in rows)]
    draw_sheet(project, f"{video}, then its closest matches", shown, picture)
    return rows


def _annotations(project: Project, videos: list[str]) -> dict[str, Annotation]:
    with open_catalog(project.folder) as catalog:
        return dict(verdicts.annotations(catalog, videos))
