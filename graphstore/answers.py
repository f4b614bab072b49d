"""The solver's answer in the graph: Instance nodes, and the marks on proposals and videos."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import fields

import numpy as np

from tubegraph.core.graph import Pick
from tubegraph.core.keys import key_of
from tubegraph.core.records import VideoInfo
from tubegraph.core.results import Instance, Verdict
from tubegraph.graphstore.base import GraphStore
from tubegraph.graphstore.rows import PLACES, Row, Statement, video_properties

_UNMARKED = {"selected": False, "pinned": False} | dict.fromkeys(
    ("instance", "confidence", "runner_up", "tube_first", "tube_last")
)
_INSTANCE = ("video", "label", "rank", "round", "first_frame", "last_frame", "pinned")


class Answers:
    """Those of several classes, which share each statement: a small one costs as much as a large one."""

    def __init__(self, store: GraphStore, labels: Collection[str]) -> None:
        self._store, self._named = store, {"labels": list(labels)}
        shows = "MATCH (v:Video)-[s:SHOWS]->(a:Action) WHERE a.name IN $labels"
        rows = store.table(shows, self._named, label="a.name", video="v.id", number="s.number")
        self._numbers = {(row["label"], row["video"]): row["number"] for row in rows}

    def _node(self, label: str, video: str, place: int) -> int:
        return int(self._numbers[label, video] * PLACES + place)

    def clear(self) -> None:
        self._store.write(("MATCH (i:Instance) WHERE i.label IN $labels DETACH DELETE i", self._named))

    def add(self, picks: Mapping[str, Sequence[Pick]]) -> None:
        """Write one round of each class."""
        instances, sources = [], []
        for label, own in picks.items():
            for pick in own:
                node = self._node(label, pick.video, pick.rank)
                known = vars(pick) | {"label": label, "pinned": pick.round == 0}
                instances.append({"node": node} | {name: known[name] for name in _INSTANCE})
                if pick.place is not None:
                    sources.append({"node": node, "source": self._node(label, pick.video, pick.place)})
        link = """MATCH (i:Instance {node: node}) WITH i, source MATCH (p:Proposal {node: source})
            CREATE (i)-[:FROM]->(p)"""
        self._store.write(
            # A transaction that is tried again may have gone through already.
            ("MATCH (i:Instance) WHERE i.node IN $nodes DETACH DELETE i", {"nodes": [i["node"] for i in instances]}),
            *_creating(self._store, instances),
            *self._store.for_each(sources, link),
        )

    def picks(self, labels: Collection[str]) -> dict[str, list[Pick]]:
        """The instances so far."""
        match = "MATCH (i:Instance) WHERE i.label IN $labels OPTIONAL MATCH (i)-[:FROM]->(p:Proposal)"
        columns = {field.name: f"i.{field.name}" for field in fields(Pick)} | {"place": "p.place"}
        found: dict[str, list[Pick]] = {label: [] for label in labels}
        for row in self._store.table(match, {"labels": list(labels)}, label="i.label", **columns):
            found[row.pop("label")].append(Pick(**row))
        return found

    def overlapped(self, labels: Collection[str], most: float) -> dict[str, list[tuple[str, int]]]:
        """The video and place of the proposals that overlap an instance's by more than `most`."""
        match = """MATCH (i:Instance)-[:FROM]->(:Proposal)-[o:OVERLAPS]-(q:Proposal)
            WHERE i.label IN $labels AND o.iou > $most"""
        # Overlaps are stored in single precision, in which a fifth is more than 0.2.
        parameters = {"labels": list(labels), "most": float(np.float32(most))}
        found: dict[str, list[tuple[str, int]]] = {label: [] for label in labels}
        for row in self._store.table(match, parameters, label="i.label", video="i.video", node="q.node"):
            found[row["label"]].append((row["video"], row["node"] % PLACES))
        return found

    def conclude(
        self,
        verdicts: Mapping[str, Mapping[str, Verdict]],
        picks: Mapping[str, Sequence[Pick]],
        reviewed: Collection[tuple[str, str]],
        infos: Mapping[str, VideoInfo],
    ) -> None:
        """Give the instances their confidence and final rank, and mark proposals and videos.

        Args:
            reviewed: The class and video of each verdict that is the user's.
        """
        store = self._store
        each = [(label, video, verdict) for label, own in verdicts.items() for video, verdict in own.items()]
        nodes: dict[tuple[object, ...], list[int]] = {}
        for label, own in picks.items():
            for it in sorted(own, key=lambda pick: -pick.rank):
                known = label, it.video, it.place, it.first_frame, it.last_frame
                nodes.setdefault(known, []).append(self._node(label, it.video, it.rank))
        confidences = [
            {"node": nodes[label, video, one.proposal, one.tube.first, one.tube.last].pop()}
            | {"confidence": float(one.confidence), "rank": rank}
            for label, video, verdict in each
            for rank, one in enumerate(verdict.instances, 1)
        ]
        surplus = [{"node": node} for own in nodes.values() for node in own]
        members = {
            "flagged": [self._numbers[label, video] for label, video, verdict in each if verdict.flagged],
            "reviewed": [self._numbers[member] for member in reviewed],
        }
        shows = """MATCH (:Video)-[s:SHOWS]->(a:Action) WHERE a.name IN $labels
            SET s.flagged = s.number IN $flagged, s.reviewed = s.number IN $reviewed"""
        store.write(
            *store.setting("Instance", "node", confidences),
            *store.for_each(surplus, "MATCH (i:Instance {node: node}) DETACH DELETE i"),
            *self._marking(each),
            (shows, self._named | members),
            *store.setting("Video", "id", [video_properties(video, info) for video, info in infos.items()]),
            store.summing_up(list(infos)),
        )

    def _marking(self, verdicts: Iterable[tuple[str, str, Verdict]]) -> list[Statement]:
        """Only the proposals whose marks change are written."""
        match = "MATCH (p:Proposal) WHERE p.label IN $labels AND (p.selected OR p.runner_up IS NOT NULL)"
        marked = self._store.table(match, self._named, **{name: f"p.{name}" for name in ("node", *_UNMARKED)})
        old = {row.pop("node"): row for row in marked}
        new: dict[int, Row] = dict.fromkeys(old, _UNMARKED)
        for label, video, verdict in verdicts:
            new |= {self._node(label, video, place): marks for place, marks in _marks(verdict).items()}
        rows = [{"node": node, **marks} for node, marks in new.items() if marks != old.get(node)]
        return self._store.setting("Proposal", "node", rows)


