"""From tracks to proposals: each track whole, and windows on the likely ones."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.ndimage import uniform_filter1d

from tubegraph.core.arrays import Floats, unit
from tubegraph.core.records import Proposals
from tubegraph.core.tube import Tube
from tubegraph.methods.people.parameters import WindowParameters
from tubegraph.methods.people.timelines import Timelines
from tubegraph.methods.people.tracks import Track

LONGEST_STAY = 300  # steps: in a longer shot, an actor is not expected to be there throughout


class Shot(NamedTuple):
    """The frames between two cuts, and their tracks, in pixels."""

    first: int
    last: int
    tracks: Sequence[Track]


class _Proposal(NamedTuple):
    track: int
    middle: int
    score: float
    tube: Tube


def propose(shots: Sequence[Shot], step: int, own: WindowParameters) -> Proposals:
    placed = sorted(((track, shot) for shot in shots for track in shot.tracks), key=lambda pair: -pair[0].gains.sum())
    tracks = [track for track, _ in placed]
    steps = {shot.first: (shot.last - shot.first) // step + 1 for shot in shots}
    stay = min(sum(steps.values()), LONGEST_STAY)
    proposals, ranked = [], {first: list[tuple[bool, _Proposal]]() for first in steps}
    for number, (track, shot) in enumerate(placed):
        score = _squash(track.gains.sum() / max(stay, len(track.gains)))
        proposals.append(_Proposal(number, -1, float(score), track.tube))
        windows = sorted(_windows(track, number, step, own), key=lambda window: -window.score)
        ranked[shot.first] += [(rank >= own.reserved, window) for rank, window in enumerate(windows)]
    kept = []
    for first, entries in ranked.items():
        entries.sort(key=lambda entry: (entry[0], -entry[1].score))
        kept += [window for _, window in entries[: round(own.per_step * (steps[first] + own.steps))]]
    proposals += sorted(kept, key=lambda window: window[:2])

    manner = _stack(track.motion.mean(0) for track in tracks)
    timelines = Timelines(
        step=np.array(step),
        track=np.array([each.track for each in proposals], np.int32),
        middle=np.array([each.middle for each in proposals], np.int32),
        ends=np.cumsum([len(track.gains) for track in tracks], dtype=np.int32),
        shot=np.array([shot.first for _, shot in placed], np.int32),
        appearance=unit(_stack(track.sums["appearance"] for track in tracks)),
        body=unit(_stack(track.sums["body"] for track in tracks)),
        scene=unit(_stack(track.sums["scene"] for track in tracks)),
        things=unit(_stack(np.sqrt(track.sums["things"]) for track in tracks)),
        manner=unit(manner - manner.mean(1, keepdims=True)),
        roaming=np.array([np.median(track.roaming) for track in tracks], np.float32),
        sureness=np.array([track.chances.mean() for track in tracks], np.float32),
        activity=np.array([track.gains.mean() for track in tracks], np.float32),
        seen=_stack(track.chances[:, None] for track in tracks)[:, 0],
        motion=_stack(_changes(track.motion, own.evening) for track in tracks).astype(np.float16),
        pose=_stack(_changes(track.pose, own.evening) for track in tracks).astype(np.float16),
        unrest=_stack(np.column_stack([_unrest(track.motion), _unrest(track.pose)]) for track in tracks),
    )
    scores = np.array([each.score for each in proposals], np.float32)
    return Proposals([each.tube for each in proposals], scores, vars(timelines))


def _windows(track: Track, number: int, step: int, own: WindowParameters) -> Iterable[_Proposal]:
    length, half = len(track.gains), own.steps // 2
    if length <= half:
        return
    scores = _squash(uniform_filter1d(track.gains, own.steps, mode="constant"))
    for middle in range(half - 2, length - half + 3, own.spacing) or [length // 2]:
        start = track.tube.first + (middle - half) * step
        tube = track.tube.between(start, start + own.steps * step - 1)
        # A user's own track may have gaps.
        if tube.last - tube.first >= half * step:
            yield _Proposal(number, middle, scores[middle], tube)


def _changes(steps: Floats, evening: float) -> Floats:
    """Less the track's usual, with its main directions evened out: else a bobbing body drowns the limbs."""
    left, strengths, right = np.linalg.svd(steps - steps.mean(0), full_matrices=False)
    changes = (left * (strengths / (strengths + evening * strengths[0] + 1e-3))) @ right
    return changes / max(float(np.sqrt(np.square(changes).sum(1).mean())), 1e-2)


def _unrest(steps: Floats) -> Floats:
    return np.square(steps - np.median(steps, axis=0)).mean(1)


def _squash(gain: Floats) -> Floats:
    return gain.clip(0) / (gain.clip(0) + 1)


def _stack(rows: Iterable[Floats]) -> Floats:
    return np.vstack(list(rows) or [np.empty((0, 1))]).astype(np.float32)
