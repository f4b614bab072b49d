"""What a project holds and how far each class has got, in one SQLite file.

Every change is a transaction, so a killed run leaves the last whole state, and readers need no lock.
"""

from __future__ import annotations

import json
import os
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from tubegraph.core.errors import TubegraphError

if TYPE_CHECKING:
    from tubegraph.core.records import VideoInfo

CATALOG = "catalog.sqlite"
_SCHEMA = """
BEGIN;
CREATE TABLE IF NOT EXISTS videos (id TEXT PRIMARY KEY, path BLOB, labels TEXT, images INTEGER, stamp TEXT,
    fingerprint TEXT, recipe TEXT, info TEXT, problem TEXT);
CREATE TABLE IF NOT EXISTS members (label TEXT, video TEXT, record TEXT, PRIMARY KEY (label, video)) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS members_by_video ON members (video);
CREATE TABLE IF NOT EXISTS classes (label TEXT PRIMARY KEY, linked TEXT, inputs TEXT, code TEXT, published INTEGER);
CREATE TABLE IF NOT EXISTS verdicts (label TEXT, video TEXT, record TEXT, tubes TEXT, reviewed INTEGER,
    flagged INTEGER, instances BLOB, runners_up BLOB, PRIMARY KEY (label, video));
CREATE TABLE IF NOT EXISTS notes (name TEXT PRIMARY KEY, value TEXT);
COMMIT;
"""


class Entry(NamedTuple):
    """One video.

    Attributes:
        images: Whether it is a folder of images.
        stamp: The file's size and time when `fingerprint` was taken; empty if the next `add` should try again.
        recipe: The key of the settings and code that last tried to decode it.
        info: Its VideoInfo as JSON, if that worked.
        problem: Why it is left out, if that did not.
    """

    id: str
    path: Path
    labels: tuple[str, ...]
    images: bool = False
    stamp: str = ""
    fingerprint: str = ""
    recipe: str = ""
    info: str = ""
    problem: str = ""

    @property
    def record(self) -> str:
        """The name of its HDF5 file, which copies of the video share."""
        return f"{self.fingerprint}-{self.recipe}"

    def video_info(self) -> VideoInfo:
        from tubegraph.core.annotations import info_from_json

        return info_from_json(json.loads(self.info))


class ClassState(NamedTuple):
    """
    Attributes:
        linked: The key of what the graph holds of the class; empty while that is changing.
        inputs: The key of the members, pins and settings that it was last solved with.
        code: The key of the code that solved it.
        published: Whether annotations.json has that solution.
    """

    linked: str = ""
    inputs: str = ""
    code: str = ""
    published: bool = False


@contextmanager
def open_catalog(folder: Path) -> Iterator[Catalog]:
    try:
        with closing(sqlite3.connect(folder / CATALOG, timeout=60)) as connection:
            connection.executescript(_SCHEMA)
            yield Catalog(folder, connection)
    except sqlite3.DatabaseError as error:
        raise TubegraphError(f"Cannot use {folder / CATALOG}: {error}") from error


class Catalog:
    def __init__(self, folder: Path, connection: sqlite3.Connection) -> None:
        self.folder = folder
        self.sql = connection

    def entries(self) -> dict[str, Entry]:
        return {row[0]: self._entry(*row) for row in self.sql.execute("SELECT * FROM videos ORDER BY id")}

    def entry(self, video: str) -> Entry | None:
        row = self.sql.execute("SELECT * FROM videos WHERE id = ?", (video,)).fetchone()
        return self._entry(*row) if row else None

    def ids(self) -> list[str]:
        return [video for (video,) in self.sql.execute("SELECT id FROM videos ORDER BY id")]

    def fingerprints(self) -> set[str]:
        return {fingerprint for (fingerprint,) in self.sql.execute("SELECT fingerprint FROM videos")}

    def problems(self) -> dict[str, str]:
        return dict(self.sql.execute("SELECT id, problem FROM videos WHERE problem != '' ORDER BY id"))

    def save(self, entries: Iterable[Entry], dropping: Iterable[str] = ()) -> None:
        """Add or replace some videos, and forget others."""
        with self.sql:
            for video in dropping:
                self.sql.execute("DELETE FROM videos WHERE id = ?", (video,))
                self.sql.execute("DELETE FROM members WHERE video = ?", (video,))
            for entry in entries:
                # A video inside the project's folder stays found when the folder moves.
                inside = entry.path.is_relative_to(self.folder)
                path = os.fsencode(entry.path.relative_to(self.folder) if inside else entry.path)
                row = (entry.id, path, json.dumps(entry.labels), *entry[3:])
                self.sql.execute("REPLACE INTO videos VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", row)
                self.sql.execute("DELETE FROM members WHERE video = ?", (entry.id,))
                if not entry.problem:
                    members = [(label, entry.id, entry.record) for label in entry.labels]
                    self.sql.executemany("REPLACE INTO members VALUES (?, ?, ?)", members)

    def members(self) -> dict[str, dict[str, str]]:
        """For each class, the name of each usable video's record. Both are in order."""
        classes: dict[str, dict[str, str]] = {}
        for label, video, record in self.sql.execute("SELECT * FROM members ORDER BY label, video"):
            classes.setdefault(label, {})[video] = record
        return classes

    def states(self) -> dict[str, ClassState]:
        return {label: ClassState(*state) for label, *state in self.sql.execute("SELECT * FROM classes")}

    def set_states(self, states: Mapping[str, ClassState]) -> None:
        with self.sql:
            rows = [(label, *state) for label, state in states.items()]
            self.sql.executemany("REPLACE INTO classes VALUES (?, ?, ?, ?, ?)", rows)

    def forget_class(self, label: str) -> None:
        with self.sql:
            self.sql.execute("DELETE FROM classes WHERE label = ?", (label,))
            self.sql.execute("DELETE FROM verdicts WHERE label = ?", (label,))

    def note(self, name: str) -> Any:
        """A value that belongs to the whole project, or None."""
        row = self.sql.execute("SELECT value FROM notes WHERE name = ?", (name,)).fetchone()
        return json.loads(row[0]) if row else None

    def set_note(self, name: str, value: Any) -> None:
        with self.sql:
            self.sql.execute("REPLACE INTO notes VALUES (?, ?)", (name, json.dumps(value)))

    def _entry(self, video: str, path: bytes, labels: str, images: int, *rest: str) -> Entry:
        return Entry(video, self.folder / os.fsdecode(path), tuple(json.loads(labels)), bool(images), *rest)
