"""What bounding the edges costs in accuracy, on classes small enough to be stored whole.

python benchmarks/bounded_edges.py PROJECT TRUTH.json

The project is only read. Each class is linked and solved again in a temporary graph, under each budget.
"""

import argparse
import sys
import tempfile
from dataclasses import replace
from functools import cache
from pathlib import Path
from statistics import fmean

from tubegraph import Project
from tubegraph.cli.common import print_rows
from tubegraph.evaluation.truth import read_truth
from tubegraph.graphstore.linking import update_classes
from tubegraph.graphstore.parameters import BUDGET, Budget
from tubegraph.graphstore.store import open_store
from tubegraph.methods.registry import method_for
from tubegraph.solver.classes import ClassSolver

BUDGETS = {
    "complete": Budget(videos=sys.maxsize, cells=sys.maxsize),
    "default": BUDGET,
    "bounded": replace(BUDGET, videos=0, cells=0),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("project", type=Path)
    parser.add_argument("truth", type=Path)
    arguments = parser.parse_args()
    project, truth = Project(arguments.project), read_truth(arguments.truth)
    settings, load = project.settings, cache(project.record)
    method = method_for(settings, project.folder)
    matcher = method.matcher
    rows = []
    for name, budget in BUDGETS.items():
        edges, by_class = 0, []
        for label, videos in project.classes().items():
            with tempfile.TemporaryDirectory() as folder, open_store(None, Path(folder), "", matcher.terms) as store:
                update_classes(store, {label: dict.fromkeys(videos, "key")}, load, matcher, budget=budget)
                graph = store.read_class(label)
            verdicts = ClassSolver(graph, load, {}, settings.of_class(label), method).solve().verdicts
            edges += graph.similar.nnz // 2
            overlaps = [
                max((top.tube.overlap(true) for top in verdict.instances[:1] for true in truth[video]), default=0.0)
                for video, verdict in verdicts.items()
                if truth.get(video)
            ]
            by_class += [fmean(overlaps)] if overlaps else []
        rows.append({"graph": name, "edges": edges, "mean overlap": round(100 * fmean(by_class), 2)})
    print_rows(rows, "table")


if __name__ == "__main__":
    main()
