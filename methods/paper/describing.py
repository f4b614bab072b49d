"""What the three similarities need to know about a tube."""

from collections.abc import Sequence

import numpy as np
from numba import njit
from scipy.sparse import csr_array

from tubegraph.core import geometry
from tubegraph.core.arrays import Floats, Ints
from tubegraph.core.tube import Tube
from tubegraph.methods.paper import codebook
from tubegraph.methods.paper.parameters import PAPER, Description
from tubegraph.methods.paper.tracks import DESCRIPTORS, WIDTH, Tracks

_PYRAMID_CELLS = 5


def describe(
    tubes: Sequence[Tube], tracks: Tracks, words: Floats, parameters: Description = PAPER.description
) -> dict[str, Floats]:
    """Arrays with a row for each tube. Histograms and regions are zero for a tube with too few tracks.

    Returns:
        `words_NAME`: for each descriptor, the histograms of the whole tube and of its 2×2 cells, summing to 1.
        `regions_NAME`: the mean descriptor of each of six clusters of the tube's tracks.
        `shape`: width over height, at evenly spaced times.
    """
    spoken = codebook.words(tracks.descriptors, words)
    bins, wanted, samples = _PYRAMID_CELLS * len(words), parameters.regions, parameters.shape_samples
    histograms = {name: np.zeros((len(tubes), bins)) for name in DESCRIPTORS}
    regions, shapes = np.zeros((len(tubes), wanted, WIDTH)), np.zeros((len(tubes), samples))
    for row, tube in enumerate(tubes):
        extents = np.maximum(geometry.extent(tube.at(np.linspace(tube.first, tube.last, samples))), 1)
        shapes[row] = extents[:, 0] / extents[:, 1]
        inside, places = members(tube, tracks)
        if len(inside) <= wanted:
            continue
        cells = 1 + (places[:, 0] >= 0.5) + 2 * (places[:, 1] >= 0.5)
        for name, word in spoken.items():
            votes = np.concatenate([word[inside], word[inside] + cells * len(words)])
            histograms[name][row] = np.bincount(votes, minlength=bins) / len(votes)
        stride = -(-len(inside) // parameters.most_clustered)
        regions[row] = _regions(places[::stride], tracks.descriptors[inside[::stride]], parameters)
    described = {f"words_{name}": histogram for name, histogram in histograms.items()}
    described |= {f"regions_{name}": regions[..., columns] for name, columns in DESCRIPTORS.items()}
    return {name: values.astype(np.float16) for name, values in (described | {"shape": shapes}).items()}


def _regions(places: Floats, descriptors: Floats, parameters: Description) -> Floats:
    count, wanted = len(places), parameters.regions
    from_top = places[:, 1].argsort(kind="stable").argsort()
    scaled = places * np.array([1, 1, parameters.time_scale], np.float32)
    labels, _ = codebook.kmeans(scaled, from_top * wanted // count, wanted, parameters.kmeans_iterations)
    means = csr_array((1 / np.bincount(labels)[labels], (labels, np.arange(count))), (wanted, count), np.float32)
    return np.asarray(means @ descriptors)


def members(tube: Tube, tracks: Tracks) -> tuple[Ints, Floats]:
    """The tracks whose every point is inside the tube, and their mean x, y and time in it, each in 0..1."""
    boxes = np.full((tube.last - tube.first + 1, 4), np.nan, np.float32)
    boxes[tube.frames - tube.first] = tube.boxes
    places = _places(boxes, tracks.first - tube.first, tracks.steps, tracks.points)
    inside = np.flatnonzero(places[:, 0] >= 0)
    return inside, places[inside]


@njit(cache=True)
def _places(boxes: Floats, first: Ints, steps: Ints, points: Floats) -> Floats:
    places = np.full((len(first), 3), -1, np.float32)
    for track in range(len(first)):
        if first[track] < 0 or first[track] + steps[track] >= len(boxes):
            continue
        across, down, count = 0.0, 0.0, steps[track] + 1
        for step in range(count):
            box, x, y = boxes[first[track] + step], points[track, step, 0], points[track, step, 1]
            if not (box[0] <= x < box[2] and box[1] <= y < box[3]):
                break
            across += (x - box[0]) / (box[2] - box[0])
            down += (y - box[1]) / (box[3] - box[1])
        else:
            places[track, 0], places[track, 1] = across / count, down / count
            places[track, 2] = (first[track] + count / 2) / len(boxes)
    return places
