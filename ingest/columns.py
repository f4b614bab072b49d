"""The role of each column of a label list: `video`, `label`, `start`, `end`, or `-` for one to pass over.

It must be known from `--columns`, from a header, or because the list holds nothing but videos and their classes.
"""

import re
from collections.abc import Callable
from pathlib import Path
from typing import TypeAlias

from tubegraph.core.errors import UsageError
from tubegraph.ingest.folders import is_video_name
from tubegraph.ingest.tables import HEAD, SPACE, Row, read_rows

# The ids that a name can mean.
Find: TypeAlias = Callable[[str], list[str]]

_WAY_OUT = "name the columns, as in --columns video,label or video,- (folders are classes) or video=TITLE,label=TITLE"
# Titles, without case and punctuation. Of those that a header has, the first in this order is taken.
_CLASS = "(label|class|action|activity|behaviou?r)"
_TITLES = {
    "video": "(file|video|clip|media|mediafile)?path (video|media)?file(name)? video(name)? clip(name)? "
    "youtubeid (video|clip)id name id",
    "label": f"{_CLASS}name {_CLASS}(s|es)?|activities {_CLASS}(label|class)|(action|activity)(type|category) "
    f"category|categories tags? {_CLASS}(id|index|idx)",
    "start": "(t|time|clip|segment)?(start|begin|onset)(time|timestamp)?(s|secs?|seconds)?",
    "end": "(t|time|clip|segment)?(end|stop|offset)(time|timestamp)?(s|secs?|seconds)?",
}
_PLURAL = re.compile("labels|classes|actions|activities|behaviou?rs|categories|tags")
_OTHER_UNIT = re.compile("(start|begin)(time)?(frame|ms|milli).*|(frame|ms)(start|begin)")


def unclear(where: str, cause: str, way_out: str = _WAY_OUT) -> UsageError:
    return UsageError(f"{where}: {cause}; {way_out}")


