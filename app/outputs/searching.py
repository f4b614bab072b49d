"""The moments of other videos that are most like one moment."""

from pathlib import Path
from typing import Any

import numpy as np

from tubegraph.core.arrays import Ints, unit
from tubegraph.core.errors import TubegraphError, UsageError
from tubegraph.core.records import Record
from tubegraph.core.results import Annotation, Instance
from tubegraph.graphstore.matching import Matcher
from tubegraph.outputs.compared import Compared
from tubegraph.outputs.footage import draw_sheet
from tubegraph.outputs.source import Project
from tubegraph.pipeline.comparing import owners, shown
from tubegraph.solver.parameters import ACROSS
from tubegraph.solver.shots import SHOT, similarity

Found = tuple[str, Instance]
"""A video and a moment of it, whose confidence is its similarity."""


def search(project: Project, name: str, at: float, limit: int, picture: str | Path | None) -> list[dict[str, Any]]:
    video, compared = project.resolve(name), Compared.read(project.folder, "search")
    info = project.info(video)
    seconds = info.frames / float(info.rate)
    if not 0 <= at <= seconds:
        raise UsageError(f"{video} lasts {seconds:.2f} seconds, so it has no moment at {at:g}")
    if not 1 <= limit <= ACROSS.neighbours:
        raise UsageError(f"A search gives 1 to {ACROSS.neighbours} moments")
    if video not in compared.entries:
        raise TubegraphError(f"{video} cannot be decoded again for now; see `tubegraph status`")
    asked, *found = moments_like(compared, video, min(round(at * info.rate), info.frames - 1), limit)
    if picture is not None:
        # A video whose file is gone is in the table, and not in the picture.
        present = ((other, it) for other, it in (asked, *found) if compared.entries[other].path.exists())
        cards = [(other, Annotation((), compared.entries[other].video_info(), (it,))) for other, it in present]
        draw_sheet(project, f"{video} at {at:g} s, then the most alike moments", cards, picture)
    return [
        {"video": other, "label": it.label or None, "first_frame": it.tube.first, "last_frame": it.tube.last}
        | {"similarity": it.confidence}
        for other, it in found
    ]


def moments_like(compared: Compared, video: str, frame: int, limit: int) -> list[Found]:
    """The moment itself, then the best moment of each of the most alike shots.

    Three views count equally: how near the shots lie, whether other videos take them for the same classes, and the
    edge that the two moments would have. Neither's own label counts.
    """
    shots, matcher, load = compared.shots, compared.method.matcher, compared.load
    index, record = shots.index, load(video)
    places = _moment_at(record, matcher, frame, video)
    tube = record.proposals.tubes[places[-1]]
    moment = matcher.part(record, places, tube.first, tube.last)
    rows = np.array(index.ranges()[compared.entries[video].record])
    rows = rows[index.rows.track[rows] == SHOT]
    row = rows[np.searchsorted(index.rows.spans[rows, 0], tube.first, side="right") - 1]

    near = index.near.rows[row][index.near.rows[row] >= 0]
    classes = unit(shots.fits[near].clip(0)) @ unit(shots.fits[row].clip(0))
    alike = similarity(index.near.distances[row, : len(near)]) + classes
    owner, found = owners(index, compared.entries.values()), []
    for place in np.argsort(-alike, kind="stable")[: 2 * limit]:
        entry, (first, last) = owner[near[place]], index.rows.spans[near[place]]
        other = load(entry.id)
        inside = np.flatnonzero([first <= each.first <= last for each in other.proposals.tubes])
        weights = matcher.compare(moment, matcher.part(other, inside, first, last))["weight"][-1].clip(0, 1)
        scores, windows = other.proposals.scores[inside], matcher.layout(other).track[inside] != inside
        # The likely actor rather than a bystander, and a moment of the same kind if there is one.
        best = int(((weights + 0.05) * scores + (windows == (len(places) > 1))).argmax())
        label, value = shown(shots, compared.claims, entry, near[place]), (alike[place] + weights[best]) / 3
        found.append((entry.id, Instance(label or "", other.proposals.tubes[inside[best]], round(float(value), 4))))
    found.sort(key=lambda each: (-each[1].confidence, each[0], each[1].tube.first))
    return [(video, Instance("", tube, 1.0)), *found[:limit]]


def _moment_at(record: Record, matcher: Matcher, frame: int, video: str) -> Ints:
    """The place of the likeliest actor's track at the frame, then that of its nearest window if it has any."""
    tubes, track = record.proposals.tubes, matcher.layout(record).track
    first, last = np.array([(tube.first, tube.last) for tube in tubes]).reshape(-1, 2).T
    whole = track == np.arange(len(tubes))
    away = np.maximum(first - frame, frame - last).clip(0)
    if not whole.any() or away[whole].min() > record.info.rate:
        raise TubegraphError(f"No actor was found in {video} within a second of that moment")
    best = int(np.where(whole & (away == away[whole].min()), record.proposals.scores, -1).argmax())
    windows = np.flatnonzero((track == best) & ~whole)
    return np.array([best, *windows[np.argsort(np.abs((first + last)[windows] - 2 * frame), kind="stable")[:1]]])
