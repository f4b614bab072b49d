"""The files of an import, in folders and zips: finding them, and reading their text and tables within the limits."""

import re
import zipfile
from array import array
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import ExitStack
from functools import lru_cache
from pathlib import Path
from typing import TypeAlias, TypeVar, cast

import numpy as np

from tubegraph.core import user_files
from tubegraph.core.arrays import Floats, Ints
from tubegraph.core.errors import UsageError
from tubegraph.core.names import quoted
from tubegraph.core.tube_checks import LARGEST
from tubegraph.core.user_files import MEGABYTE, check_limit, csv_rows, naming

File: TypeAlias = Path | zipfile.Path
Key = TypeVar("Key", bound=Hashable)
SUFFIXES = (".xml", ".json", ".txt", ".csv")
# docs/formats.md lists the limits.
FILE_MB, IMPORT_MB, MOST_FILES = 128, 512, 200_000
MOST_PARTS, MOST_VALUES, MOST_TRACKS, MOST_BOXES = 2_000_000, 10_000_000, 20_000, 10_000_000
# A file's parts, and the signs that count them and its values. A short text can stand for very many objects.
_SIGNS = {".xml": ("XML tags", "<", "="), ".json": ("JSON objects and lists", "[{", ",")}
_TABLE_SIGNS = "rows", "\n", ",;\t"
# But not 1,234, which may be a thousand.
_DECIMAL_COMMA = re.compile(r"-?(?![1-9]\d{0,2},\d{3}$)\d+,\d+")


def find_files(root: Path, archives: ExitStack) -> list[File]:
    """A file itself, or those in a folder or zip that may hold annotations. `archives` keeps the zips open."""
    files, total = [], 0
    for path in _walk(root, set()) if root.is_dir() else [root]:
        for file, size in _members(path, archives):
            files.append(file)
            total += size
            with naming(file):
                check_limit(size / MEGABYTE, FILE_MB, "MB")
            with naming(root):
                check_limit(total / MEGABYTE, IMPORT_MB, "MB of annotations")
                check_limit(len(files), MOST_FILES, "files")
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
    """The text, if it is within the limits, which are checked before it is parsed."""
    text = user_files.read_text(file, FILE_MB)
    parts, part_signs, value_signs = _SIGNS.get(file.suffix.lower(), _TABLE_SIGNS)
    check_limit(sum(map(text.count, part_signs)), MOST_PARTS, parts)
    check_limit(sum(map(text.count, value_signs)), MOST_VALUES, "values")
    return text


def text_beside(file: File, name: str) -> str:
    """Of the file of this name in the same folder; empty if there is none."""
    with naming(name):
        return read_text(sibling) if (sibling := folder_of(file) / name).is_file() else ""


def split_rows(text: str) -> Iterator[tuple[int, list[str]]]:
    """The line and the cells of each row that has content. Commas, semicolons, tabs or spaces part the cells."""
    sample = [line for line in text[:4096].split("\n") if re.search(r"\d", line)] or [""]
    middle = sample[len(sample) // 2]
    delimiter = next((sign for sign in ";\t|," if middle.count(sign) > 1), "," if "," in middle else " ")
    check_limit(text.count(delimiter), MOST_VALUES, "values")
    for line, cells in csv_rows(text.split("\n"), delimiter):
        if delimiter == ";":
            cells = [cell.replace(",", ".") if _DECIMAL_COMMA.fullmatch(cell) else cell for cell in cells]
        if cells[0][:2] not in ("#", "# "):
            yield line, cells


def read_boxes(
    file: File, columns: dict[str, str], parse: Callable[[list[str]], tuple[str, Key, list[float]] | None]
) -> dict[str, dict[Key, Floats]]:
    """A table's rows of time and corners, by video and track. A title and a header are passed over.

    Args:
        columns: A pattern for each title in the header.
        parse: Gives the video, the track and the row that some cells stand for, if they stand for a box.
    """
    videos: dict[str, dict[Key, array[float]]] = defaultdict(dict)
    begun = False
    for line, cells in split_rows(read_text(file)):
        try:  # `naming` would double the time of a large file
            if not (begun := begun or begins_boxes(cells)):
                titles = (re.sub(r"\(.*\)|[\W_]", "", cell.lower()) for cell in cells)
                if len(cells) >= len(columns) and not all(map(re.fullmatch, columns.values(), titles)):
                    raise UsageError(f"the columns are not {', '.join(columns)}, in this order")
            elif box := parse(cells):
                video, track, row = box
                if track not in (tracks := videos[video]):
                    tracks[track] = array("d")
                    check_tracks(len(tracks))
                tracks[track].fromlist(row)
        except UsageError as error:
            raise UsageError(f"line {line}: {error}") from None
    return {video: {key: np.reshape(rows, (-1, 5)) for key, rows in own.items()} for video, own in videos.items()}


def begins_boxes(cells: list[str]) -> bool:
    """In a row of boxes, unlike a title or a header, the second cell is a number."""
    return len(cells) > 1 and bool(re.match(r"[-+]?\d", cells[1]))


def check_tracks(count: int) -> None:
    check_limit(count, MOST_TRACKS, "tracks in one video")


def number(text: str | float) -> float:
    try:
        if -LARGEST < (value := float(text)) < LARGEST:
            return value
    except ValueError:
        pass
    raise UsageError(f"{quoted(text)} is not a number such as 12.5")


@lru_cache(4096)  # frames, ids and classes recur
def whole_number(text: str | float) -> int:
    if not (value := number(text)).is_integer() or abs(value) >= 2**31:
        raise UsageError(f"{quoted(text)} is not a whole number below 2^31")
    return int(value)


def numbers(texts: Iterable[str | float]) -> Floats:
    return np.fromiter(map(number, texts), float)


def whole_numbers(texts: Iterable[str | float]) -> Ints:
    return np.fromiter(map(whole_number, texts), int)
