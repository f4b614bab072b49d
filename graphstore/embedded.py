"""The graph in one file of the project folder, through LadybugDB.

Ladybug logs ordinary writes but not COPY, whose rows last only from the next checkpoint. A checkpoint after each
COPY is slow, so they are put off until something is about to be logged, which might refer to the copied rows.
"""

import os
import shutil
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from decimal import Decimal
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import filelock
import ladybug
import numpy as np
import pyarrow as pa

from tubegraph.core.arrays import Floats, Ints
from tubegraph.core.errors import TubegraphError, UsageError
from tubegraph.graphstore.base import GraphStore
from tubegraph.graphstore.cypher import with_types_quoted
from tubegraph.graphstore.embedded_file import connect, disconnect, first_line, lacks_memory, missing_schema
from tubegraph.graphstore.limits import Limit
from tubegraph.graphstore.rows import (
    PLACES,
    Comparison,
    Edges,
    Group,
    Member,
    Row,
    Statement,
    compared_properties,
    pair_key,
    proposal_properties,
    shows_properties,
)

FILE = "graph.lbug"
UNSAVED_SHARE = 1 / 3  # of the pool. Each COPY holds some megabytes of it until the next checkpoint, however small.
READER_WAIT, WRITER_WAIT = 5, 60

_COMPOUND = Decimal, list, dict
# The types of the columns that may hold nothing but nulls.
_NULLABLE = dict.fromkeys(("instance", "runner_up", "tube_first", "tube_last"), pa.int64()) | {
    "confidence": pa.float64(),
    "label": pa.string(),
}


