"""Checking that what a label list seems to give as classes is what its author meant."""

import re
import unicodedata
from dataclasses import dataclass, replace
from pathlib import Path

from tubegraph.core.errors import UsageError
from tubegraph.ingest.columns import WAY_OUT
from tubegraph.ingest.tables import read_text

CLASS_INDEX = "classInd.txt"  # UCF101's names for the numbers in its lists

_SPLIT = re.compile(r"(train(ing)?|val(id|idation)?|test(ing)?|dev|eval|holdout|split|fold)[-_ ]?\d*", re.IGNORECASE)
# What is no part of a class's name. The less a list says of its columns, the more is in doubt.
_ODD = r"\s\d[\d.:]*[-\s]+\d[\d.:]*(;|$)|^[{[][\"'{[]"  # two times, or nested JSON
# Also another separator, a comment, a measure, a file, an address, or quotes.
_ODD_WITHOUT_HEADER = _ODD + r"|[,;|]|\s#|^(?!\d+$)[-+\d\s.:/%]+(x\d+)?$|\w\.[a-z]\w{1,3}$|://|^'.*'$"
_ODD_BETWEEN_SPACES = _ODD_WITHOUT_HEADER + rf"|^\S*[\d:=>]\s|^[\W_]+\s|\s(?!\(?[^\W\d_])|\s{_SPLIT.pattern}$"


@dataclass(frozen=True, slots=True)
class Listed:
    """One row of a list.

    Attributes:
        where: Such as "line 3".
        name: The video, as it is written.
        found: The ids that the name can mean.
        span: The start and the end in seconds, if the row has them.
    """

    where: str
    name: str
    found: list[str]
    labels: list[str]
    span: tuple[float, float] | None


def is_split(name: str) -> bool:
    """Whether this names a part of a data set, such as `train`."""
    return bool(_SPLIT.fullmatch(name))


def folder_class(row: Listed, path: Path) -> list[str]:
    """The class of a row that gives none: the folder that its video is in."""
    folders = _folders(row.name.replace("\\", "/"))
    if len(folders) != 1:
        folders = _folders(row.found[0]) if row.found else []
    if len(folders) > 1:
        raise UsageError(f"{path}, {row.where}: its class could be {folders[0]} or {folders[1]}; add a column `label`")
    return folders


def check_spellings(rows: list[Listed], path: Path) -> None:
    """Refuse one class that is spelled in two ways."""
    seen: dict[str, tuple[str, Listed]] = {}
    for label, row in _first_rows(rows).items():
        letters = unicodedata.normalize("NFKC", label).casefold()
        other, before = seen.setdefault(re.sub(r"(?<=\w)[-_ ]+(?=\w)|['\u2019\x22“”]|\.0*$", "", letters), (label, row))
        if other != label:
            raise UsageError(
                f"{path}, {before.where} and {row.where}: the classes {other!r} and {label!r} differ only in case or "
                "punctuation; spell them alike, or rename one"
            )


def checked_guess(rows: list[Listed], path: Path, headed: bool, spaced: bool) -> list[Listed]:
    """The rows of a list whose columns the user did not name, or a refusal if their classes look like something else.

    Without a header, numbers become the names of a class index beside the list.
    """
    labels = _first_rows(rows)
    odd = re.compile(_ODD_BETWEEN_SPACES if spaced else _ODD if headed else _ODD_WITHOUT_HEADER, re.IGNORECASE)
    for label, row in labels.items():
        first = re.split(r"\s*[,;|]|\s" if spaced else r"\s*[,;|]", label)[0]
        if odd.search(label) or (first != label and first in labels):
            raise _doubt(path, row, f"{label!r} seems to be more, or less, than the name of one class")
    if 2 * len(splits := list(filter(is_split, labels))) > len(labels):
        raise _doubt(path, rows[0], f"{', '.join(splits[:3])} seems to be a split and no class")
    if headed or not any(map(str.isdecimal, labels)):
        return rows
    _check_counts(rows, path)
    if (index := path.with_name(CLASS_INDEX)).is_file():
        return _named(rows, path, index)
    if all(map(str.isdecimal, labels)):
        _check_numbers(rows, path)
    return rows


def _check_counts(rows: list[Listed], path: Path) -> None:
    """Several numbers are classes only if rows differ in how many they have, and the first is no count of frames."""
    numbers = [list(map(float, row.labels)) for row in rows if row.labels and all(map(str.isdecimal, row.labels))]
    several = all(len(each) > 1 for each in numbers)
    if several and (len(set(map(len, numbers))) == 1 or all(each[0] > max(each[1:]) for each in numbers)):
        raise _doubt(path, rows[0], "cannot tell which column is the class")


def _check_numbers(rows: list[Listed], path: Path) -> None:
    """Numbers may be splits, as in HMDB51, or lengths. Where videos are in folders, each must stand for a folder."""
    label_of: dict[str, str] = {}
    folder_of: dict[str, str] = {}
    single = [row for row in rows if len(row.labels) == 1]
    for row in single:
        for folder in _folders(row.found[0])[-1:] if row.found else []:
            label = row.labels[0]
            if label_of.setdefault(folder, label) != label or folder_of.setdefault(label, folder) != folder:
                raise _doubt(path, row, f"the number {label} cuts across the folders, so it may be no class")
    if "split" in path.stem.casefold() and len(label_of) < 2 and {row.labels[0] for row in single} <= {"0", "1", "2"}:
        raise _doubt(path, rows[0], "by the name of the list, its numbers may be splits and no classes")


def _named(rows: list[Listed], path: Path, index: Path) -> list[Listed]:
    text = unicodedata.normalize("NFC", read_text(index))
    names = {number: " ".join(name.split()) for number, name in re.findall(r"(?m)^\W?(\d+)[ \t,;]+(\S.*)", text)}
    classes, named = set(names.values()), []
    for row in rows:
        labels = [names.get(label, label) for label in row.labels]
        folders = classes.intersection(_folders(row.found[0] if row.found else "") + _folders(row.name))
        if any(label.isdecimal() and label not in names for label in row.labels) or (
            labels and folders and folders.isdisjoint(labels)
        ):
            raise UsageError(
                f"{path}, {row.where}: {row.name} has the number {row.labels[0]}, which does not fit {index.name}; "
                "they may count from 0 and from 1. Mend one, or take classes from folders with --columns video,-"
            )
        named.append(replace(row, labels=labels))
    return named


def _folders(name: str) -> list[str]:
    return [part for part in name.split("/")[:-1] if part.strip(".") and not is_split(part)]


def _first_rows(rows: list[Listed]) -> dict[str, Listed]:
    first: dict[str, Listed] = {}
    for row in rows:
        for label in row.labels:
            first.setdefault(label, row)
    return first


def _doubt(path: Path, row: Listed, cause: str) -> UsageError:
    return UsageError(f"{path}, {row.where}: {cause}; {WAY_OUT}")
