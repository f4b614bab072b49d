"""The commands that change a project, as sequences of its stages: ingest, link, solve."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from tubegraph.core.names import known_classes
from tubegraph.ingest.hdf5 import DamagedRecord
from tubegraph.ingest.sources import Source
from tubegraph.pipeline import graphing, ingesting
from tubegraph.pipeline.pending import UNFINISHED
from tubegraph.pipeline.registering import is_missing, register
from tubegraph.pipeline.run import Run
from tubegraph.storage.catalog import Entry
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
        # Videos that were decoded anew would be missing from annotations.json.
        solve(run)
        return
    if (run.folder / ANNOTATIONS).exists():
        publish(run.catalog)
    ingesting.ingest(run)
    _repairing(run, lambda: graphing.link(run))


def annotate(run: Run, root: Path, sources: Sequence[Source], refused: Mapping[str, str]) -> None:
    add(run, root, sources, refused)
    from tubegraph.pipeline import solving

    _repairing(run, lambda: solving.solve(run))


def solve(run: Run, classes: Sequence[str] = (), matching: bool = True, afresh: bool = False) -> None:
    """With `afresh`, skipped files get another try, and the graph is made again from the HDF5 files."""
    from tubegraph.pipeline import solving

    named = known_classes(classes, run.catalog.members())
    if unfinished := run.catalog.note(UNFINISHED):
        run.report.warnings.append(f"Adding {unfinished} did not finish; add it again to take in the rest")
    if afresh:
        run.catalog.save([entry._replace(recipe="") for entry in run.catalog.entries().values() if entry.problem])
    ingesting.ingest(run)
    _repairing(run, lambda: graphing.link(run, afresh))
    _repairing(run, lambda: solving.solve(run, named, matching))


def _repairing(run: Run, stage: Callable[[], None]) -> None:
    """Run a stage that reads HDF5 files. If one is damaged, decode the videos of all such, and run it again."""
    try:
        stage()
    except DamagedRecord:
        ingesting.delete_damaged(run)
        ingesting.ingest(run)
        graphing.link(run)
        stage()
