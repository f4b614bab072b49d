"""Time every command and its Python call on collections of growing size.

    python benchmarks/scale.py VIDEOS [--sizes 30 300 3000] [--graph bolt://HOST:7687] [--clock cpu]

Four clips of VIDEOS are decoded. Each video of a collection gets the HDF5 record of one of them, with its own look
and scores, so the times are those of everything past decoding. Only the first class has playable files.
"""

import argparse
import json
import os
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np

from tubegraph import Project
from tubegraph.catalog import open_catalog
from tubegraph.exchange.options import ExportOptions
from tubegraph.graphstore.store import open_store
from tubegraph.ingest.hdf5 import write_record
from tubegraph.ingest.sources import find_sources, fingerprint
from tubegraph.manifest import Manifest
from tubegraph.records import record_path

SEEDS = 4
TUBEGRAPH = [sys.executable, "-m", "tubegraph"]
CLOCKS = {"wall": time.perf_counter, "cpu": lambda: sum(os.times()[2:4]) + time.process_time()}
COUNT = "MATCH (p:Proposal) WHERE p.selected RETURN count(*) AS tubes"


def seeds_of(videos, folder):
    """The catalog's entry and the record of a few real clips."""
    sources, _ = find_sources(videos)
    project = Project(folder / "project", workers=1)
    (folder / "clips").mkdir(parents=True, exist_ok=True)
    for source in sources[:: max(1, len(sources) // SEEDS)][:SEEDS]:
        shutil.copy(source.path, folder / "clips")
    project.add(folder / "clips", label="Seed")
    with open_catalog(project.folder) as catalog:
        return [(entry, project.record(video)) for video, entry in catalog.entries().items()]


def write_video(project, path, number, seeds, playable):
    """A file, and its record where the project will look for it."""
    entry, record = seeds[number % len(seeds)]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes((entry.path.read_bytes() if playable else b"") + b"%d" % number)
    random = np.random.default_rng(number)
    look = random.normal(size=record.look.shape).astype(record.look.dtype)
    scores = record.proposals.scores * random.uniform(0.8, 1, len(record.proposals.scores))
    proposals = replace(record.proposals, scores=scores)
    record = replace(record, fingerprint=fingerprint(path), look=look / np.linalg.norm(look), proposals=proposals)
    write_record(record_path(project.folder, entry._replace(fingerprint=record.fingerprint).record), record, {})


def building(project, folder, size, seeds, class_size):
    """Make the collection, then yield each step's name, arguments and Python call in turn."""
    videos = folder / "videos"
    for number in range(size):
        path = videos / f"Class{number // class_size:03}" / f"{number}.avi"
        write_video(project, path, number, seeds, playable=number < class_size)
    yield "add, all new", ["add", videos], lambda: project.add(videos)
    yield "solve, all", ["solve"], project.solve


def using(project, folder, size, seeds):
    """The steps that leave the project as they found it."""
    videos = folder / "videos"
    first, extra = "Class000/0.avi", "Class000/extra.avi"
    yield "annotate, nothing new", ["annotate", videos], lambda: project.annotate(videos)
    write_video(project, videos / extra, size, seeds, playable=True)
    yield "annotate, one new", ["annotate", videos], lambda: project.annotate(videos)
    yield "remove one", ["remove", extra], lambda: project.remove(extra)
    (videos / extra).unlink()
    pins = folder / "pins.json"
    pins.write_text(json.dumps({first: {"tubes": [{"boxes": [[0, 10, 10, 60, 90], [1, 10, 10, 60, 90]]}]}}))
    yield "pin one", ["pin", pins], lambda: project.pin(pins)
    yield "status", ["status"], project.status
    yield "unpin one", ["unpin", first], lambda: project.unpin(first)
    yield "solve, one class", ["solve"], project.solve
    node = project.query("MATCH (p:Proposal {video: $video}) RETURN min(p.id) AS id", video=first)[0]["id"]
    near = ["query", "neighbors", "--param", f"proposal={node}"]
    yield "query neighbors", near, lambda: project.query("neighbors", proposal=node)
    yield "query, count of tubes", ["query", COUNT], lambda: project.query(COUNT)
    yield "explain", ["explain", first], lambda: project.explain(first)
    truth, plot, out = project.folder / "annotations.json", folder / "plot.png", folder / "out"
    yield "evaluate", ["evaluate", truth, "--plot", plot], lambda: project.evaluate(truth, plot)
    bare = ExportOptions(media=False)
    yield "export mot, no media", ["export", "mot", out, "--no-media"], lambda: project.export("mot", out, bare)
    sheets = ["render", "--class=Class000", "--sheets-only"]
    yield "render, one class's sheet", sheets, lambda: project.render(None, ["Class000"], sheets_only=True)
    yield "rebuild", ["rebuild"], project.rebuild


def timed(clock, call):
    start = clock()
    call()
    return clock() - start


def process(*command):
    return lambda: subprocess.run(list(map(str, command)), check=True, stdout=subprocess.DEVNULL)


def measure(size, seeds, options):
    """The seconds of each step, by its name and way. A project is built once, by Python calls."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        project = Project(folder / "project", workers=options.workers)
        project.configure(graph=options.graph)
        times = {}
        for way, steps in [
            ("call", building(project, folder, size, seeds, options.class_size)),
            *((way, using(project, folder, size, seeds)) for way in options.ways),
        ]:
            for name, arguments, call in steps:
                if name in options.skip:
                    continue
                if options.workers and arguments[0] in ("solve", "annotate", "remove", "rebuild"):
                    arguments = [*arguments, f"--workers={options.workers}"]
                command = process(*TUBEGRAPH, *arguments, "--project", project.folder)
                times[name, way] = timed(CLOCKS[options.clock], command if way == "command" else call)
                print(f"{size}, {name}, {way}: {times[name, way]:.3f} s", file=sys.stderr)
        if "command" in options.ways:
            start_up(project, size, CLOCKS[options.clock])
        with open_store(project.settings.graph, project.folder, Manifest.read(project.folder).id, ()) as store:
            counts = store.counts()
            parts = {part.name: _bytes(part) // size for part in project.folder.iterdir() if _bytes(part) > 10 * size}
            store.clear()
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
        print(f"{size} videos: {counts}; bytes a video: {parts}; peak of this process: {peak} MB")
    return times


def start_up(project, size, clock):
    calls = {
        "numpy": process(sys.executable, "-c", "import numpy"),
        "--help": process(*TUBEGRAPH, "--help"),
        "status": process(*TUBEGRAPH, "status", "--project", project.folder),
    }
    numpy, *others = np.median([[timed(clock, call) for call in calls.values()] for _ in range(5)], axis=0)
    print(f"{size} videos: --help {others[0] / numpy:.1f}x, status {others[1] / numpy:.1f}x importing NumPy")


def _bytes(path):
    return sum(file.stat().st_size for file in (path, *path.rglob("*")) if file.is_file())


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("videos", type=Path)
    parser.add_argument("--sizes", type=int, nargs="+", default=[30, 300, 3000])
    parser.add_argument("--class-size", type=int, default=30)
    parser.add_argument("--ways", nargs="+", choices=["command", "call"], default=["call", "command"])
    parser.add_argument("--skip", nargs="+", default=[], metavar="STEP", help="steps to leave out, such as rebuild")
    parser.add_argument("--graph", default="embedded")
    parser.add_argument("--workers", type=int)
    parser.add_argument("--clock", choices=CLOCKS, default="wall", help="cpu suits a busy machine, but omits Neo4j's")
    parser.add_argument("--cache", type=Path, help="a folder that keeps the decoded clips for the next run")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        seeds = seeds_of(options.videos, options.cache or Path(scratch))
        # Imports happen once in a Python process, and belong to no size.
        measure(SEEDS, seeds, argparse.Namespace(**vars(options) | {"ways": ["call"]}))
        columns = [measure(size, seeds, options) for size in options.sizes]
    print(f"\n| Step | Way | {' | '.join(map(str, options.sizes))} | Worst growth |")
    print("|---" * (len(columns) + 3) + "|")
    for name, way in columns[0]:
        row = [column[name, way] for column in columns]
        growth = max((after / before for before, after in pairwise(row)), default=1)
        print(f"| {name} | {way} | {' | '.join(f'{seconds:.3g}' for seconds in row)} | {growth:.1f}x |")


if __name__ == "__main__":
    main()
