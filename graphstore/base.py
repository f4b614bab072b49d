"""The graph of a project. Whatever both databases can do in the same Cypher is written here, once."""

from __future__ import annotations

import base64
from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from typing import Any, Self

import numpy as np

from tubegraph.core.arrays import Floats, Ints
from tubegraph.core.errors import TubegraphError, UsageError
from tubegraph.core.graph import ClassGraph
from tubegraph.graphstore.cypher import OWNER, one_query, parameter_names
from tubegraph.graphstore.limits import Limit
from tubegraph.graphstore.rows import PLACES, Comparison, Group, Member, Pair, Row, Statement

_SHOWS = "MATCH (v:Video)-[s:SHOWS]->(:Action {name: $label})"


class GraphStore(ABC):
    """A context manager. Each write is whole or absent after a crash; `linking.update_classes` orders them."""

    batch_edges: int
    """About how many edges one transaction should write or delete."""

    _read_only: bool

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @abstractmethod
    def close(self) -> None: ...

    @abstractmethod
    def clear(self) -> None:
        """Delete all of this project's graph, and nothing else."""

    @abstractmethod
    def add_groups(self, groups: Sequence[Group]) -> None:
        """Add members to their classes, with their proposals."""

    @abstractmethod
    def add_comparisons(self, comparisons: Sequence[Comparison]) -> None:
        """Add SIMILAR edges, and for each pair of videos the COMPARED edge that says they are all there."""

    @abstractmethod
    def _read(self, cypher: str, parameters: Mapping[str, Any]) -> list[Row]:
        """Rows of plain Python values, from a transaction in which the database refuses to write."""

    @abstractmethod
    def write(self, *statements: Statement) -> list[Row]:
        """Run the statements in one transaction, and give the last one's rows."""

    @abstractmethod
    def for_each(self, rows: Sequence[Row], cypher: str) -> list[Statement]:
        """For `write`: run the clauses once for each row, whose columns are their variables."""

    @abstractmethod
    def _limited(self, cypher: str, parameters: Mapping[str, Any], write: bool, limit: Limit) -> list[Row]:
        """`_read` or `write`, given up at the limit."""

    @abstractmethod
    def _read_edges(self, label: str, kind: str, value: str) -> tuple[Ints, Ints, Floats]:
        """The `node` at each end of a class's edges, and one of their properties."""

    def _check_writable(self) -> None:
        if self._read_only:
            raise UsageError("The graph is open for reading only")

    def table(self, match: str, parameters: Mapping[str, Any], **columns: str) -> list[Row]:
        """`_read` of these expressions, each a number, text or null, for many rows."""
        return self._read(f"{match} RETURN {aliased(columns)}", parameters)

    def query(
        self, cypher: str, parameters: Mapping[str, Any], write: bool = False, limited: bool = False
    ) -> list[Row]:
        """Run Cypher, which sees this project alone. A user's own should be `limited`."""
        cypher = one_query(cypher)
        wanted = parameter_names(cypher) - {OWNER}
        if missing := wanted - parameters.keys():
            raise UsageError(f"The query needs the parameter {', '.join(sorted(missing))}")
        if unused := parameters.keys() - wanted:
            raise UsageError(f"The query has no parameter {', '.join(sorted(unused))}")
        if limited:
            return self._limited(cypher, parameters, write, Limit.of(cypher))
        return self.write((cypher, parameters)) if write else self._read(cypher, parameters)

    def labels(self) -> list[str]:
        return sorted(row["name"] for row in self._read("MATCH (a:Action) RETURN a.name AS name", {}))

    def is_current(self, label: str) -> bool:
        return label in self.current([label])

    def current(self, labels: Collection[str]) -> set[str]:
        """Those that are in the graph, whose last update came to an end, and that have lost no node since."""
        complete = {row["name"] for row in self._read("MATCH (a:Action) WHERE a.complete RETURN a.name AS name", {})}
        return complete.intersection(labels).difference(self.damaged(labels))

    def damaged(self, labels: Collection[str]) -> dict[str, set[str]]:
        """By class, the videos that lost a node to someone's own Cypher. A gap would shift their proposals' places."""
        if not labels:
            return {}
        named = {"labels": list(labels)}
        shows = "MATCH (v:Video)-[s:SHOWS]->(a:Action) WHERE a.name IN $labels"
        nodes = "MATCH (p:Proposal) WHERE p.label IN $labels"
        expected, found = (
            {(row["name"], row["video"], row["n"]) for row in rows if row["n"]}
            for rows in (
                self.table(shows, named, name="a.name", video="v.id", n="s.proposals"),
                self.table(nodes, named, name="p.label", video="p.video", n="count(*)"),
            )
        )
        videos: dict[str, set[str]] = {}
        for label, video, _ in expected ^ found:
            videos.setdefault(label, set()).add(video)
        return videos

    def read_class(self, label: str) -> ClassGraph:
        from scipy.sparse import csr_array

        if not self.is_current(label):
            raise TubegraphError(f"The graph lacks all or part of the class {label!r}; run `tubegraph solve`")
        videos = self._numbers(label)
        rank = np.zeros(max(videos.values(), default=0) + 1, np.int32)
        rank[list(videos.values())] = np.arange(len(videos))
        found = self._read(
            """MATCH (p:Proposal {label: $label}) RETURN collect(p.node) AS node, collect(p.score) AS score,
            collect(p.first_frame) AS first, collect(p.last_frame) AS last""",
            {"label": label},
        )[0]
        nodes, first, last = (np.array(found[name] or [], np.int64) for name in ("node", "first", "last"))
        owners = rank[nodes // PLACES]
        order = np.lexsort((nodes, owners))
        starts = np.searchsorted(owners[order], np.arange(len(videos) + 1))
        shifts = starts[rank] - np.arange(len(rank)) * PLACES

        def matrix(kind: str, value: str) -> csr_array:
            *ends, values = self._read_edges(label, kind, value)
            rows, columns = ((end + shifts[end // PLACES]).astype(np.int32) for end in ends)
            half = csr_array((values.astype(np.float32), (rows, columns)), shape=(len(nodes), len(nodes)))
            return csr_array(half + half.T)

        return ClassGraph(
            label,
            list(videos),
            starts,
            np.array(found["score"] or [], np.float64)[order],
            first[order],
            last[order],
            matrix("SIMILAR", "weight"),
            matrix("OVERLAPS", "iou"),
        )

    def setting(self, kind: str, key: str, rows: Sequence[Row]) -> list[Statement]:
        """For `write`: give the node of this kind that has each row's `key` the row's other properties."""
        changes = ", ".join(f"n.{name} = {name}" for row in rows[:1] for name in row if name != key)
        return self.for_each(rows, f"MATCH (n:{kind} {{{key}: {key}}}) SET {changes}")

    def joining(self, kind: str, rows: Sequence[Row]) -> list[Statement]:
        """For `write`: an edge of this kind from each row's `video` to its `other`, with the row's other properties."""
        names = [name for row in rows[:1] for name in row if name not in ("video", "other")]
        ends = f"MATCH (a:Video {{id: video}}) WITH a, other, {', '.join(names)} MATCH (b:Video {{id: other}})"
        return self.for_each(rows, f"{ends} CREATE (a)-[:{kind} {{{', '.join(f'{it}: {it}' for it in names)}}}]->(b)")

    def summing_up(self, videos: Sequence[str]) -> Statement:
        """For `write`: a video is flagged, or reviewed, if it is in any of its classes."""
        cypher = """MATCH (v:Video)-[s:SHOWS]->(:Action) WHERE v.id IN $videos
            WITH v, max(CASE WHEN s.flagged THEN 1 ELSE 0 END) AS flags,
                max(CASE WHEN s.reviewed THEN 1 ELSE 0 END) AS reviews
            SET v.flagged = flags > 0, v.reviewed = reviews > 0"""
        return cypher, {"videos": list(videos)}

    def _numbers(self, label: str) -> dict[str, int]:
        rows = self.table(_SHOWS, {"label": label}, video="v.id", number="s.number")
        return dict(sorted((row["video"], row["number"]) for row in rows))

    def members(self, label: str) -> dict[str, Member]:
        columns = {name: f"s.{name}" for name in ("number", "key", "fingerprint", "look", "proposals")}
        rows = self.table(_SHOWS, {"label": label}, video="v.id", **columns)
        for row in rows:
            row["look"] = np.frombuffer(base64.b64decode(row["look"]), "<f4")
        return {row["video"]: Member(**row, label=label) for row in rows}

    def next_number(self) -> int:
        cypher = "MATCH (:Video)-[s:SHOWS]->(:Action) RETURN max(s.number) AS last"
        return int(self._read(cypher, {})[0]["last"] or 0) + 1

    def comparisons(self, label: str) -> dict[Pair, str]:
        """The pairs of members whose edges are in the graph, with the rule that made them."""
        rows = self._read(
            """MATCH (:Video)-[c:COMPARED {label: $label}]->(:Video)
            RETURN c.rule AS rule, collect(c.pair) AS pairs""",
            {"label": label},
        )
        return {divmod(pair, 1 << 32): row["rule"] for row in rows for pair in row["pairs"]}

    def look_alikes(self, label: str) -> set[tuple[str, str]]:
        cypher = "MATCH (a:Video)-[:LOOKS_LIKE {label: $label}]->(b:Video) RETURN a.id AS a, b.id AS b"
        return {(row["a"], row["b"]) for row in self._read(cypher, {"label": label})}

    def set_complete(self, label: str, complete: bool) -> None:
        self.write(
            ("MERGE (a:Action {name: $label}) SET a.complete = $complete", {"label": label, "complete": complete})
        )

    @abstractmethod
    def remove_comparisons(self, label: str, pairs: Sequence[tuple[Member, Member]]) -> None:
        """Delete the SIMILAR and COMPARED edges between each pair."""

    def remove_members(self, label: str, videos: Sequence[str]) -> None:
        """Delete members with all their edges, and their videos unless another class has them."""
        named = {"videos": list(videos)}
        both = {"label": label, **named}
        self.write(
            ("MATCH (i:Instance {label: $label}) WHERE i.video IN $videos DETACH DELETE i", both),
            ("MATCH (p:Proposal {label: $label}) WHERE p.video IN $videos DETACH DELETE p", both),
            *(
                (f"MATCH {pattern} WHERE v.id IN $videos AND e.label = $label DELETE e", both)
                for kind in ("COMPARED", "LOOKS_LIKE")
                for pattern in (f"(v:Video)-[e:{kind}]->(:Video)", f"(v:Video)<-[e:{kind}]-(:Video)")
            ),
            ("MATCH (v:Video)-[s:SHOWS]->(:Action {name: $label}) WHERE v.id IN $videos DELETE s", both),
            (
                """MATCH (v:Video) WHERE v.id IN $videos AND NOT EXISTS { MATCH (v)-[:SHOWS]->(:Action) }
                DETACH DELETE v""",
                named,
            ),
            self.summing_up(videos),
        )

    def remove_action(self, label: str) -> None:
        nodes = "(n:Instance {label: $label})", "(n:Action {name: $label})"
        self.write(*((f"MATCH {node} DETACH DELETE n", {"label": label}) for node in nodes))


def aliased(columns: Mapping[str, str]) -> str:
    return ", ".join(f"{expression} AS {name}" for name, expression in columns.items())
