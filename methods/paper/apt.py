"""Action proposals from clustered trajectories (APT; van Gemert, Jain, Gati and Snoek, 2015)."""

from itertools import combinations

import numpy as np
from numba import njit
from scipy.spatial import KDTree

from tubegraph.core.arrays import Floats, Ints
from tubegraph.core.tube import Tube
from tubegraph.methods.paper.outlines import Outlines
from tubegraph.methods.paper.parameters import PAPER, Clustering
from tubegraph.methods.paper.tracks import DESCRIPTORS, STEPS, Tracks

# A path's start, middle and end find nearly the same neighbours as all its points, and suit a k-d tree.
_LANDMARKS = [0, STEPS // 2, STEPS]


def propose_tubes(
    tracks: Tracks,
    prominence: Floats,
    frames: range,
    width: int,
    height: int,
    parameters: Clustering = PAPER.clustering,
) -> list[Tube]:
    """The distinct tubes around clusters of a shot's tracks, under every combination of their distances.

    `prominence` is the foreground label under each track.
    """
    if len(tracks) < 2:
        return []
    edges = neighbours(tracks, parameters)
    distances = edge_distances(tracks, edges)
    subsets = [subset for size in range(len(distances)) for subset in combinations(distances, size + 1)]
    outlines = Outlines(tracks, prominence, frames, width, height, parameters)
    fewest = max(parameters.fewest_tracks, len(tracks) // parameters.most_parts)
    while not outlines.tubes:
        for subset in subsets:
            order = np.prod(subset, axis=0, dtype=np.float64).argsort()
            outlines.add(*single_linkage(len(tracks), edges[order], fewest))
        fewest //= 2
    return outlines.tubes


def _places(tracks: Tracks) -> Floats:
    landmarks = tracks.points[:, _LANDMARKS].reshape(len(tracks), -1) * (STEPS / len(_LANDMARKS)) ** 0.5
    return np.column_stack([tracks.first + tracks.steps, landmarks])


def neighbours(tracks: Tracks, parameters: Clustering = PAPER.clustering) -> Ints:
    """Pairs of tracks of which one is among the other's nearest, each pair once."""
    count, places = len(tracks), _places(tracks)
    _, nearest = KDTree(places).query(places, min(parameters.neighbours + 1, count))
    own = np.arange(count)[:, None]
    pairs = np.unique((np.minimum(own, nearest) * count + np.maximum(own, nearest))[own != nearest])
    return np.column_stack(np.divmod(pairs, count))


def edge_distances(tracks: Tracks, edges: Ints) -> Floats:
    """A row for each of place, Traj, HOG, HOF and MBH, less its mean over the edges."""
    places = _places(tracks)
    rows = [np.linalg.norm(places[edges[:, 0]] - places[edges[:, 1]], axis=1)]
    rows += [
        _distances(tracks.descriptors, columns.start, columns.stop, edges, name == "hof")
        for name, columns in DESCRIPTORS.items()
    ]
    raw = np.array(rows, np.float32)
    # Dividing by the variance, as APT does, would change no order of products.
    return raw - raw.mean(axis=1, keepdims=True)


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
