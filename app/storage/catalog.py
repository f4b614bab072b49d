"""What a project holds and how far each class has got, in one SQLite file.

Every change is a transaction, so a killed run leaves the last whole state, and readers need no lock.
"""

from __future__ import annotations

import json
import os
import sqlite3
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from tubegraph.core.claims import Claim
from tubegraph.core.errors import DamagedProject, TubegraphError
from tubegraph.core.files import replacing

if TYPE_CHECKING:
    from tubegraph.core.records import VideoInfo

CATALOG = "catalog.sqlite"
# The names of notes.
BUILT = "graph"  # where the graph was last built, and for which matcher
CLAIMS = "claims"  # by class and video, what the comparison across classes decided
COMPARED = "compared"  # the key of what that last worked from
REFUSED = "refused"  # for each folder that was added, the names that could not be used
UNFINISHED = "unfinished"  # the folder of an `add` that has not ended

Claims: TypeAlias = Mapping[str, Mapping[str, Claim]]

_SCHEMA = """
PRAGMA user_version = 2;
CREATE TABLE videos (id TEXT PRIMARY KEY, path TEXT, labels TEXT, images INTEGER, stamp TEXT, fingerprint TEXT,
    record_key TEXT, info TEXT, problem TEXT, waiting TEXT, attempt_key TEXT, stretches TEXT, listed TEXT,
    checksum INTEGER);
CREATE TABLE classes (label TEXT PRIMARY KEY, graph_key TEXT, solution_key TEXT, published_key TEXT, decision TEXT);
CREATE TABLE verdicts (video TEXT, label TEXT, record TEXT, reviewed INTEGER, flagged INTEGER, suggested TEXT,
    instances BLOB, runners_up BLOB, PRIMARY KEY (video, label));
CREATE TABLE notes (name TEXT PRIMARY KEY, value TEXT);
CREATE VIEW members AS SELECT value AS label, videos.id AS video, fingerprint, info, waiting != '' AS waits,
    fingerprint || '-' || record_key AS current_record FROM videos, json_each(labels) WHERE problem = '';
"""
# SQLite's errors that say nothing against the file.
_PASSING = ("BUSY", "LOCKED", "FULL", "IOERR", "READONLY", "CANTOPEN", "PERM", "NOMEM")


class Entry(NamedTuple):
    """One video.

    Attributes:
        images: Whether it is a folder of images.
        stamp: The file's size and time when `fingerprint` was taken; empty if the next `add` should try again.
        fingerprint: A hash of its content.
        record_key: The key of the settings and code that made its record, or that failed to make its first.
        info: Its VideoInfo as JSON, if it was ever decoded.
        problem: Why it is left out, if it never was.
        waiting: Why it cannot be decoded again for now. It keeps its last tubes, and is neither linked nor solved.
        attempt_key: The key of the circumstances in which that failed, if it would fail again in them.
        stretches: A class, a start and an end in seconds, for each stretch that a label list gave.
        listed: The classes that its folder or list gave, if the user has overruled them with `labels`.
    """

    id: str
    path: Path
    labels: tuple[str, ...]
    images: bool = False
    stamp: str = ""
    fingerprint: str = ""
    record_key: str = ""
    info: str = ""
    problem: str = ""
    waiting: str = ""
    attempt_key: str = ""
    stretches: tuple[tuple[str, float, float], ...] = ()
    listed: tuple[str, ...] = ()

    @property
    def record(self) -> str:
        """The name of its HDF5 file, which copies of the video share."""
        return f"{self.fingerprint}-{self.record_key}"

    def video_info(self) -> VideoInfo:
        from tubegraph.core.annotations import info_from_json  # with NumPy, which `--help` does without

        return info_from_json(json.loads(self.info))

    def stretches_of(self, label: str) -> list[tuple[float, float]]:
        """A class that the user gave in place of a listed one takes over its stretches."""
        given = bool(self.listed) and label not in self.listed
        return [(start, end) for of, start, end in self.stretches if of == label or (given and of not in self.labels)]

    def frames_of(self, label: str) -> list[range]:
        """The frames of those stretches; none if they say no more than the label does."""
        from tubegraph.core.records import Stretch  # with NumPy

        frames = [Stretch(label, *times).frames(self.video_info()) for times in self.stretches_of(label)]
        return [] if all(each == range(self.video_info().frames) for each in frames) else frames

    @property
    def labelling(self) -> tuple[object, ...]:
        """All that the comparison across classes takes from it."""
        return self.id, self.record, self.labels, self.stretches, self.listed


