"""Running the solver on the graph, for a batch of classes at a time."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from tubegraph.core.graph import ClassGraph
from tubegraph.core.keys import key_of
from tubegraph.core.pins import Pin
from tubegraph.core.results import Solution
from tubegraph.core.settings import Settings
from tubegraph.methods.registry import method_for
from tubegraph.pipeline.graphing import writing
from tubegraph.pipeline.run import Run
from tubegraph.solver.parameters import SOLVER, VERSION
from tubegraph.storage.record_files import Loader

if TYPE_CHECKING:
    from tubegraph.solver.model import Modeller

LONG_VIDEOS = 500


@dataclass(frozen=True)
class _Job:
    graph: ClassGraph
    load: Loader
    pins: Mapping[str, Pin]
    settings: Settings
    method: Modeller
    matching: bool

    def run(self) -> Solution:
        from tubegraph.solver.classes import ClassSolver

        return ClassSolver(self.graph, self.load, self.pins, self.settings, self.method, self.matching).solve()


def solver_key(settings: Settings) -> str:
    """Changes with the code and parameters that solve a class. It imports nothing heavy."""
    method = method_for(settings, Path())
    return key_of(VERSION, asdict(SOLVER), asdict(method.balance), method.model_key)


def solve_in_graph(
    run: Run, classes: Mapping[str, Mapping[str, str]], pins: Mapping[str, Pin], matching: bool
) -> dict[str, Solution]:
    """Solve these classes, and leave the answer in the graph. `classes` gives the record of each of their videos."""
    with writing(run) as store:
        graphs = [store.read_class(label) for label in classes]
    jobs, method = [], method_for(run.settings, run.folder)
    for graph in graphs:
        videos = classes[graph.label]
        own = {video: pin for video, pin in pins.items() if video in videos and pin.speaks_for(graph.label)}
        jobs.append(_Job(graph, Loader(run.folder, videos), own, run.settings.of_class(graph.label), method, matching))
    long = len(classes) > 1 and sum(map(len, classes.values())) > LONG_VIDEOS
    found = dict(zip(classes, run.workers.map(_Job.run, jobs, long=long), strict=True))
    with writing(run) as store:
        for label, solution in found.items():
            store.write_verdicts(label, solution.verdicts)
    return found
