"""The rounds, through the graph: each reads the instances so far and what they exclude, and writes its own."""

from collections.abc import Sequence

from tubegraph.core.results import Solution
from tubegraph.graphstore.answers import Answers
from tubegraph.graphstore.store import GraphStore
from tubegraph.solver.classes import ClassSolver
from tubegraph.solver.parts import PartsSolver


def run_rounds(store: GraphStore, solvers: Sequence[ClassSolver | PartsSolver]) -> dict[str, Solution]:
    """Replace the answer of these classes in the graph. They go through the rounds together."""
    by_label = {solver.graph.label: solver for solver in solvers}
    answers = Answers(store, by_label)
    answers.clear()

    picks = {label: solver.first_round() for label, solver in by_label.items()}
    latest = dict(picks)
    while going := [label for label, own in latest.items() if own]:
        answers.add(latest)
        picks |= answers.picks(going)
        overlapped = answers.overlapped(going, solvers[0].parameters.strong_overlap)
        latest = {label: by_label[label].next_round(picks[label], overlapped[label]) for label in going}

    solutions = {label: solver.conclude(picks[label]) for label, solver in by_label.items()}
    answers.conclude(
        {label: solution.verdicts for label, solution in solutions.items()},
        picks,
        {(label, video) for label, solver in by_label.items() for video in solver.reviewed},
        {video: info for solver in solvers for video, info in solver.infos.items()},
    )
    return solutions
