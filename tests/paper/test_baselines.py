"""The baselines and the classifier experiment, on cases small enough to work out."""

import sys
from pathlib import Path

import cv2
import numpy as np
import pytest
from scipy.spatial.distance import cdist

from tubegraph.core.records import Proposals
from tubegraph.core.tube import Tube

sys.path.append(str(Path(__file__).parents[2] / "benchmarks"))
import paper_baselines as baselines
import paper_classifier as classifier
from paper_cosegmentation import Clip, cosegment


def on_a_line(*places):
    return np.array(places, np.float32)[:, None]


def test_distances_are_city_block():
    rows, negatives = np.random.default_rng(0).random((2, 5, 33), np.float32)
    assert baselines.l1_distances([rows], negatives)[0] == pytest.approx(cdist(rows, negatives, "cityblock"), rel=1e-5)


def test_negative_mining_takes_the_farthest_from_any_negative():
    distances = baselines.l1_distances([on_a_line(1, 5, 9), on_a_line(13, 4)], on_a_line(0, 10))
    assert baselines.negative_mining(distances) == [1, 1]


def test_crane_lets_each_negative_penalise_one_proposal_of_the_whole_class():
    # The negatives fall on 1 (twice) and 20. The proposal at 2 is as near, but another video shields it.
    distances = baselines.l1_distances([on_a_line(1, 20), on_a_line(2, 50)], on_a_line(0, 0.5, 21))
    assert baselines.crane(distances) == [1, 0]


def test_cosegmentation_takes_the_shared_object_and_tightens_its_box():
    def clip(other_colour, seed):
        picture = np.random.default_rng(seed).integers(100, 125, (60, 80, 3), np.uint8)
        picture[15:45, 10:25], picture[15:45, 50:65] = other_colour, (230, 20, 20)
        tubes = [Tube(np.arange(5), np.tile([x - 8.0, 22, x + 38, 98], (5, 1))) for x in (20, 100)]
        descriptors = {"words_hof": np.full((2, 4), 0.25), "shape": np.ones((2, 8))}
        return Clip(Proposals(tubes, np.array([1, 0.95]), descriptors), {0: picture, 4: picture}, (160, 120))

    clips = [clip(colour, seed) for seed, colour in enumerate([(20, 230, 20), (20, 20, 230), (240, 240, 20)])]
    for tube in cosegment(clips):
        assert tube.boxes == pytest.approx(np.tile([100, 30, 130, 90], (5, 1)))


def test_classifiers_are_perfect_on_right_tubes_and_wrong_on_swapped_ones(tmp_path):
    random = np.random.default_rng(0)
    kinds = {"a": (30, 1, 1), "$b^": (1, 30, 1), "background": (1, 1, 30)}

    def tubes(*names):
        return np.array([random.dirichlet(kinds[name]) for name in names])

    labels = ["a", "$b^"] * 4
    test = [(label, tubes("background", label)) for label in labels]
    right = classifier.roc_curves([(label, tubes(label)) for label in labels], test)
    swapped = classifier.roc_curves([(a, tubes(b)) for a, b in zip(labels, labels[::-1], strict=True)], test)
    assert [curve.area for curve in right.values()] == [1, 1]
    assert [curve.area for curve in swapped.values()] == [0, 0]
    classifier.plot_curves(tmp_path / "roc.png", {"right": right, "swapped": swapped})
    assert cv2.imread(tmp_path / "roc.png").std() > 0
