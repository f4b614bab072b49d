"""One class of the graph as plain arrays: what a store hands to the solver."""

from dataclasses import dataclass

from scipy.sparse import csr_array

from tubegraph.core.arrays import Floats, Ints


@dataclass(frozen=True)
class ClassGraph:
    """Nodes are in order of video, then of their place among that video's proposals.

    Attributes:
        videos: The sorted ids of the class's videos, also of those without a proposal.
        starts: Video v owns the nodes from `starts[v]` up to `starts[v + 1]`.
        score: Each node's own evidence.
        similar: The symmetric matrix of SIMILAR weights.
        overlaps: The symmetric matrix of OVERLAPS values.
    """

    label: str
    videos: list[str]
    starts: Ints
    score: Floats
    first_frame: Ints
    last_frame: Ints
    similar: csr_array
    overlaps: csr_array
