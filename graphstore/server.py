"""The graph in a Neo4j server, which other projects and other data may share."""

import logging
import os
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import chain
from typing import Any

import neo4j
import numpy as np
from neo4j.exceptions import AuthError, DriverError, Neo4jError
from neo4j.graph import Node, Path, Relationship

from tubegraph.core.arrays import Floats, Ints
from tubegraph.core.errors import TubegraphError, UsageError
from tubegraph.graphstore.address import checked_address
from tubegraph.graphstore.base import GraphStore, aliased
from tubegraph.graphstore.cypher import OWNER, confined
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

CONNECT_SECONDS, RETRY_SECONDS = 5, 5

# Each index is on one property, so that it also serves a query pasted into Neo4j Browser.
_SCHEMA = {
    "tubegraph_action": f"CONSTRAINT {{}} FOR (n:Action) REQUIRE (n.{OWNER}, n.name) IS UNIQUE",
    "tubegraph_video": f"CONSTRAINT {{}} FOR (n:Video) REQUIRE (n.{OWNER}, n.id) IS UNIQUE",
    "tubegraph_proposal": f"CONSTRAINT {{}} FOR (n:Proposal) REQUIRE (n.{OWNER}, n.node) IS UNIQUE",
    "tubegraph_instance": f"CONSTRAINT {{}} FOR (n:Instance) REQUIRE (n.{OWNER}, n.node) IS UNIQUE",
    "tubegraph_instance_label": "INDEX {} FOR (n:Instance) ON (n.label)",
    "tubegraph_proposal_id": "INDEX {} FOR (n:Proposal) ON (n.id)",
    "tubegraph_proposal_video": "INDEX {} FOR (n:Proposal) ON (n.video)",
    "tubegraph_proposal_label": "INDEX {} FOR (n:Proposal) ON (n.label)",
}

# The driver warns of each retry, and the last failure is reported in one line anyway.
logging.getLogger("neo4j").addHandler(logging.NullHandler())


