"""Checks the model of a class on classes that had no say in its constants, and on halves of each class.

    python benchmarks/held_out.py PROJECT TRUTH... [--lasting PROJECT]

PROJECT has annotated the videos of the TRUTH files, and stays as it is. The `--lasting` project holds actions that fill
their clips, and needs no true boxes. Sets of constants are drawn at random. For each class in turn, the other classes
choose a set, and that class is scored with it. The shipped values are not among those drawn.
"""

import argparse
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from pathlib import Path

import numpy as np
from accuracy import COLUMNS, show

from tubegraph import Project
from tubegraph.core.arrays import Floats, Ints
from tubegraph.core.graph import ClassGraph
from tubegraph.core.records import Record
from tubegraph.core.results import Solution
from tubegraph.core.settings import Settings
from tubegraph.core.tube import Tube
from tubegraph.evaluation.metrics import Case, figures
from tubegraph.evaluation.truth import read_truth
from tubegraph.methods.people.method import PeopleMethod
from tubegraph.methods.people.model import PeopleModel
from tubegraph.methods.people.parameters import MODEL, ModelParameters
from tubegraph.solver.candidates import Candidates
from tubegraph.solver.classes import ClassSolver
from tubegraph.solver.guides import Guides

FACTOR = 1.6  # each constant is drawn up to this much lower or higher
JUDGED_BY = [COLUMNS.index("iou"), COLUMNS.index("map@0.5")]


@dataclass(frozen=True)
class Trial(PeopleMethod):
    constants: ModelParameters = MODEL

    def model(self, candidates: Candidates, guides: Guides, settings: Settings) -> PeopleModel:
        return PeopleModel(candidates, guides, settings, self.constants)


@dataclass(frozen=True)
class Action:
    graph: ClassGraph
    records: Mapping[str, Record]
    settings: Settings

    def solve(self, constants: ModelParameters = MODEL, **changes: str) -> Solution:
        method = Trial(replace(self.settings, **changes), Path(), constants)
        return ClassSolver(self.graph, self.records.__getitem__, {}, method.settings, method).solve()

    def only(self, videos: Ints) -> "Action":
        graph = self.graph
        nodes = np.hstack([np.arange(*graph.starts[video : video + 2]) for video in videos])
        part = ClassGraph(
            graph.label,
            [graph.videos[video] for video in videos],
            np.cumsum([0, *np.diff(graph.starts)[videos]]),
            *(values[nodes] for values in (graph.score, graph.first_frame, graph.last_frame)),
            *(matrix[nodes][:, nodes] for matrix in (graph.similar, graph.overlaps)),
        )
        return replace(self, graph=part)


def actions_of(folder: Path) -> list[Action]:
    project = Project(folder)
    with project.open_graph() as store:
        graphs = [store.read_class(label) for label in project.classes()]
    return [
        Action(graph, {video: project.record(video) for video in graph.videos}, project.settings) for graph in graphs
    ]


def drawn(random: np.random.Generator) -> ModelParameters:
    values = {field.name: value for field in fields(MODEL) if isinstance(value := getattr(MODEL, field.name), float)}
    moved = {name: value * FACTOR ** random.uniform(-1, 1) for name, value in values.items()}
    return replace(MODEL, **moved | {"brief_share": min(moved["brief_share"], 0.95)})


def scores(solution: Solution, truth: Mapping[str, list[Tube]]) -> Floats:
    found = solution.verdicts.items()
    scored = figures(
        [Case([(each.confidence, each.tube) for each in its.instances], truth[video]) for video, its in found]
    )
    return np.array([scored[column] for column in COLUMNS])


def frames(solution: Solution) -> int:
    return sum(len(each.tube) for verdict in solution.verdicts.values() for each in verdict.instances[:1])


def is_cut(solution: Solution) -> bool:
    return solution.decision.startswith("Tubes are cut")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("project", type=Path)
    parser.add_argument("truth", type=Path, nargs="+")
    parser.add_argument("--lasting", type=Path)
    parser.add_argument("--draws", type=int, default=30)
    arguments, random = parser.parse_args(), np.random.default_rng(0)
    truth = {video: tubes for path in arguments.truth for video, tubes in read_truth(path).items()}
    boxed, lasting = actions_of(arguments.project), actions_of(arguments.lasting) if arguments.lasting else []

    trials = [drawn(random) for _ in range(arguments.draws)]
    table = np.array([[scores(action.solve(trial), truth) for trial in trials] for action in boxed])
    merits = table[..., JUDGED_BY].mean(-1)
    chosen = (merits.sum(0) - merits).argmax(1)
    rows = {action.graph.label: table[number, chosen[number]] for number, action in enumerate(boxed)}
    rows["mean"] = np.mean(list(rows.values()), axis=0)
    rows["a set drawn blindly"] = table.mean((0, 1))
    rows["as shipped"] = np.mean([scores(action.solve(), truth) for action in boxed], axis=0)
    show("Left out", {name: dict(zip(COLUMNS, row, strict=True)) for name, row in rows.items()})

    print("\n| Class | Cut | Frames kept | Halves that agree, of 20 |\n|---|---|--:|--:|")
    for action in boxed + lasting:
        solution, count = action.solve(), len(action.graph.videos)
        halves = (action.only(np.sort(random.permutation(count)[: (count + 1) // 2])) for _ in range(20))
        agreeing = sum(is_cut(half.solve()) == is_cut(solution) for half in halves)
        kept = frames(solution) / frames(action.solve(duration="whole"))
        print(f"| {action.graph.label} | {'yes' if is_cut(solution) else 'no'} | {kept:.0%} | {agreeing} |")


if __name__ == "__main__":
    main()
