"""What `update_classes` leaves in the graph, on both stores."""

import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import synthetic
from graphs import TIGHT, block, contents, counts, link, opened, select_actors, write_verdicts
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tubegraph import queries
from tubegraph.core.errors import TubegraphError
from tubegraph.core.results import Instance, Verdict
from tubegraph.core.settings import Settings
from tubegraph.graphstore.linking import update_classes
from tubegraph.graphstore.network import to_networkx
from tubegraph.solver.classes import ClassSolver

EMPTY = {"classes": 0, "videos": 0, "proposals": 0, "edges": 0}


class Counting(synthetic.Matcher):
    def __init__(self):
        object.__setattr__(self, "pairs", [])

    def compare(self, a, b):
        self.pairs.append({a.fingerprint, b.fingerprint})
        return super().compare(a, b)


def described(record, custom):
    descriptors = {**record.proposals.descriptors, "custom": np.array(custom)}
    return replace(record, proposals=replace(record.proposals, descriptors=descriptors))


def test_a_small_class_holds_every_positive_weight(store):
    records = {"b": synthetic.record("b", 7), "none": synthetic.record("none", 0), "a": synthetic.record("a", 9)}
    link(store, records)
    graph = store.read_class("Act")
    a, b = records["a"].proposals, records["b"].proposals
    weight = synthetic.Matcher().compare(records["a"], records["b"])["weight"].astype(np.float32)
    assert graph.videos == ["a", "b", "none"]
    assert graph.starts.tolist() == [0, 9, 16, 16]
    assert graph.score.tolist() == [*a.scores, *b.scores]
    assert graph.first_frame.tolist() == [tube.first for tube in (*a.tubes, *b.tubes)]
    assert graph.last_frame.tolist() == [tube.last for tube in (*a.tubes, *b.tubes)]
    assert np.array_equal(block(graph, 0, 1), weight) and np.array_equal(block(graph, 1, 0), weight.T)
    overlaps = [[one.overlap(other) * (one is not other) for other in a.tubes] for one in a.tubes]
    assert np.allclose(graph.overlaps[:9, :9].toarray(), overlaps, atol=1e-5) and np.any(overlaps)
    assert counts(store) == {"classes": 1, "videos": 3, "proposals": 16, "edges": np.count_nonzero(weight)}


@pytest.mark.parametrize("sizes", [[0], [1], [0, 0], [3, 0]])
def test_a_class_with_nothing_to_compare(store, sizes):
    link(store, {f"v{number}": synthetic.record(f"v{number}", size) for number, size in enumerate(sizes)})
    graph = store.read_class("Act")
    assert np.diff(graph.starts).tolist() == sizes
    assert graph.similar.shape == (sum(sizes), sum(sizes)) and graph.similar.nnz == 0


def test_copies_of_a_video_are_not_linked(store):
    link(store, {"a": synthetic.record("a"), "copy": synthetic.record("a"), "other": synthetic.record("other")})
    graph = store.read_class("Act")
    assert not block(graph, 0, 1).any() and block(graph, 0, 2).any() and block(graph, 1, 2).any()


def test_a_custom_descriptor_adds_its_cosine(store):
    a, b = synthetic.record("a", 1), synthetic.record("b", 1)
    link(store, {"a": described(a, [[3.0, 4.0]]), "b": described(b, [[2.0, 0.0]]), "c": synthetic.record("c")})
    (edge,) = store.query("MATCH ()-[s:SIMILAR]->() WHERE s.custom IS NOT NULL RETURN s", {})
    plain = synthetic.Matcher().compare(a, b)
    expected = {"custom": 0.6, "weight": plain["weight"].item() + 0.6, "motion": plain["motion"].item()}
    assert edge["s"] == pytest.approx(expected)


def test_a_weight_that_is_not_a_number_is_refused(store):
    records = {video: described(synthetic.record(video, 1), [[np.nan]]) for video in "ab"}
    with pytest.raises(TubegraphError, match="a and b is not a finite number"):
        link(store, records)
    assert not store.is_current("Act")


