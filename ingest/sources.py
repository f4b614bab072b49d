"""The videos that a user points at, with their ids and classes."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

from tubegraph.core.errors import UsageError
from tubegraph.core.names import composed
from tubegraph.ingest.folders import images_in, videos_below


@dataclass(frozen=True)
class Source:
    """A video file or a folder of images. Its id is its path below the folder that was given, with `/`."""

    id: str
    path: Path
    labels: tuple[str, ...]


def find_sources(
    path: Path | str, labels_file: Path | str | None = None, label: str | None = None
) -> tuple[list[Source], dict[str, str]]:
    """The videos at `path` in the order of their ids, and the reason for each name that cannot be used."""
    root = Path(path).absolute()
    if not root.exists():
        raise UsageError(f"{path} does not exist")
    sources, skipped = [], {}
    for video in videos_below(root) if root.is_dir() else [root]:
        name = composed(video.name if video == root else video.relative_to(root).as_posix())
        if label or "/" in name:
            sources.append(Source(name, video, (label or name.split("/")[0],)))
        else:
            skipped[name] = "it is in no class folder; give its class with --label"
    return sources, skipped


def fingerprint(path: Path) -> str:
    """A hash of the content, whatever the name."""
    whole = hashlib.sha256()
    for part in _files(path):
        with part.open("rb") as content:
            whole.update(hashlib.file_digest(content, "sha256").digest())
    return whole.hexdigest()


def stamp(path: Path) -> str:
    """Changes when the content is likely to have, without reading it."""
    facts = [(part.name, (status := part.stat()).st_size, status.st_mtime_ns) for part in _files(path)]
    return hashlib.sha256(ascii(facts).encode()).hexdigest()[:24]


def _files(path: Path) -> list[Path]:
    return images_in(path) if path.is_dir() else [path]
