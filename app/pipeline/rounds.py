"""Running the solver on the graph, for a batch of classes at a time."""

from collections.abc import Mapping
from dataclasses import dataclass

from tubegraph.core.graph import ClassGraph
from tubegraph.core.pins import Pin
from tubegraph.core.results import Solution, Verdict
from tubegraph.core.settings import Settings
from tubegraph.pipeline.graphing import writing
from tubegraph.pipeline.run import Run
from tubegraph.solver import classes as solver
from tubegraph.storage.record_files import Loader

LONG_VIDEOS = 500


@dataclass(frozen=True)
class _Job:
    graph: ClassGraph
    load: Loader
    pins: Mapping[str, Pin]
    settings: Settings
    matching: bool

    def run(self) -> dict[str, Verdict]:
        return solver.solve_class(self.graph, self.load, self.pins, self.settings, self.matching)


def solver_key(settings: Settings) -> str:
    """Changes with the code and parameters that solve a class. It imports nothing heavy."""
    return solver.VERSION


def solve_in_graph(
    run: Run, classes: Mapping[str, Mapping[str, str]], pins: Mapping[str, Pin], matching: bool
) -> dict[str, Solution]:
    """Solve these classes, and leave the answer in the graph. `classes` gives the record of each of their videos."""
    with writing(run) as store:
        graphs = [store.read_class(label) for label in classes]
    jobs = []
    for graph in graphs:
        videos = classes[graph.label]
        own = {video: pin for video, pin in pins.items() if video in videos and pin.speaks_for(graph.label)}
        jobs.append(_Job(graph, Loader(run.folder, videos), own, run.settings, matching))
    long = len(classes) > 1 and sum(map(len, classes.values())) > LONG_VIDEOS
    found = dict(zip(classes, run.workers.map(_Job.run, jobs, long=long), strict=True))
    with writing(run) as store:
        for label, verdicts in found.items():
            store.write_verdicts(label, verdicts)
    return {label: Solution(verdicts) for label, verdicts in found.items()}
