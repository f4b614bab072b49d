"""Graph-based visual saliency (Harel, Koch and Perona, 2006)."""

from functools import cache

import cv2
import numpy as np
from numba import njit

from tubegraph.core.arrays import Floats, Pixels
from tubegraph.methods.paper.parameters import PAPER, Saliency

_MAP = (32, 24)
# Rows: luminance, red against green, blue against yellow.
_COLOUR_AXES = np.array([[0.3, 0.59, 0.11], [1, -1, 0], [-0.5, -0.5, 1]], np.float32)


def saliency(rgb: Pixels, parameters: Saliency = PAPER.saliency) -> Floats:
    """How much each place of a 32×24 map stands out. `rgb` is the picture at a quarter of the working size."""
    picture, border = rgb.astype(np.float32) / 255, parameters.border
    features: list[Floats] = []
    for _ in range(parameters.scales):
        features += [np.asarray(cv2.resize(each, _MAP, interpolation=cv2.INTER_AREA)) for each in _features(picture)]
        picture = np.asarray(cv2.pyrDown(picture), np.float32)
    active = activations(np.reshape(features, (len(features), -1)), closeness(*_MAP, parameters.reach * sum(_MAP) / 2))
    fades = (np.pad(np.ones(side - 2 * border, np.float32), border + 1, "linear_ramp")[1:-1] for side in _MAP[::-1])
    total = (active**parameters.sharpening).sum(axis=0).reshape(_MAP[::-1]) * np.outer(*fades)
    return np.asarray(cv2.GaussianBlur(total, (0, 0), parameters.blur), np.float32)


def _features(picture: Floats) -> list[Floats]:
    intensity = np.maximum(np.maximum(picture[..., 0], picture[..., 1]), picture[..., 2])
    edges = [sum(np.abs(cv2.filter2D(intensity, -1, kernel)) for kernel in pair) for pair in _gabor_pairs()]
    return [np.asarray(each, np.float32) for each in (*cv2.split(picture @ _COLOUR_AXES.T), intensity, *edges)]


@cache
def _gabor_pairs() -> list[list[Floats]]:
    """An even and an odd filter for each of four orientations."""
    pairs = [
        [cv2.getGaborKernel((9, 9), 2, angle, np.pi, 0.5, phase, cv2.CV_32F) for phase in (0, np.pi / 2)]
        for angle in np.arange(4) * np.pi / 4
    ]
    return [[np.asarray(kernel - np.mean(np.asarray(kernel)), np.float32) for kernel in pair] for pair in pairs]


@cache
def closeness(width: int, height: int, reach: float) -> Floats:
    """The Gaussian of the distance between every two cells of a map."""
    rows, columns = np.divmod(np.arange(width * height), width)
    squared = (rows[:, None] - rows) ** 2 + (columns[:, None] - columns) ** 2
    return np.asarray(np.exp(-squared / (2 * reach**2)), np.float32)


@njit(cache=True, fastmath=True)
def activations(features: Floats, close: Floats) -> Floats:
    """For each row of features, where a random walk that prefers near and unlike cells spends its time.

    The weights are symmetric, so the walk's stationary distribution is their normalised row sums.
    """
    maps, cells = features.shape
    result = np.zeros((maps, cells), np.float32)
    for i in range(cells):
        for m in range(maps):
            total = np.float32(0)
            for j in range(cells):
                total += abs(features[m, i] - features[m, j]) * close[i, j]
            result[m, i] = total
    for m in range(maps):
        # A flat map holds nothing but rounding errors, which must not be scaled up to a distribution.
        result[m] *= 1 / max(result[m].sum(), 1.0)
    return result
