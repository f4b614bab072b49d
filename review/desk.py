"""What the page does, apart from HTTP. The answers are ready for JSON."""

import threading
from collections.abc import Hashable, Sequence
from contextlib import AbstractContextManager
from functools import lru_cache, partial

import numpy as np

from tubegraph.core.errors import TubegraphError, UnreadableVideo, UsageError
from tubegraph.core.keys import key_of
from tubegraph.core.pins import revision_of
from tubegraph.core.tube import Tube
from tubegraph.core.tube_checks import check_last_frame, check_within
from tubegraph.core.user_files import naming
from tubegraph.graphstore.rows import proposal_id
from tubegraph.ingest.following import follow, hints_apart, span_around
from tubegraph.review import pictures
from tubegraph.review.snapshot import NotInProject, Snapshot
from tubegraph.review.sources import Files, Project
from tubegraph.review.views import Change, Json, Views

NEIGHBOURS = 6
KEPT_PREVIEWS = 500
# Seconds on each side of a box. The user waits for the answer, and can drag an end further.
FARTHEST = 15


class ChangedElsewhere(TubegraphError):
    """The edit was meant for a pin that is no longer there."""


class Desk:
    """Any thread may call it. What other commands change shows in the next answer."""

    def __init__(self, project: Project, files: Files) -> None:
        self._project = project
        self._files = files
        self._changes: dict[str, dict[str, Change]] = {}
        self._frames = pictures.Frames()
        self._changing = threading.Lock()
        self._snapshot_at = lru_cache(1)(lambda stamp: Snapshot(project, files))
        self._views_at = lru_cache(1)(lambda now, stamp: Views(project, now, self._changes))
        self._preview_at = lru_cache(KEPT_PREVIEWS)(self._preview)

    @property
    def _now(self) -> Snapshot:
        return self._snapshot_at(self._files.results_stamp())

    @property
    def views(self) -> Views:
        return self._views_at(self._now, self._files.pins_stamp())

    def stamp(self) -> str:
        """Changes when the page has something new to show."""
        return key_of([self._files.results_stamp(), self._files.pins_stamp()])

    def pin(self, video: str, label: str, entry: object | None, revision: str) -> Json:
        self._now.require(video, label)
        if revision_of(self.views.pins.get(video)) != revision:
            raise ChangedElsewhere(f"the pin of {video} was changed elsewhere in the meantime")
        self._files.replace_pin(video, entry, revision, label)
        return self.views.pin_state(video, label)

    def relabel(self, video: str, labels: Sequence[str]) -> Json:
        with self._changing:
            self._now.require(video)
            before = self._now.labels[video]
            self._project.relabel(video, *labels)
        return {"before": before}

    def set_duration(self, label: str, duration: float | str | None) -> Json:
        """Give a class a duration of its own, or with None the project's."""
        with self._changing:
            self._now.members(label)
            before = self._now.settings.classes.get(label, {}).get("duration")
            self._project.configure(label, duration=duration)
        return {"before": before}

    def solve(self, labels: Sequence[str]) -> Json:
        """Solve classes, and note what that did to the videos that had tubes of the solver's."""
        with self._changing:
            old = self.views
            before = {label: old.solvers_tubes(label) for label in labels}
            changes = self._project.solve(*labels).changes
            new = self.views
            for label, tubes in before.items():
                now = new.solvers_tubes(label) if label in new.now.classes else {}
                changed = (video for video in changes if video in tubes and video in now and now[video] != tubes[video])
                self._changes[label] = {video: Change(changes[video], tubes[video]) for video in changed}
        return {"changed": {label: len(self._changes[label]) for label in labels}}

    def neighbours(self, video: str, label: str, tube: Tube) -> list[Json]:
        """The cards of the videos whose chosen tubes the graph finds most like the proposal nearest to this tube."""
        views = self.views
        views.now.require(video, label)
        overlaps = [tube.overlap(proposal) for proposal in self._proposals(video)]
        if not any(overlaps):
            return []
        node = proposal_id(label, video, int(np.argmax(overlaps)))
        weights: dict[str, float] = {}
        for row in self._project.query("neighbors", proposal=node, limit=10_000):
            if row["selected"] and label in views.now.labels.get(row["video"], ()):
                weights.setdefault(row["video"], row["weight"])
        return [views.card(other, label) | {"weight": weights[other]} for other in list(weights)[:NEIGHBOURS]]

    def follow(
        self, video: str, label: str, boxes: Tube, first: int | None, last: int | None, others: Sequence[Tube]
    ) -> Json:
        """The tube through drawn boxes, beside the video's `others`.

        An end that is None is where the actor is lost. If both are, a trimmed class gives its usual length.
        """
        now = self._now
        now.require(video, label)
        info, reach = now.info(video), round(FARTHEST * float(now.info(video).rate))
        within = (
            max(boxes.first - reach, 0) if first is None else first,
            min(boxes.last + reach, info.frames - 1) if last is None else last,
        )
        check_within(boxes, info)
        check_last_frame(within[1], info)
        if not within[0] <= boxes.first <= boxes.last <= within[1]:
            raise UsageError(f"the boxes reach outside the frames {within[0]} to {within[1]}")
        span = None if first is None or last is None else within
        if first is None and last is None:
            span = span_around(boxes.first, now.usual_seconds(label), info)
        hints = hints_apart(self._proposals(video), boxes, others)
        with _naming(video):
            followed = follow(self._project.open_video(video), info, boxes, span, hints, within)
        return {"rows": followed.tube.rows(), "lost": followed.lost.tolist()}

    def frame(self, video: str, index: int) -> bytes:
        now = self._now
        now.require(video)
        if index >= now.info(video).frames:
            raise NotInProject(f"{video} has no frame {index}")
        open_video = partial(self._project.open_video, video)
        with _naming(video):
            return self._frames.jpeg(now.footage(video), open_video, now.info(video), index)

    def preview(self, video: str, label: str) -> bytes:
        return self._preview_at(video, label, (self.views.card(video, label)["version"], self._now.footage(video)))

    def _preview(self, video: str, label: str, _version: Hashable) -> bytes:
        info, tubes = self._now.info(video), self.views.tubes(video, label)
        with _naming(video):
            return pictures.preview(self._project.open_video(video), info, tubes)

    def _proposals(self, video: str) -> Sequence[Tube]:
        return () if video in self._now.waiting else self._now.record(video).proposals.tubes


def _naming(video: str) -> AbstractContextManager[None]:
    return naming(f"Cannot show {video}", UnreadableVideo)
