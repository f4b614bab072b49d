"""The rows and cells of a label list, whether it is divided text, JSON or JSON Lines."""

import csv
import io
import json
import re
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from tubegraph.core.errors import UsageError
from tubegraph.core.pinfile import naming, without_repeats
from tubegraph.ingest.folders import VIDEO_SUFFIXES

MAX_MEGABYTES, MAX_ROWS, MAX_COLUMNS, MAX_CELLS = 100, 1_000_000, 2_000, 10_000_000
HEAD = 50  # the rows that settle the separator, and among which the header is
SPACE = " "

_LONGEST_LINE = 10_000  # characters of a line that are searched for its separator or the end of its path
_WORD = re.compile(r'"([^"]*)"(?!\S)|(\S+)')
_PATH = re.compile(rf'(?!")(.*\.(?:{"|".join(suffix[1:] for suffix in VIDEO_SUFFIXES)}))(?!\S)', re.IGNORECASE)
_JSON_START = re.compile(r'\s*(\{\s*["}]|\[\s*[]["{])')
_BLANK = re.compile(r"\s*")


class Row(NamedTuple):
    """`where` is such as "line 3". The cells are stripped, and the last is not empty."""

    where: str
    cells: list[str]

    def at(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""


def read_text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_MEGABYTES * 10**6 + 1)
        _check_limit(len(content), MAX_MEGABYTES * 10**6, "bytes", path)
        return io.TextIOWrapper(io.BytesIO(content), "utf-8-sig").read()
    except OSError as error:
        raise UsageError(f"cannot read the label list {path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise UsageError(f"{path} is not UTF-8 text; save it as CSV UTF-8") from error


def read_rows(path: Path, sense: Callable[[list[Row], str], tuple[int, ...]]) -> tuple[list[Row], str]:
    """The rows that have content, and their separator: the one for which `sense` rates the first rows highest.

    JSON has no separator, and the keys of its records make the first row.
    """
    text = read_text(path)
    if _JSON_START.match(text) or path.suffix.lower() in (".json", ".jsonl"):
        return _json_rows(text, path), ""
    _check_limit(text.count("\n"), MAX_ROWS, "lines", path)
    head = [line[0][:_LONGEST_LINE] for line in islice(re.finditer(".+", text), HEAD)]
    separator = max("\t;,| ", key=lambda sign: sense([row for line in head for row in _rows(line, sign)], sign))
    _check_limit(text.count(separator), MAX_CELLS, "cells", path)
    _check_limit(max(line.count(separator) for line in text.split("\n")), MAX_COLUMNS, "columns", path)
    return list(_rows(text, separator, path)), separator


def _check_limit(count: int, most: int, what: str, path: Path) -> None:
    if count > most:
        raise UsageError(f"{path} is past the limit of {most:,} {what} for a label list; divide it")


def _rows(text: str, separator: str, path: Path | None = None) -> Iterator[Row]:
    """Wrong quotes are an error only if there is a `path` to name."""
    lines = io.StringIO(text)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=separator != SPACE, strict=path is not None)
    number = 1
    try:
        for cells in map(_words, lines) if separator == SPACE else reader:
            if row := _row(f"line {number}", cells):
                yield row
            number = max(number, reader.line_num) + 1
    except csv.Error as error:
        raise UsageError(f"{path}, line {number}: {error}; is a quote left open?") from error


def _words(line: str) -> list[str]:
    """A path runs to its video's suffix, whatever spaces it has. Otherwise quotes keep words together."""
    line = line.strip()
    path = _PATH.match(line[:_LONGEST_LINE])
    words = [quoted or bare for quoted, bare in _WORD.findall(line, path.end() if path else 0)]
    return [path[1], *words] if path else words


def trimmed(row: list[str]) -> list[str]:
    """Without the spaces around cells, and the empty cells at the end."""
    cells = [cell.strip() for cell in row]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _row(where: str, cells: list[str]) -> Row | None:
    return Row(where, kept) if (kept := trimmed(cells)) else None


def _json_rows(text: str, path: Path) -> list[Row]:
    _check_limit(sum(map(text.count, ",:[{")), MAX_CELLS, "cells", path)
    values = list(_json_values(text, path))
    records = list(islice(_records(values[0] if len(values) == 1 else values), MAX_ROWS + 1))
    _check_limit(len(records), MAX_ROWS, "records", path)
    keys = list({key: None for record in records if isinstance(record, dict) for key in record})
    widths = (len(record) for record in records if isinstance(record, list))
    _check_limit(max([len(keys), *widths]), MAX_COLUMNS, "columns", path)
    _check_limit(len(keys) * len(records), MAX_CELLS, "cells", path)
    rows = [_row("keys", keys)]
    for number, record in enumerate(records, 1):
        cells = map(record.get, keys) if isinstance(record, dict) else _as_list(record)
        texts = [cell or "" if isinstance(cell, str | None) else json.dumps(cell, ensure_ascii=False) for cell in cells]
        rows.append(_row(f"record {number}", texts))
    return list(filter(None, rows))


def _json_values(text: str, path: Path) -> Iterator[Any]:
    """Each value at the top of the text. Numbers stay as they are written."""
    decoder = json.JSONDecoder(
        object_pairs_hook=without_repeats, parse_float=str, parse_int=str, parse_constant=lambda _: None
    )
    at = count = 0
    try:
        while (blank := _BLANK.match(text, at)) and blank.end() < len(text):
            with naming(path):
                value, at = decoder.raw_decode(text, blank.end())
            _check_limit(count := count + 1, MAX_ROWS, "records", path)
            yield value
    except json.JSONDecodeError as error:
        raise UsageError(f"{path}, line {error.lineno}: not valid JSON ({error.msg})") from error


def _records(value: Any) -> Iterator[Any]:
    """The records of a list, or of an object whose keys are videos, as in ActivityNet's `database`."""
    if isinstance(value, dict):
        value = next((value[key] for key in ("database", "videos", "data", "annotations") if key in value), value)
    if isinstance(value, dict) and not any(isinstance(cell, str) and _PATH.fullmatch(cell) for cell in value.values()):
        value = [
            {**entry, "video_id": key} if isinstance(entry, dict) else {"video_id": key, "label": entry}
            for key, entry in value.items()
        ]
    for record in _as_list(value):
        if not isinstance(record, dict):
            yield record
            continue
        for part in _as_list(record.pop("annotations", None) or {}):
            whole = record | part if isinstance(part, dict) else record
            if len(segment := _as_list(whole.pop("segment", []))) == 2:
                whole["start"], whole["end"] = segment
            yield whole


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]
