"""Queries that ask too much, and machines that allow little."""

import os
import shutil
import subprocess
import sys
import time

import pytest
import synthetic
from graphs import counts, link, opened

from tubegraph import queries
from tubegraph.core.errors import TubegraphError, UsageError
from tubegraph.graphstore import embedded_file, limits
from tubegraph.graphstore.cypher import unconnected_patterns
from tubegraph.graphstore.embedded import FILE

FIVE = "MATCH (a:Proposal), (b:Proposal), (c:Proposal), (d:Proposal), (e:Proposal)"
linux = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's limits")


@pytest.mark.parametrize(
    ("cypher", "count"),
    [
        (f"{FIVE} RETURN a", 5),
        ("MATCH (), (:Video), ({id: 'a, (b)'}) RETURN 1", 3),
        ("match (a) match (b) with a, b optional match (c) return a, b, c", 3),
        ("UNWIND range(1, 9) AS a UNWIND [1, 2] AS b MATCH (c) RETURN a", 3),
        ("MATCH (a)-[:IN]->(v), (b)-[:IN]->(v), (c)-[s:SIMILAR]-(b) WHERE (a.score) > (b.score) RETURN (1), (2)", 1),
        ("MATCH (a) WITH count(a) AS n MATCH (b) WITH n, count(b) AS m MATCH (c) RETURN n, m, count(c)", 1),
        ("MATCH (a) RETURN a UNION MATCH (b) RETURN b AS a UNION MATCH (c) RETURN c AS a", 1),
        ("RETURN 1", 0),
    ],
)
def test_counting_unconnected_patterns(cypher, count):
    assert unconnected_patterns(cypher) == count


def test_a_query_past_a_limit_is_refused_soon_and_the_store_lives_on(store, monkeypatch):
    link(store, synthetic.records(12, proposals=20))
    for ending in (
        "RETURN a.id, b.id, c.id, d.id, e.id",
        "RETURN sum(a.score * b.score - c.score * d.score * e.score)",
    ):
        start = time.monotonic()
        with pytest.raises(TubegraphError, match=r"^[^\n]*narrow[^\n]*$"):
            queries.run(store, f"{FIVE} {ending}", {})
        assert time.monotonic() - start < 15  # of which a busy test machine takes the most
    assert len(queries.run(store, "MATCH (a:Video), (b:Action), (c:Action) RETURN a.id", {})) == 12
    monkeypatch.setattr(limits, "MOST_VALUES", 1000)
    assert len(queries.run(store, "MATCH (p:Proposal) RETURN p.id", {})) == 240
    with pytest.raises(UsageError, match="1,000 values; add a LIMIT"):
        queries.run(store, "MATCH (p:Proposal) SET p.score = 0 RETURN p", {}, write=True)
    assert store.read_class("Act").score.all()


def run_apart(script, folder, *prefix):
    paths = os.pathsep.join(sys.path)
    opening = "import sys, pathlib; folder = pathlib.Path(sys.argv[1])\n"
    command = [*prefix, sys.executable, "-c", opening + script, folder]
    result = subprocess.run(command, capture_output=True, text=True, env=os.environ | {"PYTHONPATH": paths})
    assert result.returncode == 0, result.stderr
    return result.stdout.strip()


@linux
def test_the_embedded_store_fits_a_limit_on_addresses(tmp_path):
    script = """import resource, graphs, synthetic
resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))
with graphs.opened(None, folder) as store:
    graphs.link(store, synthetic.records(6))
    print(store.query("MATCH (p:Proposal) RETURN count(*) AS n", {})[0]["n"])"""
    assert run_apart(script, tmp_path, "env", "OPENBLAS_NUM_THREADS=1") == "72"


@linux
def test_a_lack_of_memory_is_not_called_damage(tmp_path, monkeypatch):
    monkeypatch.setattr(embedded_file, "LEAST_BYTES", 1 << 55)
    with opened(None, tmp_path) as store, pytest.raises(TubegraphError, match="ulimit") as refusal:
        counts(store)
    assert "rebuild" not in str(refusal.value)


@linux
@pytest.mark.parametrize("older", [False, True])
def test_a_read_only_folder_can_be_queried(tmp_path, older):
    with opened(None, tmp_path) as store:
        link(store, synthetic.records(2))
    if older:
        connection = embedded_file.connect(tmp_path / FILE)
        connection.execute("ALTER TABLE Proposal DROP tube_first")
        embedded_file.disconnect(connection)
    # Root may write anywhere, unless it gives that right up.
    prefix = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    if prefix and not (shutil.which("setpriv") and subprocess.run([*prefix, "true"]).returncode == 0):
        pytest.skip("root cannot be kept from writing here")
    script = """import os
from tubegraph import queries
from tubegraph.graphstore.store import open_store
with open_store(None, folder, "", (), read_only=True) as store:
    print(os.access(folder, os.W_OK), len(queries.run(store, "proposals", {"video": "Act/0000.mp4"})))"""
    for path in [*tmp_path.iterdir(), tmp_path]:
        path.chmod(0o555)
    try:
        assert run_apart(script, tmp_path, *prefix) == "False 12"
    finally:
        tmp_path.chmod(0o755)
