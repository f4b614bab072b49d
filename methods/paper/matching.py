"""The weight of an edge between two proposals of the paper's method."""

from dataclasses import dataclass

import numpy as np

from tubegraph.core.arrays import Floats
from tubegraph.core.records import Record
from tubegraph.graphstore.matching import Matcher
from tubegraph.methods.paper.parameters import PAPER, Similarity


@dataclass(frozen=True)
class PaperMatcher(Matcher):
    """Weighs an edge by Θ + Γ + Π, each `centred`, times the η of both its tubes."""

    parameters: Similarity = PAPER.similarity

    terms = ("global_similarity", "fine_grain", "shape", "eta")

    @property
    def key(self) -> str:
        return self.parameters.key

    def compare(self, a: Record, b: Record) -> dict[str, Floats]:
        # The registry hands this class to commands that want only its key, and must not wait for Numba.
        from tubegraph.methods.paper.similarities import similarities

        measured = similarities(a.proposals.descriptors, b.proposals.descriptors, self.parameters)
        terms = {name: centred(measured[name], 1 if name == "shape" else self.parameters.contrast) for name in measured}
        eta = np.outer(length_prior(a), length_prior(b))
        return terms | {"eta": eta, "weight": self.parameters.weight_scale * eta * sum(terms.values())}


def centred(similarity: Floats, contrast: float) -> Floats:
    """A similarity without each tube's general likeness to the other video. Its mean stays, and so do its zeros.

    A large tube averages over many tracks and so resembles everything, which says nothing about the action.
    """
    result = np.zeros_like(similarity)
    described = np.ix_(similarity.any(axis=1), similarity.any(axis=0))
    if (values := similarity[described]).size:
        excess, (rows, columns) = values - values.mean(), values.shape
        # One tube is not a video in general: the mean over it alone would erase the very match.
        general = excess.mean(axis=1, keepdims=True) * (1 - 1 / columns) + excess.mean(axis=0) * (1 - 1 / rows)
        result[described] = values.mean() + contrast * (excess - general)
    return result


def length_prior(record: Record) -> Floats:
    """η: 1 for a tube as long as its video, and less for a shorter one."""
    lengths = np.array([len(tube) for tube in record.proposals.tubes], np.float32)
    return np.exp(-(record.info.frames - lengths) / lengths)
