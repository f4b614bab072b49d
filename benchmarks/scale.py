"""Time every command, its Python call and the review page on collections of growing size, and on 1080p footage.

    python benchmarks/scale.py PROJECT [--parts embedded neo4j pixels] [--sizes 300 3000] [--clock wall]

Each class of a collection gets noisy copies of the records of one class of PROJECT, which is only read, so the times
are those of everything past decoding. The part `neo4j` starts its own server, and `pixels`
decodes four of PROJECT's clips, as they are and enlarged.

A time is the best of up to five turns: a step is repeated until it has taken a second in all.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import pairwise
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "tests"))

import browser
from clips import write_clip
from projects import TUBEGRAPH
from stand_ins import StandIns, discard
from timing import CLOCKS, command, graph_address, print_table

import review
from tubegraph import Project
from tubegraph.exchange.options import ExportOptions
from tubegraph.ingest.video import Video

CLIPS, TURNS, ENOUGH_SECONDS = 4, 5, 1
WAYS = ("call", "command")
COUNT = "MATCH (p:Proposal) WHERE p.selected RETURN count(*) AS tubes"
FIRST_CLASS = "Class000"


class Timer:
    """Collects the times of each step, by its name and way."""

    def __init__(self, options):
        self.options, self.turns = options, {}

    @contextmanager
    def timing(self, *key):
        clock = CLOCKS[self.options.clock]
        before = clock()
        yield
        seconds = clock() - before
        self.turns.setdefault(key, []).append(seconds)
        print(f"{', '.join(key)}: {seconds:.3f} s", file=sys.stderr)

    def wants(self, *key):
        turns = self.turns.get(key, [])
        return key[0] not in self.options.skip and len(turns) < TURNS and sum(turns) < ENOUGH_SECONDS

    def once(self, project, way, name, arguments, call):
        with self.timing(name, way):
            call() if way == "call" else command(project, *arguments)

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


def building(project, videos):
    """Yield each step's name, arguments and Python call in turn, from a project that has only the records."""
    yield "add, all new", ["add", videos], lambda: project.add(videos)
    yield "solve, all", ["solve"], project.solve


def changing(project, folder, size, stand_ins):
    """Steps that together leave the project as they found it."""
    videos, first, extra = folder / "videos", f"{FIRST_CLASS}/0.avi", f"{FIRST_CLASS}/extra.avi"
    stand_ins.write(project, videos / extra, size)
    yield "annotate, one new", ["annotate", videos], lambda: project.annotate(videos)
    yield "relabel one", ["relabel", extra, "Class001"], lambda: project.relabel(extra, "Class001")
    yield "remove one", ["remove", extra], lambda: project.remove(extra)
    (videos / extra).unlink()
    project.solve()
    pins = folder / "pins.json"
    pins.write_text(json.dumps({first: {"tubes": [{"boxes": [[0, 10, 10, 60, 90], [1, 10, 10, 60, 90]]}]}}))
    yield "pin one", ["pin", pins], lambda: project.pin(pins)
    yield "solve, one class", ["solve"], project.solve
    yield "unpin one", ["unpin", first], lambda: project.unpin(first)
    project.solve()


def using(project, folder):
    """Steps that each leave the project as they found it."""
    videos, first = folder / "videos", f"{FIRST_CLASS}/0.avi"
    yield "annotate, nothing new", ["annotate", videos], lambda: project.annotate(videos)
    margin = project.settings.margin
    yield "configure", ["configure", f"--margin={margin}"], lambda: project.configure(margin=margin)
    yield "status", ["status"], project.status
    node = f"{first}#0@{FIRST_CLASS}"
    near = ["query", "neighbors", "--param", f"proposal={node}"]
    yield "query neighbors", near, lambda: project.query("neighbors", proposal=node)
    yield "query, count of tubes", ["query", COUNT], lambda: project.query(COUNT)
    yield "explain", ["explain", first], lambda: project.explain(first)
    yield "search", ["search", first, "--at=1"], lambda: project.search(first, 1)
    guest, predicted = folder / "guest" / FIRST_CLASS, folder / "predicted.json"
    yield "predict one", ["predict", guest, "--out", predicted], lambda: project.predict(guest, predicted)
    truth, plot, out = project.folder / "annotations.json", folder / "plot.png", folder / "out"
    yield "evaluate", ["evaluate", truth, "--plot", plot], lambda: project.evaluate(truth, plot)
    bare = ExportOptions(media=False)
    yield "export mot, no media", ["export", "mot", out, "--no-media"], lambda: project.export("mot", out, bare)
    yield from drawing(project, folder, first)


def drawing(project, folder, video):
    picture = folder / "neighbors.png"
    yield "neighbors", ["neighbors", video, "--picture", picture], lambda: project.neighbors(video, picture=picture)
    sheets = ["render", f"--class={FIRST_CLASS}", "--sheets-only"]
    yield "render, one class's sheet", sheets, lambda: project.render(None, [FIRST_CLASS], sheets_only=True)


