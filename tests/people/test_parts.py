"""The people method on parts of videos, on guests, and on very long recordings."""

import numpy as np
import pytest
from performers import INFO, STEP, Class, person, video

from tubegraph.core.claims import Claim, Part
from tubegraph.core.settings import Settings
from tubegraph.graphstore.edges import compare_pairs
from tubegraph.graphstore.parameters import Budget
from tubegraph.methods.people.matching import PeopleMatcher
from tubegraph.methods.people.method import PeopleMethod
from tubegraph.methods.people.timelines import Timelines
from tubegraph.solver.guests import with_guests
from tubegraph.solver.parts import PartsSolver
from tubegraph.solver.shots import Rows

MATCHER = PeopleMatcher()


@pytest.fixture(scope="module")
def strokes(tmp_path_factory):
    """The first video has three strokes by one person, and the others one."""
    first = video(0, person(0, [14, 40, 66]), person(50, x=300, gain=0.3))
    return Class(tmp_path_factory.mktemp("strokes"), [first, *(video(n, person(n, [20 + 5 * n])) for n in range(1, 8))])


def solve(own, claims, guests=None, **settings):
    load, method = (own.records | (guests or {})).get, PeopleMethod(Settings(**settings), own.folder)
    graph = with_guests(own.graph, list(guests), load, MATCHER) if guests else own.graph
    return PartsSolver(graph, load, {}, method.settings, method, True, claims, guests or ()).solve()


def middles(verdict):
    return sorted((it.tube.first + it.tube.last) / 2 / STEP for it in verdict.instances)


def test_each_part_gets_the_moment_in_it_and_not_its_own_span(strokes):
    parts = Part(0, 55), Part(95, 159)
    verdict = solve(strokes, {"00": Claim(parts)}).verdicts["00"]
    assert middles(verdict) == pytest.approx([14, 66], abs=3) and not verdict.flagged
    assert all(len(it.tube) < 50 for it in verdict.instances)
    proposals = strokes.records["00"].proposals.tubes
    assert all(proposals[it.proposal].overlap(it.tube) > 0.5 for it in verdict.instances)


def test_lasting_tubes_end_with_their_parts_and_avoid_the_tracks_of_others(strokes):
    claim = Claim((Part(11, 20), Part(41, 120, without=(0,)), Part(200, 300)))
    verdict = solve(strokes, {"00": claim}, duration="whole").verdicts["00"]
    tubes = sorted((it.tube.first, it.tube.last, it.tube.boxes[0, 0]) for it in verdict.instances)
    assert tubes == [(11, 20, 100), (41, 120, 300)] and verdict.flagged


def test_guests_follow_the_class_and_do_not_move_it(strokes):
    guests = {f"guest {n}": video(n, person(n, [n])) for n in range(30, 60, 3)} | {"nobody": video(99)}
    alone, visited = solve(strokes, {}), solve(strokes, {}, guests)
    for name, verdict in alone.verdicts.items():
        assert middles(visited.verdicts[name]) == pytest.approx(middles(verdict), abs=1)
    assert not visited.verdicts["nobody"].instances
    assert [middles(visited.verdicts[f"guest {n}"])[0] for n in range(30, 60, 3)] == pytest.approx(
        range(30, 60, 3), abs=3
    )


@pytest.mark.parametrize("seed", range(5))
def test_a_window_in_a_part_is_the_same_window(seed):
    record = video(seed, person(seed, [40]), person(seed + 9, x=300, steps=range(20, 70)))
    first, last = np.random.default_rng(seed).integers([0, 110], [50, INFO.frames]).tolist()
    own = Timelines.of(record.proposals)
    inside = np.array([first + STEP <= tube.first and tube.last + STEP <= last for tube in record.proposals.tubes])
    places = np.flatnonzero(inside | (own.middle < 0))
    part = Timelines.of(MATCHER.part(record, places, first, last).proposals)
    assert len(places) > 3 and np.allclose(part.windows("motion"), own.windows("motion")[places], atol=1e-3)


def test_blocks_link_the_same_strokes_as_a_comparison_at_once():
    records = {name: video(seed, person(seed, [14, 40, 66])) for seed, name in enumerate("ab")}
    whole, blocks = (
        compare_pairs(records.get, MATCHER, 3, [("a", "b")], budget)[0]
        for budget in (Budget(), Budget(cells=9, block=6))
    )
    strong = whole.values["weight"] > 0.7 * np.sort(whole.values["weight"])[-2]
    assert strong.sum() > 3
    assert {*zip(whole.sources[strong], whole.targets[strong], strict=True)} <= {
        *zip(blocks.sources, blocks.targets, strict=True)
    }


def test_signatures_are_nearer_within_a_scene_and_exist_for_the_shortest_track():
    records = [video(seed, person(seed), scene=seed // 2) for seed in range(3)]
    a, b, c = (MATCHER.signatures(record).vectors[0] for record in records)
    assert np.linalg.norm(a - b) < np.linalg.norm(a - c) / 1.2
    brief = video(4, person(4, steps=range(3, 4)))
    assert np.linalg.norm(MATCHER.signatures(brief).vectors) < 5
    assert not len(Rows.of(MATCHER.signatures(video(5)), tracks=True).track)
