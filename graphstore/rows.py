"""What the stores are given to write."""

import base64
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

from tubegraph.core.arrays import Floats, Ints
from tubegraph.core.graph import Layout
from tubegraph.core.records import VideoInfo

Row: TypeAlias = dict[str, Any]
Statement: TypeAlias = tuple[str, Mapping[str, Any]]
Pair: TypeAlias = tuple[int, int]
"""The numbers of two members, in the order of their videos' ids."""

PLACES = 1_000_000
"""A proposal's `node` is its member's number times this, plus its place among that member's proposals."""


@dataclass(frozen=True)
class Member:
    """One video in one class: a SHOWS edge.

    Attributes:
        number: Unique in the project; the 17 of the label `Video_17`.
        key: Changes when the video's record does.
        proposals: How many it has.
    """

    video: str
    number: int
    key: str
    fingerprint: str
    look: Floats
    proposals: int
    label: str = ""


@dataclass(frozen=True)
class Edges:
    """Edges from the places `sources` of one video to the places `targets` of another, or of the same."""

    sources: Ints
    targets: Ints
    values: Mapping[str, Floats]

    def __len__(self) -> int:
        return len(self.sources)


@dataclass(frozen=True)
class Group:
    """A member with its proposals and the OVERLAPS among them."""

    member: Member
    scores: Floats
    first_frames: list[int]
    last_frames: list[int]
    layout: Layout
    overlaps: Edges


@dataclass(frozen=True)
class Comparison:
    """Two members and the SIMILAR edges from the first to the second, which `rule` made."""

    first: Member
    second: Member
    similar: Edges
    rule: str


def proposal_id(label: str, video: str, place: int) -> str:
    """Such as `Diving/a.avi#3@Diving`. The last `@` always starts the class, so that no two ids are alike."""
    return f"{video}#{place}@{label.replace('%', '%25').replace('@', '%40')}"


def shows_properties(member: Member) -> Row:
    return {
        "number": member.number,
        "key": member.key,
        "fingerprint": member.fingerprint,
        "look": base64.b64encode(member.look.astype("<f4").tobytes()).decode(),
        "proposals": member.proposals,
    }


def pair_key(first: Member, second: Member) -> int:
    """The `pair` of a COMPARED edge."""
    return first.number << 32 | second.number


def compared_properties(comparison: Comparison) -> Row:
    first, second = comparison.first, comparison.second
    return {"label": first.label, "rule": comparison.rule, "pair": pair_key(first, second)}


def proposal_properties(group: Group) -> list[Row]:
    video, label = group.member.video, group.member.label
    return [
        {
            "node": group.member.number * PLACES + place,
            "id": proposal_id(label, video, place),
            "video": video,
            "label": label,
            "place": place,
            "score": score,
            "first_frame": group.first_frames[place],
            "last_frame": group.last_frames[place],
            "track": int(group.layout.track[place]),
            "kind": group.layout.kind[place],
            "selected": False,
            "pinned": False,
        }
        for place, score in enumerate(group.scores.tolist())
    ]


def video_properties(video: str, info: VideoInfo) -> Row:
    return {"id": video, "frames": info.frames, "rate": float(info.rate)}
