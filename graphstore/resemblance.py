"""The RESEMBLES edges, which lead from a shot of one video to its nearest shots in the whole project."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from tubegraph.core.batches import batches
from tubegraph.core.keys import key_of
from tubegraph.graphstore.base import GraphStore


class Resemblance(NamedTuple):
    """`label` is the class that the `other` video shows in its shot, if any."""

    other: str
    first_frame: int
    last_frame: int
    other_first: int
    other_last: int
    label: str | None
    similarity: float


def update_resemblances(store: GraphStore, wanted: Mapping[str, Sequence[Resemblance]]) -> None:
    """Make these the edges that leave each video. Only the videos whose edges differ are written."""
    match = "MATCH (v:Video)-[r:RESEMBLES]->(:Video)"
    stored = {
        it["video"]: (it["key"], it["n"]) for it in store.table(match, {}, video="v.id", key="r.key", n="count(*)")
    }
    keys = {video: (key_of(own), len(own)) for video, own in wanted.items() if own}
    due = sorted(video for video in stored.keys() | keys.keys() if stored.get(video) != keys.get(video))
    for videos in batches(due, lambda video: len(wanted.get(video, ())) + 1, store.batch_edges):
        rows = [
            {"video": video, "key": keys[video][0], **it._asdict()} for video in videos for it in wanted.get(video, ())
        ]
        store.write((f"{match} WHERE v.id IN $videos DELETE r", {"videos": videos}), *store.joining("RESEMBLES", rows))
