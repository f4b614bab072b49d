"""Seeded clique problems: drawn at random, or cut from the graphs of real projects."""

from collections.abc import Callable, Iterator, Sequence
from itertools import combinations, cycle, islice

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.sparse import coo_array, csr_array

from tubegraph.core.arrays import Floats
from tubegraph.core.graph import ClassGraph
from tubegraph.graphstore.parameters import Budget
from tubegraph.methods.paper.parameters import PAPER
from tubegraph.solver.gmcp.problem import Problem

Random = np.random.Generator
Pairs = Sequence[tuple[int, int]]

# Videos, proposals, and partners of each video (None for all), about as large as toulbar2 proves in a second.
SMALL = [(10, 10, None), (12, 8, None), (8, 20, None), (6, 50, None), (18, 4, None), (30, 8, 5), (50, 6, 4)]
# The most videos and proposals in a cut from a real class.
CUTS = [(12, 50), (16, 40), (20, 30)]


def assemble(scores: Floats, pairs: Pairs, block: Callable[[int, int], Floats], best: int | None = None) -> Problem:
    """The paper's objective, with `block` as the weights of a pair of videos: all, or each proposal's `best` few."""
    videos, proposals = scores.shape
    parts = []
    for a, b in pairs:
        weights = block(a, b).astype(np.float32)
        if best is not None:
            ordered_rows, ordered_columns = np.sort(weights, axis=1), np.sort(weights, axis=0)
            weights *= (weights >= ordered_rows[:, [-best]]) | (weights >= ordered_columns[-best])
        rows, columns = np.nonzero(weights)
        parts.append((2 * weights[rows, columns], a * proposals + rows, b * proposals + columns))
    values, rows, columns = map(np.concatenate, zip(*parts, strict=True))
    half = coo_array((values, (rows.astype(np.int32), columns.astype(np.int32))), shape=(scores.size, scores.size))
    unary = PAPER.alpha * 2 * len(pairs) / videos * scores.ravel()
    return Problem(np.arange(videos + 1) * proposals, unary, csr_array(half + half.T))


def small_random(count: int, random: Random) -> Iterator[Problem]:
    """By turns with uniform weights and with normal ones, of either sign."""
    for number, (videos, proposals, partners) in enumerate(islice(cycle(SMALL), count)):
        pairs = list(combinations(range(videos), 2))
        if partners:
            pairs = [pairs[place] for place in random.permutation(len(pairs))[: videos * partners // 2]]
        draw = random.standard_normal if number % 2 else random.random
        yield assemble(random.random((videos, proposals)), pairs, lambda *_, d=draw, k=proposals: d((k, k)))


def small_real(count: int, graphs: Sequence[ClassGraph], random: Random) -> Iterator[Problem]:
    """The paper's objective on some proposals of some videos of a class.

    Classes are drawn by their number of proposals, since one with a few to a video is trivial.
    """
    shares = np.array([len(graph.score) for graph in graphs])
    for videos, proposals in islice(cycle(CUTS), count):
        graph = graphs[random.choice(len(graphs), p=shares / shares.sum())]
        sizes = np.diff(graph.starts)
        groups = [
            graph.starts[video] + np.sort(random.permutation(sizes[video])[:proposals])
            for video in np.sort(random.permutation(np.flatnonzero(sizes))[:videos])
        ]
        nodes = np.concatenate(groups)
        unary = PAPER.alpha * (len(groups) - 1) * graph.score[nodes]
        yield Problem(np.cumsum([0, *map(len, groups)]), unary, 2 * graph.similar[nodes][:, nodes])


def large(videos: int, proposals: int, random: Random) -> Problem:
    """Complete for a small class. A larger one is bounded as the product bounds it: few partners, few edges to each.

    Weights are cosines of overlapping windows, which in each video show a stretch of one action through noise.
    """
    budget = Budget()
    if videos <= budget.videos:
        pairs, best = list(combinations(range(videos), 2)), None
    else:
        rings = [random.permutation(videos).tolist() for _ in range(budget.rings)]
        steps = range(1, budget.reach + 1)
        near = ((ring[at], ring[at - step]) for ring in rings for at in range(videos) for step in steps)
        pairs, best = sorted({(min(pair), max(pair)) for pair in near}), budget.best
    scores = random.random((videos, proposals))

    def motion(windows: int) -> Floats:
        return gaussian_filter1d(random.normal(size=(windows, 48)), 1.5, axis=0)

    action = motion(3 * proposals)
    firsts = random.integers(2 * proposals, size=videos)
    seen = np.stack([random.random() * action[first : first + proposals] + motion(proposals) for first in firsts])
    seen /= np.linalg.norm(seen, axis=2, keepdims=True)
    return assemble(scores, pairs, lambda a, b: np.maximum(seen[a] @ seen[b].T, 0), best)
