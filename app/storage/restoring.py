"""The second copy of what a project cannot compute again, and restoring the manifest and the catalog from it."""

import json
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from tubegraph.core.annotations import info_to_json, read_annotations
from tubegraph.core.errors import DamagedProject, TubegraphError
from tubegraph.core.files import MANIFEST, write_whole
from tubegraph.core.names import counted
from tubegraph.core.records import VideoInfo
from tubegraph.core.results import Annotation, Verdict
from tubegraph.graphstore.store import open_store
from tubegraph.ingest.hdf5 import DamagedRecord, read_record
from tubegraph.storage.catalog import CATALOG, Catalog, Entry, entry_from_row, new_catalog, open_catalog
from tubegraph.storage.manifest import ANNOTATIONS, BACKUP, Manifest, record_path
from tubegraph.storage.verdicts import annotated, no_record, save_verdicts

# A video whose path was lost gets one in this folder of the project, which never exists.
_NOWHERE = ".path-unknown"
PATH_LOST = "its path was lost with the catalog; run `tubegraph annotate` on its folder again"
_UNREADABLE = FileNotFoundError, ValueError, LookupError, TypeError, sqlite3.DatabaseError


def back_up(catalog: Catalog, manifest: Manifest) -> None:
    path = catalog.folder / BACKUP
    text = json.dumps({"manifest": asdict(manifest), "videos": catalog.rows(), "annotated": annotated(catalog)})
    if not path.exists() or path.read_bytes() != text.encode():
        write_whole(path, text)


def path_is_lost(entry: Entry) -> bool:
    return entry.path.name == _NOWHERE


def restore_manifest(folder: Path) -> Iterator[str]:
    """Put it back if it is lost, and yield a warning then."""
    try:
        Manifest.read(folder)
    except DamagedProject as damage:
        try:
            manifest = Manifest.from_json(json.loads((folder / BACKUP).read_bytes())["manifest"])
        except _UNREADABLE:
            raise TubegraphError(f"{folder / MANIFEST} is missing or damaged, and has no backup; mend it") from damage
        _keep_damaged(folder / MANIFEST)
        manifest.write(folder)
        yield f"{MANIFEST} was missing or damaged, and is restored with the settings of the last command"


def restore_catalog(folder: Path, manifest: Manifest) -> Iterator[str]:
    """Bring it to today's format. If it is lost, make it again from the other files, and yield a warning."""
    with suppress(DamagedProject):
        with open_catalog(folder, upgrade=True) as catalog:
            catalog.check()
        return
    published: dict[str, Annotation] = {}
    try:
        published = read_annotations(folder / ANNOTATIONS)
    except (FileNotFoundError, TubegraphError):
        _keep_damaged(folder / ANNOTATIONS)
    try:
        backup = json.loads((folder / BACKUP).read_bytes())
        entries = {row[0]: entry_from_row(folder, row) for row in backup["videos"]}
        replaced = entries.keys() - backup["annotated"]
    except _UNREADABLE:
        entries, replaced = _from_graph(folder, manifest), set()
        for video, annotation in published.items():
            entries.setdefault(video, _without_path(folder, video, annotation.labels, "-", annotation.info))
    _keep_damaged(folder / CATALOG)
    with new_catalog(folder) as catalog:
        catalog.save(entries.values())
        for video in entries.keys() & published.keys():
            _take_verdicts(catalog, video, "?" if video in replaced else entries[video].fingerprint, published[video])
    yield f"{CATALOG} was missing or damaged, and is restored with {counted(len(entries), 'video')}"
    if any(map(path_is_lost, entries.values())):
        yield "The videos' paths were lost with it. Run `tubegraph annotate` on their folder again, with the same list"


def _keep_damaged(path: Path) -> None:
    if path.exists():
        shutil.copyfile(path, path.with_name(f"{path.name}.damaged"))


def _from_graph(folder: Path, manifest: Manifest) -> dict[str, Entry]:
    """The videos of a project without a backup, as far as the graph and the records know them."""
    cypher = "MATCH (v:Video)-[s:SHOWS]->(a:Action) RETURN v.id AS video, s.key AS record, collect(a.name) AS labels"
    rows, entries = [], {}
    with suppress(TubegraphError), open_store(manifest.settings.graph, folder, manifest.id, (), True) as store:
        rows = store.query(cypher, {})
    for row in rows:
        with suppress(DamagedRecord):
            info = read_record(record_path(folder, row["record"])).info
            entries[row["video"]] = _without_path(folder, row["video"], tuple(row["labels"]), row["record"], info)
    return entries


def _without_path(folder: Path, video: str, labels: tuple[str, ...], record: str, info: VideoInfo) -> Entry:
    fingerprint, _, key = record.partition("-")
    entry = Entry(video, folder / _NOWHERE, tuple(sorted(labels)), info=json.dumps(info_to_json(info)))
    return entry._replace(fingerprint=fingerprint, record_key=key)


def _take_verdicts(catalog: Catalog, video: str, fingerprint: str, annotation: Annotation) -> None:
    for label in annotation.labels:
        own = tuple(instance for instance in annotation.instances if instance.label == label)
        verdict = Verdict(own, (), annotation.flagged, annotation.suggested)
        save_verdicts(catalog, label, {video: verdict}, {video: no_record(fingerprint)}, [video] * annotation.reviewed)
