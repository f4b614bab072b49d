"""The graph in one file of the project folder, through LadybugDB.

Ladybug logs ordinary writes but not COPY, whose rows last only from the next checkpoint. A checkpoint after each
COPY is slow, so they are put off until something is about to be logged, which might refer to the copied rows.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from decimal import Decimal
from functools import cached_property
from pathlib import Path
from typing import Any

import filelock
import ladybug
import numpy as np
import pyarrow as pa

from tubegraph.core.arrays import Floats, Ints
from tubegraph.core.errors import TubegraphError, UsageError
from tubegraph.graphstore.cypher import with_in_quoted
from tubegraph.graphstore.rows import PLACES, Comparison, Edges, Group, Member
from tubegraph.graphstore.store import GraphStore, Row, Statement, pair_key, proposal_properties, shows_properties

FILE = "graph.lbug"
BUFFER_BYTES = 768 << 20
UNSAVED_ROWS = 3_000_000
READER_WAIT, WRITER_WAIT = 5, 60

_SCHEMA = """
CREATE NODE TABLE Action (name STRING PRIMARY KEY, complete BOOL);
CREATE NODE TABLE Video (id STRING PRIMARY KEY);
CREATE NODE TABLE Proposal (node INT64 PRIMARY KEY, id STRING, video STRING, label STRING, place INT64, score DOUBLE,
    first_frame INT64, last_frame INT64, selected BOOL, pinned BOOL, instance INT64, confidence DOUBLE,
    runner_up INT64);
CREATE REL TABLE `IN` (FROM Proposal TO Video);
CREATE REL TABLE SHOWS (FROM Video TO Action, number INT64, key STRING, fingerprint STRING, look STRING,
    proposals INT64);