@pytest.mark.parametrize("size", [6, 40])
def test_adding_a_video_computes_only_its_own_edges(store, size):
    records = synthetic.records(size, proposals=3)
    link(store, records)
    matcher, progress = Counting(), []
    link(store, records, matcher=matcher)
    assert matcher.pairs == []
    link(store, records | {"new": synthetic.record("new")}, matcher=matcher, advance=lambda *it: progress.append(it))
    assert 6 <= len(matcher.pairs) <= 24
    assert all("content of new" in pair for pair in matcher.pairs)
    assert progress[-1] == (len(matcher.pairs), len(matcher.pairs))


def test_a_new_matcher_replaces_the_edges(store):
    class Halved(synthetic.Matcher):
        def compare(self, a, b):
            return {name: values / 2 for name, values in super().compare(a, b).items()}

    records = synthetic.records(3)
    link(store, records)
    before = store.read_class("Act").similar.toarray()
    link(store, records, matcher=Halved("halved"))
    assert np.array_equal(store.read_class("Act").similar.toarray(), before / 2)


def test_a_video_of_two_classes_outlives_one(store):
    records = synthetic.records(3)
    link(store, records, "Run")
    alone, counted = contents(store.read_class("Run")), counts(store)
    link(store, records, "Jump")
    assert counts(store) == {"classes": 2, "videos": 3, "proposals": 72, "edges": 2 * counted["edges"]}
    link(store, {}, "Jump")
    assert counts(store) == counted and contents(store.read_class("Run")) == alone
    assert not store.is_current("Jump")
    link(store, {}, "Run")
    assert counts(store) == EMPTY


def test_classes_linked_together_are_as_if_linked_alone(address, tmp_path_factory):
    records = synthetic.records(8, proposals=5)
    keys = list(synthetic.keys(records).items())
    before = {"Run": dict(keys[:6]), "Gone": dict(keys[:2])}
    after = {"Run": dict(keys[1:7]), "Gone": {}, "Jump": dict(keys[3:])}
    with opened(address, tmp_path_factory.mktemp("together")) as store:
        for classes in (before, after):
            update_classes(store, classes, records.__getitem__, synthetic.Matcher(), budget=TIGHT)
        assert store.current(after) == {"Run", "Jump"}
        for label in ("Run", "Jump"):
            with opened(None, tmp_path_factory.mktemp("alone")) as alone:
                link(alone, {video: records[video] for video in after[label]}, label, budget=TIGHT)
                assert contents(store.read_class(label)) == contents(alone.read_class(label))


def test_clear_leaves_a_store_that_can_be_filled_again(store):
    link(store, synthetic.records(3))
    before = contents(store.read_class("Act"))
    store.clear()
    assert counts(store) == EMPTY
    with pytest.raises(TubegraphError, match="lacks"):
        store.read_class("Act")
    link(store, synthetic.records(3))
    assert contents(store.read_class("Act")) == before


@pytest.mark.parametrize("node", ["Proposal {id: 'Act/0001.mp4#2@Act'}", "Video {id: 'Act/0001.mp4'}", "Action"])
def test_a_node_deleted_by_hand_is_noticed_and_restored(store, node):
    link(store, synthetic.records(3))
    before = contents(store.read_class("Act")), counts(store)
    store.query(f"MATCH (n:{node}) DETACH DELETE n", {}, write=True)
    assert not store.is_current("Act")
    link(store, synthetic.records(3))
    assert (contents(store.read_class("Act")), counts(store)) == before


NAMES = ["007", "NA", "[1, 2]", "{a: 1}", 'it\'s "x"', "`) DETACH DELETE n //", "$label", "é/猫 🎾", "a\\b\n", "true"]
NAMES += ["123e4567-e89b-12d3-a456-426614174000", '{"a": 1}', "2024-01-01", "x#0@y"]


