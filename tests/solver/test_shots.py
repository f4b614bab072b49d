from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
import staged
import synthetic
from hypothesis import given, settings
from hypothesis import strategies as st

from tubegraph.core.claims import Part
from tubegraph.core.overlap import overlaps
from tubegraph.core.tube import Tube
from tubegraph.graphstore.edges import compare_pairs, group_of, member_of
from tubegraph.graphstore.parameters import Budget
from tubegraph.solver.competing import _apart
from tubegraph.solver.parameters import ACROSS
from tubegraph.solver.shots import ShotIndex, Wanted


def signatures(name):
    """Some videos have no actor, and some are alike to the last bit."""
    number = int(name)
    shots = [["", "Run", "Walk Run"][(number + shot) % 3] for shot in range(number % 5)]
    return staged.Actions().signatures(staged.record(str(number % 70), shots, 8))


@pytest.mark.parametrize("seed", range(3))
def test_an_index_that_changed_step_by_step_equals_one_made_at_once(seed):
    random, index = np.random.default_rng(seed), ShotIndex.empty()
    names = set()
    for changes in (5, 300, 1, 2, 1, 30):
        names ^= {str(number) for number in random.choice(400, changes, replace=False)}
        wanted = {name: Wanted(str(int(name) // 2), int(name) % 7 == 0) for name in names}
        index = index.updated(wanted, signatures)
    whole = ShotIndex.empty().updated(wanted, signatures)
    assert (index.near.rows[:, -1] >= 0).all() and len(index.near.rows) > 2 * ACROSS.neighbours
    assert all(np.array_equal(a, b) for a, b in zip(index.near, whole.near, strict=True))
    assert (index.footage()[index.near.rows] != index.footage()[:, None]).all()


@settings(derandomize=True)
@given(st.lists(st.tuples(st.integers(0, 60), st.integers(0, 30)), max_size=6))
def test_overlapping_stretches_become_parts_that_share_no_frame(spans):
    parts = _apart([Part(first, first + length) for first, length in spans])
    assert all(part.first <= part.last for part in parts) and all(a.last < b.first for a, b in pairwise(parts))
    assert bool(parts) == bool(spans)


def test_overlaps_in_blocks_are_all_the_overlaps():
    record = synthetic.record("long", 700)
    tubes = [
        Tube(tube.frames + 3 * (place * 37 % 700), tube.boxes) for place, tube in enumerate(record.proposals.tubes)
    ]
    record = replace(record, proposals=replace(record.proposals, tubes=tubes))
    edges, dense = (
        group_of(member_of("long", 1, "", record), record, synthetic.Matcher()).overlaps,
        np.zeros((700, 700)),
    )
    dense[edges.sources, edges.targets] = edges.values["iou"]
    assert len(edges) > 700 and np.allclose(dense, np.triu(overlaps(tubes, tubes), 1))


def test_long_recordings_are_compared_in_work_that_grows_with_their_length():
    class Counting(staged.Actions):
        cells = 0

        def compare(self, a, b):
            self.cells += len(a.proposals.tubes) * len(b.proposals.tubes)
            return super().compare(a, b)

    cells = []
    for length in (100, 400):
        records, matcher = {name: staged.record(name, ["Run", "Walk"] * length, 8) for name in "ab"}, Counting()
        [edges] = compare_pairs(records.get, matcher, 3, [("a", "b")], Budget(cells=400, block=20))
        whole = staged.Actions().compare(records["a"], records["b"])["weight"]
        assert np.allclose(edges.values["weight"], whole[edges.sources, edges.targets], atol=1e-6)
        assert len({*edges.sources}) == len({*edges.targets}) == 2 * length
        cells.append(matcher.cells)
    assert cells[1] == 4 * cells[0]
