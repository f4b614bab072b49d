"""What passes between a store, the solver and a method."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from tubegraph.core.arrays import Floats, Ints

if TYPE_CHECKING:
    from scipy.sparse import csr_array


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


@dataclass(frozen=True)
class Layout:
    """How the proposals of one video are related.

    Attributes:
        track: For each, the place of the proposal that it is a stretch of; its own if it is whole.
        kind: For each, the method's name for what it is. Scores are comparable within a kind.
    """

    track: Ints
    kind: Sequence[str]


@dataclass(frozen=True)
class Pick:
    """An instance as a round leaves it in the graph.

    Attributes:
        rank: Its place among the video's instances of the class, from 1.
        round: From 1; 0 if it is pinned.
        place: That of the proposal behind it. A pinned instance may have none.
    """

    video: str
    rank: int
    round: int
    place: int | None
    first_frame: int
    last_frame: int
