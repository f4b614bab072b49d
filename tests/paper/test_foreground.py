"""Saliency, the MRF and Ω."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tubegraph.core.tube import Tube
from tubegraph.methods.paper import foreground, mrf, saliency
from tubegraph.methods.paper.parameters import Smoothing


def test_activation_is_where_the_random_walk_settles():
    feature = np.random.default_rng(0).random((1, 48), np.float32)
    places = np.array(list(product(range(6), range(8))))
    weights = np.abs(feature - feature.T) * np.exp(-((places[:, None] - places) ** 2).sum(axis=2) / (2 * 2.0**2))
    settled = np.linalg.matrix_power(weights / weights.sum(axis=1, keepdims=True), 1000)[0]
    assert saliency.activations(feature, saliency.closeness(8, 6, 2.0))[0] == pytest.approx(settled, rel=1e-4)


def test_the_odd_one_out_is_the_most_salient():
    picture = np.full((60, 80, 3), (40, 150, 40), np.uint8)
    picture[15:23, 50:58] = (150, 40, 40)
    row, column = np.unravel_index(saliency.saliency(picture).argmax(), (24, 32))
    assert 15 <= row * 2.5 <= 23 and 50 <= column * 2.5 <= 58


def energy(labelling, observed, weight):
    pairs = sum(np.minimum(np.diff(labelling, axis=axis) ** 2, 300).sum() for axis in range(3))
    return weight * ((labelling - observed) ** 2).sum() + pairs


@pytest.mark.parametrize("shape", [(5, 1, 1), (1, 5, 1), (1, 1, 5)])
@pytest.mark.parametrize("seed", range(3))
def test_belief_propagation_is_exact_on_a_chain(shape, seed):
    labels = np.array([0, 7, 15, 31, 50], np.float32)
    observed = np.random.default_rng(seed).integers(0, 51, shape).astype(np.float32)
    least = min(energy(np.reshape(each, shape), observed, 1) for each in product(labels, repeat=5))
    assert energy(mrf.smooth(observed, labels, Smoothing(data_weight=1)), observed, 1) == least


def test_a_volume_comes_close_to_the_optimum_of_the_quadratic_energy():
    """Differences below √300 are not truncated, so the best real-valued labels solve a linear system."""
    shape = (5, 6, 7)
    observed = np.random.default_rng(0).uniform(15, 35, shape)
    steps = np.hstack([np.diff(np.eye(210).reshape(210, *shape), axis=axis).reshape(210, -1) for axis in (1, 2, 3)])
    best = np.linalg.solve(2 * np.eye(210) + steps @ steps.T, 2 * observed.ravel()).reshape(shape)
    found = mrf.smooth(observed, np.arange(51.0), Smoothing(data_weight=2))
    assert np.abs(found - best).max() < 1.5
    assert energy(found, observed, 2) < 1.01 * energy(best.round(), observed, 2)


def test_the_map_halves_noise_and_keeps_edges_across_chunks():
    clean = np.full((55, 10, 12), 6, np.float32)
    clean[:, 2:8, 3:9] = 46
    noisy = clean + np.random.default_rng(0).normal(0, 3, clean.shape).astype(np.float32)
    errors = np.abs(foreground.foreground_map(noisy) - clean)
    assert errors.mean() < 0.5 * np.abs(noisy - clean).mean()
    assert errors[48:52].mean() < 0.5 * np.abs(noisy - clean).mean()


@given(st.lists(st.integers(-4, 36), min_size=4, max_size=4))
def test_box_sums_equal_a_count_over_pixels(sides):
    maps = np.random.default_rng(0).random((2, 6, 8))
    (x1, x2), (y1, y2) = sorted(sides[:2]), sorted(sides[2:])
    pixels = np.kron(maps[1], np.ones((4, 4))) / 16
    expected = pixels[max(y1, 0) : max(y2, 0), max(x1, 0) : max(x2, 0)].sum()
    found = foreground.box_sums(maps, np.array([1, 2, -1]), np.array([[x1, y1, x2, y2]] * 3, np.float32) / 4)
    assert found == pytest.approx([expected, 0, 0], abs=1e-5)


def test_omega_peaks_at_the_whole_blob_for_its_whole_time():
    maps = np.zeros((10, 30, 40), np.float32)
    maps[:, 10:20, 10:15] = 40

    def tube(box, frames=10):
        return Tube(100 + np.arange(frames), np.tile(np.array(box, float), (frames, 1)))

    blob = (80, 80, 120, 160)
    tubes = [tube(blob), tube(blob, 5), tube((90, 100, 110, 120)), tube((40, 40, 200, 200)), tube((200, 0, 300, 100))]
    whole, brief, part, loose, elsewhere = foreground.omega(tubes, maps, 100)
    assert whole == pytest.approx(10 * 50 * 40 * (1 - 50 / 1200) / (40 * 80) ** 0.5)
    assert brief == pytest.approx(whole / 2)
    assert max(part, loose) < whole / 2 and elsewhere == 0
