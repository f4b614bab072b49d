"""Reading lists of videos and their classes, as spreadsheets save them and as data sets ship them."""

import re
from functools import lru_cache
from pathlib import Path

from tubegraph.core.errors import UsageError
from tubegraph.core.names import composed
from tubegraph.core.user_files import naming
from tubegraph.ingest.classes import Listed, check_spellings, checked_guess, folder_class
from tubegraph.ingest.columns import Find, Table, parse_option, unclear
from tubegraph.ingest.tables import SPACE, Row

_INVISIBLE = dict.fromkeys(map(ord, "\u00ad\u200b\u200e\u200f\u2060\ufeff"))
_NO_CLASS = re.compile(r"[-–—?.]*|#(N/A|[A-Z/0]+[!?])")  # a dash, or a spreadsheet's error
_TIME = re.compile(r"(?:(?:(\d{1,3}):)?(\d{1,4}):)?((?:\d{1,9}(?:[.,]\d*)?|\.\d+)(?:[eE][-+]?\d\d?)?) ?s?")


def read_labels(path: Path, find: Find, columns: str | None = None) -> list[Listed]:
    """Each row below the header, with the videos that it names. One that gives no class has no labels."""
    named = [] if columns is None else parse_option(columns)
    with naming(path):
        try:
            table = Table(path, find, named)
        except RecursionError:
            raise UsageError("it is past the limit of about 1,000 levels for JSON; it is no label list") from None
        rows = [_listed(row, table) for row in table.rows]
        if not (named and "label" in table.roles):
            rows = checked_guess(rows, table, path)
        check_spellings(rows)
        return rows


def _listed(row: Row, table: Table) -> Listed:
    where, cells, roles, spaced = row.where, row.cells, table.roles, table.separator == SPACE
    if spaced and roles[-1] == "label" and len(cells) > len(roles):
        # Spare words belong to a path that has no suffix, or else to the class at the end of the line.
        if len(roles) == 2 and table.find(path := " ".join(cells[:-1])):
            cells = [path, cells[-1]]
        cells = [*cells[: len(roles) - 1], " ".join(cells[len(roles) - 1 :])]
    if len(cells) > len(roles):
        way_out = "give each class a line of its own, and quote text that contains the separator"
        raise unclear(where, f"more cells than the {len(roles)} columns", way_out)
    by_role = dict(zip(roles, cells, strict=False))
    name, times = composed(by_role.get("video", "")), [by_role.get("start", ""), by_role.get("end", "")]
    given = [cell for role, cell in zip(roles, cells, strict=False) if role == "label"]
    if re.search(r"[\x00-\x1f\ud800-\udfff]", text := " ".join([name, *given])):
        raise unclear(where, f"{text[:80]!r} has a line break or control character", "is a quote left open?")
    if name in table.header and not table.find(name):
        raise unclear(where, "a second header, unlike the first", "give each list by itself")
    labels = [label for cell in given for label in _classes(cell, table.plural, spaced)]
    if len(set(labels)) < len(labels) and labels[0].isdigit():
        raise unclear(where, f"{labels} looks like a flag for each class", "give the classes themselves")
    found, span = _stretch(where, name, times, table) if any(times) else (table.find(name), None)
    return Listed(where, name, found, labels if "label" in roles else folder_class(where, name, found), span)


@lru_cache(4096)
def _classes(cell: str, plural: bool, spaced: bool) -> tuple[str, ...]:
    """The classes in a cell, which may be a list as JSON or Python writes it, with plain single spaces."""
    if re.fullmatch(r"""\[\s*((["']).*\2|[\d,\s]*)\s*\]""", cell) or (spaced and re.fullmatch(r"\d+( \d+)+", cell)):
        parts = ["".join(quoted) for quoted in re.findall(r""""([^"]*)"|'([^']*)'|(\d+)""", cell)]
    else:
        parts = re.split("[,;|]", cell) if plural else [cell]
    plain = (" ".join(composed(part).translate(_INVISIBLE).split()) for part in parts)
    return tuple(label for label in plain if not _NO_CLASS.fullmatch(label))


def _stretch(where: str, name: str, times: list[str], table: Table) -> tuple[list[str], tuple[float, float] | None]:
    """The videos of a name, and the times if they count: Kinetics names a clip by the times it was cut at."""
    whole = (re.sub(r"[.,]00?$|[.,\s](?=\d{3})", "", time).zfill(6) for time in times)
    cut = table.find("_".join([name, *whole]))
    if cut or not (found := table.find(name) or table.find(f"v_{name}")):  # the latter as in ActivityNet
        return cut, None
    start, end = (_seconds(where, time, table.separator) for time in times)
    if end < start:
        raise unclear(where, f"the end, {times[1]}, is before the start, {times[0]}", "mend it")
    return found, (start, end)


def _seconds(where: str, cell: str, separator: str) -> float:
    time = _TIME.fullmatch(cell)
    # Where semicolons divide the cells, a point may group thousands, as a comma does elsewhere.
    if not time or re.fullmatch(rf"[1-9]\d?[,{'.' * (separator == ';')}]\d\d\d", cell):
        raise unclear(where, f"the time {cell!r} is not clear", "write it like 62.5 or 1:02.5, in both columns")
    hours, minutes, seconds = (float((part or "0").replace(",", ".")) for part in time.groups())
    return 3600 * hours + 60 * minutes + seconds
