"""The solved classes, kept in the catalog, and the annotations that they add up to."""

import hashlib
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import groupby

from pydantic_core import from_json, to_json

from tubegraph.core.annotations import info_from_json, packed, unpacked, write_packed
from tubegraph.core.results import Annotation, Verdict
from tubegraph.storage.catalog import Catalog
from tubegraph.storage.manifest import ANNOTATIONS

# A verdict lapses when its video leaves the class or gets another record.
_STANDING = "verdicts JOIN members USING (label, video, record)"


def save_verdicts(
    catalog: Catalog, label: str, verdicts: Mapping[str, Verdict], records: Mapping[str, str], pinned: Collection[str]
) -> list[str]:
    """Replace a class's verdicts. Returns the videos whose tubes differ from before."""
    before = dict(catalog.sql.execute("SELECT video, tubes FROM verdicts WHERE label = ?", (label,)))
    tubes = {video: _tubes_key(verdict) for video, verdict in verdicts.items()}
    with catalog.sql:
        catalog.sql.execute("DELETE FROM verdicts WHERE label = ?", (label,))
        for video, verdict in verdicts.items():
            facts = label, video, records[video], tubes[video], video in pinned, bool(verdict.flagged)
            found = packed(verdict.instances), packed(verdict.runners_up)
            catalog.sql.execute("INSERT INTO verdicts VALUES (?, ?, ?, ?, ?, ?, ?, ?)", (*facts, *found))
    return [video for video in verdicts if tubes[video] != before.get(video)]


def read_verdicts(catalog: Catalog, label: str) -> dict[str, Verdict]:
    query = f"SELECT video, instances, runners_up, flagged FROM {_STANDING} WHERE label = ? ORDER BY video"
    return {
        video: Verdict(unpacked(instances), unpacked(runners_up), bool(flagged))
        for video, instances, runners_up, flagged in catalog.sql.execute(query, (label,)).fetchall()
    }


def annotations(catalog: Catalog, only: Sequence[str] = ()) -> Iterator[tuple[str, Annotation]]:
    """Each solved video in order, or `only` these."""
    for video, annotation, tubes in _packed_annotations(catalog, only):
        yield video, replace(annotation, instances=unpacked(tubes))


def _packed_annotations(catalog: Catalog, only: Sequence[str] = ()) -> Iterator[tuple[str, Annotation, bytes]]:
    """Instances stay as they are stored, unless those of several classes must be merged."""
    chosen = f"WHERE video IN ({', '.join('?' * len(only))})" if only else ""
    query = f"""SELECT video, info, label, instances, flagged, reviewed
        FROM {_STANDING} JOIN videos ON id = video {chosen} ORDER BY video, label"""
    for (video, info), rows in groupby(catalog.sql.execute(query, only), lambda row: row[:2]):
        labels, stored, flagged, reviewed = zip(*(row[2:] for row in rows), strict=True)
        instances = (one for each in stored for one in unpacked(each))
        tubes = packed(sorted(instances, key=lambda one: -one.confidence)) if len(stored) > 1 else stored[0]
        yield video, Annotation(labels, info_from_json(from_json(info)), (), any(flagged), any(reviewed)), tubes


def lapsed(catalog: Catalog) -> set[str]:
    """The solved classes in which a video has since got another record, and so has no annotation."""
    query = """SELECT DISTINCT label FROM verdicts JOIN members USING (label, video)
        WHERE verdicts.record != members.record"""
    return {label for (label,) in catalog.sql.execute(query)}


def publish(catalog: Catalog) -> None:
    """Rewrite annotations.json."""
    write_packed(catalog.folder / ANNOTATIONS, _packed_annotations(catalog))
    catalog.set_states({label: state._replace(published=True) for label, state in catalog.states().items()})


def _tubes_key(verdict: Verdict) -> str:
    return hashlib.sha256(b"".join(sorted(to_json(one.tube.rows()) for one in verdict.instances))).hexdigest()[:20]
