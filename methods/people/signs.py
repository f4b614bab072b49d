"""What a class's own videos say about time: whether its action is brief, and how long it lasts."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.ndimage import gaussian_filter1d

from tubegraph.core.arrays import Floats
from tubegraph.methods.people.alignment import LAGS, Alignment
from tubegraph.methods.people.parameters import ModelParameters
from tubegraph.methods.people.timelines import WINDOW, Timelines
from tubegraph.solver.candidates import Candidates

APART = 2 * WINDOW // 3  # steps from a moment, past which a window shares little with the moment's


@dataclass(frozen=True)
class Signs:
    """Means over the videos that have a moment. Cuts of the same footage count as one video.

    Attributes:
        extent: The steps from the moment to the action's start and end: while agreement is over half its peak, and
            at least a window.
        lead: How much better the moment fits the class than the best other one on its track. Near 0 if the action
            repeats, or if the videos agree only by chance.
        unrest: The logarithm of how much further the body is from its usual motion and pose in the moment than outside.
        travel: The logarithm of the speed of the actor or the camera.
        lingering: The videos' agreement in the window before the moment and the one after it, as a share of its peak.
        share: Of the actor's time in view, how much the extent takes.
        sources: How many different pieces of footage there are.
    """

    extent: tuple[float, float] = (-WINDOW / 2, WINDOW / 2)
    lead: float = 0.0
    unrest: float = 0.0
    travel: float = 0.0
    lingering: float = 0.0
    share: float = 0.0
    sources: float = 1.0

    @classmethod
    def of(cls, candidates: Candidates, timelines: Sequence[Timelines], alignment: Alignment) -> Self:
        videos = alignment.videos
        agreement = gaussian_filter1d(alignment.agreement_by_lag(), 2)
        peak = agreement[np.abs(LAGS) <= WINDOW // 2].max()
        if peak <= 0:
            return cls()
        extent = _extent(agreement - peak / 2, _heart(timelines, alignment, agreement))
        rows = []
        for video in videos:
            node, own = alignment.choice[video], timelines[video]
            track = alignment.track_rows(node)
            lags = np.abs(np.arange(track.start, track.stop) - alignment.rows[node])
            elsewhere = alignment.fits[video][track][lags > APART]
            # The choice is between this moment and the best track whole, so it must stand out from that track too.
            rival = alignment.fits[video][own.rows(0)].max() if track.start else 0
            unrest, inside = own.unrest[track] + 1e-9, lags <= WINDOW // 2
            ratios = unrest[inside].mean(0) / unrest[~inside].mean(0) if len(elsewhere) else np.ones(1)
            speed = own.roaming[own.track[candidates.place(node)]]
            lead = alignment.fit[node] - elsewhere.max(initial=max(rival, 0))
            rows.append(
                [lead, np.log(ratios).clip(-1, 1).sum(), np.log(speed + 0.1), min(np.ptp(extent) / len(lags), 1)]
            )
        weights = candidates.independence[videos]
        lead, unrest, travel, share = np.average(rows, axis=0, weights=weights).tolist()
        lingering = agreement[(np.abs(LAGS) > APART) & (np.abs(LAGS) <= APART + WINDOW)].mean() / peak
        return cls(extent, lead, unrest, travel, float(lingering), share, float(weights.sum()))

    def terms(self, own: ModelParameters) -> dict[str, float]:
        """The evidence for a brief action, which adds up. Each term is bounded, so that none decides alone."""
        lead = float(np.clip(self.lead / own.clear_lead, 0, 1))
        return {
            "lead": lead,
            "unrest": lead * own.unrest_weight * float(np.clip(2 * self.unrest, -1, 1)),
            "travel": -own.travel_weight * float(np.clip(self.travel, 0, 2)),
            # A little is chance. Just short of half its peak, where the extent takes it in, it cancels any lead.
            "lingering": -(float(np.clip(2.4 * self.lingering, 0, 1.2)) ** 3),
            "share": -max(self.share - own.brief_share, 0) / (1 - own.brief_share),
            "sources": -1 / max(self.sources, 1),
        }


def _heart(timelines: Sequence[Timelines], alignment: Alignment, agreement: Floats) -> float:
    """The lag around which the videos both agree and depart most from their usual. A window may lie to one side."""
    unrest = np.zeros(len(LAGS))
    for video, lags, rows in alignment.lagged():
        track, own = alignment.track_rows(alignment.choice[video]), timelines[video].unrest
        unrest[lags] += (own[rows] / (own[track].mean(0) + 1e-9) - 1).clip(max=3).sum(1)
    weights = gaussian_filter1d(unrest, 2).clip(0) * agreement.clip(0) * (np.abs(LAGS) <= WINDOW)
    return float(np.average(LAGS, weights=weights + 1e-9))


def _extent(surplus: Floats, heart: float) -> tuple[float, float]:
    """The run with the greatest surplus, which a short dip does not end. It holds a window around the `heart`."""
    middle = len(LAGS) // 2
    first, last = middle - surplus[middle::-1].cumsum().argmax(), middle + surplus[middle:].cumsum().argmax()
    half = max(int(last - first) + 1, WINDOW) / 2
    centre = np.clip((LAGS[first] + LAGS[last]) / 2, heart + WINDOW / 2 - half, heart + half - WINDOW / 2)
    return float(centre - half), float(centre + half)
