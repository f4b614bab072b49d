"""Giving every video the record that the settings ask for, decoding as few as possible.

A video that was decoded once is never given up. If it cannot be decoded again, it waits, with all that it had.
"""

import json
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from operator import call

from tubegraph.core.annotations import info_to_json
from tubegraph.core.errors import TubegraphError
from tubegraph.core.names import counted
from tubegraph.core.records import VideoInfo
from tubegraph.ingest.hdf5 import DamagedRecord, read_record
from tubegraph.methods.registry import method_for
from tubegraph.pipeline.extraction import Failure, decode, ingest_settings
from tubegraph.pipeline.registering import identify
from tubegraph.pipeline.run import Run
from tubegraph.storage.catalog import Entry
from tubegraph.storage.manifest import record_path
from tubegraph.storage.record_files import delete_records
from tubegraph.storage.restoring import back_up
from tubegraph.workers.local import WorkerDied


def ingest(run: Run, named: Sequence[Entry] = ()) -> None:
    """Take in the named entries, and bring the project's other videos up to date with the settings."""
    known = run.catalog.entries()
    ids = {entry.id for entry in named}
    stale = [old for old in known.values() if old.id not in ids and not run.keys.is_settled(old)]

    settled: list[Entry] = []
    copies: dict[str, list[Entry]] = {}
    for entry in [*named, *identify(run, stale, known)]:
        if run.keys.is_settled(entry):
            settled.append(entry)
            continue
        wanted = entry._replace(record_key=run.keys.record(entry))
        if outcome := _without_decoding(run, wanted):
            settled.append(_after(run, wanted, outcome, known))
        else:
            copies.setdefault(wanted.record, []).append(wanted)

    for settings in {run.settings.of_video(entries[0].labels) for entries in copies.values()}:
        run.workers.limit(method_for(settings, run.folder).prepare())
    run.catalog.save(entry for entry in settled if entry != known.get(entry.id))
    if copies:
        if named:
            counts = sorted(Counter(label for entry in named for label in entry.labels).items())
            run.announce("Videos in each class: " + ", ".join(f"{label!r} {count}" for label, count in counts))
        settled += _decode(run, copies, known)
        run.workers.rest()
    usable = any(old.info and not old.waiting for old in known.values())
    if usable and ingest_settings(run.settings) != ingest_settings(run.manifest.settings) and not run.catalog.members():
        run.catalog.save(known.values())
        first = settled[0]
        raise TubegraphError(
            f"No video can be used with the new settings. {first.id}: {first.problem or first.waiting}"
        )
    run.remember()
    _tell(run, settled, known)
    back_up(run.catalog, run.manifest)
    forget_unused(run, (old.fingerprint for old in known.values()))


def forget_unused(run: Run, fingerprints: Iterable[str]) -> None:
    """Delete the records of those contents that no video has any more."""
    delete_records(run.folder, set(fingerprints) - run.catalog.fingerprints() - {""})


def mark_damaged(run: Run) -> None:
    """Let the videos whose records cannot be read wait, so that `ingest` makes those again."""
    usable = (entry for entry in run.catalog.entries().values() if entry.info and not entry.waiting)
    damaged = [entry for entry in usable if not _stored_info(run, entry)]
    run.catalog.save(entry._replace(waiting="its HDF5 file is damaged", attempt_key="") for entry in damaged)
    run.report.warnings += [f"The HDF5 file of {entry.id} was damaged" for entry in damaged]


def _stored_info(run: Run, entry: Entry) -> VideoInfo | None:
    try:
        return read_record(record_path(run.folder, entry.record)).info
    except DamagedRecord:
        return None


def _without_decoding(run: Run, entry: Entry) -> VideoInfo | Failure | None:
    """The record that a copy, earlier settings or an interrupted run left, or why the file cannot be opened."""
    return _stored_info(run, entry) or (
        Failure(entry.problem, final=True) if entry.problem and not entry.stamp else None
    )


def _decode(run: Run, copies: Mapping[str, list[Entry]], known: Mapping[str, Entry]) -> list[Entry]:
    """Decode one of each set of copies, largest first so that the workers end together."""
    sizes = {name: _size(entries[0]) for name, entries in copies.items()}
    jobs, done, total = {}, 0, sum(sizes.values())
    for name in sorted(copies, key=lambda name: -sizes[name]):
        settings = run.settings.of_video(copies[name][0].labels)
        method, threads = method_for(settings, run.folder), run.workers.threads(sizes[name] / total)
        jobs[partial(decode, run.folder, settings, method, copies[name][0], threads)] = name
    finished: list[Entry] = []
    with run.progress(f"Finding tubes in {counted(len(jobs), 'video')}") as advance:
        advance(done, total)
        for job, result in run.workers.completed(call, jobs):
            name = jobs[job]
            outcome = Failure(str(result)) if isinstance(result, WorkerDied) else result
            if isinstance(outcome, VideoInfo):
                run.remember()
                run.report.decoded.append(copies[name][0].id)
            entries = [_after(run, entry, outcome, known) for entry in copies[name]]
            run.catalog.save(entries)
            finished += entries
            done += sizes[name]
            advance(done, total)
    return finished


def _after(run: Run, wanted: Entry, outcome: VideoInfo | Failure, known: Mapping[str, Entry]) -> Entry:
    """The entry to keep after a try for the `wanted` one."""
    if isinstance(outcome, VideoInfo):
        return wanted._replace(info=json.dumps(info_to_json(outcome)), problem="", waiting="", attempt_key="")
    old = known.get(wanted.id)
    if not old or not old.info:
        return wanted._replace(info="", problem=outcome.reason, stamp=wanted.stamp if outcome.final else "")
    kept = old._replace(path=wanted.path, waiting=outcome.reason, stretches=wanted.stretches)
    if not old.listed or wanted.listed:
        kept = kept._replace(labels=wanted.labels, listed=wanted.listed)
    return kept._replace(attempt_key=run.keys.attempt(kept) if outcome.final else "")


def _tell(run: Run, entries: Sequence[Entry], known: dict[str, Entry]) -> None:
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
    for entry in (known | {entry.id: entry for entry in entries}).values():
        if entry.waiting:
            report.skipped[entry.id] = f"{entry.waiting}. It keeps its last tubes, marked as out of date"


def _size(entry: Entry) -> int:
    """Bytes, which stand in for length without opening the video."""
    try:
        return 1 + sum(path.stat().st_size for path in (entry.path.iterdir() if entry.images else [entry.path]))
    except OSError:
        return 1
