"""A project's videos and verdicts at one moment, each read when it is first needed."""

from collections.abc import Sequence
from functools import cache, lru_cache

from tubegraph.core.errors import UsageError
from tubegraph.ingest.following import usual_seconds
from tubegraph.review.sources import Files, Project


class NotInProject(UsageError):
    """The request names something that the project does not have."""


class Snapshot:
    def __init__(self, project: Project, files: Files) -> None:
        self._project = project
        self.classes = project.classes()
        status = project.status()
        self.settings, self.waiting = status.settings, status.waiting
        self.labels: dict[str, list[str]] = {}
        for label, videos in self.classes.items():
            for video in videos:
                self.labels.setdefault(video, []).append(label)
        self.verdicts = lru_cache(8)(project.verdicts)
        self.record = lru_cache(4)(project.record)
        self.info = lru_cache(1000)(project.info)
        self.footage = lru_cache(1000)(files.fingerprint)
        self.usual_seconds = cache(self._usual_seconds)

    def members(self, label: str) -> Sequence[str]:
        if label not in self.classes:
            raise NotInProject(f"The project has no class {label}")
        return self.classes[label]

    def require(self, video: str, label: str | None = None) -> None:
        """Only an exact id passes, so that no request can name a file."""
        if video not in self.labels:
            raise NotInProject(f"The project has no video {video}")
        if label is not None and label not in self.labels[video]:
            raise NotInProject(f"{video} is not in the class {label}")

    def _usual_seconds(self, label: str) -> float | None:
        duration = self.settings.of_class(label).duration
        return usual_seconds(duration, self.verdicts(label), self._project.pins(), self._project.record, self.waiting)