class ClassState(NamedTuple):
    """The key of what each stage last worked from. It is empty while the stage is under way.

    Attributes:
        graph_key: Of what the graph holds of the class.
        solution_key: Of its verdicts.
        published_key: Of the solution that annotations.json holds.
        decision: What the solver said about how it cut the class's tubes.
    """

    graph_key: str = ""
    solution_key: str = ""
    published_key: str = ""
    decision: str = ""


class Catalog:
    def __init__(self, folder: Path, connection: sqlite3.Connection) -> None:
        self.folder = folder
        self.sql = connection

    def rows(self) -> list[Sequence[Any]]:
        """The entries as plain values, each with its checksum."""
        return self.sql.execute("SELECT * FROM videos ORDER BY id").fetchall()

    def entries(self) -> dict[str, Entry]:
        return dict(_entries(self.folder, tuple(self.rows())))

    def entry(self, video: str) -> Entry | None:
        row = self.sql.execute("SELECT * FROM videos WHERE id = ?", (video,)).fetchone()
        return entry_from_row(self.folder, row) if row else None

    def ids(self) -> list[str]:
        return [video for (video,) in self.sql.execute("SELECT id FROM videos ORDER BY id")]

    def fingerprints(self) -> set[str]:
        return {fingerprint for (fingerprint,) in self.sql.execute("SELECT fingerprint FROM videos")}

    def save(self, entries: Iterable[Entry], dropping: Iterable[str] = (), moves: Mapping[str, str] = {}) -> None:
        """Add or replace some videos, and forget others. `moves` gives the new id of each that has one."""
        own = "FROM verdicts WHERE video = ?"
        with self.sql:
            moved = [
                (new, *row[1:]) for old, new in moves.items() for row in self.sql.execute(f"SELECT * {own}", [old])
            ]
            for video in (*dropping, *moves):
                self.sql.execute("DELETE FROM videos WHERE id = ?", (video,))
                self.sql.execute(f"DELETE {own}", (video,))
            self.put("verdicts", moved)
            self.put("videos", (_row(self.folder, entry) for entry in entries))

    def put(self, table: str, rows: Iterable[Sequence[Any]]) -> None:
        """Add or replace whole rows, in the caller's transaction."""
        for row in rows:
            self.sql.execute(f"REPLACE INTO {table} VALUES ({', '.join('?' * len(row))})", row)

    def classes(self) -> dict[str, list[str]]:
        """The videos of each class. Both are in order."""
        return {label: list(videos) for label, videos in self._records("").items()}

    def members(self) -> dict[str, dict[str, str]]:
        """For each class, the name of the record of each video that is not waiting. Both are in order."""
        return self._records("WHERE NOT waits")

    def linked(self) -> list[Entry]:
        """The videos that are `members` of their classes, in order."""
        return [entry for entry in self.entries().values() if not entry.problem and not entry.waiting]

    def claims(self) -> Claims:
        stored = self.note(CLAIMS) or {}
        return {label: {video: Claim.from_json(it) for video, it in own.items()} for label, own in stored.items()}

    def states(self) -> dict[str, ClassState]:
        return {label: ClassState(*state) for label, *state in self.sql.execute("SELECT * FROM classes")}

    def set_states(self, states: Mapping[str, ClassState]) -> None:
        with self.sql:
            self.put("classes", ((label, *state) for label, state in states.items()))

    def forget_class(self, label: str) -> None:
        with self.sql:
            self.sql.execute("DELETE FROM classes WHERE label = ?", (label,))

    def note(self, name: str) -> Any:
        """A value that belongs to the whole project, or None."""
        row = self.sql.execute("SELECT value FROM notes WHERE name = ?", (name,)).fetchone()
        return json.loads(row[0]) if row else None

    def set_note(self, name: str, value: Any) -> None:
        with self.sql:
            self.put("notes", [(name, json.dumps(value))])

    def check(self) -> None:
        """Read all of it, so that damage shows before anything is built on it."""
        if self.sql.execute("PRAGMA integrity_check(1)").fetchone() != ("ok",):
            raise sqlite3.DatabaseError("its pages do not fit together")
        if self.sql.execute("SELECT 1 FROM notes WHERE NOT json_valid(value)").fetchone():
            raise sqlite3.DatabaseError("a note is not JSON")
        for blobs in self.sql.execute("SELECT instances, runners_up FROM verdicts"):
            list(map(unsealed, blobs))
        self.entries(), self.members(), self.states()

    def _records(self, condition: str) -> dict[str, dict[str, str]]:
        classes: dict[str, dict[str, str]] = {}
        query = f"SELECT label, video, current_record FROM members {condition} ORDER BY label, video"
        for label, video, record in self.sql.execute(query):
            classes.setdefault(label, {})[video] = record
        return classes


