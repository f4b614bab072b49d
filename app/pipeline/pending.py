"""What is left to do in a project. `status` shows it and `solve` does it. This opens no graph and no HDF5 file."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from tubegraph.core.errors import UsageError
from tubegraph.core.pins import Pin
from tubegraph.core.settings import Settings
from tubegraph.pipeline.keys import Keys
from tubegraph.reports import ClassStatus, Status
from tubegraph.storage.catalog import REFUSED, UNFINISHED, Catalog, ClassState, Entry
from tubegraph.storage.manifest import ANNOTATIONS, GRAPH, Manifest
from tubegraph.storage.pins import read_pins


@dataclass(frozen=True)
class Survey:
    """What a project has, beside what it should have.

    Attributes:
        classes: The videos of each.
        wanted: The solution key that each class should have.
        pins: Those in force.
        has_graph: False if the embedded graph's file is gone.
        has_annotations: Whether annotations.json is there.
        unsettled: The videos that lack the record that they should have, and that may get it.
    """

    entries: Mapping[str, Entry]
    classes: Mapping[str, list[Entry]]
    states: Mapping[str, ClassState]
    wanted: Mapping[str, str]
    pins: Mapping[str, Pin]
    has_graph: bool
    has_annotations: bool
    unsettled: Collection[str] = ()


@dataclass(frozen=True)
class Pending:
    """The classes to solve, and those whose part of annotations.json is to be written; the first are among them."""

    solve: list[str]
    publish: list[str]


def pending(found: Survey) -> Pending:
    """The one judge of what is out of date. It reads nothing but its argument."""
    solve, publish = [], []
    for label, entries in found.classes.items():
        state = found.states.get(label, ClassState())
        unlinked = not found.has_graph and not all(entry.waiting for entry in entries)
        if unlinked or state.solution_key != found.wanted[label] or any(it.id in found.unsettled for it in entries):
            solve.append(label)
        elif not found.has_annotations or state.published_key != state.solution_key:
            publish.append(label)
    emptied = found.states.keys() - found.classes.keys()
    return Pending(solve, sorted([*solve, *publish, *emptied]))


def survey(catalog: Catalog, keys: Keys, settings: Settings, matching: bool = True) -> Survey:
    """It takes the videos for settled, as they are after a run's ingest."""
    entries, pins, claims = catalog.entries(), read_pins(catalog.folder), catalog.claims()
    classes = {label: [entries[video] for video in videos] for label, videos in catalog.classes().items()}
    return Survey(
        entries,
        classes,
        catalog.states(),
        {label: keys.solution(label, own, pins, claims.get(label), matching) for label, own in classes.items()},
        pins,
        bool(settings.graph) or (catalog.folder / GRAPH).exists(),
        (catalog.folder / ANNOTATIONS).exists(),
    )


def status(catalog: Catalog, manifest: Manifest) -> Status:
    keys = Keys(catalog.folder, manifest.settled_in(catalog.folder).id, manifest.settings)
    found = survey(catalog, keys, manifest.settings)
    due = pending(replace(found, unsettled=_unsettled(found.entries, keys, manifest.settings))).publish
    classes = {}
    for label in sorted({*found.classes, *due}):
        own = found.classes.get(label, [])
        pinned = sum(it.id in found.pins and found.pins[it.id].speaks_for(label) for it in own)
        waiting = sum(bool(it.waiting) for it in own)
        decision = found.states.get(label, ClassState()).decision
        classes[label] = ClassStatus(len(own), pinned, label in due, waiting, decision)
    by_root = catalog.note(REFUSED) or {}
    refused = {name: why for root, own in by_root.items() if own and Path(root).exists() for name, why in own.items()}
    problems = {video: entry.problem for video, entry in found.entries.items() if entry.problem}
    reasons = {video: entry.waiting for video, entry in found.entries.items() if entry.waiting}
    usable = len(found.entries) - len(problems)
    return Status(manifest.settings, usable, classes, refused | problems, catalog.note(UNFINISHED), reasons)


def _unsettled(entries: Mapping[str, Entry], keys: Keys, settings: Settings) -> Collection[str]:
    if any(re.fullmatch(r"\w+\.[\w.]+:\w+", name or "") for name in (settings.proposals, settings.descriptor)):
        # To find a plugin inside a package is to run the package, and a look at a project runs none of its code.
        return ()
    try:
        return {video for video, entry in entries.items() if not keys.is_settled(entry)}
    except UsageError:
        # A plugin cannot be found from here. `solve` would say so.
        return entries.keys()
