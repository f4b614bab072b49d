"""The one stage that sees all classes: it finds each shot's nearest, and settles what each class may claim."""

from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from tubegraph.core.claims import Claim
from tubegraph.core.keys import key_of
from tubegraph.graphstore.matching import Matcher
from tubegraph.graphstore.resemblance import Resemblance
from tubegraph.pipeline.keys import comparison_code
from tubegraph.solver.beliefs import Labelled, bags_of, learn
from tubegraph.solver.competing import claims_of
from tubegraph.solver.parameters import ACROSS
from tubegraph.solver.shots import SHOT, ShotIndex, Wanted, similarity
from tubegraph.storage.catalog import Claims, Entry
from tubegraph.storage.record_files import Loader
from tubegraph.storage.shot_file import Shots, read_shots


def compare(folder: Path, entries: Iterable[Entry], matcher: Matcher) -> tuple[Shots, Claims]:
    """From the project's last index, which it leaves as it is. `entries` are those of the linked videos."""
    entries = list(entries)
    several = {entry.record for entry in entries if len(entry.labels) > 1}
    wanted = {it.record: Wanted(it.fingerprint, it.record in several) for it in entries if matcher.signature_key}
    load, videos = Loader(folder, {name: name for name in wanted}), _labelled(entries)
    # The number of threads changes the rounding of sums.
    with threadpool_limits(1):
        old = read_shots(folder, comparison_code(matcher)).index
        index = old.updated(wanted, lambda name: matcher.signatures(load(name)))
        bags = list(bags_of(index, videos))
        beliefs = learn(index, videos, bags)
    key = key_of([entry.labelling for entry in entries])
    return Shots(key, index, beliefs.labels, beliefs.chances, beliefs.fits), claims_of(index, videos, bags, beliefs)


def stated_claims(entries: Iterable[Entry]) -> Claims:
    """Those that follow from the rough stretches alone."""
    index, videos = ShotIndex.empty(), _labelled(entries)
    bags = list(bags_of(index, videos))
    return claims_of(index, videos, bags, learn(index, videos, bags))


def shown(shots: Shots, claims: Claims, entry: Entry, row: int) -> str | None:
    """The class that a video shows in one of its shots."""
    first, last = shots.index.rows.spans[row].tolist()
    having = [
        label
        for label in entry.labels
        if not (parts := claims.get(label, {}).get(entry.id, Claim()).parts)
        or any(part.first <= last and first <= part.last for part in parts)
    ]
    if len(having) > 1:
        return max(having, key=lambda label: shots.chances[row, shots.labels.index(label)])
    return having[0] if having else None


def owners(index: ShotIndex, entries: Iterable[Entry]) -> list[Entry]:
    """For each row, its video; the first, if there are copies."""
    first = {entry.record: entry for entry in sorted(entries, reverse=True)}
    return [first[record] for record, rows in index.ranges().items() for _ in rows]


def resemblances(shots: Shots, claims: Claims, entries: list[Entry]) -> Mapping[str, list[Resemblance]]:
    """For each shot of each video, the nearest few, and the nearest few of other classes."""
    index, owner = shots.index, owners(shots.index, entries)
    spans, ranges, is_shot = index.rows.spans.tolist(), index.ranges(), (index.rows.track == SHOT).tolist()
    labels = [shown(shots, claims, entry, row) if is_shot[row] else None for row, entry in enumerate(owner)]
    numbers = {label: number for number, label in enumerate(dict.fromkeys([None, *labels]))}
    kinds, near = np.array([numbers[label] for label in labels] + [0]), index.near.rows
    foreign = (kinds[near] != kinds[:-1, None]) & (kinds[near] > 0)
    chosen = (near >= 0) & ((np.arange(near.shape[1]) < ACROSS.edges) | (foreign & (foreign.cumsum(1) <= ACROSS.edges)))
    edges: list[list[Resemblance]] = [[] for _ in owner]
    rows, values = np.nonzero(chosen)[0], similarity(index.near.distances[chosen].astype(float)).round(4)
    for row, other, value in zip(rows.tolist(), near[chosen].tolist(), values.tolist(), strict=True):
        (first, last), (other_first, other_last) = spans[row], spans[other]
        edges[row].append(Resemblance(owner[other].id, first, last, other_first, other_last, labels[other], value))
    return {it.id: [edge for row in ranges.get(it.record, ()) if is_shot[row] for edge in edges[row]] for it in entries}


def _labelled(entries: Iterable[Entry]) -> dict[str, Labelled]:
    return {it.id: Labelled(it.record, {label: it.frames_of(label) for label in it.labels}) for it in entries}
