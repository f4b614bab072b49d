"""Finding a video from its name as a user types it."""

import os
from pathlib import Path

from tubegraph.core.errors import UsageError
from tubegraph.core.names import composed
from tubegraph.storage.catalog import Catalog, Entry


def resolve(catalog: Catalog, name: str) -> Entry:
    """By its id, else the end of its id, with or without the extension, else the path of its file."""
    typed = composed(name).replace("\\", "/").removeprefix("./").rstrip("/")
    if entry := catalog.entry(composed(name)) or catalog.entry(typed):
        return entry
    ids = catalog.ids()
    matches = [video for video in ids if video.endswith(f"/{typed}")]
    matches = matches or [video for video in ids if f"/{video}".rpartition(".")[0].endswith(f"/{typed}")]
    if not matches:
        place = Path(os.path.realpath(name))
        names = (Path(name).name, place.name)
        entries = catalog.entries().values()
        matches = [entry.id for entry in entries if entry.path.name in names and entry.path.resolve() == place]
    if len(matches) > 1:
        raise UsageError(f"{name} could be {' or '.join(matches[:3])}; give the whole id")
    if not matches or not (entry := catalog.entry(matches[0])):
        raise UsageError(f"The project has no video {name}")
    return entry
