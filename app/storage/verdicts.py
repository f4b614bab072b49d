"""The solved classes, kept in the catalog, and the annotations that they add up to."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any

from pydantic_core import from_json

from tubegraph.core.annotations import info_from_json, packed, unpacked, write_packed
from tubegraph.core.results import Annotation, Instance, Verdict
from tubegraph.storage.catalog import Catalog, sealed, unsealed
from tubegraph.storage.manifest import ANNOTATIONS

_SAME_FOOTAGE = "instr(record, fingerprint || '-') = 1"
# A verdict stands while its video is in the class and is the same footage, whatever became of its record.
_STANDING = f"members JOIN verdicts USING (video, label) WHERE {_SAME_FOOTAGE}"
_VERDICT = "instances, runners_up, flagged, suggested"


def save_verdicts(
    catalog: Catalog, label: str, verdicts: Mapping[str, Verdict], records: Mapping[str, str], pinned: Collection[str]
) -> None:
    """Replace these videos' verdicts in a class. `records` names the record that each was made from."""
    with catalog.sql:
        for video, verdict in verdicts.items():
            facts = video, label, records[video], video in pinned, bool(verdict.flagged), verdict.suggested
            catalog.put("verdicts", [(*facts, sealed(packed(verdict.instances)), sealed(packed(verdict.runners_up)))])


def no_record(fingerprint: str) -> str:
    """Stands for the record of a verdict that was kept, and not computed. It names only the footage."""
    return f"{fingerprint}-"


def read_verdicts(catalog: Catalog, label: str) -> dict[str, Verdict]:
    query = f"SELECT video, {_VERDICT} FROM {_STANDING} AND label = ? ORDER BY video"
    return {video: _verdict(*rest) for video, *rest in catalog.sql.execute(query, (label,)).fetchall()}


def last_verdicts(catalog: Catalog, video: str) -> dict[str, Verdict]:
    """What was last said of this footage, by class, even by classes that it has since left."""
    query = f"SELECT label, {_VERDICT} FROM verdicts JOIN videos ON id = video WHERE video = ? AND {_SAME_FOOTAGE}"
    return {label: _verdict(*rest) for label, *rest in catalog.sql.execute(f"{query} ORDER BY label", (video,))}


def stored_instances(catalog: Catalog, label: str, video: str) -> tuple[Instance, ...] | None:
    """The video's last tubes in the class, even of other footage. None if it never had a verdict there."""
    row = catalog.sql.execute("SELECT instances FROM verdicts WHERE video = ? AND label = ?", (video, label)).fetchone()
    return unpacked(unsealed(row[0])) if row else None


def annotated(catalog: Catalog) -> list[str]:
    """The videos whose present footage has a verdict."""
    query = f"SELECT DISTINCT video FROM verdicts JOIN videos ON id = video WHERE {_SAME_FOOTAGE} ORDER BY video"
    return [video for (video,) in catalog.sql.execute(query)]


def annotations(catalog: Catalog, only: Sequence[str] = ()) -> Iterator[tuple[str, Annotation]]:
    """Each solved video in order, or `only` these."""
    for video, annotation, tubes in _packed_annotations(catalog, only):
        yield video, replace(annotation, instances=unpacked(tubes))


def lapsed(catalog: Catalog) -> set[str]:
    """The classes to solve before `publish`, since a video that had tubes has come to them or was decoded anew."""
    query = """SELECT DISTINCT label FROM members WHERE video IN (SELECT video FROM verdicts) AND NOT EXISTS (
        SELECT 1 FROM verdicts WHERE (video, label) = (members.video, members.label)
        AND (record = current_record OR (waits AND instr(record, fingerprint || '-') = 1)))"""
    return {label for (label,) in catalog.sql.execute(query)}


def publish(catalog: Catalog) -> None:
    """Rewrite annotations.json, and forget the verdicts that it no longer rests on."""
    write_packed(catalog.folder / ANNOTATIONS, _packed_annotations(catalog))
    with catalog.sql:
        catalog.sql.execute(f"DELETE FROM verdicts WHERE rowid NOT IN (SELECT verdicts.rowid FROM {_STANDING})")
        catalog.sql.execute("UPDATE classes SET published_key = solution_key")


def _verdict(instances: bytes, runners_up: bytes, flagged: int, suggested: str | None) -> Verdict:
    return Verdict(unpacked(unsealed(instances)), unpacked(unsealed(runners_up)), bool(flagged), suggested)


def _packed_annotations(catalog: Catalog, only: Sequence[str] = ()) -> Iterator[tuple[str, Annotation, bytes]]:
    """Instances stay as they are stored, unless those of several classes must be merged."""
    chosen = f"AND video IN ({', '.join('?' * len(only))})" if only else ""
    query = f"""SELECT video, info, label, instances, flagged, reviewed, waits OR record != current_record, suggested
        FROM {_STANDING} {chosen} ORDER BY video"""
    for (video, info), rows in groupby(catalog.sql.execute(query, only), lambda row: row[:2]):
        columns: Iterator[tuple[Any, ...]] = zip(*sorted(row[2:] for row in rows), strict=True)
        labels, stored, flagged, reviewed, old, suggested = columns
        instances = (one for each in stored for one in unpacked(unsealed(each)))
        tubes = packed(sorted(instances, key=lambda one: -one.confidence)) if len(stored) > 1 else unsealed(stored[0])
        marks = any(flagged), any(reviewed), any(old), next(filter(None, suggested), None)
        yield video, Annotation(labels, info_from_json(from_json(info)), (), *marks), tubes
