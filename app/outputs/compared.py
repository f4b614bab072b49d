"""A project's comparison across classes, for the commands that only read."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

from tubegraph.core.errors import TubegraphError, UsageError
from tubegraph.core.keys import key_of
from tubegraph.core.settings import Settings
from tubegraph.methods.interface import Method
from tubegraph.methods.registry import method_for
from tubegraph.pipeline.comparing import compare
from tubegraph.pipeline.keys import Keys, comparison_code
from tubegraph.storage.catalog import Claims, Entry, open_catalog
from tubegraph.storage.manifest import Manifest
from tubegraph.storage.record_files import Loader
from tubegraph.storage.shot_file import Shots, read_shots


@dataclass(frozen=True)
class Compared:
    """`entries` are those of the linked videos."""

    folder: Path
    settings: Settings
    keys: Keys
    method: Method
    entries: dict[str, Entry]
    shots: Shots
    claims: Claims

    @classmethod
    def read(cls, folder: Path, job: str) -> Self:
        """If the project's own index is lost or behind, this one is made in memory."""
        manifest = Manifest.read(folder)
        settings = manifest.settings
        method, keys = method_for(settings, folder), Keys(folder, manifest.id, settings)
        if not method.matcher.signature_key:
            raise UsageError(f"The method {settings.method} does not compare classes, so it cannot {job}; people can")
        with open_catalog(folder) as catalog:
            entries, claims = catalog.linked(), catalog.claims()
        if not entries:
            raise TubegraphError(f"{folder} has no videos yet. Run `tubegraph annotate` first.")
        if any(entry.record_key != keys.record(entry) for entry in entries):
            raise TubegraphError(f"The videos of {folder} are out of date. Run `tubegraph solve` first.")
        shots = read_shots(folder, comparison_code(method.matcher))
        if shots.key != key_of([entry.labelling for entry in entries]):
            shots, claims = compare(folder, entries, method.matcher)
        return cls(folder, settings, keys, method, {entry.id: entry for entry in entries}, shots, claims)

    @property
    def load(self) -> Loader:
        return Loader(self.folder, {video: entry.record for video, entry in self.entries.items()})
