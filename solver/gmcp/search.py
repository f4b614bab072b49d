"""The product's search: many starts, the best of them annealed and tabu-searched, and all of those merged."""

import math

import numpy as np

from tubegraph.core.arrays import Floats, Ints
from tubegraph.solver.gmcp import moves
from tubegraph.solver.gmcp.gains import Packed, adopt, blank, pack, unpack
from tubegraph.solver.gmcp.parameters import SEARCH, SearchParameters
from tubegraph.solver.gmcp.problem import Problem
from tubegraph.solver.gmcp.swaps import climb


def best_clique(problem: Problem, parameters: SearchParameters = SEARCH) -> Ints:
    """The best choice found: the same on every run, and never worse than `single_swaps`."""
    packed = pack(problem)
    best, best_field = blank(packed)
    climb(packed, best, best_field)
    if len(best) == len(packed.unary):
        return unpack(problem, packed, best)

    random = np.random.default_rng(0)
    starts = _starts(packed, random, parameters.starts)
    cooling, brief_cooling = np.geomspace(*parameters.cooling), np.geomspace(*parameters.brief_cooling)
    for start in starts:
        moves.merge(packed, best, best_field, start)
    noise = random.gumbel(size=2 * len(packed.unary) + len(cooling))

    def anneal(choice: Ints, field: Floats, temperatures: Floats) -> None:
        shifts = random.integers(len(noise) - len(field), size=len(temperatures))
        moves.anneal(packed, choice, field, temperatures, noise, shifts)
        moves.settle(packed, choice, field)

    afforded = min(parameters.effort // len(packed.unary) ** 2, 2 * len(best))
    for turn in range(max(parameters.fewest_finalists, afforded)):
        choice, field = blank(packed)
        adopt(packed, choice, field, starts[turn % len(starts)])
        lead = _usual_lead(packed, choice, field)
        anneal(choice, field, lead * cooling)
        moves.wander(packed, choice, field, random.integers(*parameters.tabu_bans, size=parameters.tabu_steps))
        moves.merge(packed, best, best_field, choice)
        # A brief anneal strays in small patches only, of which the merge keeps the good ones.
        for _ in range(parameters.reheats):
            choice, field = best.copy(), best_field.copy()
            anneal(choice, field, lead * brief_cooling)
            moves.merge(packed, best, best_field, choice)
    moves.settle(packed, best, best_field)
    return unpack(problem, packed, best)


def _starts(packed: Packed, random: np.random.Generator, count: int) -> list[Ints]:
    """Different local optima, each grown from one node; the best first."""
    values: dict[tuple[int, ...], float] = {}
    nodes = random.permutation(len(packed.unary))
    for first in range(0, len(nodes), math.ceil(len(nodes) / count)):
        # In full, the unary terms would drown the first few edges, and every seed would grow the same way.
        withheld = packed.unary * random.random()
        choice, field = blank(packed)
        field -= withheld
        value = moves.grow(packed, choice, field, np.roll(nodes, -first)) + withheld[choice].sum()
        field += withheld
        value += moves.settle(packed, choice, field)
        values[tuple(choice.tolist())] = value
    return [np.array(start) for start in sorted(values, key=lambda start: -values[start])]


def _usual_lead(packed: Packed, choice: Ints, field: Floats) -> float:
    """The median loss of a group's cheapest swap, where it has one that loses."""
    losses = field[choice][packed.group] - field
    cheapest = np.minimum.reduceat(np.where(losses > packed.tolerance, losses, np.inf), packed.starts[:-1])
    cheapest = cheapest[np.isfinite(cheapest)]
    return float(np.median(cheapest)) if len(cheapest) else 0.0
