"""Writing the graph as GraphML."""

from pathlib import Path

import networkx as nx

from tubegraph.exchange.dataset import OTHER_CLASS, check_classes, check_printable, write_lines
from tubegraph.exchange.folder import building
from tubegraph.exchange.options import ExportOptions, ExportReport

USAGE = """\
`graph.graphml` opens in Gephi, Cytoscape and NetworkX. Its nodes are proposals, with `selected` on those that became
tubes. An edge's `type` is SIMILAR, between videos, or OVERLAPS, within one."""


def export_graph(graph: "nx.Graph[str]", out: Path, options: ExportOptions) -> ExportReport:
    """Write the graph, which loses its empty properties and the classes that were not asked for."""
    options.check_applies("graphml", ("classes",))
    labels = dict(graph.nodes(data="label"))
    check_classes(options.classes, set(labels.values()))
    others = [node for node, label in labels.items() if options.classes and label not in options.classes]
    left_out = {graph.nodes[node]["video"]: OTHER_CLASS for node in others}
    graph.remove_nodes_from(others)
    check_printable(graph)
    # GraphML has no null.
    for *_, properties in (*graph.nodes(data=True), *graph.edges(data=True)):
        for name in [name for name, value in properties.items() if value is None]:
            del properties[name]
    summary = f"{graph.number_of_nodes()} proposals and {graph.number_of_edges()} edges"
    with building(out) as folder:
        nx.write_graphml(graph, folder / "graph.graphml")
        write_lines(folder / "README.md", ["# Tubegraph export: graphml", "", f"{summary}.", "", USAGE])
    return ExportReport(out, summary, left_out)
