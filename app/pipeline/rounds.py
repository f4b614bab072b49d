"""Running the solver on the graph, for a batch of classes at a time."""

from collections.abc import Mapping
from functools import partial
from operator import call

from threadpoolctl import threadpool_limits

from tubegraph.core.pins import Pin
from tubegraph.core.results import Solution
from tubegraph.methods.registry import method_for
from tubegraph.pipeline.graphing import writing
from tubegraph.pipeline.run import Run
from tubegraph.storage.record_files import Loader

LONG_VIDEOS = 500


def solve_in_graph(
    run: Run, classes: Mapping[str, Mapping[str, str]], pins: Mapping[str, Pin], matching: bool
) -> dict[str, Solution]:
    """Solve these classes, and leave the answer in the graph. `classes` gives the record of each of their videos."""
    # The solver loads Numba, which a run with nothing to solve does without.
    from tubegraph.pipeline.comparing import stated_claims
    from tubegraph.solver.parts import PartsSolver
    from tubegraph.solver.rounds import run_rounds

    with writing(run) as store:
        graphs = [store.read_class(label) for label in classes]
    fits, method = [], method_for(run.settings, run.folder)
    claims = run.catalog.claims() if matching else stated_claims(run.catalog.linked())
    for graph in graphs:
        videos, settings = classes[graph.label], run.settings.of_class(graph.label)
        own = {video: pin for video, pin in pins.items() if video in videos}
        load = Loader(run.folder, videos)
        fits.append(partial(PartsSolver, graph, load, own, settings, method, matching, claims.get(graph.label, {})))
    long = len(classes) > 1 and sum(map(len, classes.values())) > LONG_VIDEOS
    solvers: list[PartsSolver] = list(run.workers.map(call, fits, long=long))
    run.report.warnings += [
        f"{video}: a pinned span fits no proposal and gave no tube, so it is flagged; give the pin boxes"
        for solver in solvers
        for video in solver.unfitting
    ]
    # One thread, as in a worker: the number of threads changes the rounding of sums.
    with writing(run) as store, threadpool_limits(1):
        return run_rounds(store, solvers)
