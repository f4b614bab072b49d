"""A class's graph with videos added for one solve in memory."""

import hashlib
from collections.abc import Callable, Sequence
from itertools import product

import numpy as np
from scipy.sparse import block_diag, csr_array

from tubegraph.core.graph import ClassGraph
from tubegraph.core.records import Record
from tubegraph.graphstore.edges import compare_pairs, group_of, member_of
from tubegraph.graphstore.matching import Matcher
from tubegraph.graphstore.parameters import BUDGET
from tubegraph.graphstore.rows import Edges


def with_guests(
    graph: ClassGraph, guests: Sequence[str], load: Callable[[str], Record], matcher: Matcher
) -> ClassGraph:
    """Each guest is linked to the class's own videos as a member would be, and to no other guest."""
    members = [member_of(video, 0, "", load(video)) for video in graph.videos]
    order = sorted(range(len(members)), key=lambda n: hashlib.sha256(members[n].fingerprint.encode()).digest())
    partners = [number for number in order if members[number].proposals][: BUDGET.videos]
    groups = [group_of(member_of(video, 0, "", load(video)), load(video), matcher) for video in guests]
    starts = np.hstack([graph.starts, graph.starts[-1] + np.cumsum([group.member.proposals for group in groups])])
    videos, size, own = [*graph.videos, *guests], int(starts[-1]), len(members)

    def matrix(stored: csr_array, blocks: Sequence[tuple[int, int, Edges]], value: str) -> csr_array:
        rows = np.hstack([np.zeros(0, int), *(starts[a] + edges.sources for a, _, edges in blocks)])
        columns = np.hstack([np.zeros(0, int), *(starts[b] + edges.targets for _, b, edges in blocks)])
        values = np.hstack([np.zeros(0, np.float32), *(edges.values[value] for *_, edges in blocks)])
        half = csr_array((values, (rows.astype(np.int32), columns.astype(np.int32))), shape=(size, size))
        room = csr_array((size - stored.shape[0],) * 2, dtype=np.float32)
        return csr_array(block_diag([stored, room], "csr") + half + half.T)

    pairs = list(product((n for n, group in enumerate(groups, own) if group.member.proposals), partners))
    best = BUDGET.edges_per_proposal(members)
    edges = compare_pairs(load, matcher, best, [(videos[a], videos[b]) for a, b in pairs])
    return ClassGraph(
        graph.label,
        videos,
        starts,
        np.hstack([graph.score, *(group.scores for group in groups)]),
        np.hstack([graph.first_frame, *(group.first_frames for group in groups)]).astype(int),
        np.hstack([graph.last_frame, *(group.last_frames for group in groups)]).astype(int),
        matrix(graph.similar, [(*pair, each) for pair, each in zip(pairs, edges, strict=True)], "weight"),
        matrix(graph.overlaps, [(n, n, group.overlaps) for n, group in enumerate(groups, own)], "iou"),
    )
