"""Comparing the files that a user points at with those that the project knows."""

import os
from collections.abc import Mapping, Sequence
from multiprocessing.pool import ThreadPool
from pathlib import Path

from tubegraph.ingest.sources import Source, fingerprint, stamp
from tubegraph.pipeline.run import Run
from tubegraph.storage.catalog import REFUSED, Entry
from tubegraph.storage.pins import move_pins, read_pins
from tubegraph.storage.restoring import PATH_LOST, path_is_lost

READERS = 4
_FROM_DECODING = ("record_key", "info", "problem", "waiting", "attempt_key")


def register(run: Run, root: Path, sources: Sequence[Source], refused: Mapping[str, str]) -> list[Entry]:
    """The entries of the sources that the project takes. Moves are saved; new content is, once it is decoded."""
    known = run.catalog.entries()
    refused = dict(refused)
    entries = []
    listed = [Entry(source.id, source.path, source.labels, stretches=source.stretches) for source in sources]
    for entry in identify(run, listed, known):
        old = known.get(entry.id)
        if old and not old.problem and old.fingerprint != entry.fingerprint and not _same_place(old, entry.path):
            refused[entry.id] = f"the project has another video of this id, from {old.path}; rename or remove one"
        else:
            entries.append(entry)
    run.report.skipped |= refused
    run.catalog.set_note(REFUSED, (run.catalog.note(REFUSED) or {}) | {str(root): refused})

    pins = read_pins(run.folder).keys()
    entries = _follow_moves(run, entries, known)
    origins = known | {new: known[old] for old, new in run.report.moved.items()}
    entries = [_overruled(entry, origins.get(entry.id)) for entry in entries]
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
        run.report.warnings.append(f"Changed since they were pinned, so their pins are not used: {_some(pinned)}")
    return entries


def identify(run: Run, videos: Sequence[Entry], known: Mapping[str, Entry]) -> list[Entry]:
    """Each video with the facts of its file as it is now. Only files whose size or time has changed are read."""
    entries, unread = {}, []
    for video in videos:
        old = known.get(video.id)
        entry = Entry(video.id, video.path, video.labels, stretches=video.stretches, listed=video.listed)
        try:
            entry = entry._replace(images=entry.path.is_dir(), stamp=stamp(entry.path))
        except OSError as error:
            entries[entry.id] = _unopened(entry, old, error)
            continue
        if old and (old.path, old.stamp) == (entry.path, entry.stamp):
            entries[entry.id] = _continuing(entry._replace(fingerprint=old.fingerprint), old)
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
    return [entries[video.id] for video in videos]


def is_missing(entry: Entry) -> bool:
    # Path.exists would raise where a folder is closed to us.
    return not path_is_lost(entry) and not os.path.exists(entry.path)  # noqa: PTH110


def _unopened(entry: Entry, old: Entry | None, error: OSError) -> Entry:
    """A file that cannot be opened now is still the video that it was."""
    if old and old.path == entry.path:
        entry = entry._replace(images=old.images, fingerprint=old.fingerprint)
    reason = PATH_LOST if path_is_lost(entry) else f"cannot open {entry.path}: {error.strerror}"
    return entry._replace(stamp="", problem=reason)


def _continuing(entry: Entry, old: Entry) -> Entry:
    """The entry with what is known of the same content, unless that asked for another try."""
    if old.problem and not old.stamp:
        return entry
    return entry._replace(**{name: getattr(old, name) for name in _FROM_DECODING})


def _overruled(entry: Entry, old: Entry | None) -> Entry:
    """With the classes that the user gave by `relabel`, unless it is other footage or its list now agrees."""
    if old and old.listed and old.fingerprint == entry.fingerprint and entry.labels != old.labels:
        return entry._replace(labels=old.labels, listed=entry.labels)
    return entry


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
            if old.id not in moves and (old.id in now or old.path == entry.path or path_is_lost(old) or is_missing(old))
        ]
        if origins:
            origin = max(origins, key=lambda old: old.path.name == entry.path.name)
            moves[origin.id] = entry.id
            now[entry.id] = _continuing(entry, origin)
    if moves:
        move_pins(run.folder, moves)
        moved = (_overruled(now[new], known[old]) for old, new in moves.items() if now[new].record_key)
        run.catalog.save(moved, moves=moves)
    return list(now.values())


def _same_place(old: Entry, new: Path) -> bool:
    return old.path == new or path_is_lost(old) or os.path.realpath(old.path) == os.path.realpath(new)


def _some(videos: Sequence[str]) -> str:
    return ", ".join(videos[:3]) + (f" and {len(videos) - 3} more" if len(videos) > 3 else "")
