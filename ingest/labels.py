"""Reading lists of videos and their classes, as spreadsheets save them and as data sets ship them."""

import csv
import io
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from tubegraph.core.errors import UsageError
from tubegraph.core.names import composed
from tubegraph.ingest.folders import VIDEO_SUFFIXES

CLASS_INDEX = "classInd.txt"  # UCF101's names for the numbers in its lists

# Column titles, without their case and punctuation. The first that a header has is taken.
_VIDEO_TITLES = ("path", "filepath", "videopath", "file", "filename", "videofile", "video", "videoname", "clip")
_VIDEO_TITLES_LAST = ("clipname", "youtubeid", "videoid", "clipid", "name", "id")
_CLASS_TITLES = ("classname", "labelname", "actionname", "label", "class", "action", "activity", "category")
_PLURAL_TITLES = ("labels", "classes", "actions", "activities", "categories")
_NUMBER_TITLES = ("classid", "labelid", "actionid")

_SUFFIX = "|".join(re.escape(suffix) for suffix in sorted(VIDEO_SUFFIXES))
_PATH_THEN_CLASS = re.compile(rf"(.*(?:{_SUFFIX}))(?:\s+(.*))?", re.IGNORECASE)


@dataclass(frozen=True)
class Listed:
    """One line of a list. `names` are what its video may be called, the most exact first."""

    line: int
    names: tuple[str, ...]
    labels: tuple[str, ...]


