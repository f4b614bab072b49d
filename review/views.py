"""What the page shows of a project and its pins. The answers are ready for JSON."""

from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, TypeAlias

from tubegraph.core.keys import key_of
from tubegraph.core.names import composed
from tubegraph.core.pins import Pin, revision_of
from tubegraph.core.results import Instance, Verdict, urgency
from tubegraph.core.tube import Tube
from tubegraph.review.snapshot import Snapshot
from tubegraph.review.sources import Project, Status

Json: TypeAlias = dict[str, Any]
Filter: TypeAlias = Literal["all", "open", "reviewed", "changed"]

PAGE = 24
_UNSOLVED = Verdict(())


@dataclass(frozen=True)
class Change:
    """What the last solve on the page did to a video, in a few words, and the tubes that it had."""

    words: str
    before: Sequence[Tube]


class Views:
    """A video is always seen in one of its classes, with that class's tubes alone.

    Args:
        changes: By class and video, the largest first.
    """

    def __init__(self, project: Project, now: Snapshot, changes: Mapping[str, Mapping[str, Change]]) -> None:
        self.now, self.pins = now, project.pins()
        self._project, self._changes = project, changes

    @cached_property
    def status(self) -> Status:
        return self._project.status()

    def overview(self, search: str) -> Json:
        """The state of each class and of the project. `counts` are of the videos that the search finds."""
        classes = []
        for label, videos in self.now.classes.items():
            status = self.status.classes.get(label)
            classes.append(
                {
                    "label": label,
                    "videos": len(videos),
                    "reviewed": sum(self.is_reviewed(video, label) for video in videos),
                    "counts": {name: len(own) for name, own in self._lists(label, videos, search).items()},
                    "due": status is None or status.out_of_date,
                    "decision": status.decision if status else "",
                    "duration": self.now.settings.of_class(label).duration,
                }
            )
        labels = self.now.labels
        reviewed = sum(all(self.is_reviewed(video, label) for label in own) for video, own in labels.items())
        skipped = dict(self.status.skipped)
        return {"classes": classes, "videos": len(labels), "reviewed": reviewed, "skipped": skipped, "per_page": PAGE}

    def order(self, label: str, show: Filter, search: str) -> Json:
        """All videos of a class, and those of one list in the order to check them."""
        videos = self.now.members(label)
        verdicts = {video: self._verdict(video, label) for video in videos}
        order = checking_order(verdicts, {video for video in videos if self.is_reviewed(video, label)})
        return {"videos": videos, "order": self._lists(label, order, search)[show]}

    def card(self, video: str, label: str) -> Json:
        instances = [instance for instance, _ in self._instances(video, label)]
        verdict, reviewed = self._verdict(video, label), self.is_reviewed(video, label)
        change = self._change(video, label)
        return {
            "id": video,
            "label": label,
            "labels": self.now.labels[video],
            "frames": self.now.info(video).frames,
            "runs": [[[run.first, run.last] for run in instance.tube.segments()] for instance in instances],
            "confidence": max((instance.confidence for instance in instances if not instance.pinned), default=None),
            "flagged": verdict.flagged,
            "suggested": None if verdict.suggested in self.now.labels[video] else verdict.suggested,
            "unsolved": len(instances) < len(self.pins[video].tubes_of(label)) if reviewed else verdict is _UNSOLVED,
            "waiting": self.now.waiting.get(video),
            "reviewed": reviewed,
            "rejected": reviewed and self.pins[video].rejects(label),
            "change": change and change.words,
            "version": key_of([instance.tube.rows() for instance in instances]),
            "revision": revision_of(self.pins.get(video)),
        }

    def video(self, video: str, label: str) -> Json:
        """All that the editor needs."""
        self.now.require(video, label)
        info, change = self.now.info(video), self._change(video, label)
        return {
            "id": video,
            "label": label,
            "footage": self.now.footage(video),
            "frames": info.frames,
            "width": info.width,
            "height": info.height,
            "rate": float(info.rate),
            "aspect": float(info.width * info.pixel_aspect / info.height),
            "instances": [_tube_json(instance) | making for instance, making in self._instances(video, label)],
            "runners_up": [_tube_json(runner) for runner in self._verdict(video, label).runners_up],
            "before": [{"rows": tube.rows()} for tube in change.before] if change else [],
            **self.pin_state(video, label),
        }

    def pin_state(self, video: str, label: str) -> Json:
        """The video's card, and the entry that would bring its pin back to this."""
        pin = Pin(self.pins[video].tubes_of(label)).to_json() if self.is_reviewed(video, label) else None
        return {"pin": pin, "card": self.card(video, label)}

    def tubes(self, video: str, label: str) -> list[Tube]:
        return [instance.tube for instance, _ in self._instances(video, label)]

    def solvers_tubes(self, label: str) -> dict[str, list[Tube]]:
        """Of the class's videos that are solved and not pinned."""
        unpinned = (video for video in self.now.members(label) if not self.is_reviewed(video, label))
        return {video: self.tubes(video, label) for video in unpinned if self._verdict(video, label) is not _UNSOLVED}

    def is_reviewed(self, video: str, label: str) -> bool:
        return video in self.pins and self.pins[video].speaks_for(label)

    def _lists(self, label: str, videos: Sequence[str], search: str) -> dict[str, list[str]]:
        words = composed(search).casefold().split()
        found = [video for video in videos if all(word in video.casefold() for word in words)]
        unchecked = dict.fromkeys(video for video in found if not self.is_reviewed(video, label))
        return {
            "all": found,
            "open": list(unchecked),
            "reviewed": [video for video in found if video not in unchecked],
            "changed": [video for video in self._changes.get(label, ()) if video in unchecked],
        }

    def _change(self, video: str, label: str) -> Change | None:
        return None if self.is_reviewed(video, label) else self._changes.get(label, {}).get(video)

    def _verdict(self, video: str, label: str) -> Verdict:
        """The last solve's, unless that only repeats a pin which has since been taken back."""
        verdict = self.now.verdicts(label).get(video, _UNSOLVED)
        if self.is_reviewed(video, label):
            return verdict
        if verdict.instances:
            return _UNSOLVED if any(instance.pinned for instance in verdict.instances) else verdict
        # The solver flags a video in which it finds nothing, so this was "no action here".
        return verdict if verdict.flagged else _UNSOLVED

    def _instances(self, video: str, label: str) -> list[tuple[Instance, Json]]:
        """A video's instances, with how each was drawn. A pin shows at once, ahead of the solve."""
        self.now.require(video, label)
        solved = self._verdict(video, label).instances
        if not self.is_reviewed(video, label):
            return [(instance, {}) for instance in solved]
        pinned = self.pins[video].tubes_of(label)
        shown: list[tuple[Instance, Json]] = []
        for each in pinned:
            if each.tube:
                placed = each.keyframes.frames.tolist() if each.keyframes else each.placed
                making = {"placed": placed, "followed": each.has_guessed_ends}
                shown.append((Instance(label, each.tube, 1.0, pinned=True), making))
        # A person or a span alone is a hint, whose tube comes from the solver.
        given = [instance.tube for instance, _ in shown]
        hinted = [instance for instance in solved if instance.pinned and instance.tube not in given]
        return shown + [(instance, {}) for instance in hinted[: len(pinned) - len(shown)]]


def checking_order(verdicts: Mapping[str, Verdict], reviewed: Container[str]) -> list[str]:
    """The videos of a class, the most urgent first."""
    return sorted(verdicts, key=lambda id: urgency(id, verdicts[id].instances, verdicts[id].flagged, id in reviewed))


def _tube_json(instance: Instance) -> Json:
    return {
        "rows": instance.tube.rows(),
        "placed": (),
        "confidence": None if instance.pinned else instance.confidence,
        "evidence": instance.evidence,
    }
