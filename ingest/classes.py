"""Checking that what a label list seems to give as classes is what its author meant."""

import re
import unicodedata
from pathlib import Path
from typing import NamedTuple

from tubegraph.core.names import composed
from tubegraph.core.user_files import naming, read_text
from tubegraph.ingest.columns import Table, unclear
from tubegraph.ingest.tables import MAX_MEGABYTES, SPACE

CLASS_INDEX = "classInd.txt"  # UCF101's names for the numbers in its lists

_SPLIT = re.compile(r"(train(ing)?|val(id|idation)?|test(ing)?|dev|eval|holdout|split|fold)[-_ ]?\d*", re.IGNORECASE)
_FLAGS = frozenset({"true", "false", "t", "f", "yes", "no", "y", "n"})
# What is no part of a class's name. The less a list says of its columns, the more is in doubt.
_ODD = r"\s\d[\d.:]*[-\s]+\d[\d.:]*(;|$)|^[{[][\"'{[]"  # two times, or nested JSON
# Also another separator, a comment, a measure, a file, an address, or quotes.
_ODD_WITHOUT_HEADER = _ODD + r"|[,;|]|\s#|^(?!\d+$)[-+\d\s.:/%]+(x\d+)?$|\w\.[a-z]\w{1,3}$|://|^'.*'$"
_ODD_BETWEEN_SPACES = _ODD_WITHOUT_HEADER + rf"|^\S*[\d:=>]\s|^[\W_]+\s|\s(?!\(?[^\W\d_])|\s{_SPLIT.pattern}$"


class Listed(NamedTuple):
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


def folder_class(where: str, name: str, found: list[str]) -> list[str]:
    """The class of a row that gives none: the folder that its video is in."""
    folders = _folders(name.replace("\\", "/"))
    if len(folders) != 1:
        folders = _folders(*found[:1])
    if len(folders) > 1:
        raise unclear(where, f"its class could be {folders[0]} or {folders[1]}", "add a column `label`")
    return folders


def check_spellings(rows: list[Listed]) -> None:
    """Refuse one class that is spelled in two ways."""
    seen: dict[str, str] = {}
    for label, where in (places := _first_places(rows)).items():
        letters = unicodedata.normalize("NFKC", label).casefold()
        other = seen.setdefault(re.sub(r"(?<=\w)[-_ ]+(?=\w)|['\u2019\x22“”]|\.0*$", "", letters), label)
        if other != label:
            cause = f"the classes {other!r} and {label!r} differ only in case or punctuation"
            raise unclear(f"{places[other]} and {where}", cause, "spell them alike, or rename one")


def checked_guess(rows: list[Listed], table: Table, path: Path) -> list[Listed]:
    """The rows of a list whose columns the user did not name, or a refusal if their classes look like something else.

    Without a header, numbers become the names of a class index beside the list.
    """
    labels, spaced, top = _first_places(rows), table.separator == SPACE, rows[0].where
    bare = not table.header and "label" in table.roles
    odd = re.compile(_ODD_BETWEEN_SPACES if spaced else _ODD_WITHOUT_HEADER if bare else _ODD, re.IGNORECASE)
    for label, where in labels.items():
        first = re.split(r"\s*[,;|]|\s" if spaced else r"\s*[,;|]", label)[0]
        if odd.search(label) or (first != label and first in labels):
            raise unclear(where, f"{label!r} seems to be more, or less, than the name of one class")
    if 2 * len(splits := list(filter(is_split, labels))) > len(labels):
        raise unclear(top, f"{', '.join(splits[:3])} seems to be a split and no class")
    if bare and labels and _FLAGS.issuperset(map(str.casefold, labels)):
        raise unclear(top, f"{', '.join(labels)} seems to be a flag and no class")
    if not (bare and any(map(str.isdecimal, labels))):
        return rows
    # Several numbers are classes only if rows differ in how many they have, and the first is no count of frames.
    numbers = [list(map(float, row.labels)) for row in rows if row.labels and all(map(str.isdecimal, row.labels))]
    several = all(len(each) > 1 for each in numbers)
    if several and (len(set(map(len, numbers))) == 1 or all(each[0] > max(each[1:]) for each in numbers)):
        raise unclear(top, "cannot tell which column is the class")
    if (index := path.with_name(CLASS_INDEX)).is_file():
        return _named(rows, index)
    if all(map(str.isdecimal, labels)):
        _check_numbers(rows, numbers, path)
    return rows


def _check_numbers(rows: list[Listed], numbers: list[list[float]], path: Path) -> None:
    """Lone numbers may be splits, as in HMDB51, lengths, or the rows' own numbers.

    They are classes if each stands for one of several folders, or else if they count from 0 or 1 and recur.
    """
    label_of: dict[str, str] = {}
    folder_of: dict[str, str] = {}
    for where, _, found, [label], _ in (row for row in rows if len(row.labels) == 1):
        for folder in _folders(*found[:1])[-1:]:
            if label_of.setdefault(folder, label) != label or folder_of.setdefault(label, folder) != folder:
                raise unclear(where, f"the number {label} cuts across the folders, so it may be no class")
    if len(label_of) > 1 or max(map(len, numbers)) > 1:
        return
    distinct = {number for [number] in numbers}
    if "split" in path.stem.casefold() and max(distinct) <= 2:
        raise unclear(rows[0].where, "by the name of the list, its numbers may be splits and no classes")
    if max(distinct) > len(distinct - {0}) or len(distinct) == len(numbers) > 2:
        raise unclear(rows[0].where, "its numbers have gaps or never recur, so they may be lengths or row numbers")


def _named(rows: list[Listed], index: Path) -> list[Listed]:
    with naming(index.name):
        text = composed(read_text(index, MAX_MEGABYTES))
    names = {number: " ".join(name.split()) for number, name in re.findall(r"(?m)^\W?(\d+)[ \t,;]+(\S.*)", text)}
    classes, named = set(names.values()), []
    for row in rows:
        labels = [names.get(label, label) for label in row.labels]
        folders = classes.intersection(_folders(*row.found[:1], row.name))
        unknown = any(label.isdecimal() and label not in names for label in row.labels)
        if unknown or (labels and folders and folders.isdisjoint(labels)):
            cause = f"{row.name} has the number {row.labels[0]}, which does not fit {index.name}"
            way_out = "they may count from 0 and from 1. Mend one, or take classes from folders with --columns video,-"
            raise unclear(row.where, cause, way_out)
        named.append(row._replace(labels=labels))
    return named


def _folders(*paths: str) -> list[str]:
    return [part for path in paths for part in path.split("/")[:-1] if part.strip(".") and not is_split(part)]


def _first_places(rows: list[Listed]) -> dict[str, str]:
    """Where each class first stands, in that order."""
    places: dict[str, str] = {}
    for row in rows:
        for label in row.labels:
            places.setdefault(label, row.where)
    return places
