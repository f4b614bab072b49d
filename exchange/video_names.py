"""The names that videos get in exports, and the way from a name in someone's file back to a video."""

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from itertools import chain, takewhile
from pathlib import PurePosixPath

from tubegraph.core.errors import UsageError
from tubegraph.core.names import LONGEST_BYTES, composed, safe_names
from tubegraph.core.video_ids import LONGEST_PATH, VideoIds

_EXTENSION = re.compile(r"\.(?!\d+$)[A-Za-z0-9]{2,4}$")


def plain_name(text: str) -> str:
    """Without what a path, a URL, an unquoted CSV or a list of files would read as syntax."""
    name = re.sub(r"[^\w-]+", "_", text).strip("_-") or "_"
    return name.encode()[:LONGEST_BYTES].decode(errors="ignore")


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
    """Finds the video that a file speaks of: as a user would name it, by its name in an export, or as uploaded."""

    def __init__(self, videos: Collection[str]) -> None:
        self._videos, self._ids = videos, VideoIds(videos)
        self._folders = {folder.casefold() for video in videos for folder in video.split("/")[:-1]}
        self._exported: dict[str, set[str]] = defaultdict(set)
        self._uploaded: dict[str, set[str]] = defaultdict(set)
        for video, name in export_names(sorted(videos)).items():
            self._uploaded[_as_uploaded(without_extension(video))].add(video)
            # An export may be older than the video that its names now clash with.
            for known_as in (name, flat_name(video), _hashed(video)):
                self._exported[known_as].add(video)
        self._uploaded_ids = VideoIds(self._uploaded)

    def find(self, names: Iterable[str | None], remedy: str = "Name the video by its id.") -> str:
        """The video meant by the first of `names` that means exactly one."""
        matches = {name: self._matches(composed(name).replace("\\", "/")) for name in names if name}
        for found in matches.values():
            if len(found) == 1:
                return found[0]
        for name, found in matches.items():
            if found:
                raise UsageError(f"{name[-200:]!r} could be {' or '.join(found[:3])}. {remedy}")
        tried = " or ".join(repr(name[-200:]) for name in list(matches)[:3])
        raise UsageError(f"the project has no video {tried}. {remedy}")

    def _matches(self, name: str) -> list[str]:
        if name in self._videos:
            return [name]
        *folders, file = name[-LONGEST_PATH:].split("/")
        paths = ["/".join([*folders, file]), "/".join(["", *folders, file])]
        if re.match(r"/|\w:/", name):  # On some server, only folders that the project has too say anything.
            known = list(takewhile(lambda folder: folder.casefold() in self._folders, reversed(folders)))
            paths.append("/".join([*reversed(known), file]))
        exact = (self._ids.matches(path) for path in paths)
        forms = (_as_uploaded(form) for path in paths for form in (path, without_extension(path)))
        alike = ([video for key in self._uploaded_ids.matches(form) for video in self._uploaded[key]] for form in forms)
        exported = self._exported.get(file) or self._exported.get(without_extension(file)) or ()
        return sorted({*exported, *next(filter(None, chain(exact, alike)), ())})


def _as_uploaded(path: str) -> str:
    """A path without its extension, as editors store the file, which may have been converted to MP4 for them."""
    folder, slash, file = path.rpartition("/")
    return (folder + slash + re.sub(r"[^-\w.]", "", file.strip().replace(" ", "_")) + ".mp4").casefold()


def _by_stem(videos: Iterable[str]) -> dict[str, set[str]]:
    owners = defaultdict(set)
    for video in videos:
        for stem in _stems(video):
            owners[stem].add(video)
    return owners


def _stems(name: str) -> set[str]:
    """The file name with and without its extension, and without the signs that editors change on upload."""
    file = PurePosixPath(name).name
    return {re.sub(r"[\W_]", "", form).casefold() for form in (file, without_extension(file))}
