"""Telling cuts of the same footage, which agree on their background whatever the actor does."""

import numpy as np

from tubegraph.core.arrays import Flags, Floats

SAME = 0.85  # the least cosine; benchmarks/footage.py measures how often it is right


def same_footage(looks_a: Floats, looks_b: Floats) -> Flags:
    """For each look of `looks_a` (rows) and of `looks_b` (columns), whether they show the same scene."""
    return np.atleast_2d(looks_a) @ np.atleast_2d(looks_b).T >= SAME
