"""A clock for processor time, commands and a Neo4j to time, and the table to show it in."""

import os
import resource
import secrets
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

sys.path += [str(Path(__file__).parents[1] / folder) for folder in ("tests", "scripts")]

import start_neo4j
from neo4j_fixtures import free_port

from tubegraph import Project


def cpu_clock() -> float:
    """The seconds of this process and of all below it, ended or not: commands, workers, Neo4j and Chromium."""
    seconds = time.process_time() + sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            seconds += sum(child.cpu_times()[:4])
    return seconds


CLOCKS = {"cpu": cpu_clock, "wall": time.perf_counter}


def timed(job: Callable[[], object], clock: str = "cpu") -> float:
    began = CLOCKS[clock]()
    job()
    return CLOCKS[clock]() - began


def command(project: Project, name: str, *arguments: object) -> None:
    """As a user runs it, in a new process."""
    working = project.workers and name in ("add", "solve", "annotate", "remove", "rebuild", "relabel", "predict")
    line = [sys.executable, "-m", "tubegraph", name, *arguments, "--project", project.folder]
    line += [f"--workers={project.workers}"] if working else []
    if (done := subprocess.run(list(map(str, line)), capture_output=True, text=True)).returncode:
        raise RuntimeError(done.stderr)


@contextmanager
def graph_address(store: str, scratch: Path) -> Iterator[str | None]:
    """None for the embedded store, or that of a new Neo4j."""
    if store == "embedded":
        yield None
        return
    port, password = free_port(), secrets.token_hex(12)
    os.environ.update(NEO4J_USERNAME="neo4j", NEO4J_PASSWORD=password)
    with start_neo4j.running(scratch / "neo4j", port, password, memory=1024):
        yield f"bolt://127.0.0.1:{port}"


def print_table(heads: Sequence[str], table: Mapping[str, Sequence[str]]) -> None:
    rows = [heads, ["---"] * len(heads), *([name, *cells] for name, cells in table.items())]
    print("", *(f"| {' | '.join(row)} |" for row in rows), "", sep="\n", flush=True)
