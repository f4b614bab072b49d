"""Gathers the tracks of a video's stretches as they come, so that only one for each thread is in memory."""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from itertools import starmap

from tubegraph.core.records import Proposals
from tubegraph.core.threads import starmap_in_threads
from tubegraph.core.tube import Tube
from tubegraph.ingest.footage import Footage
from tubegraph.methods.people.actors import Actor
from tubegraph.methods.people.detector import Detector
from tubegraph.methods.people.parameters import ProposerParameters
from tubegraph.methods.people.proposing import Shot, propose
from tubegraph.methods.people.sightings import Spotter
from tubegraph.methods.people.survey import Surveyor
from tubegraph.methods.people.tracker import Tracker
from tubegraph.methods.people.tracks import Track, carry_on, describe, follow


def found_in(footage: Footage, detector: Detector, actor: str, own: ProposerParameters) -> Proposals:
    tracker = Tracker(footage, detector, Spotter(Actor.named(actor, detector.classes), own.sightings), own)
    parts, shots = tracker.surveyor.divide(footage, float(footage.video.rate), footage.aspect), list[Shot]()
    if footage.threads > 1:
        results = starmap_in_threads(tracker.track, starmap(tracker.surveyor.set_aside, parts), footage.threads)
    else:
        results = starmap(tracker.track, parts)
    for stretch, tracks in results:
        if stretch.starts_shot:
            shots.append(Shot(stretch.first, stretch.last, tracks))
        else:
            shots[-1] = Shot(shots[-1].first, stretch.last, carry_on(shots[-1].tracks, tracks))
    return propose(shots, stretch.step, own.windows)


def along(given: Sequence[Tube], footage: Footage, own: ProposerParameters) -> Proposals:
    """The user's own tracks keep their boxes and gaps, and cross cuts if the user says so."""
    spotter = Spotter(Actor((), upright=True), own.sightings)
    pieces: list[list[Track]] = [[] for _ in given]
    in_units = [Tube(tube.frames, footage.to_unit(tube.boxes)) for tube in given]
    for stretch in Surveyor(None, spotter, own.survey).stretches(footage, float(footage.video.rate), footage.aspect):
        for tube, parts in zip(in_units, pieces, strict=True):
            if chain := follow(tube, stretch, spotter):
                parts.append(describe(chain, stretch))
    tracks = []
    for tube, parts in zip(given, pieces, strict=True):
        if parts:
            inside = tube.frames <= stretch.last
            tracks.append(replace(reduce(Track.then, parts), tube=Tube(tube.frames[inside], tube.boxes[inside])))
    return propose([Shot(0, stretch.last, tracks)], stretch.step, own.windows)
