"""How alike two proposals of the `people` method are."""

import threading
from dataclasses import asdict

import numpy as np
from cachetools import LRUCache, cached

from tubegraph.core.arrays import Floats
from tubegraph.core.graph import Layout
from tubegraph.core.keys import key_of
from tubegraph.core.records import Record
from tubegraph.methods.people import excerpts, signatures
from tubegraph.methods.people.parameters import USUAL
from tubegraph.methods.people.timelines import VIEWS, Timelines

RECENT_MEGABYTES = 64
_Described = tuple[Timelines, dict[str, Floats], Record]


class PeopleMatcher:
    """Whole tracks are compared with whole tracks, and windows with windows."""

    key = key_of("people", 3, asdict(USUAL.windows))
    terms = ("motion", "pose", "appearance", "scene")

    signature_key = key_of(1, signatures.WEIGHTS, signatures.LAGS)
    signatures = staticmethod(signatures.signatures)
    part = staticmethod(excerpts.part)

    def layout(self, record: Record) -> Layout:
        timelines = Timelines.of(record.proposals)
        return Layout(timelines.track, np.where(timelines.middle < 0, "track", "window").tolist())

    def compare(self, a: Record, b: Record) -> dict[str, Floats]:
        (mine, my_windows, _), (theirs, their_windows, _) = _described(a), _described(b)
        pairs, whole = np.ix_(mine.track, theirs.track), np.outer(mine.middle < 0, theirs.middle < 0)
        manner, body, appearance, scene = (
            (getattr(mine, name) @ getattr(theirs, name).T)[pairs]
            for name in ("manner", "body", "appearance", "things")
        )
        windows = {view: my_windows[view] @ their_windows[view].T for view in VIEWS}
        moment = sum(weight * windows[view] for view, weight in VIEWS.items())
        return {
            "weight": np.where(
                whole, (manner + body + appearance + scene) / 4, moment * (moment > USUAL.windows.chance)
            ),
            "motion": np.where(whole, manner, windows["motion"]),
            "pose": np.where(whole, body, windows["pose"]),
            "appearance": appearance,
            "scene": scene,
        }


def _megabytes(described: _Described) -> int:
    return 1 + sum(windows.nbytes for windows in described[1].values()) // 2**20


@cached(LRUCache(RECENT_MEGABYTES, _megabytes), key=id, lock=threading.Lock())
def _described(record: Record) -> _Described:
    """A video meets its partners in a row, and its windows cost more than a meeting. The record keeps its id taken."""
    own = Timelines.of(record.proposals)
    return own, {view: own.windows(view) for view in VIEWS}, record
