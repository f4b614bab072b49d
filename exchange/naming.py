"""The names that videos get in exports, and the way from a name in someone's file back to a video."""

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import PurePosixPath

from tubegraph.core.errors import TubegraphError
from tubegraph.core.names import composed, safe_names

_EXTENSION = re.compile(r"\.(?!\d+$)[A-Za-z0-9]{2,4}$")
_LONGEST_BYTES = 150


def plain_name(text: str) -> str:
    """Without what a path, a URL, an unquoted CSV or a list of files would read as syntax."""
    name = re.sub(r"[^\w-]+", "_", text).strip("_-") or "_"
    return name.encode()[:_LONGEST_BYTES].decode(errors="ignore")


def without_extension(name: str) -> str:
    return _EXTENSION.sub("", name)


def flat_name(video: str) -> str:
    """`Diving/a.avi` becomes `Diving_a`."""
    return plain_name(without_extension(video))


def export_names(videos: Iterable[str]) -> dict[str, str]:
    """The flat names. One that could be taken for another video, ignoring case, ends in a hash of its id."""
    names = {video: flat_name(video) for video in videos}
    uses = Counter(name.casefold() for name in names.values())
    owners = _by_stem(names)
    for video, name in names.items():
        if uses[name.casefold()] > 1 or any(owners.get(stem, set()) - {video} for stem in _stems(name)):
            names[video] = _hashed(video)
    safe = safe_names(names.values())
    return {video: safe[name] for video, name in names.items()}


def _hashed(video: str) -> str:
    digest = hashlib.sha256(video.encode(errors="replace")).hexdigest()
    return f"{flat_name(video)}-{digest[:8]}"


class VideoFinder:
    """Finds the video that a file speaks of: by id, by name in an export, or by the end of its path."""

    def __init__(self, videos: Iterable[str]) -> None:
        self._ids = set(videos)
        self._exported: dict[str, set[str]] = defaultdict(set)
        self._by_stem = _by_stem(self._ids)
        for video, name in export_names(sorted(self._ids)).items():
            # An export may be older than the video that its names now clash with.
            for known_as in (name, flat_name(video), _hashed(video)):
                self._exported[known_as].add(video)
        self._folders = {folder for video in self._ids for folder in _folders(video)}

    def find(self, names: Iterable[str | None], where: object) -> str:
        """The video meant by the first of `names` that means exactly one. `where` is the file, for the message."""
        given = [composed(name).replace("\\", "/") for name in names if name]
        matches = {name: self._matches(name) for name in given}
        for found in matches.values():
            if len(found) == 1:
                return found[0]
        for name, found in matches.items():
            if found:
                raise TubegraphError(
                    f"{where}: '{name}' could be {' or '.join(found[:3])}. Name the video by its whole id."
                )
        tried = " or ".join(f"'{name}'" for name in list(matches)[:3])
        raise TubegraphError(f"{where}: the project has no video {tried}. Name the video by its id.")

    def _matches(self, name: str) -> list[str]:
        if name in self._ids:
            return [name]
        file = PurePosixPath(name).name
        exported = self._exported.get(file) or self._exported.get(without_extension(file)) or set()
        namesakes = {video for stem in _stems(name) for video in self._by_stem.get(stem, ())}
        ranks = {video: rank for video in namesakes if (rank := self._rank(name, video))}
        best = {video for video, rank in ranks.items() if rank == max(ranks.values())}
        return sorted(exported | best)

    def _rank(self, name: str, video: str) -> tuple[int, bool, bool] | None:
        """How well a name fits a video of a like file name; None if its folder says that it is another one."""
        shared = 0
        for folder, own in zip(_folders(name), _folders(video), strict=False):
            if folder == own:
                shared += 1
            elif name.startswith("/") and folder not in self._folders:
                break  # A place on some server, which says nothing of the class.
            else:
                return None
        file, own_file = PurePosixPath(name).name, PurePosixPath(video).name
        return shared, file == own_file, without_extension(file) == without_extension(own_file)


def _by_stem(videos: Iterable[str]) -> dict[str, set[str]]:
    owners = defaultdict(set)
    for video in videos:
        for stem in _stems(video):
            owners[stem].add(video)
    return owners


def _stems(name: str) -> set[str]:
    """The file name with and without its extension, and without the signs that editors change on upload."""
    file = PurePosixPath(name).name
    return {re.sub(r"[\W_]", "", form).casefold() or form for form in (file, without_extension(file))}


def _folders(name: str) -> list[str]:
    """Innermost first."""
    return [parent.name.casefold() for parent in PurePosixPath(name).parents if parent.name]
