"""A class as the solver sees it: the graph, the records behind it, and how much each video's vote counts."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from tubegraph.core.arrays import Flags, Floats, Ints
from tubegraph.core.graph import ClassGraph
from tubegraph.core.looks import SAME
from tubegraph.core.records import Record
from tubegraph.core.tube import Tube
from tubegraph.methods.people.timelines import Timelines
from tubegraph.solver.gmcp.problem import NONE, Problem
from tubegraph.solver.gmcp.search import best_clique

PINNED = 2.0  # a pinned video's vote, in ordinary votes
DOUBTED = 0.001  # enough to follow the clique, but not to move it


@dataclass(frozen=True)
class Balance:
    """How a method weighs its evidence.

    Attributes:
        own: A node's score against its mean edge; α/2 in the paper's objective.
        kin: The vote of a cut of the same footage, which agrees on the background too.
    """

    own: float
    kin: float


class Field:
    """Videos are numbered as in the graph.

    Attributes:
        video: For each node, its video.
        whole: For each node, whether it is not a window on a track.
        own: For each node, its score over the best of its kind in its video.
        votes: For each two videos, what their edges count; none where they were not compared.
    """

    def __init__(self, graph: ClassGraph, records: Sequence[Record], balance: Balance, matching: bool) -> None:
        self.graph, self.records, self.balance = graph, records, balance
        self.timelines = [Timelines.of(record.proposals) for record in records]
        count, nodes = len(records), len(graph.score)
        self.video = np.repeat(np.arange(count), np.diff(graph.starts))
        self.whole = np.ones(nodes, bool)
        for video, timelines in enumerate(self.timelines):
            if timelines:
                self.whole[self.nodes(video)] = timelines.middle < 0
        kinds = 2 * self.video + self.whole
        best = np.full(2 * count, 1e-9)
        np.maximum.at(best, kinds, graph.score)
        self.own = graph.score / best[kinds]

        self._edges = graph.similar if matching else csr_array((nodes, nodes))
        partners, self._link_of_edge = _linked(self.video[self._edges.indices], self._edges.indptr[graph.starts])
        self._links = np.repeat(np.arange(count), list(map(len, partners))), np.hstack(partners)
        looks = np.stack([record.look for record in records])
        likeness = np.hstack([looks[others] @ look for others, look in zip(partners, looks, strict=True)])
        self._kinship = np.where(likeness >= SAME, balance.kin, 1.0)
        self.weigh()

    def weigh(self, pinned: Collection[int] = (), doubted: Collection[int] = ()) -> None:
        """Give the `pinned` videos a heavy vote, and the `doubted` ones next to none."""
        voice = np.ones(len(self.records))
        voice[list(pinned)], voice[list(doubted)] = PINNED, DOUBTED
        ends = voice[self._links[0]], voice[self._links[1]]
        votes = self._kinship * np.where(np.minimum(*ends) < 1, DOUBTED, np.maximum(*ends))
        self.votes = csr_array((votes, self._links), shape=(len(voice), len(voice)))
        self._total = self.votes.sum(1)
        weights = self._edges.data * votes[self._link_of_edge]
        self._weights = csr_array((weights, self._edges.indices, self._edges.indptr), shape=self._edges.shape)

    def nodes(self, video: int) -> slice:
        return slice(*self.graph.starts[video : video + 2])

    def place(self, node: int) -> int:
        """The node's place among its video's proposals."""
        return int(node - self.graph.starts[self.video[node]])

    def tube(self, node: int) -> Tube:
        return self.records[self.video[node]].proposals.tubes[self.place(node)]

    def track(self, node: int) -> int:
        """The node of the whole track that this one lies on."""
        timelines = self.timelines[self.video[node]]
        return int(node - self.place(node) + timelines.track[self.place(node)]) if timelines else node

    def clique(self, allowed: Flags, fixed: Ints | None = None) -> Ints:
        """The best allowed node of each video, given that the `fixed` nodes are in the clique as well."""
        unary = self.balance.own * np.where(self._total > 0, self._total, 1)[self.video] * self.own
        if fixed is not None:
            unary = unary + self._pull(fixed)
        return best_clique(Problem(self.graph.starts, unary, self._weights, allowed))

    def agreement(self, choice: Ints) -> Floats:
        """For every node, the mean weight of its edges to the chosen nodes of other videos."""
        voters = self.votes @ (choice != NONE).astype(float)
        mean: Floats = self._pull(choice) / np.maximum(voters, 1e-9)[self.video]
        return mean

    def _pull(self, choice: Ints) -> Floats:
        chosen = np.zeros(len(self.video))
        chosen[choice[choice != NONE]] = 1
        pull: Floats = self._weights @ chosen
        return pull


def _linked(ends: Ints, starts: Ints) -> tuple[list[Ints], Ints]:
    """Each video's partners, and for each edge its place among all of those.

    Video v's edges lead to the videos `ends[starts[v] : starts[v + 1]]`.
    """
    partners: list[Ints] = []
    links, link_to, count = [], np.zeros(len(starts), np.int64), 0
    for own in np.split(ends, starts[1:-1]):
        partners.append(np.flatnonzero(np.bincount(own)))
        link_to[partners[-1]] = count + np.arange(len(partners[-1]))
        links.append(link_to[own])
        count += len(partners[-1])
    return partners, np.hstack(links)
