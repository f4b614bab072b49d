"""Action proposals from clustered trajectories (APT; van Gemert, Jain, Gati and Snoek, 2015)."""

from itertools import combinations

import numpy as np
from numba import njit
from scipy.spatial import KDTree

from tubegraph.core.arrays import Floats, Ints
from tubegraph.core.tube import Tube
from tubegraph.ingest.paper.tracks import DESCRIPTORS, STEPS, Tracks

_NEIGHBOURS = 10
_FEWEST_TRACKS = 50
_RADIUS = 6.0
_TIME_WEIGHT = 0.0
_STANDARDISE = True
# A path's start, middle and end find nearly the same neighbours as all its points, and suit a k-d tree.
_LANDMARKS = [0, STEPS // 2, STEPS]


def propose_tubes(tracks: Tracks, width: int, height: int) -> list[Tube]:
    """The distinct tubes around clusters of the tracks, under every combination of their distances."""
    if len(tracks) < 2:
        return []
    edges = neighbours(tracks)
    distances = edge_distances(tracks, edges)
    subsets = [subset for size in range(len(distances)) for subset in combinations(distances, size + 1)]
    orders = [np.prod(subset, axis=0, dtype=np.float64).argsort().astype(np.int32) for subset in subsets]
    start = int(tracks.first.min())
    tubes: dict[bytes, Tube] = {}
    fewest = _FEWEST_TRACKS
    while not tubes:
        for order in orders:
            homes, parents = single_linkage(len(tracks), edges[order], fewest)
            for boxes in _bounds(homes, parents, tracks.first - start, tracks.steps, tracks.points):
                key = boxes.tobytes()
                if key not in tubes:
                    tubes[key] = _tube(boxes, start, width, height)
        fewest //= 2
    return list(tubes.values())


def _tube(bounds: Floats, start: int, width: int, height: int) -> Tube:
    frames = np.flatnonzero(np.isfinite(bounds[:, 0]))
    boxes = (bounds[frames] + np.array([-1, -1, 1, 1]) * _RADIUS).clip(0, [width, height, width, height])
    return Tube(frames + start, boxes.astype(np.float32))


def _places(tracks: Tracks) -> Floats:
    landmarks = tracks.points[:, _LANDMARKS].reshape(len(tracks), -1) * (STEPS / len(_LANDMARKS)) ** 0.5
    return np.column_stack([_TIME_WEIGHT * (tracks.first + tracks.steps), landmarks])


def neighbours(tracks: Tracks) -> Ints:
    """Pairs of tracks of which one is among the other's nearest, each pair once."""
    count, places = len(tracks), _places(tracks)
    _, nearest = KDTree(places).query(places, min(_NEIGHBOURS + 1, count))
    own = np.arange(count)[:, None]
    pairs = np.unique((np.minimum(own, nearest) * count + np.maximum(own, nearest))[own != nearest])
    return np.column_stack(np.divmod(pairs, count))


def edge_distances(tracks: Tracks, edges: Ints) -> Floats:
    """A row for each of place, Traj, HOG, HOF and MBH, normalised over the edges."""
    places = _places(tracks)
    rows = [np.linalg.norm(places[edges[:, 0]] - places[edges[:, 1]], axis=1)]
    rows += [
        _distances(tracks.descriptors, columns.start, columns.stop, edges, name == "hof")
        for name, columns in DESCRIPTORS.items()
    ]
    raw = np.array(rows, np.float32)
    if _STANDARDISE:
        return (raw - raw.mean(axis=1, keepdims=True)) / np.maximum(raw.std(axis=1, keepdims=True), 1e-12)
    return (raw - raw.min(axis=1, keepdims=True)) / np.maximum(np.ptp(raw, axis=1, keepdims=True), 1e-12)


@njit(cache=True, fastmath=True)
def _distances(descriptors: Floats, start: int, stop: int, edges: Ints, by_intersection: bool) -> Floats:
    result = np.empty(len(edges), np.float32)
    for edge in range(len(edges)):
        a, b = descriptors[edges[edge, 0], start:stop], descriptors[edges[edge, 1], start:stop]
        squares, shared = np.float32(0), np.float32(0)
        for i in range(len(a)):
            squares += (a[i] - b[i]) * (a[i] - b[i])
            shared += min(a[i], b[i])
        result[edge] = -shared if by_intersection else np.sqrt(squares)
    return result


@njit(cache=True)
def single_linkage(count: int, edges: Ints, fewest: int) -> tuple[Ints, Ints]:
    """Join tracks along `edges` in order. A merge of two clusters of at least `fewest` tracks is a proposal.

    Returns:
        For each track the first proposal that holds it, and for each proposal the next that holds it; else -1.
    """
    leader, size = np.arange(count), np.ones(count, np.int64)
    node = np.arange(count)  # The dendrogram's node for each leader's cluster.
    above, proposal = np.full(2 * count - 1, -1), np.full(2 * count - 1, -1)
    nodes, proposals = count, 0
    # Linking each track to the one before it joins the disconnected parts last.
    for edge in range(len(edges) + count - 1):
        a, b = edge - len(edges), edge - len(edges) + 1
        if a < 0:
            a, b = edges[edge, 0], edges[edge, 1]
        while leader[a] != a:
            leader[a] = leader[leader[a]]
            a = leader[a]
        while leader[b] != b:
            leader[b] = leader[leader[b]]
            b = leader[b]
        if a == b:
            continue
        if size[a] < size[b]:
            a, b = b, a
        if size[b] >= fewest:
            proposal[nodes] = proposals
            proposals += 1
        above[node[a]] = above[node[b]] = nodes
        leader[b], node[a] = a, nodes
        size[a] += size[b]
        nodes += 1

    holder, parents = proposal.copy(), np.full(proposals, -1)
    for each in range(nodes - 2, -1, -1):
        if proposal[each] >= 0:
            parents[proposal[each]] = holder[above[each]]
        else:
            holder[each] = holder[above[each]]
    return holder[:count], parents


@njit(cache=True)
def _bounds(homes: Ints, parents: Ints, first: Ints, steps: Ints, points: Floats) -> Floats:
    """Each proposal's bounding box on each frame; infinite where it has no track."""
    bounds = np.full((len(parents), (first + steps).max() + 1, 4), np.inf, np.float32)
    bounds[:, :, 2:] = -np.inf
    for track in range(len(homes)):
        if homes[track] >= 0:
            boxes = bounds[homes[track], first[track] :]
            for step in range(steps[track] + 1):
                for axis in range(2):
                    boxes[step, axis] = min(boxes[step, axis], points[track, step, axis])
                    boxes[step, axis + 2] = max(boxes[step, axis + 2], points[track, step, axis])
    for child in range(len(parents)):
        if parents[child] >= 0:
            inner, outer = bounds[child], bounds[parents[child]]
            for frame in range(len(inner)):
                for axis in range(2):
                    outer[frame, axis] = min(outer[frame, axis], inner[frame, axis])
                    outer[frame, axis + 2] = max(outer[frame, axis + 2], inner[frame, axis + 2])
    return bounds
