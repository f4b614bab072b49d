"""Labelled tubes for videos without labels. The project is only read."""

from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from operator import call
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from tubegraph.core.annotations import write_annotations
from tubegraph.core.batches import batches
from tubegraph.core.claims import Claim, Part
from tubegraph.core.errors import UsageError
from tubegraph.core.names import counted
from tubegraph.core.records import Record, VideoInfo
from tubegraph.core.results import Annotation, Instance
from tubegraph.ingest.hdf5 import read_record
from tubegraph.ingest.sources import Source, find_sources, fingerprint, stamp
from tubegraph.methods.registry import method_for
from tubegraph.outputs.compared import Compared
from tubegraph.outputs.source import Project
from tubegraph.pipeline.extraction import Failure, decode
from tubegraph.progress import progress_bar
from tubegraph.reports import Prediction
from tubegraph.solver.competing import best_classes
from tubegraph.solver.guests import with_guests
from tubegraph.solver.parameters import ACROSS
from tubegraph.solver.parts import PartsSolver
from tubegraph.solver.shots import SHOT, Rows
from tubegraph.storage.catalog import Entry
from tubegraph.storage.manifest import record_path
from tubegraph.workers.local import LocalWorkers, WorkerDied

GUESTS_TOGETHER = 100


class _Guest(NamedTuple):
    """A video in a class that it seems to show. `fit` is the class's best in it, and `frames` how many it has."""

    path: Path
    claim: Claim
    fit: float
    frames: int


def predict(project: Project, root: Path, out: Path | None) -> Prediction:
    compared = Compared.read(project.folder, "predict")
    if out and (out.is_dir() or not out.parent.is_dir() or out.resolve().parent == project.folder.resolve()):
        raise UsageError(f"Cannot write {out}: name a file in a folder that exists, and not in the project's own")
    labels = compared.shots.labels
    with project.open_graph() as store:
        if lacking := sorted({*labels} - store.current(labels)):
            raise UsageError(f"The graph lacks {', '.join(lacking)}. Run `tubegraph solve` first.")
    sources, skipped = find_sources(root, label=labels[0])
    by_actor: dict[str, list[str]] = {}
    for label in labels:
        by_actor.setdefault(compared.settings.of_video([label]).actor, []).append(label)

    infos: dict[str, VideoInfo] = {}
    guests: dict[str, dict[str, _Guest]] = {}
    with TemporaryDirectory() as scratch:
        for own in by_actor.values():
            for video, path in _records(project, compared, Path(scratch), sources, own[0], skipped).items():
                record = read_record(path)
                infos[video] = record.info
                for label, guest in _classes_of(compared, record, path).items():
                    if label in own:
                        guests.setdefault(label, {})[video] = guest
        found: dict[str, list[tuple[float, str, list[Instance]]]] = {video: [] for video in sorted(infos)}
        with progress_bar("Solving", project.progress) as advance, threadpool_limits(1):
            for done, (label, visiting) in enumerate(guests.items(), 1):
                for videos in batches(sorted(visiting), lambda _: 1, GUESTS_TOGETHER):
                    for video, tubes in _tubes(project, compared, label, {it: visiting[it] for it in videos}).items():
                        found[video].append((visiting[video].fit * visiting[video].frames, label, tubes))
                advance(done, len(guests))

    annotations = {}
    for video, classes in found.items():
        classes = sorted((each for each in classes if each[2]), key=lambda each: (-each[0], each[1]))
        instances = sorted((one for *_, tubes in classes for one in tubes), key=lambda one: -one.confidence)
        annotations[video] = Annotation(tuple(label for _, label, _ in classes), infos[video], tuple(instances))
    if out:
        write_annotations(out, annotations.items())
    return Prediction(annotations, skipped)


def _records(
    project: Project, compared: Compared, scratch: Path, sources: Sequence[Source], label: str, skipped: dict[str, str]
) -> dict[str, Path]:
    """The HDF5 file of each video, made as for a member of the class. One that the project has is not made again."""
    settings = compared.settings.of_video([label])
    method, paths, unknown = method_for(settings, compared.folder), {}, []
    for source in sources:
        entry = Entry(source.id, source.path, (label,), source.path.is_dir())
        try:
            entry = entry._replace(stamp=stamp(entry.path), fingerprint=fingerprint(entry.path))
        except OSError as error:
            skipped[entry.id] = f"cannot open {entry.path}: {error.strerror}"
            continue
        entry = entry._replace(record_key=compared.keys.record(entry))
        paths[entry.id] = record_path(compared.folder, entry.record)
        if not paths[entry.id].exists():
            paths[entry.id] = record_path(scratch, entry.record)
            unknown.append(entry)
    if unknown:
        most_workers = method.prepare()
        title = f"Finding tubes in {counted(len(unknown), 'video')}"
        with closing(LocalWorkers(project.workers)) as workers, progress_bar(title, project.progress) as advance:
            workers.limit(most_workers)
            threads = workers.threads(1 / len(unknown))
            jobs = {partial(decode, scratch, settings, method, entry, threads): entry.id for entry in unknown}
            for done, (job, result) in enumerate(workers.completed(call, jobs), 1):
                if isinstance(result, Failure | WorkerDied):
                    skipped[jobs[job]] = result.reason if isinstance(result, Failure) else str(result)
                    del paths[jobs[job]]
                advance(done, len(jobs))
    return paths


def _classes_of(compared: Compared, record: Record, path: Path) -> dict[str, _Guest]:
    shots, rows = compared.shots, Rows.of(compared.method.matcher.signatures(record), tracks=False)
    if not len(rows.track) or not len(shots.fits):
        return {}
    near, lengths = shots.index.neighbours(rows.vectors), np.diff(rows.spans)[:, 0] + 1
    fits = near.estimate(shots.chances)
    columns = best_classes(fits, shots.chances[shots.index.rows.track == SHOT], near.weights.sum(1))
    columns[lengths < min(ACROSS.least_frames, lengths.max())] = -1
    guests = {}
    for column in np.unique(columns[columns >= 0]):
        own = columns == column
        plain = own.all() and len(own) < ACROSS.many_shots
        claim = Claim(() if plain else tuple(Part(*span) for span in rows.spans[own].tolist()))
        guests[shots.labels[column]] = _Guest(path, claim, float(fits[own, column].max()), int(lengths[own].sum()))
    return guests


def _tubes(project: Project, compared: Compared, label: str, guests: Mapping[str, _Guest]) -> dict[str, list[Instance]]:
    """Solve the class in memory with the guests, who follow its videos and pins."""
    # No id holds a null character, so a guest may have the id of a member.
    names = {f"\0{video}": video for video in guests}
    members, records = compared.load, {name: read_record(guests[video].path) for name, video in names.items()}

    def load(video: str) -> Record:
        return records.get(video) or members(video)

    with project.open_graph() as store:
        stored = store.read_class(label)
    graph = with_guests(stored, list(names), load, compared.method.matcher)
    claims = {**compared.claims.get(label, {}), **{name: guests[video].claim for name, video in names.items()}}
    settings = compared.settings.of_class(label)
    verdicts = PartsSolver(graph, load, project.pins(), settings, compared.method, True, claims, names).solve().verdicts
    # A class that fits by half is more likely than all others together.
    return {
        video: [
            replace(one, confidence=round(one.confidence * min(2 * guests[video].fit, 1), 4), proposal=None)
            for one in verdicts[name].instances
        ]
        for name, video in names.items()
    }
