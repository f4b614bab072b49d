"""From a video to its scored and described proposals."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from tubegraph.core.arrays import Floats
from tubegraph.core.records import Proposals
from tubegraph.core.tube import Tube
from tubegraph.ingest.footage import Footage
from tubegraph.methods.paper import subset
from tubegraph.methods.paper.apt import propose_tubes
from tubegraph.methods.paper.describing import describe
from tubegraph.methods.paper.foreground import omega, prominence
from tubegraph.methods.paper.parameters import PAPER, PaperParameters
from tubegraph.methods.paper.shots import shots, working_size
from tubegraph.methods.paper.tracks import Tracks


@dataclass(frozen=True)
class Survey:
    """A video's candidates before the final selection, in pixels of the working size."""

    tubes: Sequence[Tube]
    omega: Floats
    tracks: Tracks


def conclude(
    footage: Footage,
    found: Survey,
    codebook: Path,
    given: Sequence[Tube] | None = None,
    parameters: PaperParameters = PAPER,
) -> Proposals:
    """Select and describe the best of what was found. `given` tubes come out as they went in."""
    kept = subset.select(found.tubes, found.omega, parameters.selection.kept, parameters.selection)
    tubes = [found.tubes[place] for place in kept]
    scores = found.omega[kept] / found.omega[kept].max(initial=1e-12)
    descriptors = describe(tubes, found.tracks, np.load(codebook), parameters.description)
    tubes = in_pixels(footage, tubes, parameters) if given is None else [given[place] for place in kept]
    return Proposals(tubes, scores, descriptors)


def survey(footage: Footage, given: Sequence[Tube] | None = None, parameters: PaperParameters = PAPER) -> Survey:
    """Find and score the candidates of each shot, or score the `given` ones."""
    size, selection = working_size(footage, parameters.reading), parameters.selection
    tubes = in_working_size(footage, given or [], parameters)
    scores: Floats = np.zeros(len(tubes))
    tracks, stride = Tracks.join([]), 1
    for shot in shots(footage, parameters):
        if given is None:
            if len(tubes) > selection.most_carried:
                kept = subset.select(tubes, scores, selection.most_carried // 10, selection)
                tubes, scores = [tubes[place] for place in kept], scores[kept]
            under_tracks = prominence(shot.tracks, shot.foreground, shot.frames.start)
            fresh = propose_tubes(shot.tracks, under_tracks, shot.frames, *size, parameters.clustering)
            tubes, scores = tubes + fresh, np.append(scores, omega(fresh, shot.foreground, shot.frames.start))
        else:
            scores = scores + omega(tubes, shot.foreground, shot.frames.start)
        while len(tracks) + len(shot.tracks[::stride]) > parameters.reading.most_tracks:
            tracks, stride = tracks[::2], 2 * stride
        tracks = Tracks.join([tracks, shot.tracks[::stride]])
        del shot  # or its tracks would stay in memory while the next shot is read
    return Survey(tubes, scores, tracks)


def in_pixels(footage: Footage, tubes: Sequence[Tube], parameters: PaperParameters = PAPER) -> list[Tube]:
    """Tubes of the working size, in pixels of the video."""
    corner = np.tile(working_size(footage, parameters.reading), 2)
    return [Tube(tube.frames, footage.to_pixels(tube.boxes / corner)) for tube in tubes]


def in_working_size(footage: Footage, tubes: Sequence[Tube], parameters: PaperParameters = PAPER) -> list[Tube]:
    corner = np.tile(working_size(footage, parameters.reading), 2)
    return [Tube(tube.frames, footage.to_unit(tube.boxes) * corner) for tube in tubes]
