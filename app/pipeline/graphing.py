"""Keeping the graph in step with the catalog. The store is open only while it is being used."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory

from tubegraph.core.batches import batches
from tubegraph.core.errors import TubegraphError
from tubegraph.core.keys import key_of
from tubegraph.core.names import counted
from tubegraph.graphstore.resemblance import update_resemblances
from tubegraph.graphstore.store import GraphStore, open_store
from tubegraph.methods.registry import method_for
from tubegraph.pipeline.keys import comparison_code
from tubegraph.pipeline.run import Run
from tubegraph.storage.catalog import BUILT, CLAIMS, COMPARED, ClassState, open_catalog
from tubegraph.storage.manifest import GRAPH, SHOTS, Manifest
from tubegraph.storage.record_files import Loader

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
        built, states, members = catalog.note(BUILT), catalog.states(), catalog.members()
        waiting = {*chain(*catalog.classes().values())} - {*chain(*members.values())}
    if address and not manifest.belongs_to(folder):
        raise TubegraphError(f"{folder} is a copy, with no graph of its own in Neo4j yet; run `tubegraph rebuild`")
    if built and (built["address"], built["owner"]) != (address, address and manifest.id):
        raise TubegraphError(f"The graph of {folder} is not built in this store yet; run `tubegraph rebuild`")
    with open_store(address, folder, manifest.id, (), read_only=True) as store:
        whole = {label for label in store.labels() if states.get(label, ClassState()).graph_key}
        if waiting:
            missing = counted(len(waiting), "video")
            _log.warning("The graph lacks %s that cannot be decoded again; see `tubegraph status`", missing)
        if lacking := [label for label in members if label not in whole]:
            _log.warning("The graph lacks all or part of %s; `tubegraph solve` completes it", ", ".join(lacking))
        yield store


def link(run: Run, afresh: bool = False) -> None:
    """Link the videos within their classes, and then across them."""
    _link_classes(run, afresh)
    entries, matcher = run.catalog.linked(), method_for(run.settings, run.folder).matcher
    code = comparison_code(matcher)
    key = key_of(code, [entry.labelling for entry in entries])
    if run.catalog.note(COMPARED) == key and (not matcher.signature_key or (run.folder / SHOTS).exists()):
        return
    # With Faiss and SciPy.
    from tubegraph.pipeline.comparing import compare, resemblances
    from tubegraph.storage.shot_file import write_shots

    if afresh or not matcher.signature_key:
        (run.folder / SHOTS).unlink(missing_ok=True)
    shots, claims = compare(run.folder, entries, matcher)
    run.catalog.set_note(CLAIMS, claims)
    if matcher.signature_key:
        write_shots(run.folder, code, shots)
        with writing(run) as store:
            update_resemblances(store, resemblances(shots, claims, entries))
    run.catalog.set_note(COMPARED, key)


def _link_classes(run: Run, afresh: bool) -> None:
    """Update each class whose members have changed, or that the store has lost. That puts it out of date."""
    _settle(run, afresh)
    members, states = run.catalog.members(), run.catalog.states()
    kept = run.catalog.classes().keys()
    labels = sorted(kept | states.keys())
    with writing(run) as store:
        current = store.current(labels)
    keys = {label: run.keys.graph(members.get(label, {})) for label in labels}
    lost = (members.keys() - current) | (states.keys() - kept)
    due = [label for label in labels if states.get(label, ClassState()).graph_key != keys[label] or label in lost]
    if not due:
        return
    from tubegraph.graphstore.linking import update_classes  # with Numba, which `status` and `query` do without

    run.catalog.set_note(COMPARED, None)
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
            run.catalog.set_states({label: ClassState(keys[label]) for label in batch if label in kept})
            for label in classes.keys() - kept:
                run.catalog.forget_class(label)


def _settle(run: Run, afresh: bool) -> None:
    """Start from an empty graph if the store or the matcher has changed, and leave none behind in the old store."""
    address, wanted = run.settings.graph, run.keys.store
    built = run.catalog.note(BUILT)
    if built == wanted and not afresh:
        return
    if not address and (built or (run.folder / GRAPH).exists()):
        # Nothing is deleted until a new graph has been seen to work here.
        with TemporaryDirectory() as scratch, open_store(None, Path(scratch), "", ()) as trial:
            trial.labels()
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
