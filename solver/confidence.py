"""How far to trust a tube, and which videos seem not to show their action."""

from collections.abc import Collection, Mapping

import numpy as np
from scipy.special import expit

from tubegraph.core import geometry
from tubegraph.solver.field import Field
from tubegraph.solver.gmcp.problem import NONE

FEWEST_VOTERS = 6
STRAY = 3.0  # robust standard deviations below the class's usual agreement
WEIGHTS = {"own": 3.0, "agreement": 0.6, "lead": 3.0, "jitter": -14.0, "trimmed": -1.0}
OFFSET = -1.7
JITTER_FRAMES = 6


def strays(field: Field, trusted: Collection[int]) -> list[int]:
    """The videos in which nothing agrees with the class as its other videos do."""
    leaders = np.full(len(field.records), NONE)
    tops = np.flatnonzero(field.whole & (field.own >= 1))
    leaders[field.video[tops]] = tops
    best = np.zeros(len(leaders))
    np.maximum.at(best, field.video, field.agreement(leaders) * field.whole)
    voters = np.flatnonzero(field.votes.sum(1) > 0)
    if len(voters) < FEWEST_VOTERS:
        return []
    usual = np.median(best[voters])
    spread = max(1.4826 * np.median(np.abs(best[voters] - usual)), 0.04 * usual)
    return [int(video) for video in voters if best[video] < usual - STRAY * spread and video not in trusted]


def evidence(field: Field, node: int, agreement: float, lead: float) -> dict[str, float]:
    """`agreement` is over the class's usual, and `lead` is a share of the node's own merit."""
    sizes = np.log(geometry.extent(field.tube(node).boxes).clip(0) + 1)
    lag = min(JITTER_FRAMES, len(sizes) - 1)
    return {
        "own": float(field.graph.score[node]),
        "agreement": min(agreement, 1.5),
        "lead": max(lead, -1),
        "jitter": float(np.abs(sizes[lag:] - sizes[: len(sizes) - lag]).mean()),
        "trimmed": float(not field.whole[node]),
    }


def confidence(terms: Mapping[str, float]) -> float:
    return round(float(expit(OFFSET + sum(WEIGHTS[name] * value for name, value in terms.items()))), 4)
