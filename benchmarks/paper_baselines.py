"""Two baselines that choose among a video's proposals by how unlike other classes they are."""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy.spatial.distance import cdist

from tubegraph.core.arrays import Floats


def bag_of_words(descriptors: Mapping[str, Floats]) -> Floats:
    """Each tube's histograms of the paper's method, side by side."""
    parts = [values for name, values in sorted(descriptors.items()) if name.startswith("words_")]
    return np.hstack(parts).astype(np.float32) / len(parts)


def l1_distances(videos: Sequence[Floats], negatives: Floats) -> list[Floats]:
    """For each video of a class, a row for each of its proposals and a column for each negative.

    Negatives are proposals from videos of other classes.
    """
    return [cdist(histograms, negatives, "cityblock") for histograms in videos]


def negative_mining(distances: Sequence[Floats]) -> list[int]:
    """In each video, the proposal farthest from its nearest negative (Siva, Russell and Xiang, 2012)."""
    return [int(video.min(axis=1).argmax()) for video in distances]


def crane(distances: Sequence[Floats]) -> list[int]:
    """In each video, the proposal that is the class's nearest to the fewest negatives (Tang et al., 2013).

    Of equally penalised proposals the first is taken, which has the highest Ω.
    """
    pooled = np.vstack(distances)
    penalties = np.bincount(pooled.argmin(axis=0), minlength=len(pooled))
    ends = np.cumsum([len(video) for video in distances])
    return [int(video.argmin()) for video in np.split(penalties, ends[:-1])]
