"""The answer that the rounds leave in the graph."""

import numpy as np
import performers
import pytest
import synthetic
from graphs import link, opened

from tubegraph import queries
from tubegraph.core.pins import Pin, PinnedTube
from tubegraph.core.settings import Settings
from tubegraph.core.tube import Tube
from tubegraph.graphstore.embedded import FILE
from tubegraph.graphstore.embedded_file import connect, disconnect
from tubegraph.methods.people.method import PeopleMethod
from tubegraph.solver.classes import ClassSolver
from tubegraph.solver.rounds import run_rounds

VIDEOS = synthetic.video_ids(5)
NOWHERE = Tube.from_rows([[frame, 0, 0, 4, 4] for frame in range(3, 9)])
INSTANCES = """MATCH (i:Instance) OPTIONAL MATCH (i)-[:FROM]->(p:Proposal)
    RETURN i.label, i.video, i.rank, i.first_frame, i.last_frame, i.confidence, i.pinned, i.round, p.place"""


def solver_of(store, records, label="Act", pins=None, method=None, **settings):
    return ClassSolver(
        store.read_class(label), records.get, pins or {}, Settings(**settings), method or synthetic.Method()
    )


def assert_holds(store, solutions):
    expected = [
        (label, video, rank, one.tube.first, one.tube.last, one.confidence, one.pinned, turn, one.proposal)
        for label, solution in solutions.items()
        for video, verdict in solution.verdicts.items()
        for rank, one in enumerate(verdict.instances, 1)
        for turn in [0 if one.pinned else rank]
    ]
    assert sorted(tuple(row.values()) for row in store.query(INSTANCES, {})) == sorted(expected)


def marks(store):
    rows = store.query("MATCH (v:Video) RETURN v.id AS id, v.flagged AS flagged, v.reviewed AS reviewed", {})
    return {row["id"]: (row["flagged"], row["reviewed"]) for row in rows}


def test_rounds_through_the_graph_equal_those_in_memory(store):
    classes = {"Act": synthetic.records(5), "Run": synthetic.records(3) | {"blank": synthetic.record("blank", 0)}}
    for label, records in classes.items():
        link(store, records, label)
    random = np.random.default_rng(0)
    choices = [PinnedTube(NOWHERE), PinnedTube(span=(10, 40)), PinnedTube(span=(50, 90))]
    for count in (3, None, 12, 1):
        pins = {video: Pin(tuple(random.choice(choices, random.integers(3)))) for video in random.choice(VIDEOS, 2)}
        solvers = [solver_of(store, records, label, pins, instances=count) for label, records in classes.items()]
        solutions = run_rounds(store, solvers)
        assert list(solutions.values()) == [solver.solve() for solver in solvers]
        assert_holds(store, solutions)


def test_a_round_takes_its_exclusions_from_the_graph(store):
    records = synthetic.records(3)
    link(store, records)
    solver = solver_of(store, records, instances=12)
    before = run_rounds(store, [solver])["Act"].verdicts[VIDEOS[0]].instances
    store.query("MATCH (:Proposal)-[o:OVERLAPS]->(:Proposal) DELETE o", {}, write=True)
    assert len(before) < len(run_rounds(store, [solver])["Act"].verdicts[VIDEOS[0]].instances) == 12


def test_named_queries_give_the_frames_of_trimmed_tubes(store, tmp_path):
    person, method = performers.person, PeopleMethod(Settings(), tmp_path)
    records = {f"{seed}": performers.video(seed, person(seed, [15 + 8 * seed])) for seed in range(6)}
    records["pair"] = performers.video(6, person(6, [30]), person(7, [30], x=400))
    records["twice"] = performers.video(7, person(8, [15, 60]))
    store._terms = method.matcher.terms
    link(store, records, matcher=method.matcher)
    verdicts = run_rounds(store, [solver_of(store, records, method=method, duration=0.8)])["Act"].verdicts

    def frames(name, **parameters):
        rows = queries.run(store, name, parameters)
        return [(row["first_frame"], row["last_frame"]) for row in rows if row.get("selected", True)]

    tubes = {video: [(one.tube.first, one.tube.last) for one in own.instances] for video, own in verdicts.items()}
    every = [span for own in tubes.values() for span in own]
    assert frames("frames", label="Act") == frames("clique", label="Act") == every
    assert frames("proposals", video="0") == tubes["0"]
    assert frames("runners-up", video="0") == [(one.tube.first, one.tube.last) for one in verdicts["0"].runners_up]
    assert set() < set(frames("video-neighbors", video="0")) <= set(every)
    assert len(tubes["twice"]) == 2
    assert queries.run(store, "several-actors", {}) == [{"label": "Act", "video": "pair", "actors": 2, "instances": 2}]
    kinds = store.query("MATCH (p:Proposal {video: 'pair'}) RETURN DISTINCT p.kind, p.track", {})
    assert {tuple(row.values()) for row in kinds} == {(kind, n) for kind in ("track", "window") for n in (0, 1)}


def test_a_span_that_no_proposal_fills_is_flagged_and_not_reviewed(store):
    records = synthetic.records(2) | {"blank": synthetic.record("blank", 0)}
    link(store, records)
    solver = solver_of(store, records, pins={"blank": Pin((PinnedTube(span=(2, 20)),)), VIDEOS[0]: Pin(())})
    assert solver.unfitting == ["blank"] and run_rounds(store, [solver])["Act"].verdicts["blank"].flagged
    assert marks(store) == {"blank": (True, False), VIDEOS[0]: (False, True), VIDEOS[1]: (False, False)}


def test_a_video_that_leaves_a_class_takes_its_instances_and_marks_along(store):
    records = synthetic.records(2)
    for label in ("Act", "Run"):
        link(store, records, label)
    run_rounds(store, [solver_of(store, records, "Run", {VIDEOS[0]: Pin((PinnedTube(NOWHERE),))})])
    solutions = run_rounds(store, [solver_of(store, records)])
    assert marks(store)[VIDEOS[0]] == (False, True)
    link(store, {}, "Run")
    assert marks(store)[VIDEOS[0]] == (False, False)
    assert_holds(store, solutions)


@pytest.mark.parametrize("first", ["reader", "solver"])
def test_a_graph_from_before_instances_is_brought_up_to_date(address, tmp_path, first):
    records = synthetic.records(3)
    with opened(address, tmp_path) as store:
        link(store, records)
        store.query("MATCH (v:Video) SET v.rate = NULL", {}, True)
    if address is None:
        connection = connect(tmp_path / FILE)
        connection.execute("DROP TABLE `FROM`; DROP TABLE Instance; ALTER TABLE Proposal DROP kind")
        disconnect(connection)
    with opened(address, tmp_path, read_only=first == "reader") as store:
        assert store.is_current("Act") and queries.run(store, "frames", {"label": "Act"}) == []
    with opened(address, tmp_path) as store:
        assert_holds(store, run_rounds(store, [solver_of(store, records)]))
        cypher = "MATCH (v:Video) RETURN DISTINCT v.frames, v.rate"
        assert [list(row.values()) for row in store.query(cypher, {})] == [[synthetic.FRAMES, 25]]
