"""MAP subset selection (Zhang et al., 2016): a few exemplars that stand for all the good proposals."""

from collections.abc import Sequence

import numpy as np

from tubegraph.core.arrays import Floats, Ints
from tubegraph.core.overlap import overlaps
from tubegraph.core.tube import Tube
from tubegraph.methods.paper.parameters import PAPER, Selection


def select(tubes: Sequence[Tube], omega: Floats, count: int, parameters: Selection = PAPER.selection) -> Ints:
    """The places of at most `count` exemplars, by falling Ω."""
    ranked = np.argsort(-omega, kind="stable")[: parameters.most_compared]
    if len(ranked) <= count:
        return ranked
    overlap = _rough_overlaps([tubes[place] for place in ranked], parameters.sampled_frames)
    return ranked[np.sort(exemplars(omega[ranked] / max(omega.max(), 1e-12), overlap, count, parameters))]


def _rough_overlaps(tubes: Sequence[Tube], frames: int) -> Floats:
    """Overlaps on evenly spaced frames: thousands of tubes make millions of pairs."""
    stride = max(1, max(map(len, tubes)) // frames)
    sampled = []
    for tube in tubes:
        on_grid = tube.frames % stride == stride // 2
        sampled.append(Tube(tube.frames[on_grid], tube.boxes[on_grid]) if on_grid.any() else tube)
    return overlaps(sampled, sampled)


def exemplars(omega: Floats, overlap: Floats, count: int, parameters: Selection = PAPER.selection) -> Ints:
    """Greedily maximise Σᵢ log max(λ, maxⱼ Ωᵢ·IoUᵢⱼ) − β Σ IoU between exemplars j, until there are `count`.

    The paper tunes the price φ of an exemplar until there are enough; stopping at `count` is the same.
    The first exemplar is the proposal of the highest Ω, which must not be lost.
    """
    benefit = np.log(
        np.maximum(omega[:, None].astype(np.float32) * overlap, parameters.background) / parameters.background
    )
    gains = benefit.sum(axis=0, dtype=np.float64)
    chosen: list[int] = []
    for _ in range(count):
        best = int((gains if chosen else omega).argmax())
        chosen.append(best)
        # What the new exemplar gives to a proposal, no other can give to it any more.
        served = np.flatnonzero(benefit[:, best] > 0)
        taken = np.minimum(benefit[served], benefit[served, best, None])
        benefit[served] -= taken
        gains -= taken.sum(axis=0, dtype=np.float64) + parameters.overlap_penalty * overlap[best]
        gains[best] = -np.inf
    return np.array(chosen)
