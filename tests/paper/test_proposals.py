"""APT's clustering and files, and the selection of exemplars."""

from itertools import combinations

import h5py
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.cluster.hierarchy import linkage, to_tree
from scipy.spatial.distance import pdist

from tubegraph.core.errors import UsageError
from tubegraph.core.geometry import iou
from tubegraph.core.tube import Tube
from tubegraph.methods.paper import apt, subset
from tubegraph.methods.paper.apt_files import read_tubes
from tubegraph.methods.paper.tracks import DESCRIPTORS, STEPS, WIDTH, Tracks


def swarm(box, speed, first, seed, count=300):
    """Tracks that fill a box, move right together, and look alike."""
    random = np.random.default_rng(seed)
    points = random.uniform(box[:2], box[2:], (count, 1, 2)) + np.arange(STEPS + 1)[:, None] * (speed, 0)
    descriptors = random.random(WIDTH) + 0.1 * random.random((count, WIDTH))
    return Tracks(np.full(count, first), np.full(count, STEPS), *(a.astype(np.float32) for a in (points, descriptors)))


def clusters(homes, parents):
    members = [set(np.flatnonzero(homes == proposal).tolist()) for proposal in range(len(parents))]
    for child, parent in enumerate(parents):
        if parent >= 0:
            members[parent] |= members[child]
    return set(map(frozenset, members))


@given(st.integers(0, 1000), st.integers(1, 6))
def test_proposals_are_the_merges_of_two_large_clusters_in_scipys_dendrogram(seed, fewest):
    distances = pdist(np.random.default_rng(seed).random((40, 2)))
    edges = np.array(list(combinations(range(40), 2)))[distances.argsort()]
    merges = [node for node in to_tree(linkage(distances, "single"), rd=True)[1] if not node.is_leaf()]
    expected = {frozenset(node.pre_order()) for node in merges if min(node.left.count, node.right.count) >= fewest}
    assert clusters(*apt.single_linkage(40, edges, fewest)) == expected


def test_disconnected_parts_join_last():
    assert clusters(*apt.single_linkage(4, np.array([[0, 2], [1, 3]]), 2)) == {frozenset(range(4))}


def test_edges_and_their_distances_equal_a_search_over_all_pairs():
    tracks = swarm((0, 0, 100, 100), 1, 0, 0, count=40)
    paths = tracks.points.reshape(40, -1)
    apart = np.linalg.norm(paths[:, None] - paths, axis=2)
    expected = sorted({tuple(sorted((a, int(b)))) for a in range(40) for b in apart[a].argsort()[1:11]})
    edges = apt.neighbours(tracks)
    assert list(map(tuple, edges.tolist())) == expected
    for found, (name, columns) in zip(apt.edge_distances(tracks, edges)[1:], DESCRIPTORS.items(), strict=True):
        a, b = tracks.descriptors[edges.T, columns]
        raw = -np.minimum(a, b).sum(axis=1) if name == "hof" else np.linalg.norm(a - b, axis=1)
        assert found == pytest.approx(raw - raw.mean(), abs=1e-4)


def test_each_of_two_movers_gets_a_tube_for_its_time_and_one_for_the_shot():
    movers = [((20, 20, 60, 120), 2), ((200, 100, 280, 160), -1)]
    tracks = Tracks.join([swarm(box, speed, 110, seed) for seed, (box, speed) in enumerate(movers)])
    tubes = apt.propose_tubes(tracks, np.zeros(len(tracks)), range(100, 140), 320, 240)
    assert {(tube.first, tube.last, len(tube)) for tube in tubes} == {(110, 125, 16), (100, 139, 40)}
    for box, speed in movers:
        true = Tube(110 + np.arange(16), box + np.arange(16)[:, None] * (speed, 0, speed, 0))
        assert max(tube.overlap(true) for tube in tubes) > 0.8
        assert max(iou(tube.boxes[0], true.boxes[0]) for tube in tubes if tube.first == 100) > 0.7


@given(st.integers(0, 1000))
def test_each_exemplar_is_the_one_that_raises_the_objective_most(seed):
    random = np.random.default_rng(seed)
    corners, omega = random.uniform(0, 40, (25, 2)), random.random(25)
    boxes = np.hstack([corners, corners + random.uniform(20, 50, (25, 2))])
    overlap = iou(boxes[:, None], boxes)

    def objective(chosen):
        explained = np.log(np.maximum(0.075, (omega[:, None] * overlap[:, chosen]).max(axis=1))).sum()
        return explained - 0.001 * sum(overlap[pair] for pair in combinations(chosen, 2))

    chosen = subset.exemplars(omega, overlap, 8).tolist()
    assert chosen[0] == omega.argmax()
    for count in range(1, 8):
        best = max(objective([*chosen[:count], other]) for other in range(25) if other not in chosen[:count])
        assert objective(chosen[: count + 1]) == pytest.approx(best, abs=1e-4)


def test_selection_prefers_a_weaker_place_to_near_copies():
    tubes = [Tube(np.arange(30), np.tile([x, 0, x + 50.0, 80], (30, 1))) for x in (0, 1, 2, 3, 200, 201)]
    omega = np.array([9, 10, 9.5, 9, 5, 4])
    first, second = subset.select(tubes, omega, 2)
    assert first == 1 and second == 4


def write(path, **datasets):
    with h5py.File(path, "w") as file:
        for name, rows in datasets.items():
            file[name] = rows
    return path


def test_apt_files_are_read_in_numeric_order_with_their_gaps(tmp_path):
    datasets = {str(n): np.array([[7, n, 2, 30, 40], [0, n, 1, 30, 40]], np.float32) for n in range(12)}
    tubes = read_tubes(write(tmp_path / "proposals.hdf5", **datasets))
    assert [tube.rows() for tube in tubes] == [[[0, n, 1, 30, 40], [7, n, 2, 30, 40]] for n in range(12)]


def test_apt_boxes_without_an_area_are_gaps(tmp_path):
    datasets = {"0": [[0, 0, 0, 0, 0]], "1": [[0, 5, 2, 5, 9], [1, 5, 2, 7, 9]]}
    assert [tube.rows() for tube in read_tubes(write(tmp_path / "a.hdf5", **datasets))] == [[[1, 5, 2, 7, 9]]]


@pytest.mark.parametrize(
    ("name", "rows", "cause"),
    [
        ("vidinfo", [55, 720, 404], "no proposals"),
        ("0", [[0, 1, 2, 3]], "not a table"),
        ("0", "text", "not a table"),
        ("0", [[0, 1, 2, np.nan, 4]], "not five finite numbers"),
        ("0", [[0, 9, 2, 3, 4]], "inverted"),
        ("0", [[0, 1, 2, 3, 4]] * 2, "two boxes on frame 0"),
        ("0", [[-1, 1, 2, 3, 4]], "from 0"),
        ("0", [[1e30, 1, 2, 3, 4]], "outside the video"),
    ],
)
def test_a_wrong_apt_file_names_the_cause(tmp_path, name, rows, cause):
    with pytest.raises(UsageError, match=cause):
        read_tubes(write(tmp_path / "proposals.hdf5", **{name: rows}))


def test_a_file_that_is_not_hdf5_is_refused(tmp_path):
    (tmp_path / "a.hdf5").write_text("0 1 2 3 4")
    with pytest.raises(UsageError, match="cannot be read as HDF5"):
        read_tubes(tmp_path / "a.hdf5")
