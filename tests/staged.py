"""Projects of staged recordings, whose records are written without decoding. Each actor does one known thing."""

import json
import zlib
from dataclasses import dataclass

import numpy as np

from tubegraph.core.records import Proposals, Record, Signatures, VideoInfo
from tubegraph.core.tube import Tube
from tubegraph.graphstore.matching import Matcher
from tubegraph.ingest.hdf5 import write_record
from tubegraph.ingest.sources import fingerprint
from tubegraph.pipeline.keys import Keys
from tubegraph.solver.parameters import Balance
from tubegraph.solver.plain import PlainModel
from tubegraph.storage.catalog import Entry
from tubegraph.storage.manifest import record_path

SHOT = 100  # frames, which are 4 seconds
LOOK = 793  # the length of a decoded video's look


def _direction(name, size):
    vector = np.random.default_rng(zlib.crc32(name.encode())).normal(size=size)
    return vector / np.linalg.norm(vector)


def record(video, shots, size=64):
    """Each shot is a text such as `Run`, `Run Walk` for two actors, or `Run+Walk` for one who does both."""
    tubes, vectors, numbers = [], [], []
    for number, shot in enumerate(shots):
        for place, doing in enumerate(shot.split()):
            box = np.array([10.0, 10, 50, 90]) + np.array([60, 0, 60, 0]) * place
            tubes.append(Tube(number * SHOT + np.arange(SHOT), np.tile(box, (SHOT, 1))))
            action = np.mean([_direction(name, size) for name in doing.split("+")], axis=0)
            vectors.append(0.6 * action + 0.35 * _direction(f"{video} {number} {place}", size))
            numbers.append(number)
    arrays = {"vectors": np.array(vectors, np.float32).reshape(-1, size), "shot": np.array(numbers, int)}
    found = Proposals(tubes, np.full(len(tubes), 0.5), arrays)
    return Record(video, VideoInfo(SHOT * len(shots), 320, 240), _direction(video, LOOK), found)


class Actions(Matcher):
    key, terms, signature_key = "actions", (), "actions"

    def compare(self, a, b):
        return {"weight": 0.5 + a.proposals.descriptors["vectors"] @ b.proposals.descriptors["vectors"].T}

    def signatures(self, record):
        tubes, own = record.proposals.tubes, record.proposals.descriptors
        spans = np.array([(tube.first, tube.last) for tube in tubes]).reshape(-1, 2)
        return Signatures(np.arange(len(tubes)), own["shot"], spans, record.proposals.scores, own["vectors"])


@dataclass
class Staged:
    settings: object
    folder: object

    key, model_key, trims, balance, matcher = "staged", "plain", False, Balance(own=0.1), Actions()

    def prepare(self):
        pass

    def propose(self, footage, given=None):
        for _ in footage:
            pass
        return record("filmed", ["Run"]).proposals

    def model(self, candidates, guides, settings):
        return PlainModel(candidates, guides)


def stage(project, folder, videos, size=64):
    """Write a stand-in file for each video, and its record into the project. `videos` gives the shots of each."""
    keys = Keys(project.folder, "", project.configure(method="staged"))
    for video, shots in videos.items():
        path = folder / video
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps([video, shots]))
        entry = Entry(video, path, ("any",), fingerprint=fingerprint(path))
        name = entry._replace(record_key=keys.record(entry)).record
        write_record(record_path(project.folder, name), record(video, shots, size), {})
    return folder
