"""Writing the graph as GraphML."""

from pathlib import Path

import networkx as nx

from tubegraph.exchange.dataset import check_printable, write_lines
from tubegraph.exchange.options import ExportReport
from tubegraph.exchange.output_folder import building

USAGE = """\
`graph.graphml` opens in Gephi, Cytoscape and NetworkX. Its nodes are proposals, with `selected` on those that became
tubes. An edge's `type` is SIMILAR, between videos, or OVERLAPS, within one."""


def export_graph(graph: "nx.Graph[str]", out: Path) -> ExportReport:
    """Write the graph, which loses its empty properties."""
    check_printable(graph)
    # GraphML has no null.
    for *_, properties in (*graph.nodes(data=True), *graph.edges(data=True)):
        for name in [name for name, value in properties.items() if value is None]:
            del properties[name]
    summary = f"{graph.number_of_nodes()} proposals and {graph.number_of_edges()} edges"
    with building(out) as folder:
        nx.write_graphml(graph, folder / "graph.graphml")
        write_lines(folder / "README.md", ["# Tubegraph export: graphml", "", f"{summary}.", "", USAGE])
    return ExportReport(out, summary)
