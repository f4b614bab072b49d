"""What each stored result should have been made from.

A result is up to date when its stored key equals the one computed here. Each key covers those before it:
a video's record, then a class's graph, then its solution. Of the other classes, a solution's key
has only the claims that they leave it.
"""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from functools import cached_property
from pathlib import Path
from typing import Any

from tubegraph.core.files import RECORD_FORMAT
from tubegraph.core.keys import key_of
from tubegraph.core.pins import Pin, revision_of
from tubegraph.core.settings import Settings
from tubegraph.graphstore.matching import Matcher
from tubegraph.graphstore.parameters import graph_key
from tubegraph.ingest.sources import Source
from tubegraph.methods.registry import method_for
from tubegraph.solver.parameters import ACROSS, SOLVER, VERSION
from tubegraph.storage.catalog import Entry
from tubegraph.storage.manifest import record_path


class Keys:
    """The keys for these settings and this code. `owner` is the project's id."""

    def __init__(self, folder: Path, owner: str, settings: Settings) -> None:
        self._folder, self._owner, self._settings = folder, owner, settings
        self._without_plugins: dict[tuple[tuple[str, ...], bool], str] = {}

    def record(self, entry: Entry) -> str:
        """Of everything besides a video's content that its record depends on."""
        settings, kind = self._settings, (entry.labels, entry.images)
        if kind not in self._without_plugins:
            key = key_of(RECORD_FORMAT, method_for(settings.of_video(entry.labels), self._folder).key)
            self._without_plugins[kind] = key_of(key, settings.frame_rate) if entry.images else key
        if settings.proposals or settings.descriptor:
            # Plugins bring the readers of other tools' files, which `status` does without.
            from tubegraph import plugins

            return key_of(self._without_plugins[kind], plugins.key(settings, Source(*entry[:3])))
        return self._without_plugins[kind]

    def attempt(self, entry: Entry) -> str:
        """Changes with whatever could let a waiting video be decoded after all."""
        wanted = entry._replace(record_key=self.record(entry))
        return key_of(wanted.record, _time(entry.path), _time(record_path(self._folder, wanted.record)))

    def is_settled(self, entry: Entry) -> bool:
        """Whether the video has its record, or has failed in a way that another try would repeat."""
        if entry.waiting:
            return entry.attempt_key == self.attempt(entry)
        done = bool(entry.problem) or record_path(self._folder, entry.record).exists()
        return done and entry.record_key == self.record(entry)

    @cached_property
    def store(self) -> dict[str, Any]:
        """Where the graph belongs, and the matcher that weighs its edges."""
        address, matcher = self._settings.graph, method_for(self._settings, self._folder).matcher
        return {"address": address, "owner": address and self._owner, "matcher": graph_key(matcher)}

    @cached_property
    def solver(self) -> str:
        """Of the code and parameters that solve a class."""
        method = method_for(self._settings, self._folder)
        return key_of(
            VERSION, asdict(SOLVER), asdict(method.balance), method.model_key, comparison_code(method.matcher)
        )

    def graph(self, records: Mapping[str, str]) -> str:
        """Of a class whose videos have these records."""
        return key_of(self.store, records)

    def solution(self, label: str, entries: Sequence[Entry], pins: Mapping[str, Pin], *more: object) -> str:
        """Of a class's graph, the user's word on its videos, its settings, the solver, and any `more`."""
        graph = self.graph({entry.id: entry.record for entry in entries if not entry.waiting})
        pinned = {it.id: pins[it.id] for it in entries if it.id in pins and pins[it.id].speaks_for(label)}
        said = {video: revision_of(pin.only([label])) for video, pin in pinned.items()}
        videos = [(it.id, it.labels, it.stretches_of(label), said.get(it.id)) for it in entries]
        return key_of(graph, videos, asdict(self._settings.of_class(label)), (self.solver, *more))


def comparison_code(matcher: Matcher) -> str:
    """Of the code and parameters that compare classes."""
    return key_of(VERSION, asdict(ACROSS), matcher.signature_key)


def _time(path: Path) -> int | None:
    try:
        return path.stat().st_ctime_ns
    except OSError:
        return None
