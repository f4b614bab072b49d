"""Which nodes have the evidence to be further instances."""

import numpy as np

from tubegraph.core.arrays import Flags, Floats
from tubegraph.methods.people.timelines import Timelines
from tubegraph.solver.candidates import Candidates

# What a further instance needs, as shares of the first's score and of the class's usual agreement.
WINDOW_SCORE, WINDOW_AGREEMENT = 0.8, 0.75
TRACK_ACTIVITY, TRACK_AGREEMENT = 0.48, 0.85
# Someone seen beside the actor for under `PROOF` steps is a bystander, unless nearly as active and not in a crowd.
PROOF, UNPROVEN_ACTIVITY, CROWD = 45, 0.85, 4
LEAST_SURENESS, LEAST_STEPS = 0.7, 10


def plausible(candidates: Candidates, timelines: Timelines, first: int, agreement: Floats) -> Flags:
    """Which nodes of a video have the evidence to be instances besides its first."""
    nodes = candidates.beside(first)
    own, agreement = candidates.own[nodes], agreement[nodes]
    sure = timelines.sureness[timelines.track] >= LEAST_SURENESS
    if not candidates.whole[first]:
        return sure & (own >= WINDOW_SCORE * candidates.own[first]) & (agreement >= WINDOW_AGREEMENT)
    starts, ends = candidates.graph.first_frame, candidates.graph.last_frame
    steps = (ends[nodes] - starts[nodes] + 1) / timelines.step
    shared = (np.minimum(ends[nodes], ends[first]) - np.maximum(starts[nodes], starts[first])) / timelines.step
    beside, activity = shared > steps / 2, timelines.activity[timelines.track]
    usual = activity[candidates.place(first)]
    active = activity >= TRACK_ACTIVITY * usual
    crowded = (active & beside & candidates.whole[nodes]).sum() >= CROWD
    active &= ~beside | (steps >= PROOF) | ((activity >= UNPROVEN_ACTIVITY * usual) & ~crowded)
    alike = agreement >= TRACK_AGREEMENT * min(agreement[candidates.place(first)], 1)
    return sure & active & alike & (steps >= LEAST_STEPS)
