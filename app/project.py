"""The Python API. Each method hands over to the module that does the job, importing it only then."""

from __future__ import annotations

import logging
import os
from collections.abc import Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tubegraph.core.errors import UsageError
from tubegraph.storage.catalog import Catalog, Entry, open_catalog
from tubegraph.storage.manifest import Manifest, is_project, record_path, settings_of

if TYPE_CHECKING:
    import networkx
    import pandas

    from tubegraph.core.pins import Pin
    from tubegraph.core.records import Record, VideoInfo
    from tubegraph.core.results import Annotation, Verdict
    from tubegraph.core.settings import Settings
    from tubegraph.evaluation.report import Evaluation
    from tubegraph.exchange.options import ExportOptions, ExportReport
    from tubegraph.graphstore.store import GraphStore
    from tubegraph.ingest.video import Video
    from tubegraph.outputs.explaining import Explanation
    from tubegraph.pipeline.run import Run
    from tubegraph.reports import Prediction, Report, Status

DEFAULT_FOLDER = Path("tubegraph-project")


class Project:
    """A folder that holds what is known about a collection of videos.

    Keyword settings are the fields of `Settings`. The project remembers them, and None puts one back to its default.
    Nothing stays open or locked between calls.

    Args:
        workers: How many processes to use; by default one for each core, as far as memory allows.
        cluster: The address of a Dask scheduler, to use its workers instead.
        progress: Whether to show progress on standard error.
    """

    def __init__(
        self,
        folder: str | Path = DEFAULT_FOLDER,
        *,
        workers: int | None = None,
        cluster: str | None = None,
        progress: bool = False,
    ) -> None:
        if workers is not None and (workers < 1 or cluster):
            raise UsageError("workers must be 1 or more, and cannot be set for a cluster")
        self.folder = _absolute(folder)
        self.workers, self.cluster, self.progress = workers, cluster, progress

    def __repr__(self) -> str:
        return f"Project({str(self.folder)!r})"

    @property
    def settings(self) -> Settings:
        return settings_of(self.folder)

    def configure(self, label: str | None = None, **settings: Any) -> Settings:
        """Change settings without solving. The next `add` or `solve` recomputes what depends on them.

        With `label`, they are that class's own `duration`, `margin`, `instances` or `actor`, and None makes it follow
        the project again.
        """
        with self._run(settings, create=True, label=label) as run:
            run.remember()
            if strangers := run.settings.classes.keys() - run.catalog.classes().keys():
                run.report.warnings += [f"{name!r} has settings of its own, but no video yet" for name in strangers]
            for warning in run.report.warnings:
                logging.getLogger(__name__).warning(warning)
            return run.settings

    def annotate(
        self,
        videos: str | Path,
        labels: str | Path | None = None,
        label: str | None = None,
        *,
        columns: str | None = None,
        **settings: Any,
    ) -> Report:
        """The main job: `add`, then `solve`."""
        return self._add(videos, (labels, label, columns), settings, solve=True)

    def add(
        self,
        videos: str | Path,
        labels: str | Path | None = None,
        label: str | None = None,
        *,
        columns: str | None = None,
        **settings: Any,
    ) -> Report:
        """Take in the new and changed videos of a folder, or one file.

        Their classes are their folders' names, unless a `labels` file lists them or `label` names one for all.
        `columns` says what that file's columns hold, such as `video=Media file,label=Behavior` or `video,-,label`.
        """
        return self._add(videos, (labels, label, columns), settings, solve=False)

    def relabel(self, video: str | Path, *classes: str) -> Report:
        """Give a video these classes, whatever its folder or list says now or later. Its file and id stay."""
        from tubegraph.pipeline import updating

        with self._run({}) as run:
            updating.relabel(run, self._entry(video), classes)
            return run.report

    def remove(self, *videos: str | Path, missing: bool = False) -> Report:
        """Take videos out of the project; with `missing`, also all whose files are gone. No source is deleted."""
        from tubegraph.pipeline import updating

        with self._run({}) as run:
            updating.remove(run, [self.resolve(video) for video in videos], missing)
            return run.report

    def solve(self, *classes: str, matching: bool = True, **settings: Any) -> Report:
        """Solve the named classes, or those out of date, and rewrite annotations.json.

        Without `matching`, each video has only its own evidence, until the next solve.
        """
        from tubegraph.pipeline import updating

        with self._run(settings) as run:
            updating.solve(run, classes, matching)
            return run.report

    def rebuild(self, **settings: Any) -> Report:
        """Make the graph again from the HDF5 files, and solve. With `graph=`, this moves it to another store."""
        from tubegraph.pipeline import updating

        with self._run(settings) as run:
            updating.solve(run, afresh=True)
            return run.report

    def status(self) -> Status:
        from tubegraph.pipeline.pending import status

        with self._catalog() as catalog:
            return status(catalog, Manifest.read(self.folder))

    def open_graph(self) -> AbstractContextManager[GraphStore]:
        """The graph, for reading. Keep it briefly: the embedded store serves one command at a time."""
        from tubegraph.pipeline.graphing import reading

        return reading(self.folder)

    def query(self, cypher_or_name: str, /, **parameters: Any) -> list[dict[str, Any]]:
        """The rows of a named query, or of Cypher that only reads."""
        from tubegraph import queries

        parameters = self._with_video_id(cypher_or_name, parameters)
        with self.open_graph() as store:
            return queries.run(store, cypher_or_name, parameters)

    def execute(self, cypher: str, /, **parameters: Any) -> list[dict[str, Any]]:
        """The rows of Cypher that may change the graph. `rebuild` undoes every such change."""
        from tubegraph import queries
        from tubegraph.pipeline import graphing

        with self._run({}) as run, graphing.writing(run) as store:
            parameters = self._with_video_id(cypher, parameters)
            run.catalog.set_states({label: it._replace(solution_key="") for label, it in run.catalog.states().items()})
            return queries.run(store, cypher, parameters, write=True)

    def to_networkx(self, *classes: str) -> networkx.Graph[str]:
        """The graph of these classes, or of all."""
        from tubegraph.graphstore.network import to_networkx

        with self.open_graph() as store:
            return to_networkx(store, classes or None)

    def classes(self) -> dict[str, list[str]]:
        """The ids of each class's videos."""
        with self._catalog() as catalog:
            return catalog.classes()

    def annotations(self) -> dict[str, Annotation]:
        """Each video's tubes, as last solved."""
        from tubegraph.storage.verdicts import annotations

        with self._catalog() as catalog:
            return dict(annotations(catalog))

    def verdicts(self, label: str) -> dict[str, Verdict]:
        """A class's tubes with their runners-up, as last solved."""
        from tubegraph.storage.verdicts import read_verdicts

        with self._catalog() as catalog:
            return read_verdicts(catalog, label)

    def resolve(self, name: str | Path) -> str:
        """The id of a video, from the id, its last parts, or the file's path."""
        return self._entry(name, usable=False).id

    def info(self, video: str) -> VideoInfo:
        return self._entry(video).video_info()

    def record(self, video: str) -> Record:
        """The video's proposals and descriptors."""
        from tubegraph.ingest.hdf5 import read_record

        return read_record(record_path(self.folder, self._entry(video).record))

    def open_video(self, video: str) -> Video:
        """The video, if it is still the footage that its tubes were found in."""
        from tubegraph.pipeline.extraction import reopen

        return reopen(self._entry(video), self.settings.frame_rate)

    def pin(self, file: str | Path) -> list[str]:
        """Take in corrections, from a JSON file or an editor's export."""
        from tubegraph.storage.given_pins import pin_file

        Manifest.read(self.folder)
        return pin_file(self, Path(file))

    def unpin(self, *videos: str) -> list[str]:
        from tubegraph.storage.pins import unpin

        Manifest.read(self.folder)
        return unpin(self.folder, videos, self.resolve)

    def pins(self) -> dict[str, Pin]:
        from tubegraph.storage.pins import read_pins

        return read_pins(self.folder)

    def review(self, port: int = 0, browser: bool = True) -> None:
        """Serve the review page until interrupted."""
        from tubegraph.reviewing import serve

        serve(self, port, browser)

    def neighbors(self, video: str, limit: int = 5, picture: str | Path | None = None) -> list[dict[str, Any]]:
        """The closest tubes of other videos. `picture` gets a PNG of the video beside them."""
        from tubegraph.outputs.neighbors import neighbors

        return neighbors(self, video, limit, picture)

    def search(self, video: str, at: float, limit: int = 20, picture: str | Path | None = None) -> list[dict[str, Any]]:
        """The moments of other videos that are most like this one's, `at` seconds in. `picture` gets a PNG of them."""
        from tubegraph.outputs.searching import search

        return search(self, video, at, limit, picture)

    def predict(self, videos: str | Path, out: str | Path | None = None) -> Prediction:
        """Labelled tubes for a folder of videos without labels, or for one. `out` gets them as in annotations.json."""
        from tubegraph.outputs.predicting import predict

        return predict(self, _absolute(videos), _absolute(out) if out else None)

    def explain(self, video: str) -> Explanation:
        """Why the video got its tubes."""
        from tubegraph.outputs.explaining import explain

        return explain(self, video)

    def export(self, format: str, out: str | Path, options: ExportOptions | None = None) -> ExportReport:
        """Write the annotations to the folder `out`, in another tool's format."""
        from tubegraph.outputs.tubes import export

        return export(self, format, out, options)

    def evaluate(
        self, truth: str | Path, plot: str | Path | None = None, *, without_pinned: bool = False
    ) -> Evaluation:
        """Score the annotations against true tubes."""
        from tubegraph.outputs.tubes import evaluate

        return evaluate(self, truth, plot, without_pinned=without_pinned)

    def to_dataframe(self) -> pandas.DataFrame:
        """The annotations, one box a row."""
        from tubegraph.outputs.tubes import to_dataframe

        return to_dataframe(self)

    def render(
        self, out: str | Path | None = None, classes: Sequence[str] = (), *, sheets_only: bool = False
    ) -> list[Path]:
        """Draw the boxes on the videos, and a contact sheet for each class."""
        from tubegraph.outputs.tubes import render

        return render(self, out, classes, sheets_only=sheets_only)

    def _add(
        self,
        videos: str | Path,
        labelling: tuple[str | Path | None, str | None, str | None],
        settings: dict[str, Any],
        solve: bool,
    ) -> Report:
        from tubegraph.ingest.sources import find_sources
        from tubegraph.pipeline import updating

        root = _absolute(videos)
        sources, refused = find_sources(root, *labelling)
        if not root.is_relative_to(self.folder):
            # Our own renderings are not the user's videos.
            sources = [source for source in sources if not source.path.is_relative_to(self.folder)]
        with self._run(settings, create=True) as run:
            (updating.annotate if solve else updating.add)(run, root, sources, refused)
            return run.report

    def _run(
        self, settings: dict[str, Any], create: bool = False, label: str | None = None
    ) -> AbstractContextManager[Run]:
        from tubegraph.pipeline.run import start_run

        if not create and not is_project(self.folder):
            Manifest.read(self.folder)
        return start_run(self.folder, settings, self.workers, self.cluster, self.progress, label)

    def _with_video_id(self, query: str, parameters: dict[str, Any]) -> dict[str, Any]:
        """A named query takes its `video` by any name that a command would."""
        from tubegraph import queries

        if query in queries.names() and isinstance(video := parameters.get("video"), str | Path):
            return parameters | {"video": self.resolve(video)}
        return parameters

    def _catalog(self) -> AbstractContextManager[Catalog]:
        Manifest.read(self.folder)
        return open_catalog(self.folder)

    def _entry(self, name: str | Path, usable: bool = True) -> Entry:
        from tubegraph.storage.resolving import resolve

        with self._catalog() as catalog:
            entry = resolve(catalog, os.fspath(name))
        if usable and entry.problem:
            raise UsageError(f"{entry.id} was skipped: {entry.problem}")
        return entry


def _absolute(path: str | Path) -> Path:
    """Without `..`, but with links left as the user gave them: a cluster's workers may know only those."""
    return Path(os.path.abspath(Path(path).expanduser()))  # noqa: PTH100
