"""The tracks of one stretch: from the whole picture, and from close-ups where the actors are small."""

import threading
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from tubegraph.core.tube import Tube
from tubegraph.ingest.footage import Footage
from tubegraph.methods.people.chains import link
from tubegraph.methods.people.close_ups import view_of
from tubegraph.methods.people.detector import Detector
from tubegraph.methods.people.parameters import ProposerParameters
from tubegraph.methods.people.sightings import Spotter
from tubegraph.methods.people.survey import Picture, Stretch, Surveyor
from tubegraph.methods.people.tracks import Track, describe, surroundings


class Tracker(threading.local):
    """For one video. Each thread has its own state, and must take its stretches in order."""

    def __init__(self, footage: Footage, detector: Detector, spotter: Spotter, own: ProposerParameters) -> None:
        aims = footage.size[1] * own.survey.most_enlarging >= detector.size[1] * own.survey.least_zoom
        self.surveyor = Surveyor(detector, spotter, own.survey, aims)
        self._footage, self._detector_size, self._own = footage, detector.size, own
        # Each only ever moves on, so it costs at most one more decoding, also where seeking is impossible.
        self._passes = [footage.again() for _ in range(own.survey.most_close_ups)]

    def track(self, stretch: Stretch, pictures: Iterable[Picture]) -> tuple[Stretch, list[Track]]:
        """The stretch, filled, and its tracks in pixels."""
        far = self._tracks(self.surveyor.fill(stretch, pictures))
        return stretch, [
            replace(track, tube=Tube(track.tube.frames, self._footage.to_pixels(track.tube.boxes).astype(np.float32)))
            for track in self._looking_closer(stretch, far)
        ]

    def _tracks(self, stretch: Stretch) -> list[Track]:
        """The best first."""
        chains = sorted(link(stretch, self.surveyor.spotter, self._own.tracks), key=lambda chain: -chain.gains.sum())
        least = self._own.tracks.bystander * chains[0].gains.sum() if chains else 0
        return [describe(chain, stretch) for chain in chains if chain.gains.sum() >= least]

    def _looking_closer(self, stretch: Stretch, far: list[Track]) -> list[Track]:
        """Where the likeliest of the whole picture's tracks are small, close-ups give better ones, and find more."""
        own, near, unshown = self._own.survey, list[Track](), far
        for second_pass in self._passes:
            enlarging = 1 if near else own.most_enlarging
            if not unshown or (share := unshown[0].gains.sum() / far[0].gains.sum()) < own.close_up_share:
                break
            if not (view := view_of(unshown[0], stretch, self._footage.size, self._detector_size, enlarging, own)):
                break
            pictures = view.pictures(second_pass)
            [closer] = replace(self.surveyor, aims=False).stretches(pictures, stretch.rate, view.aspect)
            closer.view = view.path
            # Any actor is large and central in a close-up, so the whole picture says who matters more, and where.
            tracks = [
                replace(
                    track,
                    tube=view.to_whole(track.tube),
                    gains=track.gains * share,
                    sums={**track.sums, **surroundings(track.tube, stretch)},
                )
                for track in self._tracks(closer)
            ]
            if sum(track.chances.sum() for track in tracks) <= unshown[0].chances.sum() / 2:
                break  # the detector saw more in the whole picture, or nobody in either
            near += _besides(near, tracks)
            unshown = [track for track in unshown[1:] if not view.shows(track.tube)]
        # A close-up may miss a body too. Mere motion that it shows was the region that held the actor.
        bodies = [track for track in far if track.chances.mean() > 0.5 or any(track is other for other in unshown)]
        return near + _besides(near, bodies)


def _besides(known: list[Track], tracks: list[Track]) -> list[Track]:
    return [track for track in tracks if not any(map(track.repeats, known))]
