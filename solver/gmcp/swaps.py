"""The search of Sultani and Shah: from each group's best node alone, always take the best single swap."""

from numba import njit

from tubegraph.core.arrays import Floats, Ints
from tubegraph.solver.gmcp.gains import Packed, blank, pack, strongest, swap, unpack
from tubegraph.solver.gmcp.problem import NONE, Problem


def single_swaps(problem: Problem) -> Ints:
    """A choice that no change of one group's node improves."""
    packed = pack(problem)
    choice, field = blank(packed)
    climb(packed, choice, field)
    return unpack(problem, packed, choice)


@njit(cache=True)
def climb(packed: Packed, choice: Ints, field: Floats) -> None:
    """Run the search from a blank choice, in place."""
    for group in range(len(choice)):
        swap(packed, choice, field, strongest(packed, packed.unary, group))
    while True:
        best, most = NONE, packed.tolerance
        for group in range(len(choice)):
            held = field[choice[group]]
            for node in range(packed.starts[group], packed.starts[group + 1]):
                if field[node] - held > most:
                    best, most = node, field[node] - held
        if best == NONE:
            return
        swap(packed, choice, field, best)
