"""Joins the review page to a project."""

from __future__ import annotations

import sys
import threading
import webbrowser
from collections.abc import Hashable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from tubegraph.core.files import MANIFEST
from tubegraph.storage.catalog import CATALOG, open_catalog
from tubegraph.storage.manifest import PINS
from tubegraph.storage.pins import replace_pin
from tubegraph.storage.resolving import resolve

if TYPE_CHECKING:
    from tubegraph.project import Project
    from tubegraph.review.desk import Desk


def serve(project: Project, port: int, browser: bool) -> None:
    """Serve the page on this machine until interrupted."""
    from tubegraph.review.server import listen, web_server

    desk = open_desk(project)
    with listen(port) as socket:
        address = f"http://127.0.0.1:{socket.getsockname()[1]}/"
        print(address, flush=True)
        print("Review at that address. Every edit is saved at once; Ctrl+C stops.", file=sys.stderr)
        if browser:
            # A browser in the terminal does not return until it is closed.
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        with suppress(KeyboardInterrupt):
            web_server(desk).run([socket])
    if project.status().out_of_date:
        print("Run `tubegraph solve` to bring annotations.json up to date.", file=sys.stderr)


def open_desk(project: Project) -> Desk:
    from tubegraph.review.desk import Desk

    return Desk(project, _ProjectFiles(project.folder))


@dataclass(frozen=True)
class _ProjectFiles:
    folder: Path

    def replace_pin(self, video: str, entry: object | None, revision: str, label: str) -> None:
        replace_pin(self.folder, video, entry, revision, label)

    def fingerprint(self, video: str) -> str:
        with open_catalog(self.folder) as catalog:
            return resolve(catalog, video).fingerprint

    def pins_stamp(self) -> Hashable:
        return _stamp(self.folder / PINS)

    def results_stamp(self) -> Hashable:
        return _stamp(self.folder / CATALOG), _stamp(self.folder / MANIFEST)


def _stamp(path: Path) -> Hashable:
    if not path.exists():
        return None
    status = path.stat()
    return status.st_ino, status.st_size, status.st_mtime_ns
