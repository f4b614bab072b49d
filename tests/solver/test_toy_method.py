"""A third method, in this one file."""

import numpy as np
import pytest
from clips import write_clip

from tubegraph import Project
from tubegraph.core.errors import UsageError
from tubegraph.core.records import Proposals
from tubegraph.core.tube import Tube
from tubegraph.graphstore.matching import Matcher
from tubegraph.methods import registry
from tubegraph.solver.parameters import Balance
from tubegraph.solver.plain import PlainModel

HALVES = [[0, 0, 32, 48], [32, 0, 64, 48]]


def toy(settings, folder):
    """Proposes the two halves of the picture, and compares their brightness.

    Its classes are local, so that workers get them by value: pytest's modules cannot be imported there.
    """

    class Brightness(Matcher):
        key, terms = "brightness", ()

        def compare(self, a, b):
            mine, theirs = (record.proposals.descriptors["brightness"] for record in (a, b))
            return {"weight": 1 - np.abs(mine[:, None] - theirs)}

    class Toy:
        key = model_key = "toy"
        trims, balance, matcher = False, Balance(own=0.1), Brightness()

        def prepare(self):
            pass

        def propose(self, footage, given=None):
            frames = np.array([picture.grey(64, 48) for picture in footage])
            brightness = np.array([half.mean() / 255 for half in np.split(frames, 2, axis=2)])
            tubes = [Tube.from_rows([[frame, *box] for frame in range(len(frames))]) for box in HALVES]
            return Proposals(tubes, np.ones(2), {"brightness": brightness})

        def model(self, candidates, guides, settings):
            return PlainModel(candidates, guides)

    return Toy()


def test_a_method_from_outside_annotates_on_workers(tmp_path, monkeypatch):
    monkeypatch.setattr(registry, "_MAKERS", dict(registry._MAKERS))
    registry.register("toy", toy)
    shades = {"Glow/a.mp4": (130, 0), "Glow/b.mp4": (250, 130), "Glow/c.mp4": (130, 60)}
    for video, halves in shades.items():
        picture = np.hstack([np.full((48, 32, 3), shade, np.uint8) for shade in halves])
        write_clip(tmp_path / "videos" / video, [picture] * 5)

    project = Project(tmp_path / "project", workers=2)
    assert not project.annotate(tmp_path / "videos", method="toy").skipped
    boxes = [[one.tube.boxes[0].tolist() for one in found.instances] for found in project.annotations().values()]
    assert boxes == [[HALVES[0]], [HALVES[1]], [HALVES[0]]]
    with pytest.raises(UsageError, match="toy method does not trim"):
        project.configure(duration=2)