class EmbeddedStore(GraphStore):
    batch_edges = 1_000_000

    def __init__(self, folder: Path, terms: tuple[str, ...], read_only: bool) -> None:
        self._read_only = read_only
        self._path = folder / FILE
        self._terms = terms
        self._unsaved = False
        self._held = ExitStack()
        writable = os.access(folder, os.W_OK) and all(os.access(path, os.W_OK) for path in folder.glob("graph.l*"))
        self._frozen = read_only and not writable
        if self._frozen:
            return
        # Ladybug's own lock neither waits nor keeps two threads of one process apart.
        wait = READER_WAIT if read_only else WRITER_WAIT
        try:
            self._held.enter_context(filelock.FileLock(folder / "graph.lock", wait, thread_local=False))
        except filelock.Timeout:
            raise TubegraphError(f"Another command is using the graph in {folder}; try again when it ends") from None

    @cached_property
    def _connection(self) -> ladybug.Connection:
        """Opened on first use, so that `clear` can replace a damaged file."""
        path = self._path if not self._read_only or (self._path.exists() and self._path.stat().st_size) else None
        if path and self._frozen:
            connection = connect(path, read_only=True)
            if not missing_schema(connection, ()):
                return connection
            # An older file cannot be brought up to date where it is.
            disconnect(connection)
            scratch = Path(self._held.enter_context(TemporaryDirectory()))
            for part in path.parent.glob(f"{FILE}*"):
                shutil.copyfile(part, scratch / part.name)
            path = scratch / FILE
        connection = connect(path)
        with _reporting():
            if statements := missing_schema(connection, self._terms):
                connection.execute("; ".join(["BEGIN TRANSACTION", *statements, "COMMIT"]))
        return connection

    def _disconnect(self) -> None:
        if connection := self.__dict__.pop("_connection", None):
            disconnect(connection)

    def close(self) -> None:
        with self._held:
            self._disconnect()

    def clear(self) -> None:
        self._disconnect()
        # The log goes first: it must never meet a new database.
        for path in sorted(self._path.parent.glob(f"{FILE}*"), reverse=True):
            path.unlink()

    def _read(self, cypher: str, parameters: Mapping[str, Any]) -> list[Row]:
        return self._transact(self._beginning(write=False), [(cypher, parameters)])

    def write(self, *statements: Statement) -> list[Row]:
        return self._transact(self._beginning(write=True), statements) if statements else []

    def _limited(self, cypher: str, parameters: Mapping[str, Any], write: bool, limit: Limit) -> list[Row]:
        return self._transact(self._beginning(write), [(cypher, parameters)], limit)

    def _beginning(self, write: bool) -> str:
        if not write:
            return "BEGIN TRANSACTION READ ONLY"
        self._check_writable()
        if self._unsaved:
            self._checkpoint()
        return "BEGIN TRANSACTION"

    def for_each(self, rows: Sequence[Row], cypher: str) -> list[Statement]:
        if not rows:
            return []
        table = pa.table({name: pa.array([row[name] for row in rows], _NULLABLE.get(name)) for name in rows[0]})
        return [(f"LOAD FROM $rows {cypher}", {"rows": table})]

    def _checkpoint(self) -> None:
        with _reporting():
            self._connection.execute("CHECKPOINT")
        self._unsaved = False

    def _transact(self, begin: str, statements: Sequence[Statement], limit: Limit | None = None) -> list[Row]:
        connection = self._connection
        rows: list[Row] = []
        try:
            with _reporting(limit):
                connection.set_query_timeout(round(1000 * limit.seconds) if limit else 0)
                connection.execute(begin)
                start = time.monotonic()
                for cypher, parameters in statements:
                    with _execute(connection, cypher, parameters) as result:
                        names = result.get_column_names()
                        found = (dict(zip(names, map(_plain, row), strict=True)) for row in result)
                        rows = limit.collect(found, start) if limit else list(found)
                connection.set_query_timeout(0)
                connection.execute("COMMIT")
        except BaseException:
            connection.set_query_timeout(0)
            with suppress(RuntimeError):  # Most failures have rolled back already.
                connection.execute("ROLLBACK")
            raise
        return rows

    def _read_edges(self, label: str, kind: str, value: str) -> tuple[Ints, Ints, Floats]:
        cypher = f"MATCH (a:Proposal {{label: $label}})-[e:{kind}]->(b:Proposal) RETURN a.node, b.node, e.{value}"
        with _reporting(), _execute(self._connection, cypher, {"label": label}) as result:
            sources, targets, values = (column.to_numpy() for column in result.get_as_arrow(1 << 16).columns)
        return sources, targets, values

    def add_groups(self, groups: Sequence[Group]) -> None:
        members = [group.member for group in groups]
        videos = [member.video for member in members]
        known = self._read("MATCH (v:Video) WHERE v.id IN $videos RETURN v.id AS id", {"videos": videos})
        proposals = [row for group in groups for row in proposal_properties(group)]
        tables = {
            "Video": pa.table({"id": sorted(set(videos) - {row["id"] for row in known})}),
            "Proposal": pa.Table.from_pylist(proposals),
            "IN": pa.Table.from_pylist([{"from": row["node"], "to": row["video"]} for row in proposals]),
            "OVERLAPS": _edge_table([(group.member, group.member, group.overlaps) for group in groups]),
            "SHOWS": pa.Table.from_pylist([{"from": m.video, "to": m.label, **shows_properties(m)} for m in members]),
        }
        self._copy(tables)

    def add_comparisons(self, comparisons: Sequence[Comparison]) -> None:
        compared = [{"from": c.first.video, "to": c.second.video, **compared_properties(c)} for c in comparisons]
        similar = _edge_table([(c.first, c.second, c.similar) for c in comparisons])
        self._copy({"SIMILAR": similar, "COMPARED": pa.Table.from_pylist(compared)})

    def _copy(self, tables: Mapping[str, pa.Table]) -> None:
        statements = []
        for name, table in tables.items():
            columns = ", ".join(f"`{column}`" for column in table.column_names if column not in ("from", "to"))
            if len(table):
                statements.append((f"COPY `{name}` {f'({columns})' if columns else ''} FROM $rows", {"rows": table}))
        self._transact("BEGIN TRANSACTION", statements)
        self._unsaved = True
        [pool] = self._read("CALL bm_info() RETURN mem_usage, mem_limit", {})
        if pool["mem_usage"] >= UNSAVED_SHARE * pool["mem_limit"]:
            self._checkpoint()
            self._disconnect()  # The next connection gets a pool that suits the grown file.

    def remove_comparisons(self, label: str, pairs: Sequence[tuple[Member, Member]]) -> None:
        keys = [pair_key(*pair) for pair in pairs]
        self.write(
            (
                # In one MATCH: after a WITH, Ladybug would read every edge of the graph.
                f"""MATCH (a:Proposal {{label: $label}})-[s:SIMILAR]->(b:Proposal)
                WHERE a.video IN $videos AND (a.node / {PLACES} * {1 << 32} + b.node / {PLACES}) IN $keys DELETE s""",
                {"label": label, "videos": sorted({first.video for first, _ in pairs}), "keys": keys},
            ),
            ("MATCH (:Video)-[c:COMPARED]->(:Video) WHERE c.pair IN $keys DELETE c", {"keys": keys}),
        )


def _execute(connection: ladybug.Connection, cypher: str, parameters: Mapping[str, Any]) -> ladybug.QueryResult:
    result = connection.execute(with_types_quoted(cypher), dict(parameters))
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


@contextmanager
def _reporting(limit: Limit | None = None) -> Iterator[None]:
    try:
        yield
    except (RuntimeError, MemoryError) as error:
        message = first_line(error)
        if limit and message.startswith("Interrupted"):
            raise UsageError(limit.overdue) from None
        if "read-only" in message:
            raise UsageError("Queries only read the graph, and this one writes") from None
        if message.startswith(("Parser exception", "Binder exception", "Catalog exception", "Conversion exception")):
            raise UsageError(f"Invalid Cypher: {message}") from None
        if lacks_memory(error):
            advice = "narrow the query" if limit else "give it more, raise `ulimit -v`, or use Neo4j"
            raise TubegraphError(f"The embedded graph ran out of memory; {advice}") from None
        raise TubegraphError(f"The embedded graph failed: {message}") from None
