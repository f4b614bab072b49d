"""What a project remembers about how to annotate."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self

CLASS_SETTINGS = ("duration", "margin", "instances", "actor")
# The device is no setting of a project. It reaches workers through this variable of the environment.
DEVICE_VARIABLE = "TUBEGRAPH_DEVICE"


@dataclass(frozen=True)
class Settings:
    """A project's settings.

    Attributes:
        method: The name of the method that proposes, describes and compares tubes.
        margin: Grows each side of an output box by this share of √(width × height).
        detector: The name or folder of a transformers object detector.
        fast: Looks for people on fewer frames.
        precision: `auto` runs the detector in the fastest number format of the machine.
        frame_rate: Frames per second of videos that are folders of images.
        proposals: A folder of the user's own tracks, or `module:function`, in place of the method's proposer.
        descriptor: `module:function` that describes tubes, as one more term of their similarity.
        graph: The `bolt://` address of Neo4j, or None for the embedded store.
        instances: How many tubes each video gets, or None to decide from the evidence.
        duration: Seconds that the action lasts, `whole` for as long as the actor is seen, or `auto`.
        actor: What acts: a class of the detector, or `animal`. For a video, it may be several, joined by commas.
        classes: For each class that has settings of its own, those of `CLASS_SETTINGS`, by name.
    """

    method: str = "people"
    margin: float = 0.0
    detector: str = "facebook/detr-resnet-50"
    fast: bool = False
    precision: Literal["auto", "f32"] = "auto"
    frame_rate: float = 25.0
    proposals: str | None = None
    descriptor: str | None = None
    graph: str | None = None
    instances: int | None = None
    duration: float | Literal["auto", "whole"] = "auto"
    actor: str = "person"
    classes: Mapping[str, Mapping[str, Any]] = field(default_factory=dict, hash=False)

    def of_class(self, label: str) -> Self:
        """The settings in force for one class. They hold nothing of any other."""
        return replace(self, classes={}, **self.classes.get(label, {}))

    def of_video(self, labels: Iterable[str]) -> Self:
        """The settings to decode a video of these classes with. Its `actor` has those of them all."""
        actors = {actor for label in labels for actor in self.of_class(label).actor.split(",")}
        return replace(self, classes={}, actor=",".join(sorted(actors)))
