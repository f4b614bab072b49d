"""How far to trust a tube: that its class is cut rightly, times that its boxes are on the actor."""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy.special import expit

from tubegraph.core.tube import Tube
from tubegraph.methods.people.parameters import ConfidenceParameters
from tubegraph.methods.people.timelines import Timelines
from tubegraph.solver.plain import jitter


def evidence(
    timelines: Timelines, tubes: Sequence[Tube], place: int, agreement: float, timing: float
) -> dict[str, float]:
    """The terms of one of a video's proposals. None depends on a runner-up, so a lone track gains nothing by that."""
    track = timelines.track[place]
    spans = np.array([(each.first, each.last + 1) for each in tubes[: len(timelines.ends)]])
    together = (np.minimum(spans[:, 1], spans[track, 1]) - np.maximum(spans[:, 0], spans[track, 0])).clip(0)
    gains = timelines.activity * together + 1e-9
    return {
        "seen": float(timelines.sureness[track]),
        "crowd": float(np.log(gains.sum() / gains[track])),
        "jitter": jitter(tubes[place], 3 * int(timelines.step)),
        "agreement": float(min(max(agreement, 0), 1)),
        "timing": timing,
    }


def confidence(terms: Mapping[str, float], own: ConfidenceParameters) -> float:
    odds = own.offset + own.seen * np.log(terms["seen"] + 0.01) + own.agreement * terms["agreement"]
    return float(terms["timing"] * expit(odds - own.crowd * terms["crowd"] - own.jitter * terms["jitter"]))
