"""Further instances, found by solving again without what overlaps the earlier picks."""

from collections.abc import Collection

import numpy as np

from tubegraph.core.arrays import Flags, Floats
from tubegraph.solver.field import Field
from tubegraph.solver.gmcp.problem import NONE
from tubegraph.solver.plan import Plan

STRONG_OVERLAP = 0.2
MOST_INSTANCES = 50
# What a further instance needs, as shares of the first's score and of the class's usual agreement.
WINDOW_SCORE, WINDOW_AGREEMENT = 0.8, 0.75
TRACK_ACTIVITY, TRACK_AGREEMENT = 0.48, 0.85
# Someone seen beside the actor for under `PROOF` steps is a bystander, unless nearly as active and not in a crowd.
PROOF, UNPROVEN_ACTIVITY, CROWD = 45, 0.85, 4
LEAST_SURENESS, LEAST_STEPS = 0.7, 10
ANY_SHARE = 0.95  # of the first's score and agreement, for proposals that are not tracks of people


def pick_instances(plan: Plan, agreement: Floats, settled: Collection[int], count: int | None) -> list[list[int]]:
    """The nodes of each video that is not `settled`, in the order found. `count` is how many, if the user knows."""
    field, choice = plan.field, plan.choice
    picks: list[list[int]] = [[] for _ in choice]
    open_nodes = plan.allowed & ~np.isin(field.video, list(settled))
    if count is None:
        for first in choice[choice != NONE]:
            open_nodes[field.nodes(field.video[first])] &= _plausible(field, first, agreement)
    for left in reversed(range(count or MOST_INSTANCES)):
        for video, node in enumerate(choice):
            if node != NONE and video not in settled:
                picks[video].append(int(node))
                open_nodes[field.nodes(video)] &= ~rivals(plan, node)
        if not left or not open_nodes.any():
            break
        choice = field.clique(open_nodes, fixed=plan.choice)
    return picks


def _plausible(field: Field, first: int, agreement: Floats) -> Flags:
    """Which nodes of a video have the evidence to be instances besides its first."""
    nodes, timelines = field.nodes(field.video[first]), field.timelines[field.video[first]]
    own, agreement = field.own[nodes], agreement[nodes]
    if timelines is None:
        return (own >= ANY_SHARE * field.own[first]) & (agreement >= ANY_SHARE * agreement[field.place(first)])
    sure = timelines.sureness[timelines.track] >= LEAST_SURENESS
    if not field.whole[first]:
        return sure & (own >= WINDOW_SCORE * field.own[first]) & (agreement >= WINDOW_AGREEMENT)
    starts, ends = field.graph.first_frame, field.graph.last_frame
    steps = (ends[nodes] - starts[nodes] + 1) / timelines.step
    shared = (np.minimum(ends[nodes], ends[first]) - np.maximum(starts[nodes], starts[first])) / timelines.step
    beside, activity = shared > steps / 2, timelines.activity[timelines.track]
    usual = activity[field.place(first)]
    active = activity >= TRACK_ACTIVITY * usual
    crowded = (active & beside & field.whole[nodes]).sum() >= CROWD
    active &= ~beside | (steps >= PROOF) | ((activity >= UNPROVEN_ACTIVITY * usual) & ~crowded)
    alike = agreement >= TRACK_AGREEMENT * min(agreement[field.place(first)], 1)
    return sure & active & alike & (steps >= LEAST_STEPS)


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
