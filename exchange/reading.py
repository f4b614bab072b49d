"""What the readers of all formats share: files in folders or zips, tables of text, and the checks on a tube."""

import csv
import math
import re
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias, cast

import numpy as np

from tubegraph.core import geometry
from tubegraph.core.errors import TubegraphError
from tubegraph.core.records import VideoInfo
from tubegraph.core.tube import Tube
from tubegraph.exchange.naming import VideoFinder

File: TypeAlias = Path | zipfile.Path
Labelled: TypeAlias = tuple[str | None, Tube]
Found: TypeAlias = Iterator[tuple[str, list[Labelled]]]


@dataclass(frozen=True)
class Context:
    """What a reader may ask about a file's surroundings.

    Attributes:
        root: What the user named: the file itself, or a folder or zip that holds it.
    """

    root: Path
    videos: Mapping[str, VideoInfo]
    finder: VideoFinder

    def names_of(self, file: File) -> list[str]:
        """What a file's place says of its video: its path, and the name of its zip."""
        place = Path(str(file))
        names = [place.with_suffix("") if place.suffix.lower() in (".txt", ".csv", ".xml") else place]
        names += [parent.with_suffix("") for parent in place.parents if parent.suffix.lower() == ".zip"]
        if names[0].name == "annotations":
            names[0] = names[0].parent
        below = [name.relative_to(self.root) if self.root in name.parents else name.absolute() for name in names]
        return [_without_download_marks(name).as_posix() for name in below]


def _without_download_marks(name: Path) -> Path:
    """CVAT names a download `task_NAME_annotations_TIME_FORMAT`."""
    marked = re.fullmatch(r"task_(.+?)(?:_annotations|_dataset)?[-_]\d{4}(?:_\d\d){5}.*", name.name)
    return name.with_name(marked[1]) if marked else name


def folder_of(file: File) -> File:
    """Its parent, inside the zip or on disk."""
    return cast(File, file.parent)


def read_text(file: File) -> str:
    try:
        return file.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise TubegraphError(f"{file} is not UTF-8 text. Save it as UTF-8.") from error


def read_table(file: File) -> Iterator[tuple[str, list[str]]]:
    """The place and the cells of each row that has content. Commas, semicolons, tabs or spaces part the cells."""
    lines = [(number, line.strip()) for number, line in enumerate(read_text(file).split("\n"), 1)]
    lines = [(number, line) for number, line in lines if line.strip(',;" \t') and not line.startswith("# ")]
    delimiter = next((sign for sign in ";\t," if lines and lines[-1][1].count(sign) > 1), None)
    for number, line in lines:
        try:
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True)) if delimiter else line.split()
        except csv.Error as error:
            raise TubegraphError(f"{file}, line {number}: {error}.") from error
        while cells and not cells[-1].strip():
            cells.pop()
        yield f"{file}, line {number}", [cell.strip() for cell in cells]


def number(text: str | float, where: object) -> float:
    try:
        value = float(text)
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise TubegraphError(f"{where}: '{str(text)[:40]}' is not a number such as 12.5.")
    return value


def whole_number(text: str | float, where: object) -> int:
    value = number(text, where)
    if not value.is_integer() or abs(value) >= 2**31:
        raise TubegraphError(f"{where}: '{text}' is not a whole number below 2^31.")
    return int(value)


def tube_from(rows: Sequence[Sequence[float]], where: object) -> Tube:
    """Rows of frame, x1, y1, x2, y2 as a tube, if each frame has one box with its corners in order."""
    tube = Tube.from_rows(rows)
    if not np.diff(tube.frames).all():
        raise TubegraphError(f"{where} has two boxes on frame {tube.frames[np.diff(tube.frames).argmin()]} (from 0).")
    if (geometry.extent(tube.boxes) < 0).any():
        raise TubegraphError(f"{where} has a box of negative width or height.")
    return tube


def check_frames(first: int, last: int, info: VideoInfo, where: object) -> None:
    if first < 0 or last >= info.frames:
        frame = first if first < 0 else last
        raise TubegraphError(f"{where} has a box on frame {frame} (from 0), but the video has {info.frames} frames.")


def inside(tube: Tube, info: VideoInfo) -> Tube | None:
    """The part of a tube that lies in the picture, to a hundredth of a pixel."""
    boxes = tube.boxes.astype(np.float64).clip(0, [info.width, info.height] * 2).round(2)
    seen = geometry.area(boxes) > 0
    return Tube(tube.frames[seen], boxes[seen]) if seen.any() else None


def turned(box: Sequence[float], degrees: float, pivot: Sequence[float]) -> list[float]:
    """The upright box around one that is turned clockwise about `pivot`."""
    if not degrees % 360:
        return list(box)
    corners = np.array([complex(x, y) for x in box[0::2] for y in box[1::2]]) - complex(*pivot)
    corners = corners * np.exp(1j * np.radians(degrees)) + complex(*pivot)
    return [corners.real.min(), corners.imag.min(), corners.real.max(), corners.imag.max()]
