"""Kill `add` and `solve` at random moments, and check that the next run ends as an undisturbed one does.

    python benchmarks/kills.py [--kills 50] [--graph bolt://HOST:7687]

Each kill is a SIGKILL of the parent process, in a project of its own. The commands start from a process that has
already imported Tubegraph, so that kills land in the work and not in the imports.
"""

import argparse
import multiprocessing
import random
import shutil
import sys
import tempfile
import time
from contextlib import suppress
from itertools import cycle
from pathlib import Path

import psutil

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from graphs import counts
from projects import alive, primed, selected, wait_for, write_videos, written
from stand_ins import discard

from tubegraph import Project

# What is left to do when the command starts. Decoding costs the most to repeat and writes the least.
STAGES = ("link", "solve", "decode", "link", "solve", "move", "link", "solve", "move")
PRELOADED = ["pipeline.updating", "pipeline.solving", "solver.rounds", "graphstore.linking", "graphstore.embedded"]
PRELOADED += ["graphstore.server", "methods.paper.matching", "methods.paper.method"]


def prepare(stage, folder, reference, clips, graph):
    """A project in which `stage` is still to do, and its folder of videos."""
    project, videos = primed(folder / "project", reference), shutil.copytree(clips, folder / "videos")
    project.configure(graph=graph)
    if stage == "decode":
        shutil.rmtree(project.folder / "records")
    elif stage == "solve":
        project.add(videos)
    elif stage == "move":
        (videos / "Run/a.mp4").rename(videos / "Walk/a.mp4")
        project.annotate(videos)
        (videos / "Walk/a.mp4").rename(videos / "Run/a.mp4")
    return project, videos


def work(stage, project, videos, started):
    started.set()
    project.solve() if stage == "solve" else project.add(videos)


def run(context, stage, project, videos, seconds=None):
    """Run the stage's command, killing it after `seconds`. Returns how long it took, or None if it was killed."""
    started = context.Event()
    process = context.Process(target=work, args=(stage, project, videos, started))
    process.start()
    started.wait()
    start = time.monotonic()
    process.join(seconds)
    workers = []
    with suppress(psutil.NoSuchProcess):
        workers = psutil.Process(process.pid).children(recursive=True)
    process.kill()
    process.join()
    wait_for(lambda: not any(map(alive, workers)), 30)
    assert process.exitcode <= 0, "the command failed by itself"
    return time.monotonic() - start if process.exitcode == 0 else None


def outcome(project):
    with project.open_graph() as store:
        counted = counts(store)
    return written(project), selected(project), counted


def recovers(project, videos, expected):
    """Whether the project was honest about its state after the kill, and whole after the next run."""
    status = project.status()
    looks_done = status.classes and not status.out_of_date and not status.unfinished
    moved = "Walk/a.mp4" not in project.classes().get("Walk", ())
    if looks_done and moved and outcome(project) != expected:
        return False
    project.annotate(videos)
    return outcome(project) == expected and not project.status().out_of_date


def start_over(project):
    discard(project)
    shutil.rmtree(project.folder.parent)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--kills", type=int, default=50)
    parser.add_argument("--graph", default="embedded")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["__main__", *(f"tubegraph.{module}" for module in PRELOADED)])
    chance = random.Random(options.seed)
    recovered = 0

    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        clips, reference = write_videos(root / "clips"), Project(root / "reference", workers=1)
        start = time.monotonic()
        reference.annotate(clips, method="paper")
        # Where a command ends before its kill, its own length is the limit from then on.
        lengths = dict.fromkeys(STAGES, (time.monotonic() - start) / 2) | {"decode": time.monotonic() - start}
        expected = outcome(reference)
        for stage, _ in zip(cycle(STAGES), range(options.kills), strict=False):
            while True:
                project, videos = prepare(stage, root / "round", reference, clips, options.graph)
                moment = chance.uniform(0, lengths[stage])
                if (length := run(context, stage, project, videos, moment)) is None:
                    break
                lengths[stage] = length
                start_over(project)
            same = recovers(project, videos, expected)
            recovered += same
            print(f"Killed {moment:.3f} s into {stage}: {'the same' if same else 'DIFFERENT'}", flush=True)
            start_over(project)

    print(f"{recovered} of {options.kills} kills were followed by the undisturbed annotations and graph")
    sys.exit(recovered != options.kills)


if __name__ == "__main__":
    main()
