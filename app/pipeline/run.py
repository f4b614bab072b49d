"""One command that changes a project: the writer's lock, the settings in force, and the workers."""

import os
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from tubegraph.core.errors import TubegraphError, UsageError
from tubegraph.core.files import PARTIAL
from tubegraph.core.settings import Settings
from tubegraph.graphstore.store import open_store
from tubegraph.options import changed
from tubegraph.pipeline.changes import Change
from tubegraph.pipeline.keys import Keys
from tubegraph.progress import Advance, progress_bar
from tubegraph.reports import Report
from tubegraph.storage.catalog import CATALOG, Catalog, new_catalog, open_catalog
from tubegraph.storage.manifest import ANNOTATIONS, RECORDS, Manifest, is_project
from tubegraph.storage.pins import bind_pins
from tubegraph.storage.restoring import back_up, restore_catalog, restore_manifest
from tubegraph.workers.cluster import ClusterWorkers
from tubegraph.workers.local import LocalWorkers, Workers

LOCK = ".write.lock"
LOCK_SECONDS = 2
STALE_SECONDS = 3600


@dataclass
class Run:
    """
    Attributes:
        manifest: As it is on disk.
        settings: With this command's changes, which `remember` keeps.
        changes: The largest visible change so far in each video's tubes.
    """

    folder: Path
    manifest: Manifest
    settings: Settings
    catalog: Catalog
    workers: Workers
    show_progress: bool
    report: Report = field(default_factory=Report)
    changes: dict[str, Change] = field(default_factory=dict)

    @cached_property
    def keys(self) -> Keys:
        return Keys(self.folder, self.manifest.id, self.settings)

    def remember(self) -> None:
        """Keep the settings. Called once they have been seen to work, so that a bad one is not kept."""
        if self.manifest.settings != self.settings:
            self.manifest = replace(self.manifest, settings=self.settings)
            self.manifest.write(self.folder)

    def progress(self, title: str) -> AbstractContextManager[Advance]:
        return progress_bar(title, self.show_progress)

    def announce(self, line: str) -> None:
        """Say at once what cannot wait for the report."""
        if self.show_progress:
            print(line, file=sys.stderr, flush=True)


@contextmanager
def start_run(
    folder: Path,
    changes: Mapping[str, Any],
    workers: int | None,
    cluster: str | None,
    progress: bool,
    label: str | None = None,
) -> Iterator[Run]:
    """Become the project's only writer, making the project if there is none, and restoring it if it is damaged.

    Args:
        changes: Of the settings, or with `label` of that class's own.
    """
    if new := not is_project(folder):
        _checked(folder, Settings(), changes, label)
        _make_folder(folder)
    if not os.access(folder, os.W_OK):
        raise TubegraphError(f"{folder} is read-only, and this command would change it; work in a copy")
    with ExitStack() as stack:
        try:
            stack.enter_context(FileLock(folder / LOCK, timeout=LOCK_SECONDS))
        except Timeout:
            raise TubegraphError(f"Another command is changing {folder}; try again when it has ended") from None
        if not is_project(folder):
            _start_project(folder)
        restored = list(restore_manifest(folder))
        stored = Manifest.read(folder)
        settings = (
            changed(stored.settings, changes, label) if new else _checked(folder, stored.settings, changes, label)
        )
        manifest = stored.settled_in(folder)
        if manifest != stored:
            manifest.write(folder)
        restored += restore_catalog(folder, stored)
        _sweep(folder)
        catalog = stack.enter_context(open_catalog(folder))
        # A catalog that was restored from annotations.json alone does not know the footage yet.
        if all(entry.fingerprint for entry in catalog.entries().values() if entry.info):
            bind_pins(folder)
        pool = stack.enter_context(closing(ClusterWorkers(cluster, folder) if cluster else LocalWorkers(workers)))
        run = Run(folder, manifest, settings, catalog, pool, progress, Report(warnings=restored))
        stack.callback(lambda: back_up(catalog, run.manifest))
        yield run


def _checked(folder: Path, settings: Settings, changes: Mapping[str, Any], label: str | None) -> Settings:
    """The settings with their changes. A server that is down, or a wrong password, shows before any long work."""
    settings = changed(settings, changes, label)
    if settings.graph:
        open_store(settings.graph, folder, "", (), read_only=True).close()
    return settings


def _start_project(folder: Path) -> None:
    """The manifest comes last, so that a project without a catalog is always a damaged one."""
    if not (folder / CATALOG).exists():
        with new_catalog(folder):
            pass
    Manifest().settled_in(folder).write(folder)


def _make_folder(folder: Path) -> None:
    if folder.exists() and not folder.is_dir():
        raise UsageError(f"{folder} is a file, and a project is a folder")
    if (folder / ANNOTATIONS).exists():
        raise UsageError(f"{folder} is not a project, and its {ANNOTATIONS} would be overwritten; choose another")
    folder.mkdir(parents=True, exist_ok=True)


def _sweep(folder: Path) -> None:
    """Delete what killed runs left half written. A fresh file may still have a writer."""
    for path in [*folder.glob(f".*{PARTIAL}"), *folder.glob(f"{RECORDS}/*/.*{PARTIAL}")]:
        with suppress(FileNotFoundError):
            if time.time() - path.stat().st_mtime > STALE_SECONDS:
                path.unlink()
