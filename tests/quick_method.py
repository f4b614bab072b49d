"""A method that takes milliseconds, run in the test's own process, for tests of what a project keeps."""

from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import dataclass
from unittest.mock import patch

import numpy as np

from tubegraph.core.records import Proposals
from tubegraph.core.tube import Tube
from tubegraph.graphstore.matching import Matcher
from tubegraph.methods import registry
from tubegraph.solver.parameters import Balance
from tubegraph.solver.plain import PlainModel
from tubegraph.workers.local import LocalWorkers


class Shades(Matcher):
    key, terms = "shades", ()

    def compare(self, a, b):
        mine, theirs = (record.proposals.descriptors["shades"] for record in (a, b))
        assert mine.shape[1] == theirs.shape[1] == Quick.version, "a record of other code reached the matcher"
        return {"weight": 1 - np.abs(mine[:, None] - theirs).mean(axis=2)}


@dataclass
class Quick:
    """Proposes the halves of the picture. Each version has descriptors of another shape."""

    settings: object
    folder: object

    version, model_key, trims, balance, matcher = 1, "plain", True, Balance(own=0.1), Shades()

    @property
    def key(self):
        return f"quick {self.version} {self.settings.fast} {self.settings.actor}"

    def prepare(self):
        pass

    def propose(self, footage, given=None):
        frames = np.array([picture.grey(96, 72) for picture in footage])
        shades = [[half.mean() / 255] * self.version for half in np.split(frames, 2, axis=2)]
        tubes = [Tube.from_rows([[frame, x, 20, x + 30, 50] for frame in range(len(frames))]) for x in (10, 56)]
        return Proposals(tubes, np.ones(2), {"shades": np.array(shades)})

    def model(self, candidates, guides, settings):
        return PlainModel(candidates, guides)


def _at_once(workers, function, item):
    future = Future()
    future.set_result(function(item))
    return future


@contextmanager
def installed():
    with (
        patch.dict(registry._MAKERS, quick=Quick),
        patch.object(Quick, "version", 1),
        patch.object(LocalWorkers, "submit", _at_once),
    ):
        yield
