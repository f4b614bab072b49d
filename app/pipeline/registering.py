"""Comparing the files that a user points at with those that the project knows."""

import os
from collections.abc import Mapping, Sequence
from multiprocessing.pool import ThreadPool
from pathlib import Path

from tubegraph.ingest.sources import Source, fingerprint, stamp
from tubegraph.pipeline.pending import REFUSED, pin_entries
from tubegraph.pipeline.run import Run
from tubegraph.storage.catalog import Entry
from tubegraph.storage.pins import move_pins

READERS = 4


def register(run: Run, root: Path, sources: Sequence[Source], refused: Mapping[str, str]) -> list[Entry]:
    """The entries of the sources that the project takes. Moves are saved; new content is, once it is decoded."""
    known = run.catalog.entries()
    refused = dict(refused)
    entries = []
    for entry in identify(run, sources, known):
        old = known.get(entry.id)
        if old and not old.problem and old.fingerprint != entry.fingerprint and not _same_place(old.path, entry.path):
            refused[entry.id] = f"the project has another video of this id, from {old.path}; rename or remove one"
        else:
            entries.append(entry)
    run.report.skipped |= refused
    run.catalog.set_note(REFUSED, (run.catalog.note(REFUSED) or {}) | {str(root): refused})

    pins = pin_entries(run.folder).keys()
    entries = _follow_moves(run, entries, known)
    present = {entry.id for entry in entries} | run.report.moved.keys()
    gone = [
        old for old in known.values() if old.id not in present and old.path.is_relative_to(root) and is_missing(old)
    ]
    run.catalog.save([], dropping=[old.id for old in gone if old.problem])
    if kept := [old.id for old in gone if not old.problem]:
        run.report.warnings.append(
            f"Gone from {root}, and kept in the project: {_some(kept)}. `tubegraph remove --missing` takes them out"
        )
    changed = {e.id for e in entries if e.id in known and known[e.id].fingerprint not in ("", e.fingerprint)}
    if pinned := sorted((changed & pins) - run.report.moved.keys()):
        run.report.warnings.append(f"Changed since they were pinned, so check the pins: {_some(pinned)}")
    return entries


def identify(run: Run, sources: Sequence[Source], known: Mapping[str, Entry]) -> list[Entry]:
    """An entry for each source as it is now. Only files whose size or time has changed are read."""
    entries, unread = {}, []
    for source in sources:
        old = known.get(source.id)
        entry = Entry(source.id, source.path, source.labels)
        try:
            entry = entry._replace(images=entry.path.is_dir(), stamp=stamp(entry.path))
        except OSError as error:
            entries[entry.id] = _unopened(entry, old, error)
            continue
        if old and (old.path, old.stamp) == (entry.path, entry.stamp):
            entries[entry.id] = old._replace(labels=entry.labels)
        else:
            unread.append(entry)

    def read(entry: Entry) -> Entry:
        old = known.get(entry.id)
        try:
            entry = entry._replace(fingerprint=fingerprint(entry.path))
        except OSError as error:
            return _unopened(entry, old, error)
        return _continuing(entry, old) if old and old.fingerprint == entry.fingerprint else entry

    if unread:
        # Unlike an executor's, these threads do not hold up Ctrl-C until a large file has been read.
        with ThreadPool(READERS) as readers, run.progress("Reading files") as advance:
            for done, entry in enumerate(readers.imap_unordered(read, unread), 1):
                entries[entry.id] = entry
                advance(done, len(unread))
    return [entries[source.id] for source in sources]


def is_missing(entry: Entry) -> bool:
    return not os.path.exists(entry.path)  # noqa: PTH110, which would raise where a folder is closed to us


def _unopened(entry: Entry, old: Entry | None, error: OSError) -> Entry:
    """A file that cannot be opened now is still the video that it was."""
    if old and old.path == entry.path:
        entry = entry._replace(images=old.images, fingerprint=old.fingerprint)
    return entry._replace(stamp="", problem=f"cannot open {entry.path}: {error.strerror}")


def _continuing(entry: Entry, old: Entry) -> Entry:
    """The entry with what is known of the same content, unless that asked for another try."""
    return entry._replace(recipe=old.recipe, info=old.info, problem=old.problem) if old.stamp else entry


def _follow_moves(run: Run, entries: Sequence[Entry], known: Mapping[str, Entry]) -> list[Entry]:
    """Content that has left one id and appeared under another takes its record and its pin along."""
    now = {entry.id: entry for entry in entries}
    by_content: dict[str, list[Entry]] = {}
    for old in known.values():
        if old.fingerprint and (old.id not in now or now[old.id].fingerprint != old.fingerprint):
            by_content.setdefault(old.fingerprint, []).append(old)

    moves = run.report.moved
    for entry in entries:
        if entry.id in known and known[entry.id].fingerprint == entry.fingerprint:
            continue
        origins = [
            old
            for old in by_content.get(entry.fingerprint, [])
            if old.id not in moves and (old.id in now or old.path == entry.path or is_missing(old))
        ]
        if origins:
            origin = max(origins, key=lambda old: old.path.name == entry.path.name)
            moves[origin.id] = entry.id
            now[entry.id] = _continuing(entry, origin)
    if moves:
        move_pins(run.folder, moves)
        run.catalog.save([now[video] for video in moves.values() if now[video].recipe], dropping=moves)
    return list(now.values())


def _same_place(old: Path, new: Path) -> bool:
    return old == new or os.path.realpath(old) == os.path.realpath(new)


def _some(videos: Sequence[str]) -> str:
    return ", ".join(videos[:3]) + (f" and {len(videos) - 3} more" if len(videos) > 3 else "")
