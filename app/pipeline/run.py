"""One command that changes a project: the writer's lock, the settings in force, and the workers."""

import time
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from tubegraph.core.errors import TubegraphError, UsageError
from tubegraph.core.files import PARTIAL
from tubegraph.core.settings import Settings
from tubegraph.options import changed
from tubegraph.progress import Advance, progress_bar
from tubegraph.reports import Report
from tubegraph.storage.catalog import Catalog, open_catalog
from tubegraph.storage.manifest import ANNOTATIONS, Manifest, is_project, settings_of
from tubegraph.storage.record_files import RECORDS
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
    """

    folder: Path
    manifest: Manifest
    settings: Settings
    catalog: Catalog
    workers: Workers
    show_progress: bool
    report: Report = field(default_factory=Report)

    def remember(self) -> None:
        """Keep the settings. Called once they have been seen to work, so that a bad one is not kept."""
        if self.manifest.settings != self.settings:
            self.manifest = replace(self.manifest, settings=self.settings)
            self.manifest.write(self.folder)

    def progress(self, title: str) -> AbstractContextManager[Advance]:
        return progress_bar(title, self.show_progress)


@contextmanager
def start_run(
    folder: Path, changes: Mapping[str, Any], workers: int | None, cluster: str | None, progress: bool
) -> Iterator[Run]:
    """Become the project's only writer, making the project if there is none."""
    if server := changed(settings_of(folder), changes).graph:
        from tubegraph.graphstore.store import open_store

        # A server that is down, or a wrong password, must show before any long work.
        open_store(server, folder, "", (), read_only=True).close()
    if not is_project(folder):
        _make_folder(folder)
    with ExitStack() as stack:
        try:
            stack.enter_context(FileLock(folder / LOCK, timeout=LOCK_SECONDS))
        except Timeout:
            raise TubegraphError(f"Another command is changing {folder}; try again when it has ended") from None
        stored = Manifest.read(folder) if is_project(folder) else Manifest()
        manifest = stored.settled_in(folder)
        if manifest != stored:
            manifest.write(folder)
        _sweep(folder)
        catalog = stack.enter_context(open_catalog(folder))
        pool = stack.enter_context(closing(_workers(folder, workers, cluster)))
        yield Run(folder, manifest, changed(manifest.settings, changes), catalog, pool, progress)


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


def _workers(folder: Path, count: int | None, cluster: str | None) -> Workers:
    if cluster is None:
        return LocalWorkers(count)
    from tubegraph.workers.cluster import ClusterWorkers

    return ClusterWorkers(cluster, folder)
