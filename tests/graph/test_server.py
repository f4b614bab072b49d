"""Sharing a Neo4j, and failing to reach one."""

import os
import traceback
from pathlib import Path

import neo4j
import pytest
import synthetic
import yaml
from graphs import contents, link, opened, select_actors
from neo4j_fixtures import free_port

from tubegraph import queries
from tubegraph.core.errors import TubegraphError, UsageError

STRANGERS = """CREATE (v:Video:Theirs {id: 'Act/0000.mp4'})-[:SHOWS]->(:Action:Theirs {name: 'Act'}),
    (:Proposal:Theirs {label: 'Act', video: 'Act/0000.mp4', selected: true})
    -[:SIMILAR]->(:Proposal:Theirs)-[:IN]->(v)"""


@pytest.fixture(scope="module")
def driver(neo4j_address):
    with neo4j.GraphDatabase.driver(neo4j_address, auth=("neo4j", os.environ["NEO4J_PASSWORD"])) as driver:
        driver.execute_query(STRANGERS)
        yield driver
        driver.execute_query("MATCH (n:Theirs) DETACH DELETE n")


@pytest.fixture(scope="module")
def mine(neo4j_address, driver, tmp_path_factory):
    """Two videos of three proposals, beside a project with the same names."""
    with opened(neo4j_address, tmp_path_factory.mktemp("other")) as other:
        link(other, synthetic.records(4))
    with opened(neo4j_address, tmp_path_factory.mktemp("mine")) as store:
        link(store, synthetic.records(2, proposals=3))
        yield store


@pytest.mark.neo4j
@pytest.mark.parametrize(
    ("cypher", "expected"),
    [
        ("MATCH (p:Proposal) RETURN count(p)", 6),
        ("match (n) return count(n)", 9),
        ("MATCH ()-[r:IN]->() RETURN count(r)", 6),
        ("MATCH (v:Video {}), (`a b`:Action {name: 'Act'}) RETURN count(*)", 2),
        ("MATCH (n:(Video|Action)&!Proposal) RETURN count(n)", 3),
        ("MATCH (p:Proposal WHERE (p.place) < 2) RETURN count(p)", 4),
        ("MATCH (p:Proposal {place: toInteger('1')}), (v:Video) WHERE (p:Proposal) RETURN count(*)", 4),
        ("WITH 1 AS place MATCH (p:Proposal {place: (place)}) RETURN count(p)", 2),
        ("RETURN COUNT { (:Video) } + COUNT { MATCH (a:Action) }", 3),
        ("RETURN size([(v:Video)-[:SHOWS]->(:Action) | v.id])", 2),
        ("CALL () { MATCH (v:Video) RETURN v UNION MATCH (v:Action) RETURN v } RETURN count(v)", 3),
        ("MATCH (v:Video) WHERE NOT (v)-[:COMPARED]->() RETURN count(v)", 1),
        ("MATCH (a:Action) ((x)<-[:SHOWS]-(y)){1} (v) RETURN count(v)", 2),
        ("MATCH (a:Action), (v:Video) MATCH path = shortestPath((a)-[*]-(v)) RETURN sum(length(path))", 2),
        ("MATCH (set:Video), (other) /* RETURN */ RETURN count(*)", 18),
        ("MATCH (a:Action) RETURN 'MATCH (n) ' + a.name // MATCH (m", "MATCH (n) Act"),
        ("WITH 3 AS x RETURN (x)--1 + abs(x)-(x)", 4),
    ],
)
def test_free_cypher_sees_its_own_project_alone(mine, cypher, expected):
    assert [list(row.values()) for row in mine.query(cypher, {})] == [[expected]]


