"""Describing tubes, and the three similarities against SciPy, scikit-learn and dtaidistance."""

import numpy as np
import pytest
from dtaidistance import dtw
from hypothesis import given
from hypothesis import strategies as st
from scipy.cluster.vq import vq
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist
from sklearn.metrics.pairwise import additive_chi2_kernel

from tubegraph.core.records import Proposals, Record, VideoInfo
from tubegraph.core.tube import Tube
from tubegraph.methods.paper import similarities
from tubegraph.methods.paper.describing import describe, members
from tubegraph.methods.paper.matching import PaperMatcher, centred
from tubegraph.methods.paper.parameters import PAPER
from tubegraph.methods.paper.tracks import DESCRIPTORS, STEPS, WIDTH, Tracks

seeds, counts = st.integers(0, 1000), st.integers(1, 19)
WORDS = np.random.default_rng(0).random((4, WIDTH), np.float32)


def still_tracks(places, descriptors, first=0):
    points = np.repeat(np.array(places, np.float32)[:, None], STEPS + 1, axis=1)
    return Tracks(np.full(len(points), first), np.full(len(points), STEPS), points, descriptors.astype(np.float32))


def still_tube(box, frames=20):
    return Tube(np.arange(frames), np.tile(np.array(box, np.float32), (frames, 1)))


@given(seeds, counts)
def test_chi_squared(seed, count):
    random = np.random.default_rng(seed)
    a, b = (np.maximum(random.normal(size=(rows, 37)), 0).astype(np.float32) for rows in (3, count))
    assert similarities.chi_squared(a, b) == pytest.approx(-additive_chi2_kernel(a, b), rel=1e-4)


@given(seeds, counts)
def test_matching_cost_is_the_hungarian_optimum(seed, count):
    random = np.random.default_rng(seed)
    a, b = (random.random((rows, 6, 5), np.float32) for rows in (3, count))
    expected = [[cdist(x, y)[linear_sum_assignment(cdist(x, y))].mean() for y in b] for x in a]
    assert similarities.matching_cost(a, b) == pytest.approx(np.array(expected), rel=1e-4)


@given(seeds, counts)
def test_warping_cost(seed, count):
    random = np.random.default_rng(seed)
    a, b = (random.random((rows, 32), np.float32) for rows in (3, count))
    expected = [[dtw.distance(x, y, window=4, inner_dist="euclidean") / 64 for y in b] for x in a]
    assert similarities.warping_cost(a, b) == pytest.approx(np.array(expected), rel=1e-4)


def test_a_track_belongs_to_a_tube_only_with_all_its_points():
    tracks = still_tracks([(30, 20), (30, 20), (70, 20)], np.zeros((3, WIDTH)))
    tracks.points[1, 9] = (41, 20)
    tube = still_tube((0, 0, 40, 80), 16)
    inside, places = members(tube, tracks)
    assert inside.tolist() == [0] and places.tolist() == [[0.75, 0.25, 0.5]]
    with_gap = Tube(np.delete(tube.frames, 5), tube.boxes[1:])
    assert not len(members(with_gap, tracks)[0])
    assert not len(members(still_tube((0, 0, 40, 80), 15), tracks)[0])


def test_words_are_counted_in_the_whole_tube_and_its_cells():
    random = np.random.default_rng(1)
    places, descriptors = random.uniform(0, (40, 80), (200, 2)), random.random((200, WIDTH))
    described = describe([still_tube((0, 0, 40, 80))], still_tracks(places, descriptors), WORDS)
    for name, columns in DESCRIPTORS.items():
        word = vq(descriptors[:, columns], WORDS[:, columns])[0]
        cells = np.histogramdd((places[:, 1], places[:, 0], word), ([0, 40, 80], [0, 20, 40], range(5)))[0]
        expected = np.append(cells.sum(axis=(0, 1)), cells) / 400
        assert described[f"words_{name}"][0] == pytest.approx(expected, rel=1e-3)
    assert (described["shape"] == 0.5).all()


def test_regions_are_the_mean_descriptors_of_six_places():
    looks = np.random.default_rng(2).random((6, WIDTH))
    places = [(10 + 20 * (n % 2), 5 + 14 * n) for n in range(6)]
    tracks = still_tracks(np.repeat(places, 5, axis=0), np.repeat(looks, 5, axis=0))
    found = describe([still_tube((0, 0, 40, 80))], tracks, WORDS)["regions_mbh"][0]
    assert cdist(looks[:, DESCRIPTORS["mbh"]], found).min(axis=1).max() < 0.01


def record(seed, tubes):
    random = np.random.default_rng(seed)
    tracks = still_tracks(random.uniform(0, 80, (300, 2)), random.random((300, WIDTH)))
    proposals = Proposals(tubes, np.ones(len(tubes)), describe(tubes, tracks, WORDS))
    return Record("", VideoInfo(40, 160, 120), np.ones(1), proposals)


def test_an_edge_is_the_three_centred_similarities_times_the_length_priors():
    tubes = [still_tube((0, 0, 40, 80), 40), still_tube((40, 0, 80, 40), 20), still_tube((100, 0, 140, 80), 40)]
    matcher, a, b = PaperMatcher(), record(0, tubes), record(1, tubes[:2])
    measured = similarities.similarities(a.proposals.descriptors, a.proposals.descriptors)
    for term in ("global_similarity", "fine_grain"):
        assert np.diag(measured[term]) == pytest.approx([1, 1, 0], abs=0.01)  # The third tube holds no track.
    assert measured["shape"][0] == pytest.approx([1, np.exp(-0.25 / PAPER.similarity.shape_scale), 1])

    own = matcher.compare(a, a)
    assert set(own) == {"weight", *matcher.terms}
    assert np.diag(own["eta"]) == pytest.approx([1, np.exp(-2), 1])
    total = (
        centred(measured["global_similarity"], 4) + centred(measured["fine_grain"], 4) + centred(measured["shape"], 1)
    )
    assert own["weight"] == pytest.approx(PAPER.similarity.weight_scale * own["eta"] * total)
    assert matcher.compare(a, b)["weight"] == pytest.approx(matcher.compare(b, a)["weight"].T, rel=1e-4)
    assert matcher.compare(a, record(2, []))["weight"].shape == (3, 0)


@given(seeds)
def test_a_tube_that_resembles_everything_loses_to_a_true_match(seed):
    similarity = np.random.default_rng(seed).uniform(0.5, 0.52, (20, 30))
    similarity[0] += 0.2
    similarity[:, 0] += 0.2
    similarity[5, 7] += 0.1
    assert similarity.argmax() == 0
    assert centred(similarity, 4).argmax() == 5 * 30 + 7


@given(seeds, counts, counts)
def test_centring_keeps_the_mean_and_leaves_out_tubes_without_tracks(seed, rows, columns):
    similarity = np.random.default_rng(seed).uniform(0.1, 1, (rows, columns))
    found = centred(similarity, 4)
    assert found.mean() == pytest.approx(similarity.mean())
    assert centred(np.pad(similarity, 1), 4) == pytest.approx(np.pad(found, 1))


def test_a_video_with_one_tube_still_tells_which_of_another_is_like_it():
    assert centred(np.array([[0.2, 0.9, 0.4]]), 1) == pytest.approx(np.array([[0.2, 0.9, 0.4]]))
