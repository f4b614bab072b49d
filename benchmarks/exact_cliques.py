"""Clique problems solved by toulbar2, an exact solver for cost function networks."""

import time
from itertools import pairwise

import numpy as np
from pytoulbar2 import CFN

from tubegraph.solver.gmcp.problem import Problem

# toulbar2 counts in whole numbers of this many decimal places.
DECIMALS = 7
# Values that differ by less than this share are the same, given that rounding.
SLACK = 1e-6


def network(problem: Problem) -> CFN:
    """The problem as costs to minimise, with a table for each pair of groups that has an edge."""
    costs = CFN(resolution=DECIMALS)
    starts = problem.starts
    spans = [slice(*span) for span in pairwise(starts)]
    for group, span in enumerate(spans):
        costs.AddVariable(f"g{group}", range(span.stop - span.start))
        costs.AddFunction([group], (-problem.unary[span]).tolist())
    for group, span in enumerate(spans):
        rows = problem.weights[span]
        others = np.unique(np.searchsorted(starts, rows.indices, side="right") - 1)
        table = -rows.toarray()
        for other in others[others > group].tolist():
            costs.AddFunction([group, other], table[:, spans[other]].ravel().tolist())
    return costs


def optimum(problem: Problem, known: float) -> float:
    """The value that is proven best. One that is `known` to be reachable shortens the proof."""
    costs = network(problem)
    costs.UpdateUB(-known + 100 * SLACK * abs(known))
    return problem.value(problem.starts[:-1] + np.array(costs.Solve()[0]))


def race(problem: Problem, value: float, cap: int) -> tuple[float, float]:
    """The CPU seconds until toulbar2 reaches `value` or `cap`, its loading aside, and the best value that it had."""
    costs = network(problem)
    # The value at which it stops. Solve's own `bestSol` raises AttributeError in this release of pytoulbar2.
    costs.Option.vnsOptimum = costs.CFN.wcsp.DoubletoCost(-value + SLACK * abs(value))
    began = time.process_time()
    found = costs.Solve(timeLimit=cap)
    seconds = time.process_time() - began
    return seconds, problem.value(problem.starts[:-1] + np.array(found[0])) if found else -np.inf
