"""A class as the solver sees it: the graph, the records behind it, and how much each video's vote counts."""

from collections.abc import Collection, Sequence

import numpy as np
from scipy.sparse import csr_array

from tubegraph.core.arrays import Flags, Floats, Ints
from tubegraph.core.graph import ClassGraph, Layout
from tubegraph.core.looks import SAME
from tubegraph.core.records import Record
from tubegraph.core.tube import Tube
from tubegraph.solver.gmcp.problem import NONE, Problem
from tubegraph.solver.gmcp.search import best_clique
from tubegraph.solver.parameters import Balance, SolverParameters


class Candidates:
    """The proposals of a class, as nodes, and the search for cliques among them. All is numbered as in the graph.

    Attributes:
        video: For each node, its video.
        track: For each node, the node of the whole track that it lies on.
        whole: For each node, whether it is such a track.
        kind: For each node, the method's name for what it is.
        own: For each node, its score over the best of its kind in its video.
        independence: For each video, 1 over the number of its partners that are cuts of its footage, itself included.
        votes: For each two videos, what their edges count; none where they were not compared.
        guests: The videos that are always doubted, since they are not the class's own.
    """

    def __init__(
        self,
        graph: ClassGraph,
        records: Sequence[Record],
        layouts: Sequence[Layout],
        balance: Balance,
        matching: bool,
        parameters: SolverParameters,
        guests: Collection[int] = (),
    ) -> None:
        self.guests = guests
        self.graph, self.records, self.balance, self.parameters = graph, records, balance, parameters
        count, nodes = len(records), len(graph.score)
        self.video = np.repeat(np.arange(count), np.diff(graph.starts))
        self.track = graph.starts[self.video] + np.hstack([layout.track for layout in layouts])
        self.whole = self.track == np.arange(nodes)
        self.kind = np.array([kind for layout in layouts for kind in layout.kind], str)
        names, numbers = np.unique(self.kind, return_inverse=True)
        kinds = len(names) * self.video + numbers
        best = np.full(len(names) * count, 1e-9)
        np.maximum.at(best, kinds, graph.score)
        self.own = graph.score / best[kinds]

        self._edges = graph.similar if matching else csr_array((nodes, nodes))
        partners, self._link_of_edge = _linked(self.video[self._edges.indices], self._edges.indptr[graph.starts])
        self._links = np.repeat(np.arange(count), list(map(len, partners))), np.hstack(partners)
        looks = np.stack([record.look for record in records])
        likeness = np.hstack([looks[others] @ look for others, look in zip(partners, looks, strict=True)])
        self._kinship = np.where(likeness >= SAME, balance.kin, 1.0)
        kin = (likeness >= SAME) & ~np.isin(self._links[1], list(guests))
        self.independence = 1 / (1 + np.bincount(self._links[0], kin, count))
        self.independence[list(guests)] = parameters.doubted_vote
        self.weigh()

    def weigh(self, pinned: Collection[int] = (), doubted: Collection[int] = ()) -> None:
        """Give the `pinned` videos a heavy vote, and the `doubted` ones next to none."""
        voice, faint = np.ones(len(self.records)), self.parameters.doubted_vote
        voice[list(pinned)], voice[[*doubted, *self.guests]] = self.parameters.pinned_vote, faint
        ends = voice[self._links[0]], voice[self._links[1]]
        votes = self._kinship * np.where(np.minimum(*ends) < 1, faint, np.maximum(*ends))
        self.votes = csr_array((votes, self._links), shape=(len(voice), len(voice)))
        self._total = self.votes.sum(1)
        weights = self._edges.data * votes[self._link_of_edge]
        self._weights = csr_array((weights, self._edges.indices, self._edges.indptr), shape=self._edges.shape)

    def nodes(self, video: int) -> slice:
        return slice(*self.graph.starts[video : video + 2])

    def beside(self, node: int) -> slice:
        """The nodes of a node's video."""
        return self.nodes(self.video[node])

    def place(self, node: int) -> int:
        """The node's place among its video's proposals."""
        return int(node - self.graph.starts[self.video[node]])

    def tube(self, node: int) -> Tube:
        return self.records[self.video[node]].proposals.tubes[self.place(node)]

    def clique(self, allowed: Flags, fixed: Ints | None = None, bonus: Floats | float = 0.0) -> Ints:
        """The best allowed node of each video, given that the `fixed` nodes are in the clique as well.

        Args:
            bonus: More evidence for each node, on the scale of its mean edge.
        """
        votes = np.where(self._total > 0, self._total, 1)[self.video]
        unary = self.balance.own * votes * self.own + votes * bonus
        if fixed is not None:
            unary = unary + self._pull(fixed)
        return best_clique(Problem(self.graph.starts, unary, self._weights, allowed), self.parameters.search)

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
