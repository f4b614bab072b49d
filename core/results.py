"""The answer for one video."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from tubegraph.core.records import VideoInfo
from tubegraph.core.tube import Tube


@dataclass(frozen=True)
class Instance:
    """One performance of an action.

    Attributes:
        tube: With the margin, unless the user gave it.
        confidence: In 0..1, comparable across videos.
        proposal: The place among its video's proposals of the node behind it, if there is one.
        evidence: The terms behind the confidence, by name.
    """

    label: str
    tube: Tube
    confidence: float
    pinned: bool = False
    proposal: int | None = None
    evidence: Mapping[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class Verdict:
    """What solving one class says of one of its videos.

    Attributes:
        instances: The most confident first.
        runners_up: The best different tubes that lost, best first.
        flagged: Whether the video seems not to show the action.
        suggested: For a flagged video, the class that it fits better.
    """

    instances: tuple[Instance, ...]
    runners_up: tuple[Instance, ...] = ()
    flagged: bool = False
    suggested: str | None = None


@dataclass(frozen=True)
class Solution:
    """What solving one class gives.

    Attributes:
        verdicts: By video id.
        decision: How the class's tubes were cut in time, and why, in a sentence or two for the user.
    """

    verdicts: Mapping[str, Verdict]
    decision: str = ""


@dataclass(frozen=True)
class Annotation:
    """One video of annotations.json.

    Attributes:
        labels: Its classes, sorted; nearly always one.
        instances: Of all its classes, the most confident first.
        reviewed: Whether the user has pinned it.
        out_of_date: Whether these are its last tubes, kept because it cannot be computed again for now.
        suggested: For a flagged video, the class that it fits better.
    """

    labels: tuple[str, ...]
    info: VideoInfo
    instances: tuple[Instance, ...]
    flagged: bool = False
    reviewed: bool = False
    out_of_date: bool = False
    suggested: str | None = None


def urgency(video: str, instances: Sequence[Instance], flagged: bool, reviewed: bool) -> tuple[bool, bool, float, str]:
    """Sorts the videos likeliest to be wrong first: flagged, then least confident. Reviewed ones come last."""
    return reviewed, not flagged, max((instance.confidence for instance in instances), default=0.0), video
