"""From a video's name, as a user types it or a file gives it, to its id."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property

from tubegraph.core.errors import UsageError
from tubegraph.core.names import composed

LONGEST_PATH = 4096


class VideoIds:
    """The ids of some videos. It looks at no file."""

    def __init__(self, ids: Iterable[str]) -> None:
        self._ids = set(ids)

    def matches(self, name: str) -> list[str]:
        """The ids that a name can mean, sorted, by the first of these rules that gives any.

        1. It is the id. Backslashes, `./` and the encoding of accents make no difference, here or below.
        2. It is an absolute path, perhaps of another machine, that ends with the id. The longest such id wins.
        3. It is the last parts of the id, or else those without the extension.
        4. The same, ignoring case.
        """
        path = posixpath.normpath(composed(name).replace("\\", "/"))
        spellings = [name, composed(name), path]
        if re.match(r"/|\w:/", path):
            spellings += _endings(path)
        if exact := [spelling for spelling in spellings if spelling in self._ids]:
            return exact[:1]
        ranks: dict[tuple[bool, bool], list[str]] = defaultdict(list)
        for ending, shortened, video in self._by_ending.get(path.casefold(), ()):
            ranks[ending != path, shortened].append(video)
        return sorted(ranks[min(ranks)]) if ranks else []

    @cached_property
    def _by_ending(self) -> dict[str, list[tuple[str, bool, str]]]:
        """Under its lower case: each ending of an id, whether it lacks the extension, and the id."""
        index = defaultdict(list)
        for video in self._ids:
            for spelling in {video, posixpath.splitext(video)[0]}:
                for ending in _endings(spelling):
                    index[ending.casefold()].append((ending, spelling != video, video))
        return index


def the_one(name: str, matches: Sequence[str]) -> str:
    """The only match of a name, or a refusal that says why there is none."""
    if len(matches) > 1:
        raise UsageError(f"{name} could be {' or '.join(matches[:3])}; give the whole id")
    if not matches:
        raise UsageError(f"The project has no video {name}")
    return matches[0]


def _endings(path: str) -> list[str]:
    """The longest first."""
    parts = path.split("/")
    return ["/".join(parts[start:]) for start in range(len(parts))]
