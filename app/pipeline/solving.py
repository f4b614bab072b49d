"""Solving the classes that need it, each from the graph and on its own."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from tubegraph.core.batches import batches
from tubegraph.core.pins import Pin
from tubegraph.core.results import Instance, Solution, Verdict
from tubegraph.graphstore.answers import keep_instances
from tubegraph.pipeline.changes import Change, change_between
from tubegraph.pipeline.graphing import writing
from tubegraph.pipeline.pending import pending, survey
from tubegraph.pipeline.rounds import solve_in_graph
from tubegraph.pipeline.run import Run
from tubegraph.storage.catalog import Catalog, ClassState, Entry
from tubegraph.storage.verdicts import lapsed, last_verdicts, no_record, publish, save_verdicts, stored_instances

# Videos. Opening the embedded store costs as much as solving a small class, so these share a visit.
SOLVED_TOGETHER = 300


def solve(run: Run, named: Sequence[str] = (), matching: bool = True) -> None:
    """Solve the named classes, or else those out of date, and rewrite annotations.json."""
    catalog, report = run.catalog, run.report
    found = survey(catalog, run.keys, run.settings, matching)
    stale = pending(found).solve if matching else found.classes
    members = catalog.members()
    due = sorted({*(named or stale), *lapsed(catalog)}, key=lambda label: (-len(found.classes[label]), label))

    done, total = 0, sum(len(found.classes[label]) for label in due)
    with run.progress("Solving") as advance:
        for labels in batches(due, lambda label: len(found.classes[label]), SOLVED_TOGETHER):
            unsolved = {label: ClassState(found.states.get(label, ClassState()).graph_key) for label in labels}
            catalog.set_states(unsolved)
            linked = {label: members[label] for label in labels if label in members}
            solutions = solve_in_graph(run, linked, found.pins, matching) if linked else {}
            for label in labels:
                solution = solutions.get(label, Solution({}))
                _save(run, label, found.classes[label], solution.verdicts, found.pins)
                state = unsolved[label]._replace(solution_key=found.wanted[label], decision=solution.decision)
                catalog.set_states({label: state})
                report.decisions[label] = solution.decision
                if len(solution.verdicts) == 1:
                    report.warnings.append(f"{label} has one video, so there is nothing to compare it with")
                done += len(found.classes[label])
            advance(done, total)
    report.solved = sorted(report.decisions)
    report.decisions = {label: report.decisions[label] for label in report.solved}
    report.changed = sorted(run.changes, key=lambda video: (-run.changes[video].size, video))
    report.changes = {video: run.changes[video].words for video in report.changed}
    publish(catalog)


def _save(
    run: Run, label: str, entries: Sequence[Entry], solved: Mapping[str, Verdict], pins: Mapping[str, Pin]
) -> None:
    """Store a class's verdicts, those of its waiting videos too, and note what has changed."""
    verdicts = dict(solved)
    records = {entry.id: no_record(entry.fingerprint) if entry.waiting else entry.record for entry in entries}
    # A pinned video is flagged only if a part of its pin gave no tube, and then it still needs the user.
    pinned = {
        video for video in solved if video in pins and pins[video].speaks_for(label) and not solved[video].flagged
    }
    for entry in entries:
        if entry.waiting and (stated := _stated(pins.get(entry.id), label)):
            verdicts[entry.id] = stated
            pinned.add(entry.id)
        elif entry.waiting and (kept := _kept(run.catalog, entry, label)):
            verdicts[entry.id] = kept
            # A pin without boxes still counts as far as the last tubes came from it.
            if entry.id in pins and pins[entry.id].speaks_for(label) and any(it.pinned for it in kept.instances):
                pinned.add(entry.id)
            else:
                verdicts[entry.id] = replace(kept, instances=tuple(replace(it, pinned=False) for it in kept.instances))
    for video, verdict in verdicts.items():
        if change := change_between(stored_instances(run.catalog, label, video), verdict.instances):
            run.changes[video] = max(change, run.changes.get(video, Change(0, "")))
    if waiting := {video: verdict for video, verdict in verdicts.items() if video not in solved}:
        with writing(run) as store:
            keep_instances(store, label, waiting)
    save_verdicts(run.catalog, label, verdicts, records, pinned)


def _stated(pin: Pin | None, label: str) -> Verdict | None:
    """What a pin settles without the video's proposals: that there is no action, or every tube with its boxes."""
    if not pin or not pin.speaks_for(label) or not all(each.tube for each in pin.tubes_of(label)):
        return None
    return Verdict(tuple(Instance(label, each.tube, 1.0, pinned=True) for each in pin.tubes_of(label) if each.tube))


def _kept(catalog: Catalog, entry: Entry, label: str) -> Verdict | None:
    """A waiting video's last tubes, tied to no proposal. If it left all its classes, its first new one has them."""
    last = last_verdicts(catalog, entry.id)
    source = label
    if last and last.keys().isdisjoint(entry.labels) and label == entry.labels[0]:
        source = next(iter(last))
    if source not in last:
        return None
    own = tuple(replace(each, label=label, proposal=None) for each in last[source].instances)
    return replace(last[source], instances=own, runners_up=()) if source == label else Verdict(own)
