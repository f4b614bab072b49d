"""Further instances, found by solving again without what overlaps the earlier picks."""

from collections.abc import Collection

import numpy as np

from tubegraph.core.arrays import Flags, Floats
from tubegraph.solver.clique import NONE
from tubegraph.solver.plan import Plan

STRONG_OVERLAP = 0.2
MOST_INSTANCES = 50
AS_ACTIVE = 0.75  # a further instance's score, over the first's
AS_ALIKE = 0.75  # and its agreement with the clique


def pick_instances(plan: Plan, agreement: Floats, settled: Collection[int], count: int | None) -> list[list[int]]:
    """The nodes of each video that is not `settled`, in the order found. `count` is how many, if the user knows."""
    field, choice = plan.field, plan.choice
    picks: list[list[int]] = [[] for _ in choice]
    open_nodes = plan.allowed & ~np.isin(field.video, list(settled))
    if count is None:
        first = choice[field.video]
        usual = np.median(agreement[choice[choice != NONE]]) if (choice != NONE).any() else 0
        open_nodes &= field.own >= AS_ACTIVE * field.own[first]
        open_nodes &= agreement >= AS_ALIKE * np.maximum(agreement[first], usual)
    for _ in range(count or MOST_INSTANCES):
        for video, node in enumerate(choice):
            if node != NONE and video not in settled:
                picks[video].append(int(node))
                open_nodes[field.nodes(video)] &= ~rivals(plan, node)
        if not open_nodes.any():
            break
        choice = field.clique(open_nodes, fixed=plan.choice)
    return picks


def rivals(plan: Plan, node: int) -> Flags:
    """Which nodes of its video would show the same instance as this one, itself among them."""
    field, graph = plan.field, plan.field.graph
    video = field.video[node]
    nodes = field.nodes(video)
    row = slice(*graph.overlaps.indptr[node : node + 2])
    same = np.zeros(nodes.stop - nodes.start, bool)
    same[graph.overlaps.indices[row][graph.overlaps.data[row] > STRONG_OVERLAP] - nodes.start] = True
    same[field.place(node)] = True
    if timelines := field.timelines[video]:
        middles = (graph.first_frame[nodes] + graph.last_frame[nodes]) / 2
        length = np.ptp(plan.reach[video]) if plan.reach and not field.whole[node] else np.inf
        close = (np.abs(middles - middles[field.place(node)]) < length) | field.whole[nodes]
        same |= close & (timelines.track == timelines.track[field.place(node)])
    return same
