"""Reading lists of videos and their classes, as spreadsheets save them and as data sets ship them.

A list is read only if the role of each column is known: from `--columns`, from a header, or because it holds nothing
but videos and their classes. Each row below the header is used or reported.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from pathlib import Path
from typing import TypeAlias

from tubegraph.core.errors import UsageError
from tubegraph.core.names import composed
from tubegraph.ingest import columns as titles
from tubegraph.ingest.classes import Listed, check_spellings, checked_guess, folder_class
from tubegraph.ingest.columns import Columns
from tubegraph.ingest.folders import is_video_name
from tubegraph.ingest.tables import HEAD, SPACE, Row, read_rows

# The ids that a name can mean.
Find: TypeAlias = Callable[[str], list[str]]

_INVISIBLE = dict.fromkeys(map(ord, "\u00ad\u200b\u200e\u200f\u2060\ufeff"))
_NO_CLASS = re.compile(r"[-–—?.]*|#(N/A|[A-Z/0]+[!?])")  # a dash, or a spreadsheet's error
_TIME = re.compile(r"(?:(?:(\d{1,3}):)?(\d{1,4}):)?((?:\d{1,9}(?:[.,]\d*)?|\.\d+)(?:[eE][-+]?\d\d?)?) ?s?")


def read_labels(path: Path, find: Find, columns: str | None = None) -> list[Listed]:
    """The rows of a label list, with the videos that each names. One that gives no class has no labels."""
    reader = _Reader(path, find, [] if columns is None else titles.parse_option(columns))
    try:
        listed = reader.read()
    except RecursionError as error:
        raise UsageError(f"{path} is past the limit of about 1,000 levels for JSON; it is no label list") from error
    check_spellings(listed, path)
    return listed


@dataclass
class _Reader:
    path: Path
    find: Find
    named: list[tuple[str, str]]
    separator: str = ""

    def read(self) -> list[Listed]:
        rows, self.separator = read_rows(self.path, self._sense)
        header = self._header(rows, self.separator)
        if header:
            above = rows[: rows.index(header)]
            if stray := next((row for row in above if self._names_video(row)), None):
                raise self._unclear(stray, f"it names a video above the header on {header.where}", "move it")
            rows = rows[len(above) + 1 :]
        elif self.named and rows and any(map(titles.is_video_title, rows[0].cells)) and not self._names_video(rows[0]):
            rows = rows[1:]
        rows = [row for row in rows if not _is_comment(row) and not (header and row.cells == header.cells)]
        if not rows:
            raise UsageError(f"{self.path} lists no videos")
        columns = self._columns(header, rows)
        listed = [self._listed(row, columns, header) for row in rows]
        if self.named and columns.labels:
            return listed
        return checked_guess(
            listed, self.path, headed=bool(header) or not columns.labels, spaced=self.separator == SPACE
        )

    def _sense(self, rows: list[Row], separator: str) -> tuple[int, ...]:
        """How much of a list these rows look like."""
        header = self._header(rows, separator)
        return (
            separator != SPACE and header is not None and len(header.cells) > 1,
            sum(any(map(self.find, row.cells[:HEAD])) for row in rows),
            sum(any(map(is_video_name, row.cells)) for row in rows),
            sum(len(row.cells) > 1 for row in rows),
        )

    def _roles(self, row: Row) -> list[str] | None:
        if self.named and self.named[0][1]:
            return titles.named_roles(row.cells, self.named)
        return titles.known_roles(row.cells)

    def _header(self, rows: list[Row], separator: str) -> Row | None:
        """The widest of the first rows that could be one, since a title above it may have such words too."""
        possible = (row for row in rows[:HEAD] if not (separator == SPACE and _is_comment(row)) and self._roles(row))
        return max(possible, key=lambda row: len(row.cells), default=None)

    def _names_video(self, row: Row) -> bool:
        return not _is_comment(row) and self._video_column(row) is not None

    def _video_column(self, row: Row) -> int | None:
        """A suffix counts for more than a match, since a class or a number may be some video's stem."""
        tests: list[Callable[[str], object]] = [is_video_name, self.find]
        return next((place for test in tests for place, cell in enumerate(row.cells) if test(cell)), None)

    def _columns(self, header: Row | None, rows: list[Row]) -> Columns:
        if self.named and not self.named[0][1]:
            return Columns.of([role for role, _ in self.named])
        if header and (roles := self._roles(header)):
            if not self.named and (doubt := titles.doubt_about(header.cells, roles, rows[0].cells)):
                raise self._unclear(header, doubt)
            return Columns.of(roles, header.cells)
        if self.named:
            raise UsageError(f"{self.path} has no header with the titles {[title for _, title in self.named]}")
        places = (place for row in rows for place in [self._video_column(row)] if place is not None)
        video = next(places, 0)
        others = sorted({place for row in rows for place, cell in enumerate(row.cells) if cell} - {video})
        if len(others) > 1 and self.separator != SPACE:
            raise self._unclear(max(rows, key=lambda row: len(row.cells)), "cannot tell which column is the class")
        columns = Columns(max([video, *others[:1]]) + 1, video, tuple(others[:1]))
        # A row that names no video may be a header in other words, unless its class is seen again.
        for row in rows[:HEAD] if others else []:
            if self._names_video(row):
                break
            if (label := row.at(others[0])) and sum(other.at(others[0]) == label for other in rows) == 1:
                raise self._unclear(row, f"{row.cells} names no video, and is no header of known titles")
        return columns

    def _listed(self, row: Row, columns: Columns, header: Row | None) -> Listed:
        if self.separator == SPACE and columns.labels[-1:] == (columns.count - 1,):
            row = self._joined(row, columns)
        if len(row.cells) > columns.count:
            way_out = "give each class a line of its own, and quote text that contains the separator"
            raise self._unclear(row, f"more cells than the {columns.count} columns", way_out)
        name = composed(row.at(columns.video))
        cells = [row.at(place) for place in columns.labels]
        if re.search(r"[\x00-\x1f\ud800-\udfff]", text := " ".join([name, *cells])):
            raise self._unclear(row, f"{text[:80]!r} has a line break or control character", "is a quote left open?")
        if header and name in header.cells and not self.find(name):
            raise self._unclear(row, "a second header, unlike the first", "give each list by itself")
        numbers = self.separator == SPACE and re.fullmatch(r"\d+( \d+)+", "".join(cells[-1:]))
        labels = [label for cell in cells for label in _classes(cell, columns.plural)]
        if numbers:
            labels[-1:] = cells[-1].split()
        if len(set(labels)) < len(labels) and labels[0].isdigit():
            raise self._unclear(row, f"{labels} looks like a flag for each class", "give the classes themselves")
        found, times = self._videos(name, [row.at(place) for place in columns.times])
        span = self._span(row, times) if found and any(times) else None
        listed = Listed(row.where, name, found, labels, span)
        return listed if columns.labels else replace(listed, labels=folder_class(listed, self.path))

    def _joined(self, row: Row, columns: Columns) -> Row:
        """Spare words belong to the class at the end of the line, or to a path that has no suffix."""
        *kept, last = row.cells
        if columns.count == 2 and len(kept) > 1 and self.find(path := " ".join(kept)):
            return Row(row.where, [path, last])
        return Row(row.where, [*row.cells[: columns.count - 1], " ".join(row.cells[columns.count - 1 :])])

    def _videos(self, name: str, times: list[str]) -> tuple[list[str], list[str]]:
        """The videos of a name, and the times if they count: Kinetics names a clip by the times it was cut at."""
        if not any(times):
            return self.find(name), []
        whole = (re.sub(r"[.,]00?$|[.,\s](?=\d{3})", "", time).zfill(6) for time in times)
        if cut := self.find("_".join([name, *whole])):
            return cut, []
        return self.find(name) or self.find(f"v_{name}"), times  # the latter as in ActivityNet

    def _span(self, row: Row, cells: list[str]) -> tuple[float, float]:
        start, end = map(partial(self._seconds, row), cells)
        if end < start:
            raise self._unclear(row, f"the end, {cells[1]}, is before the start, {cells[0]}", "mend it")
        return start, end

    def _seconds(self, row: Row, cell: str) -> float:
        time = _TIME.fullmatch(cell)
        # Where semicolons divide the cells, a point may group thousands, as a comma does elsewhere.
        if not time or re.fullmatch(rf"[1-9]\d?[,{'.' * (self.separator == ';')}]\d\d\d", cell):
            raise self._unclear(row, f"the time {cell!r} is not clear", "write it like 62.5 or 1:02.5, in both columns")
        hours, minutes, seconds = (float((part or "0").replace(",", ".")) for part in time.groups())
        return 3600 * hours + 60 * minutes + seconds

    def _unclear(self, row: Row, cause: str, way_out: str = titles.WAY_OUT) -> UsageError:
        return UsageError(f"{self.path}, {row.where}: {cause}; {way_out}")


@lru_cache(4096)
def _classes(cell: str, plural: bool) -> tuple[str, ...]:
    """The classes in a cell, which may be a list as JSON or Python writes it, with plain single spaces."""
    if re.fullmatch(r"""\[\s*((["']).*\2|[\d,\s]*)\s*\]""", cell):
        parts = ["".join(quoted) for quoted in re.findall(r""""([^"]*)"|'([^']*)'|(\d+)""", cell)]
    else:
        parts = re.split("[,;|]", cell) if plural else [cell]
    plain = (" ".join(composed(part).translate(_INVISIBLE).split()) for part in parts)
    return tuple(label for label in plain if not _NO_CLASS.fullmatch(label))


def _is_comment(row: Row) -> bool:
    return bool(re.fullmatch(r"#([\s#].*)?" if row.cells[1:] else r"#(\s.*|[^.]*)|sep=.?", row.cells[0]))
