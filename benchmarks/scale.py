"""Time every command, its Python call and the review page on collections of growing size, and on 1080p footage.

    python benchmarks/scale.py VIDEOS [--parts embedded neo4j pixels] [--sizes 30 300 3000] [--clock cpu]

Four clips of VIDEOS are decoded. Each video of a collection gets the HDF5 record of one of them, with its own look
and scores, so the times are those of everything past decoding. Only the first class has playable files. The part
`neo4j` starts its own server, and `pixels` works on the four clips as they are and enlarged.

A time is the best of up to five turns: a step is repeated until it has taken a second in all.
"""

import argparse
import json
import os
import resource
import secrets
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np
import psutil

sys.path += [str(Path(__file__).parents[1] / folder) for folder in ("tests", "scripts")]

import browser
import start_neo4j
from clips import write_clip
from neo4j_fixtures import free_port
from projects import TUBEGRAPH

import review
from tubegraph import Project
from tubegraph.exchange.options import ExportOptions
from tubegraph.graphstore.store import open_store
from tubegraph.ingest.hdf5 import write_record
from tubegraph.ingest.sources import find_sources, fingerprint
from tubegraph.ingest.video import Video
from tubegraph.storage.catalog import open_catalog
from tubegraph.storage.manifest import RECORDS, Manifest, record_path

SEEDS, TURNS, ENOUGH_SECONDS = 4, 5, 1
WAYS = ("call", "command")
COUNT = "MATCH (p:Proposal) WHERE p.selected RETURN count(*) AS tubes"
FIRST_CLASS = "Class000"


def others_cpu():
    """The CPU seconds of all processes below this one, ended or not: commands, workers, Neo4j and Chromium."""
    seconds = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            seconds += sum(child.cpu_times()[:4])
    return seconds


class Timer:
    """Collects the times of each step, by its name and way."""

    def __init__(self, options):
        self.options, self.turns = options, {}

    @contextmanager
    def timing(self, *key):
        own, others = (time.process_time, others_cpu) if self.options.clock == "cpu" else (time.perf_counter, float)
        before = others() + own()
        yield
        seconds = own() + others() - before
        self.turns.setdefault(key, []).append(seconds)
        print(f"{', '.join(key)}: {seconds:.3f} s", file=sys.stderr)

    def wants(self, *key):
        turns = self.turns.get(key, [])
        return key[0] not in self.options.skip and len(turns) < TURNS and sum(turns) < ENOUGH_SECONDS

    def once(self, project, way, name, arguments, call):
        if project.workers and arguments[0] in ("add", "solve", "annotate", "remove", "rebuild"):
            arguments = [*arguments, f"--workers={project.workers}"]
        with self.timing(name, way):
            call() if way == "call" else run(*TUBEGRAPH, *arguments, "--project", project.folder)

    def in_turn(self, project, way, steps, names):
        """Repeat steps that need each other, as long as one of the named wants it."""
        while any(self.wants(name, way) for name in names):
            for step in steps():
                self.once(project, way, *step)

    def each(self, project, way, steps):
        for step in steps:
            while self.wants(step[0], way):
                self.once(project, way, *step)

    def first_screen(self, project, way):
        """From starting the server until every preview in view has arrived. The browser is open already."""
        key = "review, first screen", way
        while self.wants(*key):
            with browser.chromium() as chromium, review.new_page(chromium) as page, ExitStack() as server:
                serving = review.serving(project) if way == "call" else browser.serving(project.folder)
                with self.timing(*key):
                    page.goto(server.enter_context(serving))
                    page.evaluate(review.until(f"{review.CARDS_IN} && {review.PREVIEWS_IN}"))

    def best(self):
        return {key: min(turns) for key, turns in self.turns.items()}


def run(*command):
    subprocess.run(list(map(str, command)), check=True, stdout=subprocess.DEVNULL)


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


def write_video(folder, path, number, seeds):
    """A file, and its record where a project in `folder` will look for it."""
    entry, record = seeds[number % len(seeds)]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes((entry.path.read_bytes() if path.parent.name == FIRST_CLASS else b"") + b"%d" % number)
    random = np.random.default_rng(number)
    look = random.normal(size=record.look.shape).astype(record.look.dtype)
    scores = record.proposals.scores * random.uniform(0.8, 1, len(record.proposals.scores))
    proposals = replace(record.proposals, scores=scores)
    record = replace(record, fingerprint=fingerprint(path), look=look / np.linalg.norm(look), proposals=proposals)
    write_record(record_path(folder, entry._replace(fingerprint=record.fingerprint).record), record, {})


