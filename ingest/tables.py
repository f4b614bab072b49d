"""The rows and cells of a label list, whether it is divided text, JSON or JSON Lines."""

import io
import json
import re
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from tubegraph.core.errors import UsageError
from tubegraph.core.user_files import check_limit, csv_rows, read_text, trimmed, without_repeats
from tubegraph.ingest.folders import VIDEO_SUFFIXES

MAX_MEGABYTES, MAX_ROWS, MAX_COLUMNS, MAX_CELLS = 100, 1_000_000, 2_000, 10_000_000
HEAD = 50  # the rows that settle the separator, and among which the header is
SPACE = " "

_LONGEST_LINE = 10_000  # characters of a line that are searched for its separator or the end of its path
_WORD = re.compile(r'"([^"]*)"(?!\S)|(\S+)')
_PATH = re.compile(rf'(?!")(.*\.(?:{"|".join(suffix[1:] for suffix in VIDEO_SUFFIXES)}))(?!\S)', re.IGNORECASE)
_JSON_START = re.compile(r'\s*(\{\s*["}]|\[\s*[]["{])')
_BETWEEN_RECORDS = re.compile(r"[]}](?=[ \t]*\n\s*[{[])")  # of JSON Lines; one JSON value has no such place


class Row(NamedTuple):
    """`where` is such as "line 3". The cells are stripped, and the last is not empty."""

    where: str
    cells: list[str]


def read_rows(path: Path, sense: Callable[[list[Row], str], tuple[int, ...]]) -> tuple[list[Row], str]:
    """The rows that have content, and their separator: the one for which `sense` rates the first rows highest.

    JSON has no separator, and the keys of its records make the first row.
    """
    text = read_text(path, MAX_MEGABYTES)
    if _JSON_START.match(text) or path.suffix.lower() in (".json", ".jsonl"):
        return [row for row in _json_rows(text) if row.cells], ""
    check_limit(text.count("\n"), MAX_ROWS, "lines")
    head = [line[0][:_LONGEST_LINE] for line in islice(re.finditer(".+", text), HEAD)]
    separator = max("\t;,| ", key=lambda sign: sense([row for line in head for row in _rows(line, sign)], sign))
    check_limit(text.count(separator), MAX_CELLS, "cells")
    check_limit(max(line.count(separator) for line in text.split("\n")), MAX_COLUMNS, "columns")
    return _rows(text, separator, strict=True), separator


def _rows(text: str, separator: str, strict: bool = False) -> list[Row]:
    lines = io.StringIO(text)
    rows = enumerate(map(_words, lines), 1) if separator == SPACE else csv_rows(lines, separator, strict)
    return [Row(f"line {number}", cells) for number, cells in rows if cells]


def _words(line: str) -> list[str]:
    """A path runs to its video's suffix, whatever spaces it has. Otherwise quotes keep words together."""
    line = line.strip()
    path = _PATH.match(line[:_LONGEST_LINE])
    words = [quoted or bare for quoted, bare in _WORD.findall(line, path.end() if path else 0)]
    return trimmed([path[1], *words] if path else words)


def _json_rows(text: str) -> Iterator[Row]:
    """Numbers stay as they are written."""
    check_limit(sum(map(text.count, ",:[{")), MAX_CELLS, "cells")
    text, commas = _BETWEEN_RECORDS.subn(r"\g<0>,", text, MAX_ROWS)
    check_limit(commas + 1, MAX_ROWS, "records")
    decoder = json.JSONDecoder(
        object_pairs_hook=without_repeats, parse_float=str, parse_int=str, parse_constant=lambda _: None
    )
    try:
        values = decoder.decode(f"[{text}]")
    except json.JSONDecodeError as error:
        raise UsageError(f"line {error.lineno}: not valid JSON ({error.msg})") from error
    records = list(islice(_records(values[0] if len(values) == 1 else values), MAX_ROWS + 1))
    check_limit(len(records), MAX_ROWS, "records")
    keys = list({key: None for record in records if isinstance(record, dict) for key in record})
    check_limit(max([len(keys), *map(len, map(_as_list, records))]), MAX_COLUMNS, "columns")
    check_limit(len(keys) * len(records), MAX_CELLS, "cells")
    yield Row("keys", trimmed(keys))
    for number, record in enumerate(records, 1):
        cells = map(record.get, keys) if isinstance(record, dict) else _as_list(record)
        texts = [cell or "" if isinstance(cell, str | None) else json.dumps(cell, ensure_ascii=False) for cell in cells]
        yield Row(f"record {number}", trimmed(texts))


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
