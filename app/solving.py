"""Solving the classes that need it, each from the graph and on its own."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from tubegraph.catalog import ClassState
from tubegraph.core.batches import batches
from tubegraph.core.graph import ClassGraph
from tubegraph.core.pins import Pin
from tubegraph.core.results import Verdict
from tubegraph.core.settings import Settings
from tubegraph.graphing import writing
from tubegraph.pinning import read_pins
from tubegraph.records import Loader
from tubegraph.run import Run
from tubegraph.solver import classes as solver
from tubegraph.status import inputs_key, pin_entries
from tubegraph.verdicts import lapsed, publish, save_verdicts

LONG_VIDEOS = 500
# Videos. Opening the embedded store costs as much as solving a small class, so these share a visit.
SOLVED_TOGETHER = 300


@dataclass(frozen=True)
class _Job:
    graph: ClassGraph
    load: Loader
    pins: Mapping[str, Pin]
    settings: Settings
    matching: bool

    def run(self) -> dict[str, Verdict]:
        return solver.solve_class(self.graph, self.load, self.pins, self.settings, self.matching)


def solve(run: Run, named: Sequence[str] = (), matching: bool = True) -> None:
    """Solve the named classes, or else those out of date, and rewrite annotations.json."""
    members, states = run.catalog.members(), run.catalog.states()
    # In this order, a pin that is saved meanwhile leaves its class out of date.
    written, pins = pin_entries(run.folder), read_pins(run.folder)
    inputs = {label: inputs_key(videos, written, run.settings, matching) for label, videos in members.items()}
    stale = {
        label for label in members if (states[label].inputs, states[label].code) != (inputs[label], solver.VERSION)
    }
    # Else annotations.json would lose the videos that were decoded anew.
    wanted = {*named, *lapsed(run.catalog)}
    due = [label for label in members if (label in wanted if named else label in stale or not matching)]
    due.sort(key=lambda label: -len(members[label]))
    visits = list(batches(due, lambda label: len(members[label]), SOLVED_TOGETHER))

    def jobs() -> Iterator[_Job]:
        for labels in visits:
            with writing(run) as store:
                graphs = [store.read_class(label) for label in labels]
            for graph in graphs:
                videos = members[graph.label]
                own = {video: pin for video, pin in pins.items() if video in videos}
                yield _Job(graph, Loader(run.folder, videos), own, run.settings, matching)

    changed = set(run.report.changed)
    done, total = 0, sum(len(members[label]) for label in due)
    with run.progress("Solving") as advance:
        solved = run.workers.map(_Job.run, jobs(), long=len(due) > 1 and total > LONG_VIDEOS)
        for labels in visits:
            found = {}
            for label in labels:
                found[label] = next(solved)
                done += len(found[label])
                advance(done, total)
            run.catalog.set_states({label: ClassState(states[label].linked) for label in labels})
            with writing(run) as store:
                for label, verdicts in found.items():
                    store.write_verdicts(label, verdicts)
            for label, verdicts in found.items():
                changed.update(save_verdicts(run.catalog, label, verdicts, members[label], pins))
                run.catalog.set_states({label: ClassState(states[label].linked, inputs[label], solver.VERSION)})
                if len(verdicts) == 1:
                    run.report.warnings.append(f"{label} has one video, so there is nothing to compare it with")
            run.report.solved, run.report.changed = sorted({*run.report.solved, *labels}), sorted(changed)
    publish(run.catalog)