CREATE REL TABLE COMPARED (FROM Video TO Video, label STRING, rule STRING, pair INT64);
CREATE REL TABLE LOOKS_LIKE (FROM Video TO Video, label STRING, likeness DOUBLE, identical BOOL);
CREATE REL TABLE OVERLAPS (FROM Proposal TO Proposal, iou FLOAT);
CREATE REL TABLE SIMILAR (FROM Proposal TO Proposal, weight FLOAT, custom FLOAT)
"""
_COMPOUND = Decimal, list, dict
_MARKS = pa.schema(
    {"node": pa.int64(), "selected": pa.bool_(), "pinned": pa.bool_()}
    | {"instance": pa.int64(), "confidence": pa.float64(), "runner_up": pa.int64()}
)


class EmbeddedStore(GraphStore):
    batch_edges = 1_000_000

    def __init__(self, folder: Path, terms: tuple[str, ...], read_only: bool) -> None:
        self._read_only = read_only
        self._path = folder / FILE
        self._terms = terms
        self._unsaved = 0
        # Ladybug's own lock neither waits nor keeps two threads of one process apart.
        self._lock = filelock.FileLock(folder / "graph.lock", thread_local=False)
        try:
            self._lock.acquire(timeout=READER_WAIT if read_only else WRITER_WAIT)
        except filelock.Timeout:
            raise TubegraphError(f"Another command is using the graph in {folder}; try again when it ends") from None

    @cached_property
    def _connection(self) -> ladybug.Connection:
        """Opened on first use, so that `clear` can replace a damaged file."""
        # A checkpoint may hold all of a large class's edges uncompressed, and fails if the pool cannot.
        size = self._path.stat().st_size if self._path.exists() else 0
        path = None if self._read_only and not size else self._path
        try:
            database = ladybug.Database(
                path,
                buffer_pool_size=BUFFER_BYTES + 2 * size,
                max_num_threads=1,
                # It reserves this much address space, which clusters often limit.
                max_db_size=1 << max(35, (4 * size).bit_length()),
                auto_checkpoint=False,
                throw_on_wal_replay_failure=False,
            )
        except RuntimeError as error:
            raise TubegraphError(f"Cannot open {self._path} ({_line(error)}); run `tubegraph rebuild`") from None
        connection = ladybug.Connection(database)
        if not _execute(connection, "CALL show_tables() RETURN name", {}).has_next():
            connection.execute(f"BEGIN TRANSACTION; {_SCHEMA}; COMMIT")
        known = {name for (name,) in _execute(connection, "CALL table_info('SIMILAR') RETURN name", {}).get_all()}
        for term in self._terms:
            if term not in known:
                connection.execute(f"ALTER TABLE SIMILAR ADD `{term}` FLOAT")
        return connection

    def _disconnect(self) -> None:
        if connection := self.__dict__.pop("_connection", None):
            connection.close()
            connection.database.close()

    def close(self) -> None:
        try:
            self._disconnect()
        finally:
            self._lock.release()

    def clear(self) -> None:
        self._disconnect()
        # The log goes first: it must never meet a new database.
        for path in sorted(self._path.parent.glob(f"{FILE}*"), reverse=True):
            path.unlink()

    def _read(self, cypher: str, parameters: Mapping[str, Any]) -> list[Row]:
        return self._transact("BEGIN TRANSACTION READ ONLY", [(cypher, parameters)])

    def _write(self, *statements: Statement) -> list[Row]:
        if self._read_only:
            raise UsageError("The graph is open for reading only")
        if self._unsaved:
            self._checkpoint()
        return self._transact("BEGIN TRANSACTION", statements)

    def _checkpoint(self) -> None:
        with _reporting():
            self._connection.execute("CHECKPOINT")
        self._unsaved = 0

    def _transact(self, begin: str, statements: Sequence[Statement]) -> list[Row]:
        connection = self._connection
        rows: list[Row] = []
        try:
            with _reporting():
                connection.execute(begin)
                for cypher, parameters in statements:
                    with _execute(connection, cypher, parameters) as result:
                        names = result.get_column_names()
                        rows = [dict(zip(names, map(_plain, row), strict=True)) for row in result.get_all()]
                connection.execute("COMMIT")
        except BaseException:
            with suppress(RuntimeError):  # Most failures have rolled back already.
                connection.execute("ROLLBACK")
            raise
        return rows

    def _read_edges(self, label: str, kind: str, value: str) -> tuple[Ints, Ints, Floats]:
        cypher = f"MATCH (a:Proposal {{label: $label}})-[e:{kind}]->(b:Proposal) RETURN a.node, b.node, e.{value}"
        with _reporting(), _execute(self._connection, cypher, {"label": label}) as result:
            sources, targets, values = (column.to_numpy() for column in result.get_as_arrow(1 << 16).columns)
        return sources, targets, values

    def add_groups(self, label: str, groups: Sequence[Group]) -> None:
        members = [group.member for group in groups]
        videos = [member.video for member in members]
        known = self._read("MATCH (v:Video) WHERE v.id IN $videos RETURN v.id AS id", {"videos": videos})
        proposals = [row for group in groups for row in proposal_properties(label, group)]
        tables = {
            "Video": pa.table({"id": sorted(set(videos) - {row["id"] for row in known})}),
            "Proposal": pa.Table.from_pylist(proposals),
            "IN": pa.Table.from_pylist([{"from": row["node"], "to": row["video"]} for row in proposals]),
            "OVERLAPS": _edge_table([(group.member, group.member, group.overlaps) for group in groups]),
            "SHOWS": pa.Table.from_pylist([{"from": m.video, "to": label, **shows_properties(m)} for m in members]),
        }
        self._copy(tables)

    def add_comparisons(self, label: str, rule: str, comparisons: Sequence[Comparison]) -> None:
        compared = [
            {"from": c.first.video, "to": c.second.video, "label": label, "rule": rule}
            | {"pair": pair_key(c.first, c.second)}
            for c in comparisons
        ]
        similar = _edge_table([(c.first, c.second, c.similar) for c in comparisons])
        self._copy({"SIMILAR": similar, "COMPARED": pa.Table.from_pylist(compared)})

    def _copy(self, tables: Mapping[str, pa.Table]) -> None:
        statements = []
        for name, table in tables.items():
            columns = ", ".join(f"`{column}`" for column in table.column_names if column not in ("from", "to"))
            if len(table):
                statements.append((f"COPY `{name}` {f'({columns})' if columns else ''} FROM $rows", {"rows": table}))
        self._transact("BEGIN TRANSACTION", statements)
        self._unsaved += sum(map(len, tables.values()))
        if self._unsaved >= UNSAVED_ROWS:
            self._checkpoint()
            self._disconnect()  # The next connection gets a pool that suits the grown file.

    def remove_comparisons(self, label: str, pairs: Sequence[tuple[Member, Member]]) -> None:
        keys = [pair_key(*pair) for pair in pairs]
        self._write(
            (
                # In one MATCH: after a WITH, Ladybug would read every edge of the graph.
                f"""MATCH (a:Proposal {{label: $label}})-[s:SIMILAR]->(b:Proposal)
                WHERE a.video IN $videos AND (a.node / {PLACES} * {1 << 32} + b.node / {PLACES}) IN $keys DELETE s""",
                {"label": label, "videos": sorted({first.video for first, _ in pairs}), "keys": keys},
            ),
            ("MATCH (:Video)-[c:COMPARED]->(:Video) WHERE c.pair IN $keys DELETE c", {"keys": keys}),
        )

    def _mark(self, rows: Sequence[Row]) -> None:
        changes = ", ".join(f"p.{name} = {name}" for name in _MARKS.names[1:])
        cypher = f"LOAD FROM $rows MATCH (p:Proposal {{node: node}}) SET {changes}"
        self._write((cypher, {"rows": pa.Table.from_pylist(rows, _MARKS)}))


def _execute(connection: ladybug.Connection, cypher: str, parameters: Mapping[str, Any]) -> ladybug.QueryResult:
    result = connection.execute(with_in_quoted(cypher), dict(parameters))
    return result[-1] if isinstance(result, list) else result


def _edge_table(blocks: Sequence[tuple[Member, Member, Edges]]) -> pa.Table:
    columns = {
        "from": pa.array(np.concatenate([first.number * PLACES + edges.sources for first, _, edges in blocks])),
        "to": pa.array(np.concatenate([second.number * PLACES + edges.targets for _, second, edges in blocks])),
    }
    for name in sorted({name for *_, edges in blocks for name in edges.values}):
        parts = [e.values[name] if name in e.values else np.full(len(e), np.nan, np.float32) for *_, e in blocks]
        columns[name] = pa.array(np.concatenate(parts), from_pandas=True)
    return pa.table(columns)


def _plain(value: Any) -> Any:
    """A node or an edge becomes the properties that it has, and a path its nodes and its edges."""
    if not isinstance(value, _COMPOUND):
        return value
    if isinstance(value, Decimal):  # A sum of integers.
        return int(value) if value == int(value) else float(value)
    if isinstance(value, list):
        return [_plain(item) for item in value]
    if "_RELS" in value:
        return {"nodes": _plain(value["_NODES"]), "edges": _plain(value["_RELS"])}
    if "_LABEL" in value:
        return {name: item for name, item in value.items() if not name.startswith("_") and item is not None}
    return {name: _plain(item) for name, item in value.items()}


def _line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0]


@contextmanager
def _reporting() -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        message = _line(error)
        if "read-only" in message:
            raise UsageError("Queries only read the graph, and this one writes") from None
        if message.startswith(("Parser exception", "Binder exception", "Catalog exception", "Conversion exception")):
            raise UsageError(f"Invalid Cypher: {message}") from None
        raise TubegraphError(f"The embedded graph failed: {message}") from None