class ServerStore(GraphStore):
    """Statements are confined to the project, and may run twice: the driver retries a failed transaction."""

    batch_edges = 20_000

    def __init__(self, address: str, project_id: str, read_only: bool) -> None:
        self._address = checked_address(address)
        self._project = project_id
        self._read_only = read_only
        password = os.environ.get("NEO4J_PASSWORD")
        with self._reporting():
            self._driver = neo4j.GraphDatabase.driver(
                self._address,
                auth=(os.environ.get("NEO4J_USERNAME", "neo4j"), password) if password else None,
                connection_timeout=CONNECT_SECONDS,
                connection_acquisition_timeout=2 * CONNECT_SECONDS,
                max_transaction_retry_time=RETRY_SECONDS,
                notifications_min_severity="OFF",
                telemetry_disabled=True,
            )
            try:
                self._driver.verify_connectivity()
                if not read_only:
                    self._create_schema()
            except BaseException:
                self._driver.close()
                raise

    def _create_schema(self) -> None:
        present = {record["name"] for record in self._driver.execute_query("SHOW INDEXES YIELD name").records}
        for name in _SCHEMA.keys() - present:
            self._driver.execute_query("CREATE " + _SCHEMA[name].format(f"{name} IF NOT EXISTS"))
        if _SCHEMA.keys() - present:
            self._driver.execute_query("CALL db.awaitIndexes()")

    @contextmanager
    def _reporting(self, limit: Limit | None = None) -> Iterator[None]:
        try:
            yield
        except AuthError:
            message = f"Neo4j at {self._address} refused the sign-in; check NEO4J_USERNAME and NEO4J_PASSWORD"
            raise TubegraphError(message) from None
        except Neo4jError as error:
            reason = str(error.message).strip().partition("\n")[0]
            if limit and "TransactionTimedOut" in str(error.code):
                raise UsageError(limit.overdue) from None
            if error.code == "Neo.ClientError.Statement.AccessMode":
                raise UsageError("Queries only read the graph, and this one writes") from None
            if str(error.code).startswith("Neo.ClientError.Statement."):
                raise UsageError(f"Invalid Cypher: {reason}") from None
            raise TubegraphError(f"Neo4j at {self._address} failed: {reason}") from None
        except (DriverError, OSError) as error:
            reason = str(error).strip().partition("\n")[0]
            raise TubegraphError(f"Cannot reach Neo4j at {self._address}; is it running? ({reason})") from None

    def close(self) -> None:
        self._driver.close()

    def _session(self, **options: Any) -> neo4j.Session:
        """With shared bookmarks, so that on a cluster of servers a read sees the last write."""
        return self._driver.session(bookmark_manager=self._driver.execute_query_bookmark_manager, **options)

    def _run(self, transaction: neo4j.ManagedTransaction, statements: Sequence[Statement]) -> list[neo4j.Record]:
        records: list[neo4j.Record] = []
        for cypher, parameters in statements:
            records = list(transaction.run(cypher, {**parameters, OWNER: self._project}))
        return records

    def _records(self, cypher: str, parameters: Mapping[str, Any]) -> list[neo4j.Record]:
        with self._reporting(), self._session(fetch_size=-1) as session:
            return session.execute_read(self._run, [(cypher, parameters)])

    def _read(self, cypher: str, parameters: Mapping[str, Any]) -> list[Row]:
        return [_row(record) for record in self._records(confined(cypher), parameters)]

    def table(self, match: str, parameters: Mapping[str, Any], **columns: str) -> list[Row]:
        """As one record, since the driver spends as long on a record as on hundreds of values."""
        cypher = f"{match} WITH {aliased(columns)} RETURN collect([{', '.join(columns)}])"
        return [dict(zip(columns, row, strict=True)) for row in self._records(confined(cypher), parameters)[0][0]]

    def write(self, *statements: Statement) -> list[Row]:
        self._check_writable()
        if not statements:
            return []
        statements = tuple((confined(cypher), parameters) for cypher, parameters in statements)
        with self._reporting(), self._session() as session:
            return [_row(record) for record in session.execute_write(self._run, statements)]

    def _limited(self, cypher: str, parameters: Mapping[str, Any], write: bool, limit: Limit) -> list[Row]:
        """Not retried, since what exhausts the server once would again."""
        if write:
            self._check_writable()
        mode, start = neo4j.WRITE_ACCESS if write else neo4j.READ_ACCESS, time.monotonic()
        with (
            self._reporting(limit),
            self._session(default_access_mode=mode) as session,
            session.begin_transaction(timeout=limit.seconds) as transaction,
        ):
            records = transaction.run(confined(cypher), {**parameters, OWNER: self._project})
            return limit.collect(map(_row, records), start)

    def for_each(self, rows: Sequence[Row], cypher: str) -> list[Statement]:
        if not rows:
            return []
        columns = aliased({name: f"row.{name}" for name in rows[0]})
        return [(f"UNWIND $rows AS row WITH {columns} {cypher}", {"rows": list(rows)})]

    def _read_edges(self, label: str, kind: str, value: str) -> tuple[Ints, Ints, Floats]:
        records = self._records(
            # A record for 8 videos. Confined by hand, at one end only: the other would cost a read for each edge.
            f"""MATCH (p:Proposal {{label: $label, {OWNER}: ${OWNER}}})
            WITH p.node / {8 * PLACES} AS part, collect(p) AS nodes
            CALL (nodes) {{
                UNWIND nodes AS a
                CALL (a) {{
                    MATCH (a)-[e:{kind}]->(b) RETURN collect(b.node) AS ends, collect(coalesce(e.{value}, 0)) AS own
                }}
                RETURN collect(a.node) AS sources, collect(ends) AS targets, collect(own) AS values
            }}
            RETURN sources, targets, values""",
            {"label": label},
        )
        sources, targets, values = ([item for record in records for item in record[column]] for column in range(3))
        return (
            np.repeat(np.array(sources, np.int64), list(map(len, targets))),
            np.fromiter(chain.from_iterable(targets), np.int64),
            np.fromiter(chain.from_iterable(values), np.float32),
        )

    def clear(self) -> None:
        for label in self.labels():
            self.set_complete(label, False)
        # Were this cut short, the next update must not trust what is left.
        self.write(("MATCH (:Video)-[s:SHOWS]->(:Action) SET s.key = ''", {}))
        proposals = ["(it:Instance)", "(:Proposal)-[it]->()", "(it:Proposal)"]
        for pattern in [*proposals, "(:Video)-[it:COMPARED|RESEMBLES]->()", "(it:Video)", "(it:Action)"]:
            cypher = f"MATCH {pattern} WITH it LIMIT {self.batch_edges} DETACH DELETE it RETURN count(*) AS deleted"
            while self.write((cypher, {}))[0]["deleted"]:
                pass

    def add_groups(self, groups: Sequence[Group]) -> None:
        rows = [
            {
                "video": group.member.video,
                "label": group.member.label,
                "group": f"Video_{group.member.number}",
                "shows": shows_properties(group.member),
                "proposals": proposal_properties(group),
                **_edge_lists(group.overlaps),
            }
            for group in groups
        ]
        cypher = f"""UNWIND $rows AS row
            MATCH (action:Action {{name: row.label}})
            MERGE (v:Video {{id: row.video}})
            WITH action, row, v WHERE NOT EXISTS {{ MATCH (v)-[:SHOWS]->(action) }}
            CREATE (v)-[shows:SHOWS]->(action) SET shows = row.shows
            WITH row, v
            CALL (row, v) {{
                UNWIND row.proposals AS properties
                CREATE (p:Proposal:$(row.group))-[:IN]->(v) SET p += properties
                RETURN collect(p) AS nodes
            }}
            WITH row, nodes AS sources, nodes AS targets
            {_create_edges("OVERLAPS", ["iou"])}"""
        self.write((cypher, {"rows": rows}))

    def add_comparisons(self, comparisons: Sequence[Comparison]) -> None:
        rows = [
            {"first": c.first.video, "second": c.second.video} | compared_properties(c) | _edge_lists(c.similar)
            for c in comparisons
        ]
        names = sorted({name for comparison in comparisons for name in comparison.similar.values})
        cypher = f"""UNWIND $rows AS row
            MATCH (v:Video {{id: row.first}}), (w:Video {{id: row.second}})
            WHERE NOT EXISTS {{ MATCH (v)-[:COMPARED {{pair: row.pair}}]->(w) }}
            CREATE (v)-[:COMPARED {{label: row.label, rule: row.rule, pair: row.pair}}]->(w)
            WITH row,
                COLLECT {{ MATCH (v)<-[:IN]-(p) WHERE p.label = row.label RETURN p ORDER BY p.place }} AS sources,
                COLLECT {{ MATCH (w)<-[:IN]-(p) WHERE p.label = row.label RETURN p ORDER BY p.place }} AS targets
            {_create_edges("SIMILAR", names)}"""
        self.write((cypher, {"rows": rows}))

    def remove_comparisons(self, label: str, pairs: Sequence[tuple[Member, Member]]) -> None:
        rows = [{"first": a.video, "second": b.video, "pair": pair_key(a, b), "number": b.number} for a, b in pairs]
        cypher = f"""UNWIND $rows AS row
            MATCH (v:Video {{id: row.first}})-[c:COMPARED {{pair: row.pair}}]->() DELETE c
            WITH row, v MATCH (v)<-[:IN]-(a {{label: $label}})-[s:SIMILAR]->(b) WHERE b.node / {PLACES} = row.number
            DELETE s"""
        self.write((cypher, {"label": label, "rows": rows}))


