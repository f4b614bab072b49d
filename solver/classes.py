"""Solving one class: from its graph and pins to a verdict for each video."""

from collections.abc import Callable, Mapping

import numpy as np

from tubegraph.core.graph import ClassGraph
from tubegraph.core.pins import Pin
from tubegraph.core.records import Record
from tubegraph.core.results import Instance, Verdict
from tubegraph.core.settings import Settings
from tubegraph.solver.clique import Problem
from tubegraph.solver.search import best_clique

VERSION = "1"
ALPHA = 0.07


def solve_class(
    graph: ClassGraph,
    load: Callable[[str], Record],
    pins: Mapping[str, Pin],
    settings: Settings,
    matching: bool = True,
) -> dict[str, Verdict]:
    """Pick the tubes of a class. Without `matching`, each video has only its own evidence."""
    count = len(graph.videos)
    weights = graph.similar * (2.0 if matching else 0.0)
    choice = best_clique(Problem(graph.starts, ALPHA * max(count - 1, 1) * graph.score, weights, None))
    verdicts = {}
    for number, video in enumerate(graph.videos):
        if video in pins:
            tubes = [pinned.tube for pinned in pins[video].tubes if pinned.tube is not None]
            verdicts[video] = Verdict(tuple(Instance(graph.label, tube, 1.0, pinned=True) for tube in tubes))
            continue
        record = load(video)
        start, end = graph.starts[number : number + 2]
        order = sorted(range(start, end), key=lambda node: (node != choice[number], -graph.score[node]))[:4]
        found = []
        for node in order:
            own = float(graph.score[node])
            agreement = float(graph.similar[[node]][:, choice[choice >= 0]].sum() / max(count - 1, 1))
            tube = record.proposals.tubes[node - start].grown(settings.margin, record.info.width, record.info.height)
            evidence = {"own": own, "agreement": agreement, "lead": own - float(np.min(graph.score[order]))}
            found.append(Instance(graph.label, tube, own, proposal=int(node - start), evidence=evidence))
        verdicts[video] = Verdict(tuple(found[:1]), tuple(found[1:]))
    return verdicts