def measure(size, stand_ins, address, options):
    """The seconds of each step on one collection."""
    timer = Timer(options)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        project = stand_ins.project(folder / "project", address, options.workers)
        for number in range(size):
            kind = number // options.class_size
            stand_ins.write(project, folder / f"videos/Class{kind:03}/{number}.avi", number, kind, playable=True)
        stand_ins.write(project, folder / "guest" / FIRST_CLASS / "guest.avi", size + 1)
        # These take so long that a command's start makes no difference.
        last = options.ways[-1]
        for step in building(project, folder / "videos"):
            timer.once(project, last, *step)
        for way in options.ways:
            timer.in_turn(project, way, partial(changing, project, folder, size, stand_ins), ["annotate, one new"])
            timer.each(project, way, using(project, folder))
            timer.first_screen(project, way)
        timer.each(project, last, [("rebuild", ["rebuild"], project.rebuild)])
        if last == "command":
            start_up(project, size, options)
        parts = {part.name: _bytes(part) // size for part in project.folder.iterdir() if _bytes(part) > 10 * size}
        edges = sum(row["edges"] for row in project.query("summary"))
        print(f"{size} videos: {edges} edges; bytes a video: {parts}", flush=True)
        discard(project)
    return timer.best()


def start_up(project, size, options):
    commands = {
        "numpy": [sys.executable, "-c", "import numpy"],
        "--help": [*TUBEGRAPH, "--help"],
        "status": [*TUBEGRAPH, "status", "--project", project.folder],
    }
    timer = Timer(options)
    for name, line in [*commands.items()] * TURNS:
        with timer.timing(name):
            subprocess.run(line, check=True, stdout=subprocess.DEVNULL)
    numpy, *others = timer.best().values()
    print(f"{size} videos: --help {others[0] / numpy:.1f}x, status {others[1] / numpy:.1f}x importing NumPy")


def _bytes(path):
    return sum(file.stat().st_size for file in (path, *path.rglob("*")) if file.is_file())


def growth(stand_ins, address, options):
    if "call" in options.ways:
        # Imports happen once in a Python process, and a server compiles its queries once. Neither belongs to a size.
        measure(options.class_size + 3, stand_ins, address, argparse.Namespace(**vars(options) | {"ways": ["call"]}))
    columns = [measure(size, stand_ins, address, options) for size in options.sizes]
    table = {}
    for name in dict.fromkeys(name for name, _ in columns[0]):
        rows = [[column.get((name, way)) for column in columns] for way in options.ways]
        worst = max((after / before for row in rows for before, after in pairwise(row) if before), default=1)
        table[name] = [*(f"{seconds:.3g}" if seconds else "" for row in rows for seconds in row), f"{worst:.1f}x"]
    heads = [f"{way.title()}, {size:,}" for way in options.ways for size in options.sizes]
    print_table(["Neo4j" if address else "Embedded", *heads, "Worst growth"], table)


def on_pixels(clips, size, options):
    """The seconds of the commands that decode, on the clips at this width and height."""
    timer = Timer(options)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        videos = folder / "videos"
        (videos / FIRST_CLASS).mkdir(parents=True)
        for number, clip in enumerate(clips):
            frames = [frame.rgb(*size) for frame in Video(clip)]
            write_clip(videos / FIRST_CLASS / f"{number}.mp4", frames, options={"crf": "23", "preset": "veryfast"})
        for turn in range(2):  # The first may have code to compile.
            project = Project(folder / f"project{turn}", workers=options.workers)
            timer.once(project, "command", "annotate, with decoding", ["annotate", videos], None)
        steps = [(f"export {name}", ["export", name, folder / name], None) for name in ("mot", "cvat")]
        steps += [*drawing(project, folder, "0.mp4"), ("render", ["render"], None)]
        timer.each(project, "command", steps)
        timer.first_screen(project, "command")
    return timer.best()


def pixels(stand_ins, options):
    seeds = [own[0] for own in stand_ins.seeds[:CLIPS]]
    sizes = [(seeds[0][1].info.width, seeds[0][1].info.height), (1920, 1080)]
    columns = [on_pixels([clip for clip, _ in seeds], size, options) for size in sizes]
    head = f"{sum(record.info.frames for _, record in seeds)} frames"
    table = {key[0]: [f"{column[key]:.3g}" for column in columns] for key in columns[0]}
    print_table([head, *(f"{width}×{height}" for width, height in sizes)], table)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parts = ["embedded", "neo4j", "pixels"]
    parser.add_argument("project", type=Path)
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    parser.add_argument("--sizes", type=int, nargs="+", default=[300, 3000])
    parser.add_argument("--class-size", type=int, default=30)
    parser.add_argument("--ways", nargs="+", choices=WAYS, default=WAYS)
    parser.add_argument("--skip", nargs="+", default=[], metavar="STEP", help="steps to leave out, such as rebuild")
    parser.add_argument("--workers", type=int)
    parser.add_argument("--clock", choices=CLOCKS, default="cpu")
    options = parser.parse_args()
    stand_ins = StandIns.like(Project(options.project))
    for part in options.parts:
        if part == "pixels":
            pixels(stand_ins, options)
        else:
            with tempfile.TemporaryDirectory() as scratch, graph_address(part, Path(scratch)) as address:
                growth(stand_ins, address, options)


if __name__ == "__main__":
    main()
