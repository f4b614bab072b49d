"""How far to trust a tube: that its class is cut rightly, times that its boxes are on the actor."""

from collections.abc import Mapping

import numpy as np
from scipy.special import expit

from tubegraph.core import geometry
from tubegraph.core.records import Proposals
from tubegraph.core.tube import Tube
from tubegraph.methods.people.parameters import ConfidenceParameters
from tubegraph.methods.people.timelines import Timelines


def evidence(proposals: Proposals, track: int, tube: Tube, agreement: float, timing: float) -> dict[str, float]:
    """The terms. None depends on a runner-up, so a lone track gains nothing by being alone."""
    timelines = Timelines.of(proposals)
    spans = np.array([(each.first, each.last + 1) for each in proposals.tubes[: len(timelines.ends)]])
    together = (np.minimum(spans[:, 1], spans[track, 1]) - np.maximum(spans[:, 0], spans[track, 0])).clip(0)
    gains = timelines.activity * together + 1e-9
    sizes = np.log(geometry.extent(tube.boxes).clip(0) + 1)
    lag = min(3 * int(timelines.step), len(sizes) - 1)
    return {
        "seen": float(timelines.sureness[track]),
        "crowd": float(np.log(gains.sum() / gains[track])),
        "jitter": float(np.abs(sizes[lag:] - sizes[: len(sizes) - lag]).mean()),
        "agreement": float(np.clip(agreement, 0, 1)),
        "timing": timing,
    }


def confidence(terms: Mapping[str, float], own: ConfidenceParameters) -> float:
    odds = own.offset + own.seen * np.log(terms["seen"] + 0.01) + own.agreement * terms["agreement"]
    return float(terms["timing"] * expit(odds - own.crowd * terms["crowd"] - own.jitter * terms["jitter"]))
