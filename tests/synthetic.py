"""Seeded records for classes of any size, in which one proposal of each video shows the same action."""

import zlib
from dataclasses import dataclass

import numpy as np

from tubegraph.core.records import Proposals, Record, VideoInfo
from tubegraph.core.tube import Tube
from tubegraph.graphstore import matching
from tubegraph.solver.parameters import Balance
from tubegraph.solver.plain import PlainModel

FRAMES, WIDTH, HEIGHT = 96, 320, 240
LENGTHS = (12, 24, 48, 96)


def unit(rows):
    return (rows / np.linalg.norm(rows, axis=-1, keepdims=True)).astype(np.float32)


def video_ids(count, label="Act"):
    return [f"{label}/{number:04}.mp4" for number in range(count)]


def actor(video, proposals=12):
    """The place of the proposal that shows the action."""
    return zlib.crc32(video.encode()) % max(proposals, 1)


def record(video, proposals=12, footage=None):
    """The record that this id seeds. Videos with the same `footage` look alike."""
    random = np.random.default_rng(zlib.crc32(video.encode()))
    motion = random.normal(size=(proposals, 32))
    lengths = random.choice(LENGTHS, proposals)
    if proposals:
        motion[actor(video, proposals)] += 2 * np.random.default_rng(0).normal(size=32)
        lengths[actor(video, proposals)] = LENGTHS[1]
    tubes = []
    for place, length in enumerate(lengths):
        frames = random.integers(FRAMES - length + 1) + np.arange(length)
        box = np.array([10, 40, 60, 200]) + np.array([75, 0, 75, 0]) * (place % 4)
        tubes.append(Tube(frames, (box + 0.2 * frames[:, None]).astype(np.float32)))
    look = unit(np.random.default_rng(zlib.crc32((footage or video).encode()) + 1).normal(size=96))
    found = Proposals(tubes, random.uniform(0.4, 0.6, proposals).astype(np.float32), {"motion": unit(motion)})
    return Record(f"content of {video}", VideoInfo(FRAMES, WIDTH, HEIGHT), look, found)


def records(count, proposals=12, label="Act"):
    return {video: record(video, proposals) for video in video_ids(count, label)}


def keys(records):
    """The members of a class, as `update_classes` takes them."""
    return {video: record.fingerprint for video, record in records.items()}


@dataclass(frozen=True)
class Matcher(matching.Matcher):
    """Like the matcher of people: weights are in 0..1, and only tubes of like duration have one."""

    key: str = "synthetic"
    terms = ("motion",)

    def compare(self, a, b):
        motion = a.proposals.descriptors["motion"] @ b.proposals.descriptors["motion"].T
        alike = np.equal.outer([len(tube) for tube in a.proposals.tubes], [len(tube) for tube in b.proposals.tubes])
        return {"weight": alike * ((1 + motion) / 2) ** 2, "motion": motion}


class Method:
    """What the solver needs of a method."""

    matcher = Matcher()
    balance = Balance(own=0.3, kin=0.1)

    def model(self, candidates, guides, settings):
        return PlainModel(candidates, guides)
