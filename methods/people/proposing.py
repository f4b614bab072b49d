"""From tracks to proposals: each track whole, and windows on the likely ones."""

from collections.abc import Sequence

import numpy as np
from scipy.ndimage import uniform_filter1d

from tubegraph.core.arrays import Floats, unit
from tubegraph.core.records import Proposals
from tubegraph.core.tube import Tube
from tubegraph.methods.people.timelines import WINDOW, Timelines
from tubegraph.methods.people.tracks import FEATURES, Track

MOST_TRACKS = 64
MOST_WINDOWS = 48  # for each 20 seconds, up to `LONGEST` times as many
LONGEST = 10
RESERVED = 2  # windows of each track, so that a pin on anybody can be trimmed
WINDOW_SPACING = 3  # steps


def propose(tracks: Sequence[Track], frames: int, step: int, things: Floats) -> Proposals:
    """The tracks' tubes are in pixels."""
    tracks = sorted(tracks, key=lambda track: -track.gains.sum())[:MOST_TRACKS]
    steps = -(-frames // step)
    # Past 20 seconds, an actor is not expected to stay for the whole video.
    expected = min(steps, 300)
    rows = [
        (float(_squash(track.gains.sum() / max(expected, len(track.gains)))), number, -1, track.tube)
        for number, track in enumerate(tracks)
    ]
    ranked = [
        (rank >= RESERVED, -window[0], window)
        for number, track in enumerate(tracks)
        for rank, window in enumerate(sorted(_windows(track, number, step), key=lambda window: -window[0]))
    ]
    ranked.sort(key=lambda entry: entry[:2])
    kept = (entry[2] for entry in ranked[: MOST_WINDOWS * min(-(-steps // 300), LONGEST)])
    rows += sorted(kept, key=lambda window: window[1:3])
    scores, numbers, middles, tubes = zip(*rows, strict=True) if rows else ((),) * 4
    manner = _stack([track.motion.mean(0) for track in tracks], FEATURES)
    timelines = Timelines(
        step=np.array(step),
        things=things.astype(np.float32),
        track=np.array(numbers, np.int32),
        middle=np.array(middles, np.int32),
        ends=np.cumsum([len(track.gains) for track in tracks], dtype=np.int32),
        appearance=unit(_stack([track.appearance for track in tracks], 1)),
        manner=unit(manner - manner.mean(1, keepdims=True)),
        roaming=np.array([np.median(track.roaming) for track in tracks], np.float32),
        sureness=np.array([track.chances.mean() for track in tracks], np.float32),
        activity=np.array([track.gains.mean() for track in tracks], np.float32),
        poses=_stack([_poses(track.motion) for track in tracks], FEATURES).astype(np.float16),
        energy=np.hstack([np.empty(0), *map(_energy, tracks)]).astype(np.float32),
    )
    return Proposals(list(tubes), np.array(scores, np.float32), vars(timelines))


def _windows(track: Track, number: int, step: int) -> list[tuple[float, int, int, Tube]]:
    """A window scores by its actor, and a little by holding more of the track's motion than others."""
    length, half = len(track.gains), WINDOW // 2
    if length < 2 * WINDOW // 3:
        return []
    gains, energy = (uniform_filter1d(values, WINDOW, mode="constant") for values in (track.gains, _energy(track)))
    scores = _squash(gains * (energy / max(energy.max(), 1e-9)) ** 0.1)
    windows = []
    for middle in range(half - 2, length - half + 3, WINDOW_SPACING) or [length // 2]:
        start = track.tube.first + (middle - half) * step
        tube = track.tube.between(start, start + WINDOW * step - 1)
        # A user's own track may have gaps.
        if tube.last - tube.first >= half * step:
            windows.append((scores[middle], number, middle, tube))
    return windows


def _poses(motion: Floats) -> Floats:
    """Motion less the track's usual, with its main directions evened out: else a bobbing body drowns the limbs."""
    left, strengths, right = np.linalg.svd(motion - motion.mean(0), full_matrices=False)
    poses: Floats = (left * (strengths / (strengths + 0.2 * strengths[0] + 1e-6))) @ right
    return poses / max(float(np.sqrt(np.square(poses).sum(1).mean())), 1e-3)


def _energy(track: Track) -> Floats:
    energy: Floats = np.square(track.motion).mean(1)
    return energy


def _squash(gain: Floats) -> Floats:
    return gain.clip(0) / (gain.clip(0) + 1)


def _stack(rows: Sequence[Floats], width: int) -> Floats:
    return np.vstack(rows).astype(np.float32) if rows else np.empty((0, width), np.float32)
