"""The bounds on edges."""

from collections import Counter
from dataclasses import replace

import networkx as nx
import numpy as np
import synthetic

from tubegraph.graphstore.edges import compare_pairs
from tubegraph.graphstore.parameters import Budget, graph_key
from tubegraph.graphstore.partners import choose_pairs, closest_look_alikes
from tubegraph.graphstore.rows import Member


def members(count, scenes, proposals=10):
    looks = synthetic.unit(np.random.default_rng(1).normal(size=(scenes, 96)))
    return [Member(f"v{n}", n, "", f"content {n}", looks[n % scenes], proposals) for n in range(count)]


def partners(pairs):
    return Counter(video for pair in pairs for video in pair)


def test_small_classes_are_whole():
    assert len(choose_pairs(members(32, 4), Budget())) == 32 * 31 // 2
    assert Budget().edges_per_proposal(members(22, 22, proposals=60)) is None
    assert Budget().edges_per_proposal(members(22, 22, proposals=100)) == Budget().best
    assert Budget().edges_per_proposal(members(33, 33, proposals=2)) == Budget().best


def test_a_large_class_is_bounded_and_closely_knit():
    pairs = choose_pairs(members(1000, 1000), Budget())
    assert 16 <= min(partners(pairs).values()) <= max(partners(pairs).values()) <= 24
    assert nx.eccentricity(nx.Graph(pairs), 0) <= 5


def test_links_reach_beyond_cuts_of_the_same_footage():
    pairs = choose_pairs(members(600, 5), Budget())
    assert all(a % 5 != b % 5 for a, b in pairs) and len(partners(pairs)) == 600


def test_videos_of_one_fixed_camera_are_still_linked():
    counts = partners(choose_pairs(members(100, 1), Budget()))
    assert len(counts) == 100 and min(counts.values()) >= 8


def test_many_copies_of_a_video_all_have_partners_but_not_each_other():
    videos = members(100, 100)
    pairs = choose_pairs([replace(video, fingerprint="same") for video in videos[:30]] + videos[30:], Budget())
    assert len(partners(pairs)) == 100 and all(b >= 30 for _, b in pairs)


def test_each_look_alike_names_another_cut_of_its_footage():
    found = {a.number: b.number for a, b in closest_look_alikes(members(400, 300))}
    assert found == {n: n + 300 for n in range(100)} | {n + 300: n for n in range(100)}


def test_a_bounded_pair_keeps_few_edges_and_the_one_between_the_actors():
    records = synthetic.records(2, proposals=60)
    (whole,), (bounded,) = (
        compare_pairs(records.__getitem__, synthetic.Matcher(), best, [tuple(records)]) for best in (None, 2)
    )
    kept = set(zip(bounded.sources.tolist(), bounded.targets.tolist(), strict=True))
    assert len(kept) <= 2 * 120 < len(whole)
    assert set(bounded.sources) == set(whole.sources) and set(bounded.targets) == set(whole.targets)
    assert tuple(synthetic.actor(video, 60) for video in records) in kept


def test_the_budget_enters_the_key_and_the_default_keeps_that_of_stored_graphs():
    matcher = synthetic.Matcher()
    assert graph_key(matcher) == matcher.key != graph_key(matcher, Budget(score_floor=0.1))