def discard(project):
    """Delete a project, and its nodes from a server."""
    if project.folder.exists():
        with open_store(project.settings.graph, project.folder, Manifest.read(project.folder).id, ()) as store:
            store.clear()
        shutil.rmtree(project.folder)


def building(project, folder, address):
    """Yield each step's name, arguments and Python call in turn, from a project that has only the records."""
    discard(project)
    project.configure(graph=address)
    shutil.copytree(folder / RECORDS, project.folder / RECORDS)
    yield "add, all new", ["add", folder / "videos"], lambda: project.add(folder / "videos")
    yield "solve, all", ["solve"], project.solve


def changing(project, folder, size, seeds):
    """Steps that together leave the project as they found it."""
    videos, first, extra = folder / "videos", f"{FIRST_CLASS}/0.avi", f"{FIRST_CLASS}/extra.avi"
    write_video(project.folder, videos / extra, size, seeds)
    yield "annotate, one new", ["annotate", videos], lambda: project.annotate(videos)
    yield "remove one", ["remove", extra], lambda: project.remove(extra)
    (videos / extra).unlink()
    pins = folder / "pins.json"
    pins.write_text(json.dumps({first: {"tubes": [{"boxes": [[0, 10, 10, 60, 90], [1, 10, 10, 60, 90]]}]}}))
    yield "pin one", ["pin", pins], lambda: project.pin(pins)
    yield "unpin one", ["unpin", first], lambda: project.unpin(first)
    yield "solve, one class", ["solve"], project.solve


def using(project, folder):
    """Steps that each leave the project as they found it."""
    videos, first = folder / "videos", f"{FIRST_CLASS}/0.avi"
    yield "annotate, nothing new", ["annotate", videos], lambda: project.annotate(videos)
    yield "status", ["status"], project.status
    node = f"{first}#0@{FIRST_CLASS}"
    near = ["query", "neighbors", "--param", f"proposal={node}"]
    yield "query neighbors", near, lambda: project.query("neighbors", proposal=node)
    yield "query, count of tubes", ["query", COUNT], lambda: project.query(COUNT)
    yield "explain", ["explain", first], lambda: project.explain(first)
    truth, plot, out = project.folder / "annotations.json", folder / "plot.png", folder / "out"
    yield "evaluate", ["evaluate", truth, "--plot", plot], lambda: project.evaluate(truth, plot)
    bare = ExportOptions(media=False)
    yield "export mot, no media", ["export", "mot", out, "--no-media"], lambda: project.export("mot", out, bare)
    yield from drawing(project, folder, first)
    yield "rebuild", ["rebuild"], project.rebuild


def drawing(project, folder, video):
    picture = folder / "neighbors.png"
    yield "neighbors", ["neighbors", video, "--picture", picture], lambda: project.neighbors(video, picture=picture)
    sheets = ["render", f"--class={FIRST_CLASS}", "--sheets-only"]
    yield "render, one class's sheet", sheets, lambda: project.render(None, [FIRST_CLASS], sheets_only=True)