class Table:
    """A label list whose columns are known. `named` is what `parse_option` gives, if the user has named them.

    Attributes:
        header: Its titles, if it has any.
        rows: Those below the header, without comments.
        plural: Whether a cell may hold several classes.
    """

    def __init__(self, path: Path, find: Find, named: list[tuple[str, str]]) -> None:
        self.find, self._by_title = find, [(role, title) for role, title in named if title]
        rows, self.separator = read_rows(path, self._sense)
        header = self._header(rows, self.separator)
        self.header, self.plural = header.cells if header else [], False
        if header:
            above = rows[: rows.index(header)]
            if stray := next(filter(self._names_video, above), None):
                raise unclear(stray.where, f"it names a video above the header on {header.where}", "move it")
            rows = rows[len(above) + 1 :]
        elif named and rows and _titled("video", rows[0].cells) and not self._names_video(rows[0]):
            rows = rows[1:]
        self.rows = [row for row in rows if not _is_comment(row) and row.cells != self.header]
        if not self.rows:
            raise UsageError("it lists no videos")
        if named and not self._by_title:
            self.roles = [role for role, _ in named]
        elif header:
            self.roles = self._roles(self.header)
            titles = [title for title, role in zip(self.header, self.roles, strict=True) if role == "label"]
            self.plural = any(_PLURAL.fullmatch(_plain(title)) for title in titles)
            if not named and (doubt := self._doubt(titles)):
                raise unclear(header.where, doubt)
        elif named:
            raise UsageError(f"it has no header with the titles {[title for _, title in named]}")
        else:
            self.roles = self._roles_by_content()

    def _sense(self, rows: list[Row], separator: str) -> tuple[int, ...]:
        """How much of a list these rows look like."""
        header = self._header(rows, separator)
        return (
            separator != SPACE and header is not None and len(header.cells) > 1,
            sum(any(map(self.find, row.cells[:HEAD])) for row in rows),
            sum(any(map(is_video_name, row.cells)) for row in rows),
            sum(len(row.cells) > 1 for row in rows),
        )

    def _header(self, rows: list[Row], separator: str) -> Row | None:
        """The widest of the first rows that could be one, since a title above it may have such words too."""
        head = (row for row in rows[:HEAD] if not (separator == SPACE and _is_comment(row)))
        return max((row for row in head if self._roles(row.cells)), key=lambda row: len(row.cells), default=None)

    def _roles(self, header: list[str]) -> list[str]:
        """None unless these are the titles that the user named, or known ones: a video's, with a class's or alone."""
        if self._by_title:
            titles, named = list(map(_plain, header)), {_plain(title): role for role, title in self._by_title}
            has_all = len(named.keys() & titles) == len(self._by_title)
            return [named.get(title, "-") for title in titles] if has_all else []
        videos = _titled("video", header)[:1]
        if not videos or not (len(header) == 1 or _titled("label", header)):
            return []
        roles = {place: role for role in ("label", "start", "end") for place in _titled(role, header)}
        return ["video" if place in videos else roles.get(place, "-") for place in range(len(header))]

    def _doubt(self, labels: list[str]) -> str | None:
        """Why known titles still do not settle the roles. `labels` are those of the classes."""
        header, roles, video = self.header, self.roles, self.roles.index("video")
        files = [place for place, cell in enumerate(self.rows[0].cells[: len(header)]) if is_video_name(cell)]
        if files and video not in files and _plain(header[video]) in ("id", "name"):
            return f"the video could be in {header[video]!r} or {header[files[0]]!r}"
        if len(kinds := {_stem(title): title for title in labels}) > 1:
            return f"the class could be in {' or '.join(map(repr, kinds.values()))}"
        if not roles.count("start") == roles.count("end") <= 1:
            return "times need one column for the start and one for the end"
        if "start" not in roles and (others := [title for title in header if _OTHER_UNIT.fullmatch(_plain(title))]):
            return f"times must be in seconds, and {others[0]!r} is not"
        return None

    def _roles_by_content(self) -> list[str]:
        rows = self.rows
        video = next((place for place in map(self._video_column, rows) if place is not None), 0)
        others = sorted({place for row in rows for place, cell in enumerate(row.cells) if cell} - {video})
        if len(others) > 1 and self.separator != SPACE:
            raise unclear(max(rows, key=lambda row: len(row.cells)).where, "cannot tell which column is the class")
        # A row that names no video may be a header in other words, unless its class is seen again.
        labels = ["".join(row.cells[place : place + 1]) for place in others[:1] for row in rows]
        for row, label in zip(rows[:HEAD], labels, strict=False):
            if self._names_video(row):
                break
            if label and labels.count(label) == 1:
                raise unclear(row.where, f"{row.cells} names no video, and is no header of known titles")
        roles = {video: "video"} | dict.fromkeys(others[:1], "label")
        return [roles.get(place, "-") for place in range(max(roles) + 1)]

    def _names_video(self, row: Row) -> bool:
        return not _is_comment(row) and self._video_column(row) is not None

    def _video_column(self, row: Row) -> int | None:
        """A suffix counts for more than a match, since a class or a number may be some video's stem."""
        tests: list[Callable[[str], object]] = [is_video_name, self.find]
        return next((place for test in tests for place, cell in enumerate(row.cells) if test(cell)), None)


def parse_option(columns: str) -> list[tuple[str, str]]:
    """The role and the title of each column that `--columns` names. Titles are empty if it goes by order."""
    titled = "=" in columns
    parts = [part.partition("=") for part in re.split(r",(?=[^,]*=)" if titled else ",", columns)]
    named = [(role.strip().lower(), title.strip()) for role, _, title in parts]
    roles = [role for role, _ in named]
    if (
        not set(roles) <= {*_TITLES, "-"}
        or roles.count("video") != 1
        or not roles.count("start") == roles.count("end") <= 1
        or (titled and ("label" not in roles or not all(title for _, title in named)))
    ):
        raise UsageError(
            f"--columns {columns!r} should be like 'video=File,label=Behavior' or, by order, like 'video,-,label'; "
            "start and end may be added together"
        )
    return named


def _titled(role: str, header: list[str]) -> list[int]:
    """The places of the titles that say this role best."""
    titles = list(map(_stem if role == "label" else _plain, header))
    found = ([at for at, title in enumerate(titles) if re.fullmatch(each, title)] for each in _TITLES[role].split())
    return next(filter(None, found), [])


def _plain(title: str) -> str:
    return re.sub(r"[\W_]", "", title.casefold()) or title


def _stem(title: str) -> str:
    """`label1` and `label2` are of one kind."""
    return _plain(title).rstrip("0123456789")


def _is_comment(row: Row) -> bool:
    return bool(re.fullmatch(r"#([\s#].*)?" if row.cells[1:] else r"#(\s.*|[^.]*)|sep=.?", row.cells[0]))