def _edge_lists(edges: Edges) -> Row:
    values = {name: values.tolist() for name, values in edges.values.items()}
    return {"sources": edges.sources.tolist(), "targets": edges.targets.tolist(), "values": values}


def _create_edges(kind: str, names: Sequence[str]) -> str:
    """Ends are taken from lists of nodes by place, which spares two index look-ups for each edge."""
    properties = ", ".join(f"`{name}`: row.values.`{name}`[i]" for name in names)
    return f"""UNWIND range(0, size(row.sources) - 1) AS i
        WITH row, i, sources[row.sources[i]] AS a, targets[row.targets[i]] AS b
        CREATE (a)-[:{kind} {{{properties}}}]->(b)"""


def _row(record: neo4j.Record) -> Row:
    return {name: _plain(value) for name, value in dict(record).items()}


def _plain(value: Any) -> Any:
    """A node or an edge becomes its properties, and a path its nodes and its edges."""
    if isinstance(value, Node | Relationship):
        return {name: item for name, item in value.items() if name != OWNER}
    if isinstance(value, Path):
        return {"nodes": _plain(list(value.nodes)), "edges": _plain(list(value.relationships))}
    if isinstance(value, list):
        return [_plain(item) for item in value]
    if isinstance(value, dict):
        return {name: _plain(item) for name, item in value.items()}
    return value
