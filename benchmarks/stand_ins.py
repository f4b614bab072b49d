"""Large collections without decoding: files that stand in for videos, each with its HDF5 record in place."""

import argparse
import shutil
import struct
import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np

sys.path.append(str(Path(__file__).parents[1] / "tests"))

import synthetic
from clips import moving_figure, write_clip

from tubegraph import Project
from tubegraph.core.arrays import unit
from tubegraph.core.records import Proposals, Record
from tubegraph.graphstore.store import open_store
from tubegraph.ingest.hdf5 import write_record
from tubegraph.ingest.sources import fingerprint
from tubegraph.methods.paper.method import PaperMethod
from tubegraph.pipeline.keys import Keys
from tubegraph.storage.catalog import Entry, open_catalog
from tubegraph.storage.manifest import Manifest, record_path

NOISE = 0.3  # on each number of a real record's descriptors, as a share of it
SYNTHETIC_PROPOSALS = 20


@dataclass(frozen=True)
class StandIns:
    """`seeds` has a list of clips for each kind of class. One without a record gets a new synthetic one each time."""

    settings: dict[str, Any]
    seeds: Sequence[Sequence[tuple[Path, Record | None]]]

    @classmethod
    def like(cls, project: Project, labels: Sequence[str] = ()) -> Self:
        """Noisy copies of the records of a project's classes."""
        with open_catalog(project.folder) as catalog:
            entries, classes = catalog.entries(), catalog.members()
        seeds = [[(entries[it].path, project.record(it)) for it in classes[label]] for label in labels or classes]
        return cls({"method": project.settings.method, "margin": project.settings.margin}, seeds)

    @classmethod
    def synthetic(cls, scratch: Path) -> Self:
        """Random records. From here on, this process gives the paper's method their matcher."""
        PaperMethod.matcher = synthetic.Matcher()
        frames = moving_figure(synthetic.FRAMES, synthetic.WIDTH, synthetic.HEIGHT)
        return cls({"method": "paper"}, [[(write_clip(scratch / "clip.mp4", frames, options={"crf": "26"}), None)]])

    @classmethod
    def chosen(cls, options: argparse.Namespace, scratch: Path) -> Self:
        """By the options of `add_options`."""
        return cls.like(Project(options.like), options.labels) if options.like else cls.synthetic(scratch)

    def collection(
        self, folder: Path, label: str, size: int, graph: str | None = None, playable: bool = False
    ) -> tuple[Project, Path]:
        """A project that has only the records of one class, and the folder of videos to add to it."""
        project = self.project(folder / "project", graph)
        for number in range(size):
            self.write(project, folder / "videos" / label / f"{number}.avi", number, playable=playable)
        return project, folder / "videos"

    def project(self, folder: Path, graph: str | None = None, workers: int | None = 1) -> Project:
        project = Project(folder, workers=workers)
        project.configure(graph=graph, **self.settings)
        return project

    def write(self, project: Project, path: Path, number: int, kind: int = 0, playable: bool = False) -> None:
        """A file, and its record where the project will look for it."""
        seeds = self.seeds[kind % len(self.seeds)]
        clip, seed = seeds[number % len(seeds)]
        path.parent.mkdir(parents=True, exist_ok=True)
        # Players skip these last bytes, which keep any two files from being copies.
        path.write_bytes((clip.read_bytes() if playable else b"") + struct.pack(">I4sI", 12, b"free", number))
        record = _noisy(seed, number) if seed else synthetic.record(str(number), SYNTHETIC_PROPOSALS)
        entry = Entry(path.name, path, (path.parent.name,), fingerprint=fingerprint(path))
        entry = entry._replace(record_key=Keys(project.folder, "", project.settings).record(entry))
        write_record(record_path(project.folder, entry.record), replace(record, fingerprint=entry.fingerprint), {})


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--like", type=Path, metavar="PROJECT", help="whose records to copy; it is only read")
    parser.add_argument("--class", dest="labels", nargs=1, default=[], metavar="NAME", help="by default its first")


def _noisy(record: Record, number: int) -> Record:
    """With the look of other footage."""
    random, own = np.random.default_rng(number), record.proposals
    descriptors = {
        name: (it * random.normal(1, NOISE, it.shape)).astype(it.dtype) if it.ndim > 1 else it
        for name, it in own.descriptors.items()
    }
    scores = own.scores * random.uniform(0.8, 1, len(own.scores)).astype(own.scores.dtype)
    look = unit(random.normal(size=record.look.shape)).astype(record.look.dtype)
    return replace(record, look=look, proposals=Proposals(own.tubes, scores, descriptors))


def discard(project: Project) -> None:
    """Delete a project, and its nodes from a server."""
    with open_store(project.settings.graph, project.folder, Manifest.read(project.folder).id, ()) as store:
        store.clear()
    shutil.rmtree(project.folder)
