"""Which class each shot shows, learnt from labels that say only that a video shows a class somewhere."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.special import softmax

from tubegraph.core.arrays import Flags, Floats, Ints
from tubegraph.solver.parameters import ACROSS
from tubegraph.solver.shots import SHOT, ShotIndex


class Labelled(NamedTuple):
    """A video.

    Attributes:
        labels: For each of its classes, the frames of the rough stretches; none if it may be anywhere.
    """

    record: str
    labels: Mapping[str, Sequence[range]]


class Bag(NamedTuple):
    """Shots of which one at least shows a class: those of a rough stretch, or all of a video's.

    Attributes:
        plain: Whether the label is simply theirs, as there is nothing to choose among.
    """

    video: str
    label: str
    stretch: range | None
    shots: Ints
    plain: bool


@dataclass(frozen=True)
class Beliefs:
    """The arrays have a row for each of the index, and a column for each of `labels`.

    Attributes:
        chances: That a shot shows the class.
        fits: The same by other videos alone, as a regression: about 0 to 1.
        known: For each class, whether it has enough videos, and enough others, to be told from them.
        members: For each class, the content of its videos.
    """

    labels: list[str]
    chances: Floats
    fits: Floats
    known: Flags
    members: list[frozenset[str]]


def bags_of(index: ShotIndex, videos: Mapping[str, Labelled]) -> Iterator[Bag]:
    ranges = index.ranges()
    for video, (record, labels) in sorted(videos.items()):
        rows = np.array(ranges.get(record, ()), int)
        shots = rows[index.rows.track[rows] == SHOT]
        for label, stretches in labels.items():
            for stretch in stretches:
                within = _shots_of(stretch, shots, index.rows.spans[shots])
                yield Bag(video, label, stretch, within, len(within) < ACROSS.many_shots)
            if not stretches:
                yield Bag(video, label, None, shots, len(labels) == 1 and len(shots) < ACROSS.many_shots)


def learn(index: ShotIndex, videos: Mapping[str, Labelled], bags: Sequence[Bag]) -> Beliefs:
    """Chances and fits follow from each other in turn, starting from what members have and non-members lack."""
    labels = sorted({bag.label for bag in bags})
    columns, count = {label: place for place, label in enumerate(labels)}, len(index.rows.track)
    contents: list[set[str]] = [set() for _ in labels]
    for bag in bags:
        if len(bag.shots):
            contents[columns[bag.label]].add(index.records[videos[bag.video].record].footage)
    sizes = np.array(list(map(len, contents)))
    known = (sizes >= ACROSS.fewest_videos) & (len(set().union(*contents)) - sizes >= ACROSS.fewest_videos - 1)
    members = list(map(frozenset, contents))
    if not count:
        return Beliefs(labels, np.zeros((0, len(labels))), np.zeros((0, len(labels))), known, members)

    lengths = [len(bag.shots) for bag in bags]
    cells = np.hstack([bag.shots for bag in bags]), np.repeat([columns[bag.label] for bag in bags], lengths)
    bag_of, plain = np.repeat(np.arange(len(bags)), lengths), np.repeat([bag.plain for bag in bags], lengths)
    listed, stated = np.zeros((count, len(labels)), bool), np.zeros((count, 1), bool)
    listed[cells], stated[cells[0][plain]] = True, True
    # The last column stands for no class.
    others = np.where(stated, ACROSS.wrong_label, ACROSS.unlisted_class)
    prior = np.hstack([np.log(np.where(listed, 1, others)), np.where(stated, -np.inf, 0)]).astype(np.float32)
    prior[:, -1] += ACROSS.no_class / ACROSS.temperature
    unsure = cells[0][~plain], cells[1][~plain]

    def chances_from(fits: Floats) -> Floats:
        evidence = np.hstack([fits[:, :-1] * known, fits[:, -1:] * ACROSS.no_class_share])
        chances: Floats = softmax(prior + evidence / ACROSS.temperature, axis=1)
        # The best shot of a bag is as good as certain, whatever it fits.
        best = np.full(len(bags), 1e-30)
        np.maximum.at(best, bag_of[~plain], chances[unsure])
        chances[unsure] /= best[bag_of[~plain]]
        chances[:, :-1] /= np.maximum(chances[:, :-1].sum(1, keepdims=True), 1)
        chances[:, -1] = 1 - chances[:, :-1].sum(1)
        return chances

    weights, rows = index.near.weights, index.near.rows.clip(0)
    spread = csr_array((weights.ravel(), rows.ravel(), np.arange(count + 1) * rows.shape[1]), shape=(count, count))
    shots = index.rows.track == SHOT
    chances = chances_from(np.pad(_contrast(spread, listed, shots), ((0, 0), (0, 1))))
    chances = np.where(stated, np.pad(listed / np.maximum(listed.sum(1, keepdims=True), 1), ((0, 0), (0, 1))), chances)
    chances = chances.astype(np.float32)
    for _ in range(ACROSS.turns):
        fits = spread @ chances
        evidence = np.hstack([lift(fits[:, :-1], chances[shots, :-1]), fits[:, -1:]])
        chances = (chances + chances_from(evidence)) / 2
    return Beliefs(labels, chances[:, :-1], fits[:, :-1], known, members)


def lift(fits: Floats, chances: Floats) -> Floats:
    """Fits, from 0 at what any shot would get by its class's share of the `chances`, to 1."""
    share = chances.mean(0).clip(max=0.5)
    lifted: Floats = (fits - share) / (1 - share)
    return lifted


def _contrast(spread: csr_array, listed: Flags, shots: Flags) -> Floats:
    """How much more than by chance a shot's neighbours have a label. What the video's other labels share is void."""
    usual = listed[shots].mean(0)
    excess = (spread @ (listed - usual)) / np.maximum(1 - usual, 1e-9)
    own = np.where(listed, excess, 0).clip(0)
    contrast: Floats = (excess - (own.sum(1, keepdims=True) - own)).astype(np.float32)
    return contrast


def _shots_of(stretch: range, shots: Ints, spans: Ints) -> Ints:
    """A rough stretch reaches a little into the shots around it, and those are not meant."""
    shared = np.minimum(spans[:, 1] + 1, stretch.stop) - np.maximum(spans[:, 0], stretch.start)
    meant = 2 * shared >= np.minimum(spans[:, 1] - spans[:, 0] + 1, len(stretch))
    return shots[(shared > 0) & (meant if meant.any() else shared == shared.max(initial=0))]
