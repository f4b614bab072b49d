"""The one pass over a video, which turns each shot into tracks and a foreground map."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from tubegraph.core.arrays import Floats
from tubegraph.ingest.footage import Footage, Picture
from tubegraph.methods.paper import foreground
from tubegraph.methods.paper.parameters import PAPER, PaperParameters, Reading
from tubegraph.methods.paper.saliency import saliency
from tubegraph.methods.paper.tracks import Tracks
from tubegraph.methods.paper.trajectories import Tracker


@dataclass(frozen=True)
class Shot:
    """Consecutive frames without a cut, in pixels of the working size."""

    frames: range
    tracks: Tracks
    foreground: Floats


def working_size(footage: Footage, parameters: Reading = PAPER.reading) -> tuple[int, int]:
    """About as many pixels as 320×240, in the picture's own proportions and in whole cells."""
    most, shortest = parameters.working_area, parameters.shortest_side
    area = min(most, parameters.most_enlargement**2 * footage.size[0] * footage.size[1])
    sides = np.sqrt([area * footage.aspect, area / footage.aspect]).clip(shortest, most / shortest)
    width, height = (sides / foreground.CELL).round().astype(int) * foreground.CELL
    return int(width), int(height)


def shots(footage: Footage, parameters: PaperParameters = PAPER) -> Iterator[Shot]:
    start = 0

    def shot_start(picture: Picture) -> int:
        nonlocal start
        if picture.starts_shot or picture.index - start == parameters.reading.longest_shot:
            start = picture.index
        return start

    for first, pictures in groupby(footage, shot_start):
        yield _read_shot(pictures, first, *working_size(footage, parameters.reading), parameters)


def _read_shot(pictures: Iterable[Picture], first: int, width: int, height: int, parameters: PaperParameters) -> Shot:
    tracker = Tracker(width, height, first, parameters.tracking)
    moving: list[Floats] = []
    salient: Floats = np.zeros((1, 1), np.float32)
    observed = []
    for count, picture in enumerate(pictures):
        if motion := tracker.see(picture.grey(width, height)):
            moving = foreground.motion_cues(motion)
            observed.append(foreground.observe([*moving, salient], width, height))
        if count % parameters.saliency.every == 0:
            salient = saliency(picture.rgb(width // 4, height // 4), parameters.saliency)
    # The last frame has no forward flow, and keeps that of the one before.
    observed.append(foreground.observe([*moving, salient], width, height))
    smoothed = foreground.foreground_map(np.array(observed), parameters.smoothing)
    return Shot(range(first, first + len(observed)), tracker.finish(), smoothed)
