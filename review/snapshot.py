"""A project's videos and verdicts at one moment, each read when it is first needed."""

from collections.abc import Sequence
from functools import lru_cache

from tubegraph.core.errors import UsageError
from tubegraph.core.results import Verdict
from tubegraph.review.sources import Project


class NotInProject(UsageError):
    """The request names something that the project does not have."""


class Snapshot:
    def __init__(self, project: Project) -> None:
        self._project = project
        self.classes = project.classes()
        self.labels: dict[str, list[str]] = {}
        for label, videos in self.classes.items():
            for video in videos:
                self.labels.setdefault(video, []).append(label)
        self.verdicts = lru_cache(8)(self._verdicts)
        self.record = lru_cache(4)(project.record)

    def members(self, label: str) -> Sequence[str]:
        if label not in self.classes:
            raise NotInProject(f"The project has no class {label}")
        return self.classes[label]

    def require(self, video: str) -> None:
        """Only an exact id passes, so that no request can name a file."""
        if video not in self.labels:
            raise NotInProject(f"The project has no video {video}")

    def verdicts_on(self, video: str) -> list[Verdict]:
        """One for each class of the video."""
        self.require(video)
        return [self.verdicts(label)[video] for label in self.labels[video]]

    def _verdicts(self, label: str) -> dict[str, Verdict]:
        """Empty for the videos that are not solved yet."""
        return dict.fromkeys(self.members(label), Verdict(())) | dict(self._project.verdicts(label))
