"""The commands that change a project, as sequences of its stages: ingest, link, solve."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from tubegraph.core.errors import UsageError
from tubegraph.core.names import composed, known_classes
from tubegraph.ingest.hdf5 import DamagedRecord
from tubegraph.ingest.sources import Source
from tubegraph.pipeline import graphing, ingesting, solving
from tubegraph.pipeline.registering import is_missing, register
from tubegraph.pipeline.run import Run
from tubegraph.storage.catalog import UNFINISHED, Entry
from tubegraph.storage.manifest import ANNOTATIONS
from tubegraph.storage.pins import read_pins
from tubegraph.storage.verdicts import lapsed, publish


def add(run: Run, root: Path, sources: Sequence[Source], refused: Mapping[str, str]) -> None:
    run.catalog.set_note(UNFINISHED, str(root))
    entries = register(run, root, sources, refused)
    ingesting.ingest(run, entries)
    run.catalog.set_note(UNFINISHED, None)
    _repairing(run, lambda: graphing.link(run))


def remove(run: Run, videos: Sequence[str], missing: bool) -> None:
    def leaves(entry: Entry) -> bool:
        return entry.id in named or (missing and is_missing(entry))

    named = set(videos)
    leaving = list(filter(leaves, run.catalog.entries().values()))
    run.report.removed = [entry.id for entry in leaving]
    if pinned := sorted(read_pins(run.folder).keys() & run.report.removed):
        run.report.warnings.append(f"The pins of {', '.join(pinned)} are kept; `tubegraph unpin` deletes them")
    run.catalog.save([], dropping=run.report.removed)
    ingesting.forget_unused(run, (entry.fingerprint for entry in leaving))
    if lapsed(run.catalog):
        # Videos that have changed would be missing from annotations.json.
        solve(run)
        return
    if (run.folder / ANNOTATIONS).exists():
        publish(run.catalog)
    _update(run)


def relabel(run: Run, entry: Entry, classes: Sequence[str]) -> None:
    """Give a video these classes, whatever its folder or list says. Those that it says end the overruling."""
    known = run.catalog.classes()
    labels = tuple(sorted({name if name in known else composed(name).strip().rstrip("/") for name in classes}))
    if not labels or not all(labels):
        raise UsageError(f"Name the class of {entry.id}")
    listed = entry.listed or entry.labels
    run.catalog.save([entry._replace(labels=labels, listed=() if labels == listed else listed)])
    run.report.warnings += [f"{label} is a new class" for label in labels if label not in known]
    _update(run)


def annotate(run: Run, root: Path, sources: Sequence[Source], refused: Mapping[str, str]) -> None:
    add(run, root, sources, refused)
    _repairing(run, lambda: solving.solve(run))


def solve(run: Run, classes: Sequence[str] = (), matching: bool = True, afresh: bool = False) -> None:
    """With `afresh`, skipped files get another try, and the graph is made again from the HDF5 files."""
    named = known_classes(classes, run.catalog.classes())
    if unfinished := run.catalog.note(UNFINISHED):
        run.report.warnings.append(f"Adding {unfinished} did not finish; add it again to take in the rest")
    if afresh:
        entries = run.catalog.entries().values()
        run.catalog.save(entry._replace(record_key="") for entry in entries if entry.problem)
        run.catalog.save(entry._replace(attempt_key="") for entry in entries if entry.waiting)
    _update(run, afresh)
    _repairing(run, lambda: solving.solve(run, named, matching))


def _update(run: Run, afresh: bool = False) -> None:
    """Records first, so that the graph never meets one of other settings or older code."""
    ingesting.ingest(run)
    _repairing(run, lambda: graphing.link(run, afresh))


def _repairing(run: Run, stage: Callable[[], None]) -> None:
    """Run a stage that reads HDF5 files. If one is damaged, decode the videos of all such, and run it again."""
    try:
        stage()
    except DamagedRecord:
        ingesting.mark_damaged(run)
        ingesting.ingest(run)
        graphing.link(run)
        stage()
