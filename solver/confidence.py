"""How far to trust a tube, and which videos seem not to show their action."""

from collections.abc import Collection, Mapping

import numpy as np
from scipy.special import expit

from tubegraph.core.arrays import Floats
from tubegraph.solver.clique import NONE
from tubegraph.solver.field import Field

FEWEST_VOTERS = 6
STRAY = 2.5  # robust standard deviations below the class's usual agreement
WEIGHTS = {"own": 4.0, "agreement": 2.0, "lead": 2.0}
OFFSET = -4.0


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
    spread = max(1.4826 * np.median(np.abs(best[voters] - usual)), 0.02 * usual)
    return [int(video) for video in voters if best[video] < usual - STRAY * spread and video not in trusted]


def evidence(field: Field, node: int, agreement: Floats, merit: Floats, runner_up: int | None) -> dict[str, float]:
    lead = merit[node] - merit[runner_up] if runner_up is not None else merit[node]
    return {
        "own": float(field.graph.score[node]),
        "agreement": float(agreement[node]),
        "lead": float(lead / max(merit[node], 1e-9)),
    }


def confidence(terms: Mapping[str, float]) -> float:
    return round(float(expit(OFFSET + sum(WEIGHTS[name] * value for name, value in terms.items()))), 4)
