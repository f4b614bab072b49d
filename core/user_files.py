"""Reading the files that users give, within limits.

A refusal says only what is wrong. Its caller puts the file, the line or the video in front, with `naming`.
"""

import csv
import io
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from importlib.resources.abc import Traversable
from typing import Any

from tubegraph.core.errors import TubegraphError, UsageError
from tubegraph.core.names import quoted

MEGABYTE = 10**6


@contextmanager
def naming(place: object, kind: type[TubegraphError] = UsageError) -> Iterator[None]:
    """Put the place of the fault in front of a refusal."""
    try:
        yield
    except kind as error:
        raise kind(f"{place}: {error}") from None


def check_limit(count: float, limit: int, what: str) -> None:
    if count > limit:
        raise UsageError(f"it is past the limit of {limit:,} {what}; give it in parts")


def read_bytes(file: Traversable, megabytes: int | None) -> bytes:
    """The content of a file on disk or in a zip. Only as much is read as shows that it is too large."""
    try:
        with file.open("rb") as opened:
            content = opened.read(megabytes * MEGABYTE + 1 if megabytes else -1)
    except OSError as error:
        raise UsageError(f"it cannot be read: {error.strerror or error}") from None
    if megabytes:
        check_limit(len(content) / MEGABYTE, megabytes, "MB")
    return content


def read_text(file: Traversable, megabytes: int) -> str:
    try:
        return io.TextIOWrapper(io.BytesIO(read_bytes(file, megabytes)), "utf-8-sig").read()
    except UnicodeDecodeError:
        raise UsageError('it is not UTF-8 text; save it as UTF-8, or in a spreadsheet as "CSV UTF-8"') from None


def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """A JSON object, which must not have a key twice: the second would silently win."""
    fields = dict(pairs)
    if len(fields) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise UsageError(f"{quoted(key)} stands twice; make one entry of them")
    return fields


def csv_rows(lines: Iterable[str], separator: str, strict: bool = False) -> Iterator[tuple[int, list[str]]]:
    """The first line and the trimmed cells of each row that has content. `strict` refuses wrong quotes."""
    reader, line = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict), 1
    try:
        for cells in map(trimmed, reader):
            if cells:
                yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise UsageError(f"line {line}: {error}; is a quote left open?") from None


def trimmed(row: list[str]) -> list[str]:
    """A table's row without the spaces around its cells, and the empty cells at its end."""
    cells = list(map(str.strip, row))
    while cells and not cells[-1]:
        cells.pop()
    return cells
