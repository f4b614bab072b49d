"""What a track is like, in terms that hold across classes: its scene, its body, its box and its way of moving."""

import numpy as np

from tubegraph.core import geometry
from tubegraph.core.arrays import Floats, unit
from tubegraph.core.records import Record, Signatures
from tubegraph.methods.people.timelines import Timelines

# Each view's say, over the distance that it has between unrelated clips. Their squares add up to about 1 there.
WEIGHTS = {"scene": 0.73, "body": 0.51, "things": 0.35, "box": 0.17, "joint": 0.7, "rhythm": 0.4}
LAGS = (1, 2, 3, 4, 6, 8, 11, 15)  # steps, up to a second


def signatures(record: Record) -> Signatures:
    own, proposals = Timelines.of(record.proposals), record.proposals
    places = np.arange(len(own.ends))
    spans = np.array([(tube.first, tube.last) for tube in proposals.tubes[: len(places)]], int).reshape(-1, 2)
    vectors = np.array([_signature(record, own, track) for track in places.tolist()], np.float32)
    return Signatures(places, own.shot, spans, proposals.scores[places], vectors)


def _signature(record: Record, own: Timelines, track: int) -> Floats:
    motion, pose = (steps[own.rows(track)].astype(float) for steps in (own.motion, own.pose))
    views = {name: getattr(own, name)[track] for name in ("scene", "body", "things")} | {
        "box": _box(record, own, track),
        # Which parts of the body move together.
        "joint": unit((motion.T @ motion)[np.triu_indices(motion.shape[1], 1)]),
        "rhythm": np.array([(each[lag:] * each[:-lag]).sum() / len(each) for each in (motion, pose) for lag in LAGS]),
    }
    return np.hstack([weight * views[name] for name, weight in WEIGHTS.items()])


def _box(record: Record, own: Timelines, track: int) -> Floats:
    """Its size, shape and place, how these change, and how clearly it is seen. In logarithms, so ratios count."""
    boxes, info = record.proposals.tubes[track].boxes[:: int(own.step)].astype(float), record.info
    (width, height), centres = (geometry.extent(boxes).clip(0) + 1).T, geometry.centre(boxes)
    size, shape, unrest = np.sqrt(width * height).mean(), np.log(width / height), own.unrest[own.rows(track)]
    speed = np.abs(np.diff(centres, axis=0, prepend=centres[:1])).mean(0) / size
    # What is added under a logarithm is the noise of a body that stands still.
    paces = [*centres.std(0) / size + 0.05, *speed + 0.005, own.roaming[track] + 0.1, *unrest.mean(0) + 1e-4]
    changes = [shape.std() + 0.03, np.log(height).std() + 0.03, *unrest.std(0) / (unrest.mean(0) + 1e-9) + 0.1]
    standing = [np.log(height.mean() / info.height), 1.5 * shape.mean(), 3 * centres[:, 1].mean() / info.height]
    seen = [1.5 * np.log(own.sureness[track] + 0.1), np.log(own.activity[track].clip(0) + 0.1)]
    return np.hstack([standing, seen, np.log(changes), 0.7 * np.log(paces)])
