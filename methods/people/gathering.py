"""Gathers the tracks of a video's stretches as they come, so that only one for each thread is in memory."""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from functools import reduce
from itertools import starmap
from typing import TypeVar

import numpy as np

from tubegraph.core.records import Proposals
from tubegraph.core.tube import Tube
from tubegraph.ingest.footage import Footage
from tubegraph.ingest.footage import Picture as WholePicture
from tubegraph.methods.people.actors import Actor
from tubegraph.methods.people.chains import link
from tubegraph.methods.people.close_ups import view_of
from tubegraph.methods.people.detector import Detector
from tubegraph.methods.people.parameters import ProposerParameters
from tubegraph.methods.people.proposing import Shot, propose
from tubegraph.methods.people.sightings import Spotter
from tubegraph.methods.people.survey import Part, Picture, Stretch, Surveyor
from tubegraph.methods.people.tracks import Track, carry_on, describe, follow

T = TypeVar("T")


def found_in(footage: Footage, detector: Detector, actor: str, own: ProposerParameters) -> Proposals:
    aims = footage.size[1] * own.survey.most_enlarging >= detector.size[1] * own.survey.least_zoom
    surveyor = Surveyor(detector, Spotter(Actor.named(actor, detector.classes), own.sightings), own.survey, aims)
    of_thread = threading.local()

    def tracked(stretch: Stretch, pictures: Iterable[Picture]) -> tuple[Stretch, list[Track]]:
        if not hasattr(of_thread, "passes"):
            # Each only ever moves on, so it costs at most one more decoding, also where seeking is impossible.
            of_thread.passes = [footage.again() for _ in range(own.survey.most_close_ups)]
        surveyor.fill(stretch, pictures)
        return stretch, [
            replace(track, tube=Tube(track.tube.frames, footage.to_pixels(track.tube.boxes).astype(np.float32)))
            for track in _looking_closer(stretch, footage.size, of_thread.passes, surveyor, detector.size, own)
        ]

    parts, shots = surveyor.divide(footage, float(footage.video.rate), footage.aspect), list[Shot]()
    if footage.threads > 1:
        results = _in_threads(tracked, starmap(surveyor.set_aside, parts), footage.threads)
    else:
        results = starmap(tracked, parts)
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


def _in_threads(work: Callable[..., T], parts: Iterator[Part], threads: int) -> Iterator[T]:
    """The results in order. Only one part more than there are threads is held at a time."""
    with ThreadPoolExecutor(threads) as pool:
        under_way = deque[Future[T]]()
        for part in parts:
            under_way.append(pool.submit(work, *part))
            while under_way and (under_way[0].done() or len(under_way) > threads):
                yield under_way.popleft().result()
        yield from (future.result() for future in under_way)


def _tracks(stretch: Stretch, spotter: Spotter, own: ProposerParameters) -> list[Track]:
    """The best first."""
    chains = sorted(link(stretch, spotter, own.tracks), key=lambda chain: -chain.gains.sum())
    least = own.tracks.bystander * chains[0].gains.sum() if chains else 0
    return [describe(chain, stretch) for chain in chains if chain.gains.sum() >= least]


def _looking_closer(
    stretch: Stretch,
    size: tuple[int, int],
    passes: Sequence[Iterator[WholePicture]],
    surveyor: Surveyor,
    detector_size: tuple[int, int],
    own: ProposerParameters,
) -> list[Track]:
    """The stretch's tracks. Where the likeliest actors are small, close-ups give better ones, and find more."""
    far, near = _tracks(stretch, surveyor.spotter, own), list[Track]()
    unshown, best = far, far[0].gains.sum() if far else 0
    for second_pass in passes:
        enlarging = 1 if near else own.survey.most_enlarging
        if not unshown or (share := unshown[0].gains.sum() / best) < own.survey.close_up_share:
            break
        if not (view := view_of(unshown[0], stretch, size, detector_size, enlarging, own.survey)):
            break
        [closer] = replace(surveyor, aims=False).stretches(view.pictures(second_pass), stretch.rate, view.aspect)
        closer.view = view.path
        # Any actor is large and central in a close-up, so the whole picture says which matters more.
        tracks = [
            replace(track, tube=view.to_whole(track.tube), gains=track.gains * share)
            for track in _tracks(closer, surveyor.spotter, own)
        ]
        if sum(track.chances.sum() for track in tracks) <= unshown[0].chances.sum() / 2:
            break  # the detector saw more in the whole picture, or nobody in either
        near += [track for track in tracks if not any(track.repeats(other) for other in near)]
        unshown = [track for track in unshown[1:] if not view.shows(track.tube)]
    # A close-up may miss a body too. Mere motion that it shows was the region that held the actor.
    bodies = [track for track in far if track.chances.mean() > 0.5 or any(track is other for other in unshown)]
    return near + [track for track in bodies if not any(track.repeats(other) for other in near)]