@contextmanager
def open_catalog(folder: Path, upgrade: bool = False) -> Iterator[Catalog]:
    """Opening writes nothing. One of the first format is read through a copy in memory, unless told to `upgrade`."""
    path = folder / CATALOG
    damaged = f"{path} is missing or damaged; `tubegraph solve` restores it"
    if not path.exists():
        raise DamagedProject(damaged)
    try:
        with closing(sqlite3.connect(path, timeout=60)) as connection:
            if connection.execute("PRAGMA user_version").fetchone() != (0,):
                yield Catalog(folder, connection)
                return
            with new_catalog(folder, keep=upgrade) as catalog:
                _take_over(catalog, connection)
                connection.close()
                yield catalog
    except (sqlite3.DatabaseError, zlib.error) as error:
        if getattr(error, "sqlite_errorname", "_").split("_")[1] in _PASSING:
            raise TubegraphError(f"Cannot use {path}: {error}") from error
        raise DamagedProject(damaged) from error


@contextmanager
def new_catalog(folder: Path, keep: bool = True) -> Iterator[Catalog]:
    """An empty one in memory. With `keep`, it takes the place of the project's once the block has filled it."""
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.executescript(_SCHEMA)
        yield Catalog(folder, connection)
        if keep:
            # A journal must never meet another database.
            (folder / f"{CATALOG}-journal").unlink(missing_ok=True)
            with replacing(folder / CATALOG) as temporary:
                temporary.write_bytes(connection.serialize())


def sealed(content: bytes) -> bytes:
    """With zlib's checksum, and not compressed."""
    return zlib.compress(content, 0)


def unsealed(content: bytes) -> bytes:
    return zlib.decompress(content)


def entry_from_row(folder: Path, row: Sequence[Any]) -> Entry:
    if _checksum(row[:-1]) != row[-1]:
        raise sqlite3.DatabaseError("a video's checksum is wrong")
    video, path, labels, images, *texts, stretches, listed, _ = row
    entry = Entry(video, folder / json.loads(path), tuple(json.loads(labels)), bool(images), *texts)
    return entry._replace(stretches=tuple(map(tuple, json.loads(stretches))), listed=tuple(json.loads(listed)))


@lru_cache(1)
def _entries(folder: Path, rows: tuple[Sequence[Any], ...]) -> dict[str, Entry]:
    """A command asks many times, and to parse the rows takes far longer than to read them."""
    return {row[0]: entry_from_row(folder, row) for row in rows}


def _row(folder: Path, entry: Entry) -> Sequence[Any]:
    # A video inside the project's folder stays found when the folder moves.
    path = entry.path.relative_to(folder) if entry.path.is_relative_to(folder) else entry.path
    start = entry.id, json.dumps(str(path)), json.dumps(entry.labels), int(entry.images)
    row = (*start, *entry[4:-2], json.dumps(entry.stretches), json.dumps(entry.listed))
    return *row, _checksum(row)


def _checksum(values: Sequence[Any]) -> int:
    return zlib.crc32(ascii(tuple(values)).encode())


def _take_over(catalog: Catalog, old: sqlite3.Connection) -> None:
    """Copy a catalog of the first format. Its keys match none of today's, so each class is linked and solved again."""
    catalog.save(
        Entry(video, catalog.folder / os.fsdecode(path), tuple(json.loads(labels)), *rest)
        for video, path, labels, *rest in old.execute("SELECT * FROM videos")
    )
    verdicts = old.execute("SELECT video, label, record, reviewed, flagged, NULL, instances, runners_up FROM verdicts")
    with catalog.sql:
        catalog.put("verdicts", ((*facts, sealed(found), sealed(lost)) for *facts, found, lost in verdicts))
        catalog.put("classes", old.execute("SELECT label, linked, '', '', '' FROM classes"))
        catalog.put("notes", old.execute("SELECT * FROM notes"))
    if built := catalog.note(BUILT):
        # That graph lacks properties of today's, so it is made anew.
        catalog.set_note(BUILT, built | {"matcher": ""})
