"""The paper's three similarities between proposals, for all pairs of two videos at once."""

from collections.abc import Mapping

import numpy as np
from numba import njit

from tubegraph.core.arrays import Floats
from tubegraph.methods.paper.parameters import PAPER, Similarity
from tubegraph.methods.paper.tracks import DESCRIPTORS


def similarities(
    a: Mapping[str, Floats], b: Mapping[str, Floats], parameters: Similarity = PAPER.similarity
) -> dict[str, Floats]:
    """Θ, Γ and Π, each in 0..1, between the described tubes of two videos."""

    def both(name: str) -> tuple[Floats, Floats]:
        return np.ascontiguousarray(a[name], np.float32), np.ascontiguousarray(b[name], np.float32)

    has_tracks = np.outer(*(words.sum(axis=1) > 0 for words in both("words_traj")))
    theta = [np.exp(-chi_squared(*both(f"words_{name}")) / parameters.global_scale) for name in DESCRIPTORS]
    gamma = [np.exp(-matching_cost(*both(f"regions_{name}")) / parameters.fine_scale) for name in DESCRIPTORS]
    return {
        "global_similarity": np.mean(theta, axis=0) * has_tracks,
        "fine_grain": np.mean(gamma, axis=0) * has_tracks,
        "shape": np.exp(-warping_cost(*both("shape"), parameters.band) / parameters.shape_scale),
    }


@njit(cache=True, fastmath=True, error_model="numpy")
def chi_squared(a: Floats, b: Floats) -> Floats:
    """Σ (g − h)² / (g + h) between each row of `a` and each of `b`."""
    result = np.empty((len(a), len(b)), np.float32)
    for m in range(len(a)):
        for n in range(len(b)):
            total = np.float32(0)
            for i in range(a.shape[1]):
                difference = a[m, i] - b[n, i]
                total += difference * difference / (a[m, i] + b[n, i] + np.float32(1e-20))
            result[m, n] = total
    return result


def matching_cost(a: Floats, b: Floats) -> Floats:
    """The mean distance between centres matched one to one, for tubes of the shape (tubes, centres, values)."""
    # With b's tubes innermost, one instruction serves eight pairs.
    left, right = a.reshape(-1, a.shape[2]), b.transpose(1, 0, 2).reshape(-1, b.shape[2])
    squares = (left**2).sum(axis=1)[:, None] + (right**2).sum(axis=1) - left @ (2 * right.T)
    centres = a.shape[1]
    return _assign(np.sqrt(np.maximum(squares, 0)).reshape(len(a), centres, centres, len(b))) / centres


@njit(cache=True, fastmath=True)
def _assign(distances: Floats) -> Floats:
    """The Hungarian method's optimum, by dynamic programming over the sets of centres taken, which has no branch."""
    tubes, centres, _, others = distances.shape
    result = np.empty((tubes, others), np.float32)
    best = np.zeros((1 << centres, others), np.float32)
    sizes = np.zeros(1 << centres, np.int64)
    for tube in range(tubes):
        for taken in range(1, 1 << centres):
            sizes[taken] = sizes[taken >> 1] + (taken & 1)
            cheapest = best[taken]
            cheapest[:] = np.float32(1e30)
            for centre in range(centres):
                if taken >> centre & 1:
                    before, step = best[taken ^ (1 << centre)], distances[tube, sizes[taken] - 1, centre]
                    for other in range(others):
                        cheapest[other] = min(cheapest[other], before[other] + step[other])
        for other in range(others):
            result[tube, other] = best[-1, other]
    return result


def warping_cost(a: Floats, b: Floats, band: float = PAPER.similarity.band) -> Floats:
    """The cost of dynamic time warping between series of one length, over their summed lengths."""
    length = a.shape[1]
    return _warp(a, np.ascontiguousarray(b.T), round(band * length)) / (2 * length)


@njit(cache=True, fastmath=True)
def _warp(a: Floats, b: Floats, band: int) -> Floats:
    length, others = b.shape
    result = np.empty((len(a), others), np.float32)
    # Cells outside the band are never written, and stay out of reach.
    table = np.full((length + 1, length + 1, others), 1e30, np.float32)
    table[0, 0] = 0
    for tube in range(len(a)):
        for i in range(length):
            value = a[tube, i]
            for j in range(max(i - band, 0), min(i + band + 1, length)):
                cell, diagonal, up, left = table[i + 1, j + 1], table[i, j], table[i, j + 1], table[i + 1, j]
                for other in range(others):
                    cell[other] = abs(value - b[j, other]) + min(diagonal[other], up[other], left[other])
        for other in range(others):
            result[tube, other] = table[length, length, other]
    return result