def test_names_stay_text(store):
    records = {video: synthetic.record(video, 1, footage="one") for video in NAMES}
    for label in NAMES:
        store.set_complete(label, True)
    assert store.labels() == sorted(NAMES)
    label = NAMES[5]
    link(store, records, label)
    select_actors(store, records, label)
    assert store.read_class(label).videos == sorted(NAMES)
    assert [row["video"] for row in queries.run(store, "clique", {"label": label})] == sorted(NAMES)
    assert all(len(queries.run(store, "proposals", {"video": video})) == 1 for video in NAMES)
    link(store, {}, label)
    assert counts(store) == EMPTY | {"classes": len(NAMES) - 1}


def test_verdicts_replace_the_earlier_ones(store):
    records = synthetic.records(2)
    link(store, records)
    select_actors(store, records)
    video, tube = next((video, record.proposals.tubes[0]) for video, record in records.items())
    instances = (Instance("Act", tube, 1.0, pinned=True), Instance("Act", tube, 0.5, pinned=True, proposal=3))
    write_verdicts(store, "Act", {video: Verdict(instances)}, records)
    cypher = """MATCH (p:Proposal) WHERE p.selected OR p.pinned OR p.confidence IS NOT NULL OR p.runner_up IS NOT NULL
        RETURN p.video, p.place, p.instance, p.pinned, p.confidence"""
    assert [list(row.values()) for row in store.query(cypher, {})] == [[video, 3, 2, True, 0.5]]


def test_networkx_gets_the_nodes_and_both_kinds_of_edge(store):
    link(store, synthetic.records(3))
    link(store, synthetic.records(2, label="Other"), "Other")
    graph, network = store.read_class("Act"), to_networkx(store, ["Act"])
    assert len(network) == 36 and len(to_networkx(store)) == 60
    assert network.nodes["Act/0001.mp4#2@Act"]["score"] == graph.score[14]
    weights = [edge["weight"] for *_, edge in network.edges(data=True) if edge["type"] == "SIMILAR"]
    assert sorted(weights * 2) == sorted(graph.similar.data)
    assert 2 * network.number_of_edges() == graph.similar.nnz + graph.overlaps.nnz


def variant(number, version):
    """Some have no proposals, some share footage, and version 2 of any video is the same content."""
    name = "copied" if version == 2 else f"{number} {version}"
    return synthetic.record(name, 5 if version == 2 else (number * 3 + version) % 8, f"scene {len(name) + number % 3}")


STATES = st.lists(st.dictionaries(st.integers(0, 9), st.integers(0, 2), min_size=1), min_size=2, max_size=4)


@settings(max_examples=10, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(states=STATES)
def test_any_history_gives_the_same_graph_and_annotations(address, tmp_path, states):
    def outcome(address, history):
        folder = Path(tempfile.mkdtemp(dir=tmp_path))
        for state in history:
            records = {f"v{number}": variant(number, version) for number, version in state.items()}
            with opened(address, folder) as store:
                link(store, records, budget=TIGHT)
        with opened(address, folder) as store:
            graph = store.read_class("Act")
            verdicts = ClassSolver(graph, records.__getitem__, {}, Settings(), synthetic.Method()).solve()
            return contents(graph), verdicts, counts(store), queries.run(store, "near-duplicates", {})

    assert outcome(address, states) == outcome(None, states[-1:])


def test_classes_that_are_linked_together_equal_those_linked_alone(store):
    records = synthetic.records(5)
    classes = {"Act": dict(list(records.items())[:3]), "Run": dict(list(records.items())[1:])}
    keys = {label: synthetic.keys(own) for label, own in classes.items()}
    update_classes(store, keys, records.__getitem__, synthetic.Matcher())
    together = [contents(store.read_class(label)) for label in classes], counts(store)
    store.clear()
    for label, own in classes.items():
        link(store, own, label)
    assert ([contents(store.read_class(label)) for label in classes], counts(store)) == together