@pytest.mark.neo4j
def test_deleting_spares_other_projects_and_other_data(neo4j_address, driver, mine, tmp_path):
    before = contents(mine.read_class("Act"))
    for delete in (
        lambda s: link(s, {}),
        lambda s: s.clear(),
        lambda s: s.query("MATCH (n) DETACH DELETE n", {}, True),
    ):
        with opened(neo4j_address, tmp_path) as store:
            link(store, synthetic.records(3))
            select_actors(store, synthetic.records(3))
            delete(store)
            assert store.query("MATCH (n) RETURN n", {}) == []
    assert contents(mine.read_class("Act")) == before
    assert queries.run(mine, "clique", {"label": "Act"}) == []
    assert len(driver.execute_query("MATCH (:Theirs)-[r]->(:Theirs) RETURN r").records) == 3


@pytest.mark.neo4j
def test_each_video_is_a_label(mine):
    rows = mine.query("MATCH (p:Video_2) RETURN DISTINCT p.video AS video, count(p) AS n", {})
    assert rows == [{"video": "Act/0001.mp4", "n": 3}]


@pytest.mark.neo4j
def test_a_named_query_runs_as_pasted_into_neo4j(neo4j_address, driver, tmp_path):
    with opened(neo4j_address, tmp_path) as store:
        link(store, synthetic.records(3, label="Pasted"), "Pasted")
        parameters = {"proposal": "Pasted/0000.mp4#0@Pasted", "limit": 4}
        pasted = [dict(record) for record in driver.execute_query(queries.text("neighbors"), parameters).records]
        assert pasted and pasted == queries.run(store, "neighbors", parameters)


@pytest.mark.neo4j
def test_a_transaction_that_is_retried_writes_once(neo4j_address, tmp_path, monkeypatch):
    with opened(neo4j_address, tmp_path) as store, opened(None, tmp_path) as reference:
        write = store.write
        monkeypatch.setattr(store, "write", lambda *statements: [write(*statements), write(*statements)][-1])
        for videos in (4, 3):
            records = {video: synthetic.record(video, footage="one") for video in synthetic.video_ids(videos)}
            for each in (store, reference):
                link(each, records)
            assert contents(store.read_class("Act")) == contents(reference.read_class("Act"))
            assert queries.run(store, "near-duplicates", {}) == queries.run(reference, "near-duplicates", {})


def refusal(address, tmp_path, kind=TubegraphError):
    with pytest.raises(kind) as raised:
        opened(address, tmp_path)
    assert "\n" not in str(raised.value)
    assert "s3cret" not in "".join(traceback.format_exception(raised.type, raised.value, None))
    return str(raised.value)


@pytest.mark.neo4j
@pytest.mark.parametrize("password", ["s3cret-but-wrong", ""])
def test_a_wrong_password(neo4j_address, tmp_path, monkeypatch, password):
    monkeypatch.setenv("NEO4J_PASSWORD", password)
    assert "NEO4J_PASSWORD" in refusal(neo4j_address, tmp_path)


@pytest.mark.parametrize("scheme", ["bolt", "neo4j"])
def test_a_server_that_is_down(tmp_path, monkeypatch, scheme, capfd):
    monkeypatch.setenv("NEO4J_PASSWORD", "s3cret-enough")
    assert "Cannot reach Neo4j" in refusal(f"{scheme}://127.0.0.1:{free_port()}", tmp_path)
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    "typed",
    ["bolt://neo4j:s3cret@{}", "bolt://neo4j:s3cret/#@{}", "bolt://{}?password=s3cret", "http://{}", "{}:s3cret"],
)
def test_an_unusable_address_is_not_repeated(tmp_path, typed):
    assert "address" in refusal(typed.format(f"127.0.0.1:{free_port()}"), tmp_path, UsageError)


def test_the_compose_file_stays_on_loopback_and_has_no_password():
    service = yaml.safe_load((Path(__file__).parents[2] / "docker-compose.yml").read_bytes())["services"]["neo4j"]
    assert all(port.startswith("127.0.0.1:") for port in service["ports"])
    assert service["environment"]["NEO4J_AUTH"].startswith("neo4j/${NEO4J_PASSWORD:?")
