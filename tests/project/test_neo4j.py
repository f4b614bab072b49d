import os
import shutil
import socket
import threading
from contextlib import suppress

import pytest
from graphs import counts
from neo4j_fixtures import free_port
from projects import IDS, graph_videos, selected, written

from tubegraph import Project, TubegraphError
from tubegraph.graphstore.store import open_store
from tubegraph.storage.manifest import Manifest


def test_a_server_that_is_down_fails_at_once_and_is_not_remembered(project, cli, monkeypatch):
    monkeypatch.setenv("NEO4J_PASSWORD", "some-secret")
    status, out, errors = cli("rebuild", "--graph", f"bolt://127.0.0.1:{free_port()}")
    assert (status, out, errors.count("\n")) == (1, "", 1) and "some-secret" not in errors
    assert project.settings.graph is None and graph_videos(project) == IDS


@pytest.mark.neo4j
def test_a_wrong_password_fails_before_any_work(clips, cli, neo4j_address, monkeypatch, tmp_path):
    monkeypatch.setenv("NEO4J_PASSWORD", "wrong-secret")
    status, _, errors = cli("annotate", clips, "--graph", neo4j_address)
    assert (status, errors.count("\n")) == (1, 1) and "wrong-secret" not in errors
    assert not (tmp_path / "project").exists()


@pytest.mark.neo4j
def test_moving_between_stores_and_folders(project, undisturbed, neo4j_address, tmp_path):
    assert not project.rebuild(graph=neo4j_address).decoded
    assert written(project) == written(undisturbed) and selected(project) == selected(undisturbed)
    password = os.environ["NEO4J_PASSWORD"].encode()
    assert not any(password in path.read_bytes() for path in project.folder.rglob("*") if path.is_file())

    for name in ("pruned", "embedded"):
        copy = Project(shutil.copytree(project.folder, tmp_path / name), workers=1)
        with pytest.raises(TubegraphError, match="is a copy"):
            graph_videos(copy)
        copy.remove(*IDS[:3]) if name == "pruned" else copy.rebuild(graph="embedded")
        assert graph_videos(copy) == (IDS[3:] if name == "pruned" else IDS)
        assert selected(project) == selected(undisturbed)

    moved = Project(project.folder.rename(tmp_path / "moved"), workers=1)
    assert moved.solve().solved == [] and graph_videos(moved) == IDS
    moved.rebuild(graph=None)
    assert selected(moved) == selected(undisturbed)
    with open_store(neo4j_address, moved.folder, Manifest.read(moved.folder).id, ()) as former:
        assert not any(counts(former).values())


class Relay:
    """Passes connections on to the server, until `budget` bytes have been sent to it."""

    def __init__(self, address, budget):
        host, port = address.removeprefix("bolt://").split(":")
        self.server, self.budget = (host, int(port)), budget
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.address = f"bolt://127.0.0.1:{self.listener.getsockname()[1]}"
        threading.Thread(target=self.accept, daemon=True).start()

    def accept(self):
        with suppress(OSError):
            while True:
                near, far = self.listener.accept()[0], socket.create_connection(self.server)
                threading.Thread(target=self.pump, args=(near, far, 1), daemon=True).start()
                threading.Thread(target=self.pump, args=(far, near, 0), daemon=True).start()

    def pump(self, source, target, cost):
        with suppress(OSError), source:
            while (data := source.recv(65536)) and self.budget > 0:
                self.budget -= cost * len(data)
                target.sendall(data)
        with suppress(OSError):
            target.shutdown(socket.SHUT_RDWR)


@pytest.mark.neo4j
def test_the_server_going_away_midway_loses_nothing(empty, videos, undisturbed, neo4j_address, cli):
    relay = Relay(neo4j_address, budget=40_000)
    with relay.listener:
        status, _, errors = cli("annotate", videos, "--graph", relay.address)
        assert (status, errors.count("\n")) == (1, 1), errors
        assert empty.status().out_of_date == ["Run", "Walk"]
        assert not (empty.folder / "annotations.json").exists()
        relay.budget = float("inf")
        assert not empty.solve().decoded
        assert written(empty) == written(undisturbed) and selected(empty) == selected(undisturbed)
