"""Kills, lost connections, damaged files and two commands at once."""

import os
import select
import socket
import subprocess
import sys
import threading
import time
from contextlib import contextmanager, suppress

import pytest
import synthetic
from graphs import TIGHT, contents, counts, link, opened

from tubegraph.core.errors import TubegraphError
from tubegraph.graphstore import embedded, embedded_file, server
from tubegraph.graphstore.linking import update_classes

VIDEOS = synthetic.records(9, proposals=6)
BEFORE, AFTER = dict(list(VIDEOS.items())[:6]), dict(list(VIDEOS.items())[2:])

WRITER = """
import itertools, pathlib, sys, graphs, synthetic
videos = list(synthetic.records(9, proposals=6).items())
for turn in itertools.count():
    with graphs.opened(None, pathlib.Path(sys.argv[1])) as store:
        graphs.link(store, dict(videos[2:] if turn % 2 else videos[:6]), budget=graphs.TIGHT)
    print(flush=True)
"""


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    """The contents of the class before and after the change."""
    found = []
    for records in (BEFORE, AFTER):
        with opened(None, tmp_path_factory.mktemp("whole")) as store:
            link(store, records, budget=TIGHT)
            found.append(contents(store.read_class("Act")))
    return found


def assert_recovers(address, folder, whole):
    with opened(address, folder, read_only=True) as store:
        assert not store.is_current("Act") or contents(store.read_class("Act")) in whole
    with opened(address, folder) as store:
        link(store, AFTER, budget=TIGHT)
        assert contents(store.read_class("Act")) == whole[1]


@pytest.mark.parametrize(
    "step", ["remove_comparisons", "remove_members", "add_groups", "add_comparisons", "look_alikes"]
)
def test_an_update_that_stops_at_any_step_is_finished_by_the_next(address, tmp_path, monkeypatch, whole, step):
    with opened(address, tmp_path) as store:
        link(store, BEFORE, budget=TIGHT)
        store.batch_edges = 20
        method = getattr(store, step)

        def interrupted(*arguments):
            method(*arguments)
            raise KeyboardInterrupt

        monkeypatch.setattr(store, step, interrupted)
        with pytest.raises(KeyboardInterrupt):
            link(store, AFTER, budget=TIGHT)
        assert not store.is_current("Act")
    assert_recovers(address, tmp_path, whole)


@pytest.mark.parametrize("delay", [0.03, 0.11])
def test_the_embedded_graph_survives_a_kill(tmp_path, whole, delay):
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    with subprocess.Popen([sys.executable, "-c", WRITER, tmp_path], stdout=subprocess.PIPE, env=environment) as writer:
        assert writer.stdout.readline()
        time.sleep(delay)
        writer.kill()
    assert_recovers(None, tmp_path, whole)


@contextmanager
def relay(address, allowed):
    """Another address of the server, which is gone for good once it has been sent `allowed` bytes."""

    def forward():
        sent = 0
        with listener, listener.accept()[0] as client, socket.socket() as upstream, suppress(OSError):
            upstream.connect(("127.0.0.1", int(address.rpartition(":")[2])))
            while sent < allowed:
                source = select.select([client, upstream], [], [])[0][0]
                if not (data := source.recv(512)):
                    return
                (upstream if source is client else client).sendall(data)
                sent += len(data) * (source is client)

    listener = socket.create_server(("127.0.0.1", 0))
    thread = threading.Thread(target=forward, daemon=True)
    thread.start()
    yield f"bolt://127.0.0.1:{listener.getsockname()[1]}"
    thread.join()


@pytest.mark.neo4j
@pytest.mark.parametrize("allowed", [4000, 11000])
def test_neo4j_going_away_mid_write(neo4j_address, tmp_path, monkeypatch, whole, allowed):
    monkeypatch.setattr(server, "RETRY_SECONDS", 0)
    with opened(neo4j_address, tmp_path) as store:
        link(store, BEFORE, budget=TIGHT)
    failing = pytest.raises(TubegraphError, match="Cannot reach Neo4j")
    with relay(neo4j_address, allowed) as address, opened(address, tmp_path) as store, failing:
        link(store, AFTER, budget=TIGHT)
    with opened(neo4j_address, tmp_path) as store:
        assert not store.is_current("Act")
    assert_recovers(neo4j_address, tmp_path, whole)


def test_a_damaged_file_is_named_and_can_be_replaced(tmp_path, whole):
    (tmp_path / embedded.FILE).write_bytes(b"not a database" * 1000)
    with opened(None, tmp_path) as store:
        with pytest.raises(TubegraphError, match=r"graph\.lbug.*tubegraph rebuild"):
            counts(store)
        store.clear()
    assert_recovers(None, tmp_path, whole)


def test_a_reader_that_meets_a_writer_is_told(tmp_path, monkeypatch):
    monkeypatch.setattr(embedded, "READER_WAIT", 0)
    with opened(None, tmp_path), pytest.raises(TubegraphError, match="Another command is using the graph"):
        opened(None, tmp_path, read_only=True)


def test_reading_makes_no_graph_file(tmp_path):
    with opened(None, tmp_path, read_only=True) as store:
        assert counts(store)["videos"] == 0
    assert not (tmp_path / embedded.FILE).exists()


def test_a_long_build_is_saved_as_it_goes(tmp_path, monkeypatch, whole):
    monkeypatch.setattr(embedded, "UNSAVED_SHARE", 0)
    with opened(None, tmp_path) as store:
        store.batch_edges = 30
        link(store, AFTER, budget=TIGHT)
        assert contents(store.read_class("Act")) == whole[1]


def test_many_small_classes_do_not_fill_the_embedded_pool(tmp_path, monkeypatch):
    monkeypatch.setattr(embedded_file, "BUFFER_BYTES", 128 << 20)
    records = synthetic.records(2)
    classes = {f"Class {number}": synthetic.keys(records) for number in range(16)}
    with opened(None, tmp_path) as store:
        store.batch_edges = 100
        update_classes(store, classes, records.__getitem__, synthetic.Matcher())
        assert store.current(classes) == classes.keys()
