"""Classes of made-up people whose motion is known, as records and as a graph."""

from dataclasses import replace

import numpy as np

from tubegraph.core.records import Record, VideoInfo
from tubegraph.core.settings import Settings
from tubegraph.core.tube import Tube
from tubegraph.graphstore.linking import update_classes
from tubegraph.graphstore.store import open_store
from tubegraph.methods.people.matching import PeopleMatcher
from tubegraph.methods.people.method import PeopleMethod
from tubegraph.methods.people.parameters import USUAL
from tubegraph.methods.people.proposing import Shot, propose
from tubegraph.methods.people.tracks import FEATURES, Track
from tubegraph.solver.classes import ClassSolver

STEP, STEPS, STROKE = 2, 80, 12
INFO = VideoInfo(STEP * STEPS, 640, 480)
_STROKE = np.repeat(np.random.default_rng(0).normal(size=(STROKE // 3, FEATURES)), 3, axis=0)


def person(seed, strokes=(), x=100, gain=1.0, roaming=0.0, steps=range(STEPS)):
    """Fidgets throughout, and makes the class's stroke around each of the steps in `strokes`."""
    random = np.random.default_rng(seed)
    motion = np.linspace(3, 6, FEATURES) + 0.6 * random.normal(size=(len(steps), FEATURES))
    for middle in strokes:
        motion[middle - STROKE // 2 : middle + STROKE // 2] += _STROKE
    frames = np.arange(steps.start * STEP, steps.stop * STEP)
    tube = Tube(frames, np.tile([x, 100.0, x + 50, 300], (len(frames), 1)))
    ones = np.ones(len(steps))
    sums = dict.fromkeys(("appearance", "body", "scene", "things"), np.ones(8))
    return Track(tube, sums, gain * ones, ones, random.normal(size=(len(steps), 96)), motion, roaming * ones)


def video(seed, *people, scene=0):
    random = np.random.default_rng(seed)
    look, things = random.normal(size=64), np.eye(4)[scene] + random.uniform(0, 0.02, 4)
    tracks = [replace(each, sums=each.sums | {"things": things, "scene": things}) for each in people]
    proposals = propose([Shot(0, INFO.frames - 1, tracks)], STEP, USUAL.windows)
    return Record(str(seed), INFO, look / np.linalg.norm(look), proposals)


class Class:
    """Videos named by their place, linked in a real store."""

    def __init__(self, folder, records):
        self.folder = folder
        self.records = {f"{number:02}": record for number, record in enumerate(records)}
        keys = {name: record.fingerprint for name, record in self.records.items()}
        with open_store(None, folder, "test", PeopleMatcher.terms) as store:
            update_classes(store, {"Act": keys}, self.records.__getitem__, PeopleMatcher())
            self.graph = store.read_class("Act")

    def solve(self, pins=None, matching=True, **settings):
        pins = {f"{number:02}": pin for number, pin in (pins or {}).items()}
        method = PeopleMethod(Settings(**settings), self.folder)
        solver = ClassSolver(self.graph, self.records.get, pins, method.settings, method, matching)
        return list(solver.solve().verdicts.values())