def keep_instances(store: GraphStore, label: str, verdicts: Mapping[str, Verdict]) -> None:
    """Write the last tubes of the videos that wait. They are no members, so their nodes are numbered below zero."""
    rows = [
        {"node": -1 - int(key_of(label, video, rank)[:15], 16), "video": video, "label": label, "rank": rank}
        | {"round": 0 if one.pinned else rank, "first_frame": one.tube.first, "last_frame": one.tube.last}
        | {"pinned": one.pinned, "confidence": float(one.confidence)}
        for video, verdict in verdicts.items()
        for rank, one in enumerate(verdict.instances, 1)
    ]
    earlier = "MATCH (i:Instance {label: $label}) WHERE i.node < 0 DETACH DELETE i"
    store.write((earlier, {"label": label}), *_creating(store, rows))


def _creating(store: GraphStore, instances: Sequence[Row]) -> list[Statement]:
    properties = ", ".join(f"{name}: {name}" for row in instances[:1] for name in row)
    return store.for_each(instances, f"CREATE (:Instance {{{properties}}})")


def _marks(verdict: Verdict) -> dict[int, Row]:
    """By place. Where instances share a proposal, the most confident one marks it."""
    marks: dict[int, Row] = {}

    def mark(instance: Instance, /, **own: object) -> None:
        if instance.proposal is not None:
            frames = {"tube_first": instance.tube.first, "tube_last": instance.tube.last}
            marks.setdefault(int(instance.proposal), _UNMARKED | own | frames | {"confidence": instance.confidence})

    for rank, instance in enumerate(verdict.instances, 1):
        mark(instance, selected=True, instance=rank, pinned=instance.pinned)
    for rank, instance in enumerate(verdict.runners_up, 1):
        mark(instance, runner_up=rank)
    return marks
