"""Keeping the graph in step with the catalog. The store is open only while it is being used."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tubegraph.core.batches import batches
from tubegraph.core.errors import TubegraphError
from tubegraph.core.keys import key_of
from tubegraph.graphstore.store import GraphStore, open_store
from tubegraph.methods.registry import method_for
from tubegraph.pipeline.run import Run
from tubegraph.storage.catalog import ClassState, open_catalog
from tubegraph.storage.manifest import Manifest
from tubegraph.storage.record_files import Loader

# The note of where the graph was last built, and for which matcher.
BUILT = "graph"
# Videos. A checkpoint of the embedded store costs more as the graph grows, so small classes share one.
LINKED_TOGETHER = 1000
_log = logging.getLogger(__name__)


def writing(run: Run) -> GraphStore:
    return open_store(
        run.settings.graph, run.folder, run.manifest.id, method_for(run.settings, run.folder).matcher.terms
    )


@contextmanager
def reading(folder: Path) -> Iterator[GraphStore]:
    """The graph, for a command that holds no lock on the project."""
    manifest = Manifest.read(folder)
    address = manifest.settings.graph
    with open_catalog(folder) as catalog:
        built, states = catalog.note(BUILT), catalog.states()
    if address and not manifest.belongs_to(folder):
        raise TubegraphError(f"{folder} is a copy, with no graph of its own in Neo4j yet; run `tubegraph rebuild`")
    if built and (built["address"], built["owner"]) != (address, address and manifest.id):
        raise TubegraphError(f"The graph of {folder} is not built in this store yet; run `tubegraph rebuild`")
    with open_store(address, folder, manifest.id, (), read_only=True) as store:
        present = set(store.labels())
        if lacking := [label for label, state in states.items() if not state.linked or label not in present]:
            _log.warning("The graph lacks all or part of %s; `tubegraph solve` completes it", ", ".join(lacking))
        yield store


def link(run: Run, afresh: bool = False) -> None:
    """Update each class whose members have changed, or that the store has lost. That puts it out of date."""
    _settle(run, afresh)
    members, states = run.catalog.members(), run.catalog.states()
    labels = sorted(members.keys() | states.keys())
    with writing(run) as store:
        current = store.current(labels)
    keys = {label: key_of(members.get(label)) for label in labels}
    due = [label for label in labels if states.get(label, ClassState()).linked != keys[label] or label not in current]
    if not due:
        return
    from tubegraph.graphstore.linking import update_classes

    run.catalog.set_states(dict.fromkeys(due, ClassState()))
    matcher = method_for(run.settings, run.folder).matcher
    before, total = 0, sum(len(members.get(label, ())) for label in due)
    with run.progress("Linking look-alikes") as advance:
        for batch in batches(due, lambda label: len(members.get(label, ())), LINKED_TOGETHER):
            classes = {label: members.get(label, {}) for label in batch}
            share = sum(map(len, classes.values()))

            def within(done: int, pairs: int, before: int = before, share: int = share) -> None:
                advance(before + share * done / max(pairs, 1), total)

            load = Loader(run.folder, {video: name for own in classes.values() for video, name in own.items()})
            with writing(run) as store:
                update_classes(store, classes, load, matcher, run.workers.map, within)
            before += share
            run.catalog.set_states({label: ClassState(linked=keys[label]) for label in batch if label in members})
            for label in classes.keys() - members.keys():
                run.catalog.forget_class(label)


def _settle(run: Run, afresh: bool) -> None:
    """Start from an empty graph if the store or the matcher has changed, and leave none behind in the old store."""
    address = run.settings.graph
    wanted = {
        "address": address,
        "owner": address and run.manifest.id,
        "matcher": method_for(run.settings, run.folder).matcher.key,
    }
    built = run.catalog.note(BUILT)
    if built == wanted and not afresh:
        return
    run.catalog.set_states(dict.fromkeys(run.catalog.states(), ClassState()))
    # In a copied project, the nodes of the former owner are the original's.
    if built and built["address"] != address and built["owner"] in (None, run.manifest.id):
        try:
            with open_store(built["address"], run.folder, run.manifest.id, ()) as former:
                former.clear()
        except TubegraphError as error:
            run.report.warnings.append(f"The project's former graph was left where it was. {error}")
    with writing(run) as store:
        store.clear()
    run.catalog.set_note(BUILT, wanted)
