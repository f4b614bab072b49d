"""Finding a video from its name as a user types it."""

import os
from pathlib import Path
from typing import cast

from tubegraph.core.video_ids import VideoIds, the_one
from tubegraph.storage.catalog import Catalog, Entry


def resolve(catalog: Catalog, name: str) -> Entry:
    """By its id, else the end of its id, with or without the extension, else the path of its file."""
    if entry := catalog.entry(name):
        return entry
    # An absolute path names one file of this machine, not any video with the same ending.
    matches = [] if Path(name).is_absolute() else VideoIds(catalog.ids()).matches(name)
    if not matches:
        place = Path(os.path.realpath(name))
        names = (Path(name).name, place.name)
        entries = catalog.entries().values()
        matches = [entry.id for entry in entries if entry.path.name in names and entry.path.resolve() == place]
    return cast(Entry, catalog.entry(the_one(name, matches)))
