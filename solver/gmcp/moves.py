"""The moves of the search. Each changes a choice and its fields in place."""

import numpy as np
from numba import njit

from tubegraph.core.arrays import Floats, Ints
from tubegraph.solver.gmcp.gains import Packed, adopt, strongest, swap
from tubegraph.solver.gmcp.problem import NONE


@njit(cache=True)
def grow(packed: Packed, choice: Ints, field: Floats, seeds: Ints) -> float:
    """Fill a blank choice outward from a seed, each group taking the node that suits those before it.

    `seeds` are all nodes in some order: where the edges lead no further, the next one starts afresh.
    Returns the value of the choice.
    """
    queue, queued = np.empty(len(choice), np.int64), np.zeros(len(choice), np.bool_)
    count, used, gain = 0, 0, 0.0
    for done in range(len(choice)):
        if done < count:
            node = strongest(packed, field, queue[done])
        else:
            while queued[packed.group[seeds[used]]]:
                used += 1
            node = seeds[used]
            queued[packed.group[node]] = True
            count += 1
        gain += swap(packed, choice, field, node)
        if count < len(choice):
            for edge in range(packed.rows[node], packed.rows[node + 1]):
                group = packed.group[packed.ends[edge]]
                if not queued[group]:
                    queue[count], queued[group] = group, True
                    count += 1
    return gain


@njit(cache=True)
def settle(packed: Packed, choice: Ints, field: Floats) -> float:
    """Give each group in turn its best node, until none gains. Returns the gain."""
    gain, moved = 0.0, True
    while moved:
        moved = False
        for group in range(len(choice)):
            node = strongest(packed, field, group)
            if field[node] > field[choice[group]] + packed.tolerance:
                gain += swap(packed, choice, field, node)
                moved = True
    return gain


@njit(cache=True)
def anneal(packed: Packed, choice: Ints, field: Floats, temperatures: Floats, noise: Floats, shifts: Ints) -> None:
    """Sweep once at each temperature, each group drawing a node with odds of exp(field / temperature).

    The greatest of field + temperature × Gumbel noise is such a draw. One table of noise serves all
    sweeps, each reading it from its own shift.
    """
    for sweep in range(len(temperatures)):
        temperature, luck = temperatures[sweep], noise[shifts[sweep] :]
        for group in range(len(choice)):
            drawn, most = choice[group], -np.inf
            for node in range(packed.starts[group], packed.starts[group + 1]):
                bid = field[node] + temperature * luck[node]
                if bid > most:
                    drawn, most = node, bid
            if drawn != choice[group]:
                swap(packed, choice, field, drawn)


@njit(cache=True)
def wander(packed: Packed, choice: Ints, field: Floats, bans: Ints) -> None:
    """Tabu search: take the best swap even at a loss, and end on the best choice passed.

    The node dropped at a step stays out for `bans[step]` steps, unless it would set a record.
    """
    banned_until = np.zeros(len(field), np.int64)
    best, record, gain = choice.copy(), 0.0, 0.0
    for step in range(len(bans)):
        taken, most = NONE, -np.inf
        for group in range(len(choice)):
            held = field[choice[group]]
            for node in range(packed.starts[group], packed.starts[group + 1]):
                change = field[node] - held
                if (
                    change > most
                    and node != choice[group]
                    and (banned_until[node] <= step or gain + change > record + packed.tolerance)
                ):
                    taken, most = node, change
        if taken != NONE:
            banned_until[choice[packed.group[taken]]] = step + bans[step]
            gain += swap(packed, choice, field, taken)
            if gain > record + packed.tolerance:
                best, record = choice.copy(), gain
    adopt(packed, choice, field, best)


@njit(cache=True)
def merge(packed: Packed, choice: Ints, field: Floats, other: Ints) -> None:
    """Take from `other` every patch in which it is better.

    The groups where two choices differ fall into patches with no edge between them, so each patch is
    decided alone and the result is at least as good as both.
    """
    differs, patch = choice != other, np.empty(len(choice), np.int64)
    # +1 for a node that would come, and -1 for one that would go.
    change = np.zeros(len(field), np.int8)
    for group in range(len(choice)):
        change[other[group]] += 1
        change[choice[group]] -= 1
    for root in range(len(choice)):
        if not differs[root]:
            continue
        patch[0], differs[root], done, count, gain = root, False, 0, 1, 0.0
        while done < count:
            for node in (choice[patch[done]], other[patch[done]]):
                gain += change[node] * field[node]
                for edge in range(packed.rows[node], packed.rows[node + 1]):
                    end = packed.ends[edge]
                    if change[end]:
                        gain += change[node] * change[end] * packed.weights[edge] / 2
                        if differs[packed.group[end]]:
                            patch[count], differs[packed.group[end]] = packed.group[end], False
                            count += 1
            done += 1
        if gain > packed.tolerance:
            for group in patch[:count]:
                swap(packed, choice, field, other[group])
