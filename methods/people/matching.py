"""How alike two proposals of the `people` method are."""

import numpy as np

from tubegraph.core.arrays import Floats, unit
from tubegraph.core.graph import Layout
from tubegraph.core.records import Record
from tubegraph.methods.people.timelines import Timelines

CHANCE = 0.15  # the cosine that unrelated windows often reach; below it, they get no edge


class PeopleMatcher:
    """Whole tracks are compared with whole tracks, and windows with windows."""

    key = "people 2"
    terms = ("motion", "appearance", "scene")

    def layout(self, record: Record) -> Layout:
        timelines = Timelines.of(record.proposals)
        return Layout(timelines.track, np.where(timelines.middle < 0, "track", "window").tolist())

    def compare(self, a: Record, b: Record) -> dict[str, Floats]:
        mine, theirs = Timelines.of(a.proposals), Timelines.of(b.proposals)
        pairs = np.ix_(mine.track, theirs.track)
        whole = np.outer(mine.middle < 0, theirs.middle < 0)
        motion = np.where(whole, (mine.manner @ theirs.manner.T)[pairs], mine.windows() @ theirs.windows().T)
        appearance = (mine.appearance @ theirs.appearance.T)[pairs]
        scene = np.full(whole.shape, unit(np.sqrt(mine.things)) @ unit(np.sqrt(theirs.things)))
        weight = np.where(whole, (motion.clip(0) + appearance + 4 * scene) / 6, motion * (motion > CHANCE))
        return {"weight": weight, "motion": motion, "appearance": appearance, "scene": scene}
