"""Gathers the tracks of a video's stretches as they come, so that only one stretch is in memory."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import reduce

import numpy as np

from tubegraph.core.records import Proposals
from tubegraph.core.tube import Tube
from tubegraph.ingest.footage import Footage
from tubegraph.methods.people.chains import link
from tubegraph.methods.people.proposing import MOST_TRACKS, propose
from tubegraph.methods.people.survey import Stretch
from tubegraph.methods.people.tracks import Track, carry_on, describe, follow

BYSTANDER = 0.05  # of the stretch's best track's gain: weaker tracks are dropped


def found_in(stretches: Iterable[Stretch], footage: Footage) -> Proposals:
    tracks: list[Track] = []
    things = []
    for stretch in stretches:
        chains = list(link(stretch))
        least = BYSTANDER * max((chain.gains.sum() for chain in chains), default=0)
        new = [describe(chain, stretch, footage.aspect) for chain in chains if chain.gains.sum() >= least]
        tracks = tracks + new if stretch.starts_shot else carry_on(tracks, new)
        # A track that may still go on is kept, however weak it is so far.
        tracks.sort(key=lambda track: (track.tube.last < stretch.last, -track.gains.sum()))
        del tracks[2 * MOST_TRACKS :]
        things += [key.things for key in stretch.keyframes]
    in_pixels = [
        replace(track, tube=Tube(track.tube.frames, footage.to_pixels(track.tube.boxes).astype(np.float32)))
        for track in tracks
    ]
    return propose(in_pixels, stretch.last + 1, stretch.step, np.mean(things, axis=0))


def along(given: Sequence[Tube], stretches: Iterable[Stretch], footage: Footage) -> Proposals:
    """The user's own tracks keep their boxes and gaps, and cross cuts if the user says so."""
    pieces: list[list[Track]] = [[] for _ in given]
    in_units = [Tube(tube.frames, footage.to_unit(tube.boxes)) for tube in given]
    for stretch in stretches:
        for tube, parts in zip(in_units, pieces, strict=True):
            if chain := follow(tube, stretch):
                parts.append(describe(chain, stretch, footage.aspect))
    tracks = []
    for tube, parts in zip(given, pieces, strict=True):
        if parts:
            inside = tube.frames <= stretch.last
            tracks.append(replace(reduce(Track.then, parts), tube=Tube(tube.frames[inside], tube.boxes[inside])))
    return propose(tracks, stretch.last + 1, stretch.step, np.zeros(1))
