"""The generalised maximum clique problem: one node from each group, for the greatest total."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from tubegraph.core.arrays import Flags, Floats, Ints

NONE = -1


@dataclass(frozen=True)
class Problem:
    """A choice is an array of one node for each group, or `NONE` where a group has no allowed node.

    Attributes:
        starts: Group g owns the nodes from `starts[g]` up to `starts[g + 1]`.
        unary: What each node is worth alone. Finite, of either sign, as are the weights.
        weights: The symmetric matrix of what two nodes are worth together. Entries within a group never count.
        allowed: The nodes that may be chosen, or None for all. A group with one such node is fixed.
    """

    starts: Ints
    unary: Floats
    weights: csr_array
    allowed: Flags | None = None

    def value(self, choice: Ints) -> float:
        """The unary terms of the chosen nodes, plus the weight of each pair of them."""
        nodes = choice[choice != NONE]
        among = self.weights[nodes][:, nodes].astype(np.float64)
        return float(self.unary[nodes].sum(dtype=np.float64) + (among.sum() - among.diagonal().sum()) / 2)
