"""The constants that decide which edges are stored."""

from collections.abc import Sequence
from dataclasses import dataclass

from tubegraph.core.parameters import keyed
from tubegraph.graphstore.matching import Matcher
from tubegraph.graphstore.rows import Member


@dataclass(frozen=True)
class Budget:
    """The bounds on a class's SIMILAR edges.

    Attributes:
        videos: Up to this many videos, every two are compared.
        cells: If these also have at most this many pairs of proposals, every edge is kept.
        rings: Past `videos`, the videos stand in this many rings, each shuffled by a hash of their content.
        reach: A video is compared with this many to either side of it in each ring.
        best: Past either limit, a proposal keeps this many edges to each partner video.
        score_floor: Those edges are the best by weight × (the other proposal's score + this).
        block: Two videos with more than `cells` pairs of proposals are compared in blocks of time with this many.
        blocks: Each block meets this many of the other video.
    """

    videos: int = 32
    cells: int = 1_000_000
    rings: int = 3
    reach: int = 4
    best: int = 3
    score_floor: float = 0.05
    block: int = 1000
    blocks: int = 4

    def edges_per_proposal(self, members: Sequence[Member]) -> int | None:
        """None stands for all."""
        sizes = [member.proposals for member in members if member.proposals]
        cells = (sum(sizes) ** 2 - sum(size**2 for size in sizes)) // 2
        return None if len(sizes) <= self.videos and cells <= self.cells else self.best


BUDGET = Budget()


def graph_key(matcher: Matcher, budget: Budget = BUDGET) -> str:
    """Changes with the code and parameters that make a graph's edges."""
    return keyed(matcher.key, "9651055bc703980f26f0", budget)
