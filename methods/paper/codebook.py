"""The visual words of each descriptor.

They are learnt from generated footage, so that a video's description owes nothing to the other videos.
"""

from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

from tubegraph.core.arrays import Floats, Ints, Pixels
from tubegraph.core.files import replacing
from tubegraph.methods.paper.parameters import PAPER, PaperParameters
from tubegraph.methods.paper.tracks import DESCRIPTORS, STEPS, Tracks
from tubegraph.methods.paper.trajectories import Tracker

_SIZE = (256, 192)


def learn(parameters: PaperParameters = PAPER) -> Floats:
    """A row for each word, with the columns of a track's descriptors."""
    random, wanted = np.random.default_rng(0), parameters.description
    tracks = []
    for _ in range(wanted.scenes):
        tracker = Tracker(*_SIZE, parameters=parameters.tracking)
        for picture in _scene(random, wanted.shapes):
            tracker.see(picture)
        tracks.append(tracker.finish())
    descriptors = random.permutation(Tracks.join(tracks).descriptors)
    codebook = []
    for columns in DESCRIPTORS.values():
        part = np.ascontiguousarray(descriptors[:, columns])
        codebook.append(kmeans(part, _nearest(part, part[: wanted.words]), wanted.words, wanted.kmeans_iterations)[1])
    return np.hstack(codebook)


def _scene(random: np.random.Generator, shapes: int) -> Iterator[Pixels]:
    """Limb-like shapes that drift, swing and turn in front of a mottled wall."""
    width, height = _SIZE
    wall = cv2.resize(random.integers(70, 180, (height // 8, width // 8), np.uint8), _SIZE)
    places = random.uniform(0, 1, (shapes, 2)) * _SIZE
    drifts, swings = random.normal(0, 1, (shapes, 2)), random.normal(0, 8, (shapes, 2))
    paces, phases = random.uniform(0.05, 0.5, (shapes, 1)), random.uniform(0, 2 * np.pi, (shapes, 1))
    angles, spins = random.normal(0, 45, shapes), random.normal(0, 3, shapes)
    extents, shades = random.uniform((8, 24), (28, 80), (shapes, 2)), random.uniform(0, 255, shapes)
    for time in range(STEPS + 1):
        picture = np.array(wall, np.uint8)
        centres = places + drifts * time + swings * np.sin(paces * time + phases)
        for centre, extent, angle, shade in zip(centres, extents, angles + spins * time, shades, strict=True):
            cv2.ellipse(picture, (centre.tolist(), extent.tolist(), angle), (shade,), -1, cv2.LINE_AA)
        yield picture


def kmeans(points: Floats, first_guess: Ints, clusters: int, iterations: int) -> tuple[Ints, Floats]:
    """Each point's cluster, and the centres. Starting from a given assignment makes it repeatable."""
    stop = (cv2.TERM_CRITERIA_MAX_ITER, iterations, 0.0)
    guess = first_guess.astype(np.int32)[:, None]
    _, labels, centres = cv2.kmeans(points, clusters, guess, stop, 1, cv2.KMEANS_USE_INITIAL_LABELS)
    return np.asarray(labels, np.int64).ravel(), np.asarray(centres, np.float32)


def _nearest(points: Floats, centres: Floats) -> Ints:
    return (points @ centres.T - (centres**2).sum(axis=1) / 2).argmax(axis=1)


def words(descriptors: Floats, codebook: Floats) -> dict[str, Ints]:
    """For each descriptor, each track's nearest word."""
    return {name: _nearest(descriptors[:, columns], codebook[:, columns]) for name, columns in DESCRIPTORS.items()}


def ensure(path: Path, parameters: PaperParameters = PAPER) -> None:
    """Learn the codebook unless it is stored already."""
    if not path.exists():
        with replacing(path) as temporary, temporary.open("wb") as file:
            np.save(file, learn(parameters))
