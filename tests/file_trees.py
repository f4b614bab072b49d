"""Folders of files that only have the names of videos."""

import os

from tubegraph.ingest.sources import find_sources


def tree(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(os.fsencode(name))
    return root


def found(path, **how):
    sources, skipped = find_sources(path, **how)
    return {source.id: source.labels for source in sources}, skipped
