"""Named queries and users' own Cypher."""

import numpy as np
import pytest
import synthetic
from graphs import counts, link, opened, select_actors, write_verdicts

from tubegraph import queries
from tubegraph.core.errors import UsageError
from tubegraph.core.results import Instance, Verdict
from tubegraph.graphstore.resemblance import Resemblance, update_resemblances

VIDEO = "Act/0001.mp4"
PARAMETERS = {
    "clique": {"label": "Act"},
    "closest-class": {"video": VIDEO},
    "frames": {"label": "Act"},
    "several-actors": {},
    "near-duplicates": {},
    "neighbors": {"proposal": f"{VIDEO}#2@Act", "limit": "5"},
    "proposals": {"video": VIDEO},
    "runners-up": {"video": VIDEO},
    "summary": {},
    "two-hop": {"proposal": f"{VIDEO}#2@Act"},
    "video-neighbors": {"video": VIDEO},
    "weakest": {"limit": 100},
}


def fill(store):
    records = synthetic.records(6) | {"cut": synthetic.record("cut", 0, footage=VIDEO)}
    classes = {"Act": records, "007": synthetic.records(3), "Lone": synthetic.records(1, label="Lone")}
    for label, members in classes.items():
        link(store, members, label)
        select_actors(store, members, label)
    pair = synthetic.records(1, label="Pair")
    link(store, pair, "Pair")
    both = {video: Verdict((Instance("Pair", record.proposals.tubes[0], 1.0),) * 2) for video, record in pair.items()}
    write_verdicts(store, "Pair", both, pair)
    link(store, {"blank": synthetic.record("blank", 0)}, "Blank")
    near = [("Lone/0000.mp4", "Lone", 0.5), ("Pair/0000.mp4", "Pair", 0.7), ("Pair/0000.mp4", None, 0.9)]
    update_resemblances(store, {VIDEO: [Resemblance(other, 0, 95, 0, 95, *rest) for other, *rest in near]})


@pytest.fixture(scope="module")
def embedded(tmp_path_factory):
    with opened(None, tmp_path_factory.mktemp("embedded")) as store:
        fill(store)
        yield store


@pytest.fixture(scope="module")
def server(neo4j_address, tmp_path_factory):
    with opened(neo4j_address, tmp_path_factory.mktemp("server")) as store:
        fill(store)
        yield store


@pytest.fixture(params=["embedded", pytest.param("server", marks=pytest.mark.neo4j)])
def filled(request):
    return request.getfixturevalue(request.param)


@pytest.mark.neo4j
@pytest.mark.parametrize("name", queries.names())
def test_both_stores_give_the_same_rows(embedded, server, name):
    rows = queries.run(embedded, name, PARAMETERS[name])
    assert rows and repr(rows) == repr(queries.run(server, name, PARAMETERS[name]))


def test_neighbourhoods_agree_with_the_weights(embedded):
    weights = embedded.read_class("Act").similar.toarray().astype(float)
    near = queries.run(embedded, "neighbors", PARAMETERS["neighbors"])
    assert [row["weight"] for row in near] == pytest.approx(np.sort(weights[14])[::-1][:5], abs=1e-4)
    paths = np.delete(weights[14] @ weights, np.s_[12:24])
    far = queries.run(embedded, "two-hop", PARAMETERS["two-hop"] | {"limit": 3})
    assert [row["strength"] for row in far] == pytest.approx(np.sort(paths)[::-1][:3], abs=1e-4)


def test_selections_agree_with_the_weights(embedded):
    graph = embedded.read_class("Act")
    chosen = [graph.starts[place] + synthetic.actor(video) for place, video in enumerate(graph.videos[:6])]
    among = graph.similar[chosen][:, chosen].toarray()
    clique = queries.run(embedded, "clique", {"label": "Act"})
    assert [row["weight"] for row in clique] == pytest.approx(among.sum(axis=1), abs=1e-4)
    weakest = [row["agreement"] for row in queries.run(embedded, "weakest", {}) if row["label"] == "Act"]
    assert weakest == pytest.approx(np.sort(among.sum(axis=1)) / 5, abs=1e-4)
    near = [row["weight"] for row in queries.run(embedded, "video-neighbors", {"video": "Act/0005.mp4"})]
    assert near == pytest.approx(np.sort(among[5])[:0:-1], abs=1e-4)


def test_summary_look_alikes_and_runners_up(embedded):
    summary = {row.pop("label"): row for row in queries.run(embedded, "summary", {})}
    edges = embedded.read_class("Act").similar.nnz // 2
    assert summary["Act"] == {"videos": 7, "proposals": 72, "selected": 6, "edges": edges}
    assert summary["Blank"] == {"videos": 1, "proposals": 0, "selected": 0, "edges": 0}
    alike = [(row["video"], row["looks_like"]) for row in queries.run(embedded, "near-duplicates", {})]
    assert alike == [(VIDEO, "cut"), ("cut", VIDEO)]
    place = (synthetic.actor(VIDEO) + 1) % 12
    lost = [row["proposal"] for row in queries.run(embedded, "runners-up", {"video": VIDEO})]
    assert lost == [f"{VIDEO}#{place}@007", f"{VIDEO}#{place}@Act"]


def test_whole_nodes_and_paths_come_out_as_plain_values(filled):
    cypher = "// A comment\nMATCH path = (p:Proposal {id: $id})-[:IN]->(v:Video) RETURN p, v, path;"
    (row,) = queries.run(filled, cypher, {"id": f"{VIDEO}#2@Act"})
    assert row["v"] == {"id": VIDEO, "frames": 96, "rate": 25, "flagged": False, "reviewed": False}
    assert row["p"]["video"] == VIDEO and "tubegraph" not in row["p"]
    assert row["path"] == {"nodes": [row["p"], row["v"]], "edges": [{}]}


@pytest.mark.parametrize(
    ("cypher", "parameters", "message"),
    [
        ("MATCH (p:Proposal) DETACH DELETE p", {}, "only read"),
        ("MATCH (p:Proposal) SET p.score = 0", {}, "only read"),
        ("CREATE (:Video {id: 'x'})", {}, "only read"),
        ("RETURN 1; MATCH (p) DETACH DELETE p", {}, "one Cypher statement"),
        ("DROP TABLE SIMILAR", {}, "starts with"),
        ("  ", {}, "starts with"),
        ("MATCH (p:Proposal RETURN p", {}, "Invalid Cypher"),
        ("MATCH (p", {}, "Invalid Cypher"),
        ("neighbours", {}, "there are clique"),
        ("neighbors", {}, "needs the parameter proposal"),
        ("summary", {"label": "Act"}, "no parameter label"),
        ("weakest", {"limit": "-1"}, "whole number"),
    ],
)
def test_a_bad_query_gets_one_line_and_changes_nothing(filled, cypher, parameters, message):
    state = "MATCH (p:Proposal) RETURN max(p.score)"
    before = counts(filled), filled.query(state, {})
    with pytest.raises(UsageError, match=message) as refusal:
        queries.run(filled, cypher, parameters)
    assert "\n" not in str(refusal.value)
    assert (counts(filled), filled.query(state, {})) == before


def test_the_solver_reads_what_a_user_writes(store):
    link(store, synthetic.records(2))
    queries.run(store, "MATCH (:Proposal)-[s:SIMILAR]->(:Proposal) SET s.weight = $to", {"to": 0.25}, write=True)
    assert set(store.read_class("Act").similar.data) == {0.25}
