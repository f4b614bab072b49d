"""What the page shows and does, apart from HTTP. The answers are ready for JSON."""

import threading
from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Literal, TypeAlias

import numpy as np

from tubegraph.core.errors import UnreadableVideo
from tubegraph.core.keys import key_of
from tubegraph.core.pins import Pin, revision_of
from tubegraph.core.results import Instance
from tubegraph.core.tube import Tube
from tubegraph.graphstore.rows import proposal_id
from tubegraph.review import pictures
from tubegraph.review.following import follow
from tubegraph.review.order import checking_order
from tubegraph.review.snapshot import NotInProject, Snapshot
from tubegraph.review.sources import Files, Project

Json: TypeAlias = dict[str, Any]
Filter: TypeAlias = Literal["all", "open", "reviewed", "changed"]

PAGE = 24
NEIGHBOURS = 6
KEPT_PREVIEWS = 500


@dataclass(frozen=True)
class Change:
    """What the last solve on the page did to a video. `amount` runs from 0, nothing, to 1, a tube came or went."""

    before: Sequence[Tube]
    amount: float


class Desk:
    """Any thread may call it. What other commands change shows in the next answer."""

    def __init__(self, project: Project, files: Files) -> None:
        self._project = project
        self._files = files
        self._changes: dict[str, Change] = {}
        self._frames = pictures.Frames()
        self._solving = threading.Lock()
        self._snapshot_at = lru_cache(1)(lambda stamp: Snapshot(project))
        self._pins_at = lru_cache(1)(lambda *stamps: files.corrections())
        self._preview_at = lru_cache(KEPT_PREVIEWS)(self._preview)

    @property
    def _now(self) -> Snapshot:
        return self._snapshot_at(self._files.results_stamp())

    @property
    def _pins(self) -> Mapping[str, Pin]:
        return self._pins_at(self._files.pins_stamp(), self._files.results_stamp())

    def classes(self) -> Json:
        """How much of each class, and of the project, is reviewed."""
        now, pins = self._now, self._pins
        due = set(self._project.status().out_of_date)
        classes = [
            {"label": label, "videos": len(videos), "reviewed": len(pins.keys() & videos), "due": label in due}
            for label, videos in now.classes.items()
        ]
        return {"classes": classes, "videos": len(now.labels), "reviewed": len(pins.keys() & now.labels.keys())}

    def page(self, label: str, show: Filter, page: int) -> Json:
        """The order of a class's videos, and the cards of one page of them."""
        pins, changes = self._pins, self._changes
        order = checking_order(self._now.verdicts(label), pins)
        orders = {
            "all": order,
            "open": [video for video in order if video not in pins],
            "reviewed": [video for video in order if video in pins],
            "changed": sorted((video for video in order if video in changes), key=lambda video: -changes[video].amount),
        }
        pages = max(1, -(-len(orders[show]) // PAGE))
        page = min(page, pages - 1)
        return {
            "order": orders[show],
            "counts": {name: len(videos) for name, videos in orders.items()},
            "page": page,
            "pages": pages,
            "cards": [self._card(video) for video in orders[show][page * PAGE :][:PAGE]],
        }

    def video(self, video: str) -> Json:
        """All that the editor needs."""
        now = self._now
        runners_up = [runner for verdict in now.verdicts_on(video) for runner in verdict.runners_up]
        info = self._project.info(video)
        change = self._changes.get(video)
        return {
            "id": video,
            "labels": now.labels[video],
            "frames": info.frames,
            "width": info.width,
            "height": info.height,
            "rate": float(info.rate),
            "aspect": float(info.width * info.pixel_aspect / info.height),
            "instances": [_tube_json(instance, placed) for instance, placed in self._instances(video)],
            "runners_up": [_tube_json(runner, ()) for runner in runners_up],
            "before": [{"rows": tube.rows()} for tube in change.before] if change else [],
            **self._pin_state(video),
        }

    def pin(self, video: str, entry: object | None, revision: str) -> Json:
        self._now.require(video)
        self._files.replace_pin(video, entry, revision)
        return self._pin_state(video)

    def solve(self, label: str) -> Json:
        """Solve a class, and note what that did to the videos that nobody has pinned."""
        with self._solving:
            members = self._now.members(label)
            before = {video: self._tubes(video) for video in members if video not in self._pins}
            self._project.solve(label)
            changes = {}
            for video in self._now.labels.keys() & before.keys():
                if (after := self._tubes(video)) != before[video]:
                    changes[video] = Change(before[video], _difference(before[video], after))
            self._changes = {video: old for video, old in self._changes.items() if video not in members} | changes
        return {"changed": len(changes)}

    def neighbours(self, video: str, label: str, rows: Sequence[Sequence[float]]) -> list[Json]:
        """The cards of the videos whose chosen tubes the graph finds most like the proposal nearest to these rows."""
        now, tube = self._now, Tube.from_rows(rows)
        now.require(video)
        overlaps = [tube.overlap(proposal) for proposal in now.record(video).proposals.tubes]
        if not any(overlaps):
            return []
        node = proposal_id(label, video, int(np.argmax(overlaps)))
        weights: dict[str, float] = {}
        for row in self._project.query("neighbors", proposal=node, limit=10_000):
            if row["selected"] and row["video"] in now.labels:
                weights.setdefault(row["video"], row["weight"])
        return [self._card(other) | {"weight": weights[other]} for other in list(weights)[:NEIGHBOURS]]

    def follow(self, video: str, frame: int, box: Sequence[float]) -> list[list[float]]:
        now = self._now
        now.require(video)
        return follow(now.record(video).proposals.tubes, frame, np.array(box)).rows()

    def frame(self, video: str, index: int) -> bytes:
        now = self._now
        now.require(video)
        record = now.record(video)
        if index >= record.info.frames:
            raise NotInProject(f"{video} has no frame {index}")
        with _naming(video):
            return self._frames.jpeg(record.fingerprint, lambda: self._project.open_video(video), record.info, index)

    def preview(self, video: str) -> bytes:
        return self._preview_at(video, (self._card(video)["version"], self._now.record(video).fingerprint))

    def _preview(self, video: str, _version: Hashable) -> bytes:
        with _naming(video):
            return pictures.preview(self._project.open_video(video), self._project.info(video), self._tubes(video))

    def _instances(self, video: str) -> list[tuple[Instance, Sequence[int]]]:
        """A video's instances with the frames that were placed by hand. A pin shows at once, ahead of the solve."""
        now, corrections = self._now, self._pins.get(video)
        solved = [instance for verdict in now.verdicts_on(video) for instance in verdict.instances]
        if corrections is None:
            return [(instance, ()) for instance in solved]
        shown: list[tuple[Instance, Sequence[int]]] = []
        for correction in corrections.tubes:
            if tube := correction.tube:
                placed = correction.keyframes.frames.tolist() if correction.keyframes else correction.placed
                shown.append((Instance(correction.label or now.labels[video][0], tube, 1.0, pinned=True), placed))
        # A person or a span alone is a hint, whose tube comes from the solver.
        given = [instance.tube for instance, _ in shown]
        hinted = [(instance, ()) for instance in solved if instance.tube not in given]
        return shown + hinted[: len(corrections.tubes) - len(shown)]

    def _tubes(self, video: str) -> list[Tube]:
        return [instance.tube for instance, _ in self._instances(video)]

    def _pin_state(self, video: str) -> Json:
        corrections = self._pins.get(video)
        pin = None if corrections is None else corrections.to_json()
        return {"pin": pin, "revision": revision_of(corrections), "card": self._card(video)}

    def _card(self, video: str) -> Json:
        instances = [instance for instance, _ in self._instances(video)]
        corrections = self._pins.get(video)
        change = self._changes.get(video) if corrections is None else None
        return {
            "id": video,
            "frames": self._project.info(video).frames,
            "runs": [[[run.first, run.last] for run in instance.tube.segments()] for instance in instances],
            "confidence": max((instance.confidence for instance in instances if not instance.pinned), default=None),
            "flagged": any(verdict.flagged for verdict in self._now.verdicts_on(video)),
            "reviewed": corrections is not None,
            "rejected": corrections is not None and not corrections.tubes,
            "change": change and change.amount,
            "version": key_of([instance.tube.rows() for instance in instances]),
        }


@contextmanager
def _naming(video: str) -> Iterator[None]:
    try:
        yield
    except UnreadableVideo as error:
        raise UnreadableVideo(f"Cannot show {video}: {error}") from error


def _tube_json(instance: Instance, placed: Sequence[int]) -> Json:
    return {
        "label": instance.label,
        "rows": instance.tube.rows(),
        "placed": placed,
        "confidence": None if instance.pinned else instance.confidence,
        "evidence": instance.evidence,
    }


def _difference(before: Sequence[Tube], after: Sequence[Tube]) -> float:
    """One minus the overlap of the tube, old or new, that is least like any of the other side."""
    overlaps = np.reshape([old.overlap(new) for old in before for new in after], (len(before), len(after)))
    return 1 - float(min(*overlaps.max(axis=0, initial=0), *overlaps.max(axis=1, initial=0), 1))
