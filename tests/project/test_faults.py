import json
import os
import resource
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from projects import IDS, TUBEGRAPH, alive, command, graph_videos, wait_for, written

from tubegraph import TubegraphError

PLUGINS = """
import os, pathlib, resource, signal, time

def crash_on_b(video, tubes):
    if pathlib.Path(video.path).name == "b.mp4":
        os.kill(os.getpid(), signal.SIGKILL)
    return [[1.0]] * len(tubes)

def fill_disk(video, tubes):
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))
    return [[1.0]] * len(tubes)

def hang(video, tubes):
    pathlib.Path("started").touch()
    time.sleep(600)
"""


@pytest.fixture
def plugins(tmp_path, monkeypatch):
    (tmp_path / "faults.py").write_text(PLUGINS)
    monkeypatch.syspath_prepend(tmp_path)


def test_a_crashing_worker_costs_only_its_video(empty, videos, plugins):
    report = empty.annotate(videos / "Run", label="Run", descriptor="faults:crash_on_b")
    assert list(report.skipped) == ["b.mp4"] and "crashed" in report.skipped["b.mp4"]
    assert list(empty.annotations()) == ["a.mp4", "c.mp4"]


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_long_add_lets_others_read_and_leaves_no_worker(project, videos, plugins, undisturbed, tmp_path, stop):
    arguments = [*TUBEGRAPH, "add", videos, "--project", project.folder, "--descriptor=faults:hang", "--workers=1"]
    # Tests that run in a shell's background ignore Ctrl-C, and so would the command.
    as_in_a_terminal = {"start_new_session": True, "preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)}
    with subprocess.Popen(arguments, cwd=tmp_path, stderr=subprocess.PIPE, **as_in_a_terminal) as adding:
        try:
            wait_for((tmp_path / "started").exists)
            workers = psutil.Process(adding.pid).children(recursive=True)
            assert project.status().unfinished == str(videos)
            assert graph_videos(project) == IDS
            if stop == signal.SIGINT:
                with pytest.raises(TubegraphError, match="Another command is changing"):
                    project.solve()
            # Ctrl-C reaches every process of the terminal's group.
            (os.killpg if stop == signal.SIGINT else os.kill)(adding.pid, stop)
            _, errors = adding.communicate(timeout=60)
        finally:
            adding.kill()
    assert b"Traceback" not in errors and adding.returncode != 0
    wait_for(lambda: not any(map(alive, workers)), 30)
    assert "did not finish" in project.solve().warnings[0]
    assert written(project) == written(undisturbed)


@pytest.mark.parametrize("victim", ["record", "catalog", "graph"])
def test_a_full_disk_fails_in_one_line_and_the_next_run_carries_on(project, videos, plugins, undisturbed, victim):
    """Here a limit on the size of files makes the writes fail."""

    def fill():
        if victim != "record":
            room = 1000 if victim == "catalog" else 10_000 + (project.folder / "catalog.sqlite").stat().st_size
            resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    twin = shutil.copy(videos / IDS[3], videos / "Run/twin.mp4")
    options = ["--descriptor=faults:fill_disk"] if victim == "record" else []
    done = command("annotate", videos, "--workers=1", "--project=project", *options, cwd=videos.parent, preexec_fn=fill)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1 + (victim == "record")), done.stderr
    assert written(project) == written(undisturbed)
    assert not list(project.folder.rglob("*.partial"))
    assert not project.annotate(videos).decoded
    project.remove(twin)
    project.solve()
    assert written(project) == written(undisturbed)


def test_a_newer_project_is_refused(project, cli):
    path = project.folder / "tubegraph.json"
    path.write_text(json.dumps({"format": 3}))
    for arguments in (
        ["status"],
        ["solve"],
        ["query", "MATCH (n) RETURN n"],
        ["add", project.folder.parent / "videos"],
    ):
        status, _, errors = cli(*arguments)
        assert status == 1 and "newer Tubegraph" in errors
    assert json.loads(path.read_text()) == {"format": 3}


@pytest.mark.parametrize("store", ["embedded", pytest.param("neo4j", marks=pytest.mark.neo4j)])
def test_kills_at_random_moments_change_nothing(store, request):
    graph = request.getfixturevalue("neo4j_address") if store == "neo4j" else store
    script = Path(__file__).parents[2] / "benchmarks" / "kills.py"
    done = subprocess.run([sys.executable, script, "--kills=3", f"--graph={graph}"], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "3 of 3" in done.stdout
