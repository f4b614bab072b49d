"""The graph as a NetworkX object."""

from collections.abc import Iterable

import networkx as nx

from tubegraph.core.names import known_classes
from tubegraph.graphstore.base import GraphStore


def to_networkx(store: GraphStore, labels: Iterable[str] | None = None) -> "nx.Graph[str]":
    """The proposals of these classes, or of all, by id. An edge's `type` is SIMILAR or OVERLAPS."""
    graph: nx.Graph[str] = nx.Graph()
    known = store.labels()
    for label in known if labels is None else known_classes(labels, known):
        named = {"label": label}
        for row in store.query("MATCH (p:Proposal {label: $label}) RETURN p ORDER BY p.id", named):
            del row["p"]["node"]  # It depends on the order in which the videos were added.
            graph.add_node(row["p"]["id"], **row["p"])
        for kind in ("SIMILAR", "OVERLAPS"):
            cypher = f"""MATCH (p:Proposal {{label: $label}})-[e:{kind}]->(q:Proposal)
                RETURN p.id AS source, q.id AS target, e ORDER BY source, target"""
            rows = store.query(cypher, named)
            graph.add_edges_from(((row["source"], row["target"], row["e"]) for row in rows), type=kind)
    return graph
