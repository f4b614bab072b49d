"""How often the search finds the optimum, and how long toulbar2 takes to match it on large problems.

python benchmarks/solver.py optimum PROJECT...
python benchmarks/solver.py speed [--cap SECONDS]
"""

import argparse
import time
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np
from clique_problems import large, small_random, small_real
from exact_cliques import SLACK, optimum, race

from tubegraph import Project
from tubegraph.cli.common import print_rows
from tubegraph.core.arrays import Ints
from tubegraph.solver.gmcp.problem import Problem
from tubegraph.solver.gmcp.search import best_clique
from tubegraph.solver.gmcp.swaps import single_swaps

EACH_KIND = 100
SIZES = [(15, 100), (133, 50), (1000, 20)]


def against_the_optimum(kind: str, problems: Iterable[Problem]) -> dict[str, object]:
    values = []
    for problem in problems:
        found = problem.value(best_clique(problem))
        values.append((optimum(problem, found), found, problem.value(single_swaps(problem))))
    exact, ours, papers = np.transpose(values)
    slack = SLACK * np.abs(exact)
    if (ours > exact + slack).any():
        raise RuntimeError("The search beat the proven optimum, so toulbar2 was given another problem")
    return {
        "problems": f"{len(values)} {kind}",
        "search optimal": int((ours >= exact - slack).sum()),
        "worst gap": f"{((exact - ours) / np.abs(exact)).max():.2%}",
        "single swaps optimal": int((papers >= exact - slack).sum()),
        "their worst gap": f"{((exact - papers) / np.abs(exact)).max():.2%}",
        "search below them": int((ours < papers - slack).sum()),
    }


def timed(search: Callable[[Problem], Ints], problem: Problem) -> tuple[float, float]:
    """The median CPU seconds of five runs, after one that loads the kernels, and the value reached."""
    value, seconds = problem.value(search(problem)), []
    for _ in range(5):
        began = time.process_time()
        search(problem)
        seconds.append(time.process_time() - began)
    return float(np.median(seconds)), value


def against_the_clock(videos: int, proposals: int, problem: Problem, cap: int) -> str:
    seconds, value = timed(best_clique, problem)
    swap_seconds, swap_value = timed(single_swaps, problem)
    rival_seconds, rival_value = race(problem, value, cap)
    capped = "" if rival_value >= value - SLACK * abs(value) else "> "
    rival = f"{rival_value:.2f}" if np.isfinite(rival_value) else "no choice"
    return (
        f"{videos} × {proposals}, {problem.weights.nnz // 2:,} edges: search {value:.2f} in {seconds * 1000:.0f} ms, "
        f"single swaps {swap_value:.2f} in {swap_seconds * 1000:.0f} ms, toulbar2 {rival} in {rival_seconds:.1f} s; "
        f"ratio {capped}{rival_seconds / seconds:.0f}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parts = parser.add_subparsers(dest="part", required=True)
    parts.add_parser("optimum").add_argument("projects", nargs="+", type=Path, help="Solved projects to cut from.")
    parts.add_parser("speed").add_argument("--cap", type=int, default=60, help="CPU seconds for toulbar2 at each size.")
    arguments = parser.parse_args()
    random = np.random.default_rng(0)
    if arguments.part == "speed":
        for size in SIZES:
            print(against_the_clock(*size, large(*size, random), arguments.cap), flush=True)
        return
    graphs = []
    for project in map(Project, arguments.projects):
        with project.open_graph() as store:
            graphs += [store.read_class(label) for label in store.labels()]
    kinds = {"random": small_random(EACH_KIND, random), "real": small_real(EACH_KIND, graphs, random)}
    print_rows([against_the_optimum(kind, problems) for kind, problems in kinds.items()])


if __name__ == "__main__":
    main()
