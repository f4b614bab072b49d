"""What each column of a label list holds: as `--columns` says, or else as its header does."""

import re
from dataclasses import dataclass
from typing import Self

from tubegraph.core.errors import UsageError
from tubegraph.ingest.folders import is_video_name

ROLES = "video", "label", "start", "end"
WAY_OUT = "name the columns, as in --columns video,label or video,- (folders are classes) or video=TITLE,label=TITLE"

# Titles, without case and punctuation. Of those that a header has, the first in this order is taken.
_VIDEO = (
    "(file|video|clip|media|mediafile)?path",
    "(video|media)?file(name)?",
    "video(name)?",
    "clip(name)?",
    "youtubeid",
    "(video|clip)id",
    "name",
    "id",
)
_CLASS = "(label|class|action|activity|behaviou?r)"
_LABEL = (
    f"{_CLASS}name",
    f"{_CLASS}(s|es)?|activities",
    f"{_CLASS}(label|class)|(action|activity)(type|category)",
    "category|categories",
    "tags?",
    f"{_CLASS}(id|index|idx)",
)
_PLURAL = re.compile("labels|classes|actions|activities|behaviou?rs|categories|tags")
_TIME = {"start": "(start|begin|onset)", "end": "(end|stop|offset)"}
_SECONDS = "(t|time|clip|segment)?{}(time|timestamp)?(s|secs?|seconds)?"
_OTHER_UNIT = re.compile("(start|begin)(time)?(frame|ms|milli).*|(frame|ms)(start|begin)")


@dataclass(frozen=True)
class Columns:
    """The places of a list's columns, from 0.

    Attributes:
        labels: None of them means that a video's folder is its class.
        times: The start and the end, or neither.
        plural: Whether a cell may hold several classes.
    """

    count: int
    video: int
    labels: tuple[int, ...]
    times: tuple[int, ...] = ()
    plural: bool = False

    @classmethod
    def of(cls, roles: list[str], titles: list[str] | None = None) -> Self:
        labels = tuple(place for place, role in enumerate(roles) if role == "label")
        times = tuple(roles.index(role) for role in _TIME if role in roles)
        plural = any(_PLURAL.fullmatch(_plain(titles[place])) for place in labels) if titles else False
        return cls(len(roles), roles.index("video"), labels, times, plural)


def parse_option(columns: str) -> list[tuple[str, str]]:
    """The role and the title of each column that `--columns` names. Titles are empty if it goes by order."""
    titled = "=" in columns
    parts = [part.partition("=") for part in re.split(r",(?=[^,]*=)" if titled else ",", columns)]
    named = [(role.strip().lower(), title.strip()) for role, _, title in parts]
    roles = [role for role, _ in named]
    if (
        not set(roles) <= {*ROLES, "-"}
        or roles.count("video") != 1
        or (roles.count("start"), roles.count("end")) not in ((0, 0), (1, 1))
        or (titled and ("label" not in roles or not all(title for _, title in named)))
    ):
        raise UsageError(
            f"--columns {columns!r} should be like 'video=File,label=Behavior' or, by order, like 'video,-,label'; "
            "start and end may be added together"
        )
    return named


def named_roles(header: list[str], named: list[tuple[str, str]]) -> list[str] | None:
    """The role of each cell, if this is the header that `--columns` speaks of."""
    titles, roles = list(map(_plain, header)), {_plain(title): role for role, title in named}
    return [roles.get(title, "-") for title in titles] if len(roles.keys() & titles) == len(named) else None


def known_roles(header: list[str]) -> list[str] | None:
    """The role of each cell, if they are titles of a video and a class, or the title of a video alone."""
    titles = list(map(_plain, header))
    stems = [title.rstrip("0123456789") for title in titles]  # label1, label2, ...
    videos, labels = _best(_VIDEO, titles), _best(_LABEL, stems)
    if not videos or not (labels or len(titles) == 1):
        return None
    roles = ["label" if place in labels else "-" for place in range(len(titles))]
    roles[videos[0]] = "video"
    for role, word in _TIME.items():
        for place in _best((_SECONDS.format(word),), titles):
            roles[place] = role
    return roles


def doubt_about(header: list[str], roles: list[str], first: list[str]) -> str | None:
    """Why a header of known titles still does not settle the roles, given the `first` row below it."""
    files = [place for place, cell in enumerate(first[: len(header)]) if is_video_name(cell)]
    if files and roles.index("video") not in files and _plain(header[roles.index("video")]) in ("id", "name"):
        return f"the video could be in {header[roles.index('video')]!r} or {header[files[0]]!r}"
    pairs = zip(header, roles, strict=True)
    labels = {_plain(title).rstrip("0123456789"): title for title, role in pairs if role == "label"}
    if len(labels) > 1:
        return f"the class could be in {' or '.join(map(repr, labels.values()))}"
    if (roles.count("start"), roles.count("end")) not in ((0, 0), (1, 1)):
        return "times need one column for the start and one for the end"
    if "start" not in roles and (other := next((cell for cell in header if _OTHER_UNIT.fullmatch(_plain(cell))), None)):
        return f"times must be in seconds, and {other!r} is not"
    return None


def is_video_title(cell: str) -> bool:
    return bool(_best(_VIDEO, [_plain(cell)]))


def _plain(title: str) -> str:
    return re.sub(r"[\W_]", "", title.casefold()) or title


def _best(patterns: tuple[str, ...], titles: list[str]) -> list[int]:
    found = ([place for place, title in enumerate(titles) if re.fullmatch(pattern, title)] for pattern in patterns)
    return next(filter(None, found), [])
