"""The files of an import, in folders and zips: finding them, and reading their text and tables within the limits."""

import csv
import math
import re
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import TypeAlias, cast

from tubegraph.core.errors import UsageError
from tubegraph.core.names import quoted
from tubegraph.ingest.tables import trimmed

File: TypeAlias = Path | zipfile.Path
SUFFIXES = (".xml", ".json", ".txt", ".csv")
MEGABYTE = 2**20
# What each limit counts, and its value. docs/formats.md lists them.
LIMITS = {
    "MB of annotations": 512,
    "files": 200_000,
    "MB": 128,
    "rows": 2_000_000,
    "XML tags": 2_000_000,
    "JSON objects and lists": 2_000_000,
    "values": 10_000_000,
    "tracks in one video": 20_000,
    "boxes": 10_000_000,
}
# Counted before a file is parsed, since a short text can stand for very many objects.
_SIGNS = {
    ".xml": {"XML tags": "<", "values": "="},
    ".json": {"JSON objects and lists": "[{", "values": ","},
}
_TABLE_SIGNS = {"rows": "\n", "values": ",;\t"}
# But not 1,234, which may be a thousand.
_DECIMAL_COMMA = re.compile(r"-?(?![1-9]\d{0,2},\d{3}$)\d+,\d+")


def check_limit(what: str, count: float, where: object) -> None:
    if count > LIMITS[what]:
        raise UsageError(f"{where} has more than {LIMITS[what]:,} {what}, the limit of an import. Give it in parts.")


def find_files(root: Path, archives: ExitStack) -> list[File]:
    """A file itself, or those in a folder or zip that may hold annotations. `archives` keeps the zips open."""
    files, total = [], 0
    for path in _walk(root, set()) if root.is_dir() else [root]:
        for file, size in _members(path, archives):
            files.append(file)
            total += size
            check_limit("MB", size / MEGABYTE, file)
            check_limit("MB of annotations", total / MEGABYTE, root)
            check_limit("files", len(files), root)
    return files


def _walk(folder: Path, seen: set[Path]) -> Iterator[Path]:
    seen.add(folder.resolve())
    for path in sorted(path for path in folder.iterdir() if not _is_litter(path.name)):
        if path.suffix.lower() in (*SUFFIXES, ".zip") and path.is_file():
            yield path
        elif path.is_dir() and path.resolve() not in seen:
            yield from _walk(path, seen)


def _members(path: Path, archives: ExitStack) -> Iterator[tuple[File, int]]:
    if path.suffix.lower() != ".zip":
        yield path, path.stat().st_size
        return
    archive = zipfile.Path(archives.enter_context(zipfile.ZipFile(path)))
    for member in archive.root.infolist():
        if member.filename.lower().endswith(SUFFIXES) and not any(map(_is_litter, member.filename.split("/"))):
            # Python unpacks the other methods without a bound on the size.
            if member.flag_bits & 1 or member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise UsageError(f"{path} is encrypted or packed by a rare method. Unpack it first.")
            yield zipfile.Path(archive.root, member.filename), member.file_size


def _is_litter(name: str) -> bool:
    return name.startswith(".") or name in ("__MACOSX", "seqmaps")


def folder_of(file: File) -> File:
    """Its parent, inside the zip or on disk."""
    return cast(File, file.parent)


def start_of(file: File) -> str:
    """Enough of the text to tell its format."""
    with file.open("r", encoding="utf-8-sig", errors="replace") as opened:
        return opened.read(4096).lstrip()


def read_text(file: File) -> str:
    try:
        with file.open("r", encoding="utf-8-sig") as opened:
            text = opened.read(LIMITS["MB"] * MEGABYTE + 1)
    except UnicodeDecodeError as error:
        raise UsageError(f"{file} is not UTF-8 text. Save it as UTF-8.") from error
    check_limit("MB", len(text) / MEGABYTE, file)
    for what, signs in _SIGNS.get(file.suffix.lower(), _TABLE_SIGNS).items():
        check_limit(what, sum(map(text.count, signs)), file)
    return text


def split_rows(text: str, file: File) -> Iterator[tuple[str, list[str]]]:
    """The place and the cells of each row that has content. Commas, semicolons, tabs or spaces part the cells."""
    sample = [line for line in text[:4096].split("\n") if re.search(r"\d", line)] or [""]
    middle = sample[len(sample) // 2]
    delimiter = next((sign for sign in ";\t|," if middle.count(sign) > 1), "," if "," in middle else " ")
    if delimiter in " |":
        check_limit("values", text.count(delimiter), file)
    rows, name = csv.reader(text.split("\n"), delimiter=delimiter, skipinitialspace=True), str(file)
    try:
        for cells in map(trimmed, rows):
            if delimiter == ";":
                cells = [cell.replace(",", ".") if _DECIMAL_COMMA.fullmatch(cell) else cell for cell in cells]
            if cells and not re.match("#( |$)", cells[0]):
                yield f"{name}, line {rows.line_num}", cells
    except csv.Error as error:
        raise UsageError(f"{file}, line {rows.line_num}: {error}.") from error


def read_table(file: File, columns: dict[str, str]) -> Iterator[tuple[str, list[str]]]:
    """The rows below a title and a header, if there are any. `columns` has a pattern for each name in the header."""
    begun = False
    for where, cells in split_rows(read_text(file), file):
        begun = begun or (len(cells) > 1 and bool(re.match(r"[-+]?\d", cells[1])))
        if begun:
            yield where, cells
        elif len(cells) >= len(columns) and not _is_header(cells, list(columns.values())):
            raise UsageError(f"{where}: the columns are not {', '.join(columns)}, in this order.")


def _is_header(cells: Sequence[str], patterns: Sequence[str]) -> bool:
    names = (re.sub(r"\(.*\)|[\W_]", "", cell.lower()) for cell in cells)
    return all(map(re.fullmatch, patterns, names))


def number(text: str | float, where: object) -> float:
    try:
        value = float(text)
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise UsageError(f"{where}: {quoted(text)} is not a number such as 12.5.")
    return value


def whole_number(text: str | float, where: object) -> int:
    value = number(text, where)
    if not value.is_integer() or abs(value) >= 2**31:
        raise UsageError(f"{where}: {quoted(text)} is not a whole number below 2^31.")
    return int(value)
