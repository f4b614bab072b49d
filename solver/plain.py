"""The model of a class whose tubes are whole proposals. Other models may build on it."""

from collections.abc import Collection, Mapping

import numpy as np
from scipy.special import expit

from tubegraph.core import geometry
from tubegraph.core.arrays import Flags, Floats, Ints
from tubegraph.core.tube import Tube
from tubegraph.solver.candidates import Candidates
from tubegraph.solver.gmcp.problem import NONE
from tubegraph.solver.guides import Guide, Guides, obeying
from tubegraph.solver.parameters import PLAIN, PlainParameters


class PlainModel:
    """A `ClassModel`.

    Attributes:
        agreement: Each node's agreement with the clique, over the usual one of the clique's own nodes.
    """

    decision = "Tubes are whole proposals, since this method does not trim them."

    def __init__(self, candidates: Candidates, guides: Guides, parameters: PlainParameters = PLAIN) -> None:
        self.candidates, self.guides, self.parameters = candidates, guides, parameters
        empty = [video for video, own in guides.items() if not own]
        candidates.weigh(doubted=empty)
        self.strays: Collection[int] = self.find_strays()
        candidates.weigh(pinned=guides, doubted=[*empty, *self.strays])
        self.allowed, self.choice = self.first_clique()
        agreement = self.fit()
        chosen = agreement[self.choice[self.choice != NONE]]
        self.agreement: Floats = agreement / max(np.median(chosen) if len(chosen) else 0, 1e-9)
        self.merit: Floats = candidates.balance.own * candidates.own + agreement

    def find_strays(self) -> list[int]:
        """The videos without a pin in which nothing agrees with the class as its other videos do."""
        candidates, parameters = self.candidates, self.parameters
        leaders = np.full(len(candidates.records), NONE)
        tops = np.flatnonzero(candidates.whole & (candidates.own >= 1))
        leaders[candidates.video[tops]] = tops
        best = np.zeros(len(leaders))
        np.maximum.at(best, candidates.video, candidates.agreement(leaders) * candidates.whole)
        voters = np.flatnonzero(candidates.votes.sum(1) > 0)
        if len(voters) < parameters.fewest_voters:
            return []
        usual = np.median(best[voters])
        spread = max(1.4826 * np.median(np.abs(best[voters] - usual)), parameters.least_spread * usual)
        least = usual - parameters.stray * spread
        return [int(video) for video in voters if best[video] < least and video not in self.guides]

    def first_clique(self) -> tuple[Flags, Ints]:
        """`allowed` and `choice`."""
        candidates = self.candidates
        return candidates.whole, candidates.clique(obeying(candidates, self.guides, candidates.whole))

    def fit(self) -> Floats:
        """Each node's agreement with the first clique."""
        return self.candidates.agreement(self.choice)

    def next_clique(self, allowed: Flags, fixed: Ints) -> Ints:
        return self.candidates.clique(allowed, fixed)

    def tube(self, node: int) -> Tube:
        return self.candidates.tube(node)

    def track(self, node: int) -> Tube:
        """The whole track that a node lies on."""
        return self.candidates.tube(self.candidates.track[node])

    def pinned_tube(self, guide: Guide, node: int) -> Tube:
        return self.track(node).spanning(*guide.span) if guide.span else self.tube(node)

    def further(self, first: int) -> Flags:
        nodes, share = self.candidates.beside(first), self.parameters.further_share
        own, agreement = self.candidates.own, self.agreement
        return (own[nodes] >= share * own[first]) & (agreement[nodes] >= share * agreement[first])

    def rivals(self, node: int) -> Flags:
        track = self.candidates.track
        return track[self.candidates.beside(node)] == track[node]

    def assess(self, node: int, rival: int | None) -> tuple[float, Mapping[str, float]]:
        candidates, parameters = self.candidates, self.parameters
        lead = 1 - (0 if rival is None else self.merit[rival] / max(self.merit[node], 1e-9))
        terms = {
            "own": float(candidates.graph.score[node]),
            "agreement": min(float(self.agreement[node]), parameters.most_agreement),
            "lead": max(float(lead), -1),
            "jitter": jitter(candidates.tube(node), parameters.jitter_frames),
            "trimmed": float(not candidates.whole[node]),
        }
        return float(expit(parameters.offset + sum(weight * terms[name] for name, weight in parameters.weights))), terms


def jitter(tube: Tube, frames: int) -> float:
    """The mean change of the logarithms of a box's width and height over so many frames."""
    sizes, lag = np.log(geometry.extent(tube.boxes).clip(0) + 1), min(frames, len(tube) - 1)
    return float(np.abs(sizes[lag:] - sizes[: len(sizes) - lag]).mean())
