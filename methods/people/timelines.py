"""The descriptors of the `people` method, which ingest writes and the matcher and the model of a class read.

A track follows one body. Its timeline has a row for each step, which is about a fifteenth of a second.
The first proposals of a video are its whole tracks; the others are windows on them.
"""

from __future__ import annotations

from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np

from tubegraph.core.arrays import Floats, Ints, unit
from tubegraph.core.records import Proposals
from tubegraph.methods.people.parameters import USUAL

WINDOW, PHASES = USUAL.windows.steps, USUAL.windows.phases
VIEWS = dict(zip(("motion", "pose"), USUAL.windows.view_weights, strict=True))


@dataclass(frozen=True)
class Timelines:
    """The arrays of one video.

    Attributes:
        step: Frames in a step.
        track: For each proposal, the track that it lies on.
        middle: For each proposal, the step of its track that is its middle; -1 for a whole track.
        ends: For each track, where its rows end in the arrays that have one for each step.
        shot: For each track, the first frame of the shot that it is in.
        appearance: For each track, the mean features of the detector's box. This and the next four have unit length.
        body: For each track, the mean features of the picture under its box.
        scene: For each track, those of the whole picture while it lasts.
        things: For each track, how often each of the detector's other classes is in view.
        manner: For each track, which parts of the body move which way.
        roaming: For each track, how fast the body or the camera travels, in body heights per 15 steps.
        sureness: For each track, the detector's mean belief that it is the actor's kind of body.
        activity: For each track, how much it looks like the video's actor while it lasts; about 1 if it does.
        seen: For each step, the detector's belief.
        motion: For each step, how the body's motion differs from the track's usual.
        pose: The same for its pose.
        unrest: For each step, the squared size of that difference in motion and in pose, before any scaling.
    """

    step: Ints
    track: Ints
    middle: Ints
    ends: Ints
    shot: Ints
    appearance: Floats
    body: Floats
    scene: Floats
    things: Floats
    manner: Floats
    roaming: Floats
    sureness: Floats
    activity: Floats
    seen: Floats
    motion: Floats
    pose: Floats
    unrest: Floats

    @classmethod
    def of(cls, proposals: Proposals) -> Timelines:
        return cls(*(proposals.descriptors[field.name] for field in fields(cls)))  # type: ignore[arg-type]

    def rows(self, track: int) -> slice:
        return slice(int(self.ends[track - 1]) if track else 0, int(self.ends[track]))

    def bounds(self, rows: Ints) -> Ints:
        """For the window around each of these rows, the rows at which its phases begin and end, within its track."""
        tracks = np.searchsorted(self.ends, rows, side="right")
        edges = rows[:, None] + np.arange(PHASES + 1) * (WINDOW // PHASES) - WINDOW // 2
        return edges.clip(self.starts[tracks, None], self.ends[tracks, None])

    def totals(self, view: str) -> Floats:
        """The sum of one of `VIEWS` before each row, and after the last."""
        steps = getattr(self, view)
        totals = np.zeros((len(steps) + 1, steps.shape[1]), np.float32)
        totals[1:] = steps
        return totals.cumsum(0, out=totals)

    def windows(self, view: str) -> Floats:
        """The `phases` of each proposal, of unit length; zeros for a whole track."""
        return unit(phases(self.totals(view), self.bounds(self.middle_rows))) * (self.middle >= 0)[:, None]

    @cached_property
    def starts(self) -> Ints:
        """For each track, its first row."""
        return self.ends - np.diff(self.ends, prepend=0)

    @property
    def middle_rows(self) -> Ints:
        """For each window, the row of its middle; for a whole track, its first."""
        return self.starts[self.track] + self.middle.clip(0)


def phases(totals: Floats, bounds: Ints) -> Floats:
    """The windows within these `Timelines.bounds`: the sum of each phase in turn."""
    ends = totals[bounds]
    return (ends[:, 1:] - ends[:, :-1]).reshape(len(bounds), PHASES * totals.shape[1])
