"""What both searches work on: the allowed nodes as flat arrays, and gains that follow each swap.

A node's *field* is its unary term plus its weights to the chosen nodes of other groups. A swap gains the
difference of two fields, and changes only the fields along the edges of those two nodes.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from tubegraph.core.arrays import Floats, Ints
from tubegraph.solver.gmcp.problem import NONE, Problem

# A gain below this share of the largest term is rounding error, and following it could go in circles.
NOISE = 1e-9


class Packed(NamedTuple):
    """A problem cut down to its allowed nodes, and to the groups that have one.

    Attributes:
        group: Each node's group.
        rows: Node n's edges are those from `rows[n]` up to `rows[n + 1]` of `ends` and `weights`.
        tolerance: The least gain that counts.
        nodes: Each node's number in the problem.
    """

    starts: Ints
    group: Ints
    unary: Floats
    rows: Ints
    ends: Ints
    weights: Floats
    tolerance: float
    nodes: Ints


def pack(problem: Problem) -> Packed:
    nodes = np.arange(len(problem.unary)) if problem.allowed is None else np.flatnonzero(problem.allowed)
    starts = np.unique(np.searchsorted(nodes, problem.starts))
    group = np.repeat(np.arange(len(starts) - 1), np.diff(starts))
    place = np.full(len(problem.unary), NONE)
    place[nodes] = np.arange(len(nodes))
    matrix = problem.weights
    rows, ends = np.zeros(len(nodes) + 1, np.uint64), np.empty(matrix.nnz, np.uint32)
    weights = np.empty(matrix.nnz)
    _keep_edges(matrix.indptr, matrix.indices, matrix.data, nodes, place, starts, group, rows, ends, weights)
    ends, weights, unary = ends[: rows[-1]], weights[: rows[-1]], problem.unary[nodes].astype(np.float64)
    largest = np.max([unary.max(initial=0), -unary.min(initial=0), weights.max(initial=0), -weights.min(initial=0)])
    if not np.isfinite(largest):
        raise ValueError("A clique's unary terms and weights must be finite")
    return Packed(starts, group, unary, rows, ends, weights, NOISE * float(largest), nodes)


def unpack(problem: Problem, packed: Packed, choice: Ints) -> Ints:
    """A choice in `packed` as a choice in `problem`."""
    nodes = packed.nodes[choice]
    result = np.full(len(problem.starts) - 1, NONE)
    result[np.searchsorted(problem.starts, nodes, side="right") - 1] = nodes
    return result


def blank(packed: Packed) -> tuple[Ints, Floats]:
    """The choice of no node at all, and its fields."""
    return np.full(len(packed.starts) - 1, NONE), packed.unary.copy()


@njit(cache=True)
def _keep_edges(
    all_rows: Ints,
    all_ends: Ints,
    all_weights: Floats,
    nodes: Ints,
    place: Ints,
    starts: Ints,
    group: Ints,
    rows: Ints,
    ends: Ints,
    weights: Floats,
) -> None:
    """Fill the last three arrays with the edges that join allowed nodes of different groups."""
    count = 0
    for node in range(len(nodes)):
        first, beyond = starts[group[node]], starts[group[node] + 1]
        for edge in range(all_rows[nodes[node]], all_rows[nodes[node] + 1]):
            end = place[all_ends[edge]]
            if 0 <= end < first or end >= beyond:
                ends[count], weights[count] = end, all_weights[edge]
                count += 1
        rows[node + 1] = count


@njit(cache=True)
def swap(packed: Packed, choice: Ints, field: Floats, node: int) -> float:
    """Make `node` its group's choice, and return the gain."""
    old = choice[packed.group[node]]
    if old == node:
        return 0.0
    choice[packed.group[node]] = node
    for edge in range(packed.rows[node], packed.rows[node + 1]):
        field[packed.ends[edge]] += packed.weights[edge]
    gain: float = field[node]
    if old != NONE:
        for edge in range(packed.rows[old], packed.rows[old + 1]):
            field[packed.ends[edge]] -= packed.weights[edge]
        gain -= field[old]
    return gain


@njit(cache=True)
def adopt(packed: Packed, choice: Ints, field: Floats, other: Ints) -> None:
    """Make `choice` equal to `other`."""
    for node in other:
        swap(packed, choice, field, node)


@njit(cache=True)
def strongest(packed: Packed, field: Floats, group: int) -> int:
    """The first of the group's nodes with the greatest field."""
    best: int = packed.starts[group]
    for node in range(best + 1, packed.starts[group + 1]):
        if field[node] > field[best]:
            best = node
    return best
