"""Giving every video the record that the settings ask for, decoding as few as possible."""

import json
from collections.abc import Iterable, Sequence
from functools import partial

from tubegraph.core.annotations import info_to_json
from tubegraph.core.errors import TubegraphError
from tubegraph.core.keys import key_of
from tubegraph.core.records import VideoInfo
from tubegraph.ingest import hdf5
from tubegraph.ingest.sources import Source
from tubegraph.methods.interface import Method
from tubegraph.methods.registry import method_for
from tubegraph.pipeline.extraction import Failure, decode
from tubegraph.pipeline.registering import identify
from tubegraph.pipeline.run import Run
from tubegraph.storage.catalog import Entry
from tubegraph.storage.record_files import delete_records, record_path
from tubegraph.workers.local import WorkerDied


def ingest(run: Run, named: Sequence[Entry] = ()) -> None:
    """Take in the named entries, and bring the project's other videos up to date with the settings."""
    method = method_for(run.settings, run.folder)
    recipes = _Recipes(run, method)
    known = run.catalog.entries()
    ids = {entry.id for entry in named}
    stale = [_source(old) for old in known.values() if old.id not in ids and not recipes.satisfied_by(old)]
    entries = [*named, *identify(run, stale, known)]

    settled: list[Entry] = []
    copies: dict[str, list[Entry]] = {}
    for entry in entries:
        if not recipes.satisfied_by(entry):
            entry = _reusing(run, entry._replace(recipe=recipes.of(entry), info=""))
        if entry.info or entry.problem:
            settled.append(entry)
        else:
            copies.setdefault(entry.record, []).append(entry)

    if copies:
        method.prepare()
    run.catalog.save(entry for entry in settled if entry != known.get(entry.id))
    if copies:
        settled += _decode(run, method, copies)
        run.workers.rest()
    if run.settings != run.manifest.settings and not run.catalog.members() and any(old.info for old in known.values()):
        run.catalog.save(known.values())
        raise TubegraphError(f"No video can be used with the new settings. {settled[0].id}: {settled[0].problem}")
    run.remember()
    _tell(run, settled, known)
    forget_unused(run, (old.fingerprint for old in known.values()))


def forget_unused(run: Run, fingerprints: Iterable[str]) -> None:
    """Delete the records of those contents that no video has any more."""
    delete_records(run.folder, set(fingerprints) - run.catalog.fingerprints() - {""})


def delete_damaged(run: Run) -> None:
    """Delete the records that cannot be read, so that `ingest` makes them again."""
    for name in {name for members in run.catalog.members().values() for name in members.values()}:
        path = record_path(run.folder, name)
        try:
            hdf5.read_record(path)
        except hdf5.DamagedRecord:
            path.unlink(missing_ok=True)


class _Recipes:
    """The key of everything besides a video's content that its record depends on."""

    def __init__(self, run: Run, method: Method) -> None:
        self._run = run
        self._for_files = key_of(hdf5.FORMAT, method.key)
        self._for_images = key_of(self._for_files, run.settings.frame_rate)

    def of(self, entry: Entry) -> str:
        settings = self._run.settings
        recipe = self._for_images if entry.images else self._for_files
        if settings.proposals or settings.descriptor:
            from tubegraph import plugins

            return key_of(recipe, plugins.key(settings, _source(entry)))
        return recipe

    def satisfied_by(self, entry: Entry) -> bool:
        done = bool(entry.problem) or record_path(self._run.folder, entry.record).exists()
        return done and entry.recipe == self.of(entry)


def _reusing(run: Run, entry: Entry) -> Entry:
    """With the record that a copy, earlier settings or an interrupted run left, if there is one."""
    try:
        return _with(entry, hdf5.read_record(record_path(run.folder, entry.record)).info)
    except hdf5.DamagedRecord:
        # Without a stamp the file could not be opened just now. Other problems belonged to other settings.
        return entry._replace(problem="") if entry.stamp else entry


def _decode(run: Run, method: Method, copies: dict[str, list[Entry]]) -> list[Entry]:
    """Decode one of each set of copies, largest first so that the workers end together."""
    sizes = {name: _size(entries[0]) for name, entries in copies.items()}
    jobs = [copies[name][0] for name in sorted(copies, key=lambda name: -sizes[name])]
    finished: list[Entry] = []
    done, total = 0, sum(sizes.values())
    with run.progress(f"Finding tubes in {len(jobs)} videos") as advance:
        advance(done, total)
        for job, result in run.workers.completed(partial(decode, run.folder, run.settings, method), jobs):
            outcome = Failure(str(result)) if isinstance(result, WorkerDied) else result
            if isinstance(outcome, VideoInfo):
                run.remember()
                run.report.decoded.append(job.id)
            entries = [_with(entry, outcome) for entry in copies[job.record]]
            run.catalog.save(entries)
            finished += entries
            done += sizes[job.record]
            advance(done, total)
    return finished


def _with(entry: Entry, outcome: VideoInfo | Failure) -> Entry:
    if isinstance(outcome, Failure):
        return entry._replace(problem=outcome.reason, stamp=entry.stamp if outcome.final else "")
    return entry._replace(info=json.dumps(info_to_json(outcome)), problem="")


def _tell(run: Run, entries: Iterable[Entry], known: dict[str, Entry]) -> None:
    report = run.report
    report.decoded.sort()
    for entry in sorted(entries):
        old = known.get(entry.id)
        if entry.problem:
            report.skipped[entry.id] = entry.problem
        elif not old or old.problem or (old.fingerprint, old.labels) != (entry.fingerprint, entry.labels):
            report.added.append(entry.id)
            report.warnings += [f"{entry.id}: {warning}" for warning in entry.video_info().warnings]
            if old and old.labels != entry.labels:
                report.warnings.append(f"{entry.id}: now in {', '.join(entry.labels)}, not {', '.join(old.labels)}")


def _source(entry: Entry) -> Source:
    return Source(entry.id, entry.path, entry.labels)


def _size(entry: Entry) -> int:
    """Bytes, which stand in for length without opening the video."""
    try:
        return 1 + sum(path.stat().st_size for path in (entry.path.iterdir() if entry.images else [entry.path]))
    except OSError:
        return 1