@dataclass(frozen=True)
class _Row:
    line: int
    cells: list[str]

    def at(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""


def read_labels(path: Path) -> list[Listed]:
    """The lines of a label list. One that gives no class has no labels."""
    lines = _parse(_read_text(path), path)
    spellings: dict[str, tuple[str, int]] = {}
    for listed in lines:
        for label in listed.labels:
            first, line = spellings.setdefault(label.casefold(), (label, listed.line))
            if label != first:
                raise UsageError(
                    f"{path}, lines {line} and {listed.line}: the classes {first!r} and {label!r} differ only in case; "
                    "spell them alike, or rename one"
                )
    return lines


def _parse(text: str, path: Path) -> list[Listed]:
    tables = [_rows(text, delimiter, path) for delimiter in "\t;,"]
    for rows in tables:
        for place, row in enumerate(rows):
            if listed := _under_header(row, rows[place + 1 :], path):
                return listed
    # The delimiter is the one that ends the most file names, or failing that divides the most lines.
    rows = max(
        [*tables, _spaced_rows(text)],
        key=lambda rows: (sum(any(map(_is_video, row.cells)) for row in rows), sum(len(row.cells) > 1 for row in rows)),
    )
    if not rows:
        raise UsageError(f"{path} lists no videos")
    return _without_header(rows, path)


def _read_text(path: Path) -> str:
    try:
        return composed(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise UsageError(f"cannot read the label list {path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise UsageError(f"{path} is not UTF-8 text; save it as CSV UTF-8") from error


def _rows(text: str, delimiter: str, path: Path) -> list[_Row]:
    """The rows that have content, without the empty cells at their ends."""
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    rows, line = [], 1
    try:
        for cells in reader:
            cells = [cell.strip() for cell in cells]
            while cells and not cells[-1]:
                cells.pop()
            if cells:
                rows.append(_Row(line, cells))
            line = reader.line_num + 1
    except csv.Error as error:
        raise UsageError(f"{path}, line {line}: {error}; is a quote left open?") from error
    return rows


def _spaced_rows(text: str) -> list[_Row]:
    """Lines of a path, spaces and a class. A path ends with its video's suffix, or else at the last space."""
    rows = []
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        quoted = re.fullmatch(r'"([^"]+)"\s+(.*)', line)
        found = quoted or _PATH_THEN_CLASS.fullmatch(line)
        cells = [cell for cell in found.groups() if cell] if found else line.rsplit(maxsplit=1)
        if len(cells) == 2 and re.fullmatch(r"\d+(\s+\d+)+", cells[1]):  # such as a frame count, then a class
            cells = [cells[0], *cells[1].split()]
        if cells:
            rows.append(_Row(number, [re.sub(r'^"(.*)"$', r"\1", cell) for cell in cells]))
    return rows


def _under_header(header: _Row, rows: Sequence[_Row], path: Path) -> list[Listed]:
    """The rows as this header describes them, or nothing if it is no header."""
    if len(header.cells) < 2 or any(map(_is_video, header.cells)):
        return []
    titles = [re.sub(r"[\W_]", "", cell.casefold()) for cell in header.cells]
    videos = [titles.index(title) for title in _VIDEO_TITLES + _VIDEO_TITLES_LAST if title in titles]
    stems = [title.rstrip("0123456789") for title in titles]  # label1, label2, ...
    kind = next((title for title in _CLASS_TITLES + _PLURAL_TITLES + _NUMBER_TITLES if title in stems), None)
    if not videos or kind is None:
        return []
    if not rows:
        raise UsageError(f"{path} lists no videos")
    span = [titles.index(title) for title in ("timestart", "timeend") if title in titles]
    listed = []
    for row in rows:
        if row.cells == header.cells:  # lists that were joined
            continue
        if len(row.cells) > len(titles) and stems[-1] == kind:
            raise UsageError(
                f"{path}, line {row.line}: more cells than the header has; "
                "give each class a line of its own, and quote text that contains the separator"
            )
        labels = [row.at(column) for column, stem in enumerate(stems) if stem == kind]
        if kind in _PLURAL_TITLES:
            labels = [label.strip() for cell in labels for label in re.split(r"[,;|]", cell)]
        names = [row.at(videos[0])]
        seconds = [re.sub(r"[.,]00?$|[.,\s](?=\d{3})", "", row.at(column)) for column in span]
        if names[0] and len(seconds) == 2:  # how Kinetics names its clips
            names.insert(0, "_".join([names[0], *(second.zfill(6) for second in seconds)]))
        listed.append(_listed(row, names, labels, path))
    return listed


def _without_header(rows: Sequence[_Row], path: Path) -> list[Listed]:
    """Rows of a path and a class, in either order, or of a path alone, whose folder is its class."""
    places = [place for place, row in enumerate(rows) if any(map(_is_video, row.cells))]
    # What comes before the first file name is a title, or a header in other words.
    rows = [row for row in rows[places[0] if places else 0 :] if not _is_comment(row)]
    first = rows[0].cells if rows else []
    video = next((column for column, cell in enumerate(first) if _is_video(cell)), 0)
    classes = [[cell for column, cell in enumerate(row.cells) if column != video and cell] for row in rows]
    # Cells that only some rows fill are further classes. Columns that all fill could be anything.
    if rows and all(len(labels) > 1 for labels in classes):
        raise UsageError(
            f"{path}, line {rows[0].line}: cannot tell which column is the class; "
            "add a header that names the columns `path` and `label`"
        )
    if not any(classes):
        folders = [PurePosixPath(row.at(video).replace("\\", "/")).parent.name for row in rows]
        classes = [[folder] for folder in folders]
    elif (index := path.with_name(CLASS_INDEX)).is_file():
        names = dict(line.split(maxsplit=1) for line in _read_text(index).split("\n") if len(line.split()) > 1)
        classes = [[names.get(label, label).strip() for label in labels] for labels in classes]
    return [_listed(row, [row.at(video)], labels, path) for row, labels in zip(rows, classes, strict=True)]


def _listed(row: _Row, names: Sequence[str], labels: Sequence[str], path: Path) -> Listed:
    if any("\n" in text for text in (*names, *labels)):
        raise UsageError(f"{path}, line {row.line}: a path or class runs over several lines; is a quote left open?")
    for label in labels:
        if re.search(r"[\x00-\x1f]", label):
            raise UsageError(f"{path}, line {row.line}: the class {label!r} has a control character")
    return Listed(row.line, tuple(names), tuple(filter(None, labels)))


def _is_video(cell: str) -> bool:
    return f".{cell.rpartition('.')[2].lower()}" in VIDEO_SUFFIXES and "." in cell


def _is_comment(row: _Row) -> bool:
    return row.cells[0].startswith("# ") or (row.cells[0].startswith("#") and not any(map(_is_video, row.cells)))
