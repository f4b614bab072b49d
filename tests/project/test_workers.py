import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import joblib
import pytest
from neo4j_fixtures import free_port
from projects import wait_for, written
from tools import tool

from tubegraph import Project, TubegraphError
from tubegraph.workers import cluster
from tubegraph.workers import local as workers


def test_local_workers_keep_order_and_use_one_thread(monkeypatch):
    def describe(number):
        import numpy  # noqa: F401
        import threadpoolctl

        time.sleep(0.05 * (number % 2))
        return number, os.getpid(), {pool["num_threads"] for pool in threadpoolctl.threadpool_info()}

    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "2")
    monkeypatch.setattr(workers, "INLINE_SECONDS", 0)
    with closing(workers.LocalWorkers(2)) as pool:
        numbers, processes, threads = zip(*pool.map(describe, range(9)), strict=True)
    assert numbers == tuple(range(9))
    assert processes[0] == os.getpid() and len(set(processes)) == 3
    assert set().union(*threads) == {1}


@pytest.mark.parametrize(
    ("membership", "file"),
    [("0::/job/step\n", "job/memory.max"), ("5:memory:/job/step\n1:cpu:/\n", "memory/job/memory.limit_in_bytes")],
)
def test_a_control_groups_memory_limits_the_workers(membership, file, tmp_path, monkeypatch):
    monkeypatch.setattr(workers, "WORKER_BYTES", 1000)
    monkeypatch.setattr(workers, "GROUPS", tmp_path)
    monkeypatch.setattr(workers, "OWN_GROUPS", tmp_path / "own")
    monkeypatch.setattr(joblib, "cpu_count", lambda: 8)
    workers.OWN_GROUPS.write_text(membership)
    assert workers.default_count() == 8
    (tmp_path / file).parent.mkdir(parents=True)
    (tmp_path / file).write_text("4000\n")
    assert workers.default_count() == 3


def test_a_gpus_memory_limits_the_workers_until_they_rest(monkeypatch):
    monkeypatch.setattr(workers, "default_count", lambda: 16)
    pool, chosen = workers.LocalWorkers(), workers.LocalWorkers(8)
    for most in (3, None, 5):
        pool.limit(most)
        chosen.limit(most)
        assert (pool.capacity(), chosen.capacity()) == (3, 8)
    pool.rest()
    assert pool.capacity() == 16


def test_a_cluster_does_not_blame_the_task_that_waits_behind_a_crash(project):
    tool("distributed")
    import dask
    from distributed import LocalCluster

    def work(name):
        time.sleep(0.5)
        return os._exit(1) if name == "fatal" else name

    with (
        dask.config.set({"distributed.scheduler.allowed-failures": 0}),
        LocalCluster(n_workers=1, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as machines,
        closing(cluster.ClusterWorkers(machines.scheduler_address, project.folder)) as pool,
    ):
        results = dict(pool.completed(work, ["fatal", "behind", "later"]))
    assert isinstance(results.pop("fatal"), workers.WorkerDied)
    assert results == {"behind": "behind", "later": "later"}


def test_linking_and_solving_on_local_workers_give_the_same(empty, clips, undisturbed, monkeypatch):
    monkeypatch.setattr(workers, "INLINE_SECONDS", -1)
    Project(empty.folder, workers=2).annotate(clips)
    assert written(empty) == written(undisturbed)


def test_a_cluster_gives_the_same_although_a_worker_is_killed(clips, undisturbed, tmp_path):
    tool("distributed")
    from distributed import Client

    class Unreadable:
        def __reduce__(self):
            return int, ("no number",)

    port = free_port()
    address = f"tcp://127.0.0.1:{port}"

    def start(*arguments):
        command = [sys.executable, "-m", "dask", *arguments, "--host=127.0.0.1", "--no-dashboard"]
        command += ["--dashboard-address=127.0.0.1:0"]
        process = stack.enter_context(subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.DEVNULL))
        stack.callback(process.kill)
        return process

    with ExitStack() as stack:
        thread = stack.enter_context(ThreadPoolExecutor(1))
        scheduler = start("scheduler", f"--port={port}")
        doomed, _ = (start("worker", address, "--nthreads=1", "--no-nanny", f"--name={name}") for name in "ab")
        client = stack.enter_context(Client(address, timeout=120, set_as_default=False))
        client.wait_for_workers(2, timeout=120)
        [place] = [at for at, worker in client.scheduler_info()["workers"].items() if worker["name"] == "a"]

        project = Project(tmp_path / "project", cluster=address)
        running = thread.submit(project.annotate, clips, method="paper")
        wait_for(lambda: running.done() or client.processing()[place])
        assert not running.done(), running.result()
        doomed.kill()
        report = running.result(timeout=240)
        ran = client.run(lambda: {"tubegraph.graphstore.edges", "tubegraph.solver.classes"} <= sys.modules.keys())

        with closing(cluster.ClusterWorkers(address, tmp_path)) as pool, pytest.raises(TubegraphError, match="shared"):
            list(pool.map(abs, [1]))
        with closing(cluster.ClusterWorkers(address, project.folder)) as pool:
            with pytest.raises(ValueError, match="no number"):
                pool.submit(lambda _: Unreadable(), None).result(timeout=60)
            naps = pool.map(time.sleep, [0, 600])
            next(naps)
            scheduler.kill()
            with pytest.raises(TubegraphError, match="Lost the Dask scheduler"):
                thread.submit(next, naps).result(timeout=120)
    assert len(report.decoded) == 5 and list(ran.values()) == [True]
    assert written(project) == written(undisturbed)


def test_a_missing_scheduler_is_named(project, monkeypatch):
    tool("distributed")
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.2)
    address = f"tcp://127.0.0.1:{free_port()}"
    with pytest.raises(TubegraphError, match=f"No Dask scheduler answers at {address}"):
        Project(project.folder, cluster=address).solve()
