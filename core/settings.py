"""What a project remembers about how to annotate."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Settings:
    """A project's settings.

    Attributes:
        method: `people` finds them with a detector; `paper` clusters the trajectories of any moving thing.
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
    """

    method: Literal["people", "paper"] = "people"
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
