"""How hard the search tries."""

from dataclasses import dataclass


@dataclass(frozen=True)
class SearchParameters:
    """
    Attributes:
        starts: The most cliques that are grown from single nodes.
        effort: Small problems afford more finalists: this over the pairs of nodes, and at most two for each group.
        fewest_finalists: The starts that are annealed and tabu-searched, however large the problem.
        cooling: The first and last temperature, and the sweeps between. A temperature is a share of the usual lead
            of a chosen node over the next in its group.
        brief_cooling: The same for each of a finalist's `reheats`.
        tabu_steps: The swaps of a tabu search.
        tabu_bans: The range of steps for which a swap may not be undone.
    """

    starts: int = 64
    effort: int = 5_000_000
    fewest_finalists: int = 3
    cooling: tuple[float, float, int] = (0.5, 0.15, 100)
    brief_cooling: tuple[float, float, int] = (0.5, 0.2, 10)
    reheats: int = 10
    tabu_steps: int = 300
    tabu_bans: tuple[int, int] = (10, 30)


SEARCH = SearchParameters()
