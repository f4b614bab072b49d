"""The descriptors of the `people` method, which ingest writes and the matcher and the model of a class read.

A track follows one person. Its timeline has a row for each step, which is about a fifteenth of a second.
The first proposals of a video are its whole tracks; the others are windows on them.
"""

from __future__ import annotations

from dataclasses import dataclass, fields

import numpy as np

from tubegraph.core.arrays import Floats, Ints, unit
from tubegraph.core.records import Proposals

WINDOW = 18  # steps
PHASES = 6


@dataclass(frozen=True)
class Timelines:
    """The arrays of one video.

    Attributes:
        step: Frames in a step.
        things: For each of the detector's classes but people, how often the video shows one.
        track: For each proposal, the track that it lies on.
        middle: For each proposal, the step of its track that is its middle; -1 for a whole track.
        ends: For each track, where its rows end in `poses` and `energy`.
        appearance: For each track, the detector's mean features, of unit length.
        manner: For each track, which parts of the body move which way, of unit length.
        roaming: For each track, how fast the person or the camera travels, in body heights per 15 steps.
        sureness: For each track, the detector's mean belief that it is a person.
        activity: For each track, how much it looks like the video's actor while it lasts; about 1 if it does.
        poses: For each step, how the body's motion differs from its usual.
        energy: For each step, how much the body moves.
    """

    step: Ints
    things: Floats
    track: Ints
    middle: Ints
    ends: Ints
    appearance: Floats
    manner: Floats
    roaming: Floats
    sureness: Floats
    activity: Floats
    poses: Floats
    energy: Floats

    @classmethod
    def of(cls, proposals: Proposals) -> Timelines:
        return cls(*(proposals.descriptors[field.name] for field in fields(cls)))  # type: ignore[arg-type]

    def rows(self, track: int) -> slice:
        return slice(int(self.ends[track - 1]) if track else 0, int(self.ends[track]))

    def phases(self, track: int, middles: Ints) -> Floats:
        """The windows around these steps of a track: the mean pose of each phase in turn, of unit length."""
        poses = self.poses[self.rows(track)].astype(np.float32)
        totals = np.vstack([np.zeros_like(poses[:1]), poses.cumsum(0)])
        bounds = middles[:, None] + np.arange(PHASES + 1) * (WINDOW // PHASES) - WINDOW // 2
        return unit(np.diff(totals[bounds.clip(0, len(poses))], axis=1).reshape(len(middles), PHASES * poses.shape[1]))

    def windows(self) -> Floats:
        """`phases` of each proposal; zeros for a whole track."""
        described = np.zeros((len(self.track), PHASES * self.poses.shape[1]), np.float32)
        for track in np.unique(self.track[self.middle >= 0]):
            here = (self.track == track) & (self.middle >= 0)
            described[here] = self.phases(track, self.middle[here])
        return described
