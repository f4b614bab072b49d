"""The search that the product uses."""

import numpy as np
from numba import njit

from tubegraph.core.arrays import Floats, Ints
from tubegraph.solver.clique import Problem
from tubegraph.solver.gains import Packed, blank, pack, strongest, swap, unpack
from tubegraph.solver.swaps import climb

STARTS = 64


def best_clique(problem: Problem) -> Ints:
    """The best choice found: the same on every run, and never worse than `single_swaps`."""
    packed = pack(problem)
    best, field = blank(packed)
    most = climb(packed, best, field)
    random = np.random.default_rng(0)
    for seed in random.permutation(len(field))[:STARTS]:
        choice, field = blank(packed)
        value = _grow(packed, choice, field, seed, random.permutation(len(choice)))
        if value > most + packed.tolerance:
            best, most = choice, value
    return unpack(problem, packed, best)


@njit(cache=True)
def _grow(packed: Packed, choice: Ints, field: Floats, seed: int, order: Ints) -> float:
    value: float = swap(packed, choice, field, seed)
    moved = True
    while moved:
        moved = False
        for group in order:
            node = strongest(packed, field, group)
            if choice[group] < 0 or field[node] > field[choice[group]] + packed.tolerance:
                value += swap(packed, choice, field, node)
                moved = True
    return value