def measure(size, seeds, address, options):
    """The seconds of each step on one collection."""
    timer = Timer(options)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for number in range(size):
            write_video(folder, folder / f"videos/Class{number // options.class_size:03}/{number}.avi", number, seeds)
        project = Project(folder / "project", workers=options.workers)
        for way in options.ways:
            timer.in_turn(project, way, partial(building, project, folder, address), ["add, all new"])
            timer.in_turn(project, way, partial(changing, project, folder, size, seeds), ["annotate, one new"])
            timer.each(project, way, using(project, folder))
            timer.first_screen(project, way)
        if "command" in options.ways:
            start_up(project, size, options)
        with project.open_graph() as store:
            parts = {part.name: _bytes(part) // size for part in project.folder.iterdir() if _bytes(part) > 10 * size}
            print(f"{size} videos: {store.counts()}; bytes a video: {parts}", flush=True)
        discard(project)
    return timer.best()


def start_up(project, size, options):
    commands = {
        "numpy": [sys.executable, "-c", "import numpy"],
        "--help": [*TUBEGRAPH, "--help"],
        "status": [*TUBEGRAPH, "status", "--project", project.folder],
    }
    timer = Timer(options)
    for name, command in [*commands.items()] * TURNS:
        with timer.timing(name):
            run(*command)
    numpy, *others = timer.best().values()
    print(f"{size} videos: --help {others[0] / numpy:.1f}x, status {others[1] / numpy:.1f}x importing NumPy")


def _bytes(path):
    return sum(file.stat().st_size for file in (path, *path.rglob("*")) if file.is_file())


def growth(seeds, address, options):
    # Imports happen once in a Python process, and a server compiles its queries once. Neither belongs to a size.
    measure(min(*options.sizes, 30), seeds, address, argparse.Namespace(**vars(options) | {"ways": ["call"]}))
    columns = [measure(size, seeds, address, options) for size in options.sizes]
    table = {}
    for name in dict.fromkeys(name for name, _ in columns[0]):
        rows = [[column[name, way] for column in columns] for way in options.ways]
        worst = max((after / max(before, 1e-9) for row in rows for before, after in pairwise(row)), default=1)
        table[name] = [*(f"{seconds:.3g}" for row in rows for seconds in row), f"{worst:.1f}x"]
    heads = [f"{way.title()}, {size:,}" for way in options.ways for size in options.sizes]
    print_table(["Neo4j" if address else "Embedded", *heads, "Worst growth"], table)


def on_pixels(seeds, size, options):
    """The seconds of the commands that decode, on the clips at this width and height."""
    timer = Timer(options)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        videos = folder / "videos"
        (videos / FIRST_CLASS).mkdir(parents=True)
        for number, (entry, _) in enumerate(seeds):
            frames = [frame.rgb(*size) for frame in Video(entry.path)]
            write_clip(videos / FIRST_CLASS / f"{number}.mp4", frames, options={"crf": "23", "preset": "veryfast"})
        project = Project(folder / "project", workers=options.workers)
        for _ in range(2):  # The first may have code to compile.
            discard(project)
            timer.once(project, "command", "annotate, with decoding", ["annotate", videos], None)
        steps = [(f"export {name}", ["export", name, folder / name], None) for name in ("mot", "cvat")]
        steps += [*drawing(project, folder, "0.mp4"), ("render", ["render"], None)]
        timer.each(project, "command", steps)
        timer.first_screen(project, "command")
    return timer.best()


def pixels(seeds, options):
    sizes = [(seeds[0][1].info.width, seeds[0][1].info.height), (1920, 1080)]
    columns = [on_pixels(seeds, size, options) for size in sizes]
    head = f"{sum(record.info.frames for _, record in seeds)} frames"
    table = {key[0]: [f"{column[key]:.3g}" for column in columns] for key in columns[0]}
    print_table([head, *(f"{width}×{height}" for width, height in sizes)], table)


def print_table(heads, table):
    rows = [heads, ["---"] * len(heads), *([name, *cells] for name, cells in table.items())]
    print("", *(f"| {' | '.join(row)} |" for row in rows), "", sep="\n", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parts = ["embedded", "neo4j", "pixels"]
    parser.add_argument("videos", type=Path)
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    parser.add_argument("--sizes", type=int, nargs="+", default=[30, 300, 3000])
    parser.add_argument("--class-size", type=int, default=30)
    parser.add_argument("--ways", nargs="+", choices=WAYS, default=WAYS)
    parser.add_argument("--skip", nargs="+", default=[], metavar="STEP", help="steps to leave out, such as rebuild")
    parser.add_argument("--workers", type=int)
    parser.add_argument("--clock", choices=["wall", "cpu"], default="wall", help="cpu suits a busy machine")
    parser.add_argument("--cache", type=Path, help="a folder that keeps the decoded clips for the next run")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        seeds = seeds_of(options.videos, options.cache or Path(scratch))
        if "embedded" in options.parts:
            growth(seeds, None, options)
        if "neo4j" in options.parts:
            port, password = free_port(), secrets.token_hex(12)
            os.environ.update(NEO4J_USERNAME="neo4j", NEO4J_PASSWORD=password)
            with start_neo4j.running(Path(scratch, "neo4j"), port, password, memory=1024):
                growth(seeds, f"bolt://127.0.0.1:{port}", options)
        if "pixels" in options.parts:
            pixels(seeds, options)


if __name__ == "__main__":
    main()
