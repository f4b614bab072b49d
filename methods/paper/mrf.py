"""Smoothing a volume with a Markov random field, by min-sum belief propagation from coarse to fine.

The energy is Σ data_weight (label − observed)² + Σ min((label − neighbour's label)², TRUNCATION),
over four neighbours in the picture and two in time.
"""

import numpy as np
from numba import njit

from tubegraph.core.arrays import Floats, Ints
from tubegraph.methods.paper.parameters import PAPER, Smoothing

TRUNCATION = 300
# Costs are 16-bit integers. Six messages cannot make up for a cost this far above the least, so it can be capped.
_HOPELESS = 8 * TRUNCATION
# Opposite directions are neighbours in this list: frames, rows, columns.
_DIRECTIONS = ((1, 0, 0), (-1, 0, 0), (0, 1, 0), (0, -1, 0), (0, 0, 1), (0, 0, -1))


def smooth(observed: Floats, labels: Floats, parameters: Smoothing = PAPER.smoothing) -> Floats:
    """The label of each cell of `observed`, which has the shape (frames, rows, columns)."""
    # Cells are the innermost axis, so that the processor handles sixteen of them with each instruction.
    costs = [(parameters.data_weight * (labels[:, None, None] - observed[:, None]) ** 2).astype(np.float32)]
    for _ in range(parameters.levels - 1):
        costs.append(_blocks(costs[-1]))
    pair_costs = np.minimum((labels[:, None] - labels) ** 2, TRUNCATION).astype(np.int16)

    messages = np.zeros((len(_DIRECTIONS), *costs[-1].shape), np.int16)
    for level in reversed(costs):
        frames, _, rows, columns = level.shape
        if messages.shape[1:] != level.shape:
            for axis, length in ((4, columns), (3, rows), (1, frames)):
                messages = messages.take(np.arange(length) // 2, axis)
        beliefs = np.minimum(level - level.min(axis=1, keepdims=True), _HOPELESS).round().astype(np.int16)
        beliefs += messages.sum(axis=0, dtype=np.int16)
        flat = (frames, len(labels), rows * columns)
        _propagate(beliefs.reshape(flat), messages.reshape(-1, *flat), pair_costs, columns, parameters.iterations)
    return labels[beliefs.argmin(axis=1)]


def _blocks(costs: Floats) -> Floats:
    """The summed costs of blocks of 2×2×2 cells."""
    for axis in (0, 2, 3):
        costs = np.moveaxis(costs, axis, 0)
        summed = costs[::2].copy()
        summed[: len(costs) // 2] += costs[1::2]
        costs = np.moveaxis(summed, 0, axis)
    return np.ascontiguousarray(costs)


@njit(cache=True)
def _propagate(beliefs: Ints, messages: Ints, pair_costs: Ints, columns: int, iterations: int) -> None:
    """Update `messages[d]`, which arrived travelling in direction d, and `beliefs`, the costs plus all messages."""
    frames, labels, cells = beliefs.shape
    own, sent = np.empty((labels, cells), np.int16), np.empty(cells, np.int16)
    least, arrives = np.empty(cells, np.int16), np.empty(cells, np.int16)
    for _ in range(iterations):
        for direction, (later, down, right) in enumerate(_DIRECTIONS):
            shift = down * columns + right
            source, target, count = max(-shift, 0), max(shift, 0), cells - abs(shift)
            for i in range(count):
                arrives[i] = 0 <= (source + i) % columns + right < columns
            for step in range(frames - abs(later)):
                frame = frames - 1 - step if later < 0 else step
                least[:] = _HOPELESS * 2
                for k in range(labels):
                    belief, echo, row = beliefs[frame, k, source:], messages[direction ^ 1, frame, k, source:], own[k]
                    for i in range(count):
                        row[i] = belief[i] - echo[i]
                        least[i] = min(least[i], row[i])
                for label in range(labels):
                    for i in range(count):
                        sent[i] = least[i] + TRUNCATION
                    for k in range(labels):
                        cost, row = pair_costs[k, label], own[k]
                        if cost < TRUNCATION:
                            for i in range(count):
                                sent[i] = min(sent[i], np.int16(row[i] + cost))
                    belief = beliefs[frame + later, label, target:]
                    message = messages[direction, frame + later, label, target:]
                    for i in range(count):
                        fresh = np.int16((sent[i] - least[i]) * arrives[i])
                        belief[i] += fresh - message[i]
                        message[i] = fresh
