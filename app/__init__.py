"""Boxes around the actor in every frame, from videos labelled only by action."""

from tubegraph.core.errors import TubegraphError, UsageError
from tubegraph.project import Project

__all__ = ["Project", "TubegraphError", "UsageError"]
