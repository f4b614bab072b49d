"""Solving the classes that need it, each from the graph and on its own."""

from collections.abc import Sequence

from tubegraph.core.batches import batches
from tubegraph.pipeline.pending import inputs_key, pin_entries
from tubegraph.pipeline.rounds import solve_in_graph, solver_key
from tubegraph.pipeline.run import Run
from tubegraph.storage.catalog import ClassState
from tubegraph.storage.pins import read_pins
from tubegraph.storage.verdicts import lapsed, publish, save_verdicts

# Videos. Opening the embedded store costs as much as solving a small class, so these share a visit.
SOLVED_TOGETHER = 300


def solve(run: Run, named: Sequence[str] = (), matching: bool = True) -> None:
    """Solve the named classes, or else those out of date, and rewrite annotations.json."""
    members, states = run.catalog.members(), run.catalog.states()
    # In this order, a pin that is saved meanwhile leaves its class out of date.
    written, pins = pin_entries(run.folder), read_pins(run.folder)
    inputs = {label: inputs_key(videos, written, run.settings, matching) for label, videos in members.items()}
    stale = {
        label
        for label in members
        if (states[label].inputs, states[label].code) != (inputs[label], solver_key(run.settings))
    }
    # Else annotations.json would lose the videos that were decoded anew.
    wanted = {*named, *lapsed(run.catalog)}
    due = [label for label in members if (label in wanted if named else label in stale or not matching)]
    due.sort(key=lambda label: -len(members[label]))
    visits = list(batches(due, lambda label: len(members[label]), SOLVED_TOGETHER))

    changed = set(run.report.changed)
    done, total = 0, sum(len(members[label]) for label in due)
    with run.progress("Solving") as advance:
        for labels in visits:
            run.catalog.set_states({label: ClassState(states[label].linked) for label in labels})
            found = solve_in_graph(run, {label: members[label] for label in labels}, pins, matching)
            done += sum(len(members[label]) for label in labels)
            advance(done, total)
            for label, solution in found.items():
                verdicts = solution.verdicts
                changed.update(save_verdicts(run.catalog, label, verdicts, members[label], pins))
                run.catalog.set_states(
                    {label: ClassState(states[label].linked, inputs[label], solver_key(run.settings))}
                )
                if len(verdicts) == 1:
                    run.report.warnings.append(f"{label} has one video, so there is nothing to compare it with")
            run.report.solved, run.report.changed = sorted({*run.report.solved, *labels}), sorted(changed)
    publish(run.catalog)
