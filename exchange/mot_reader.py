"""Reading MOT tracks: `frame, id, left, top, width, height`, then any further columns."""

import configparser
from collections import defaultdict
from collections.abc import Sequence

from tubegraph.core.errors import TubegraphError
from tubegraph.exchange.reading import (
    Context,
    File,
    Found,
    Labelled,
    folder_of,
    number,
    read_table,
    read_text,
    tube_from,
    whole_number,
)

_COLUMNS = "frame, id, left, top, width, height"


def read_mot(files: Sequence[File], context: Context) -> Found:
    for file in files:
        tracks = read_tracks(file)
        # An empty file is what a failed run leaves, too. Only in a whole sequence does it mean "no action here".
        if not tracks and file.name != "gt.txt":
            raise TubegraphError(f"{file} holds no boxes.")
        yield context.finder.find(_names(file, context), file), tracks


def _names(file: File, context: Context) -> list[str]:
    if file.name != "gt.txt":
        return context.names_of(file)
    folder = folder_of(file)
    sequence = folder_of(folder) if folder.name == "gt" else folder
    # Sequences lie in `train` and `test` as often as in the folder of their class.
    names = [name.removeprefix("train/").removeprefix("test/") for name in context.names_of(sequence)]
    if (sequence / "seqinfo.ini").is_file():
        info = configparser.ConfigParser(interpolation=None)
        try:
            info.read_string(read_text(sequence / "seqinfo.ini"))
        except configparser.Error as error:
            raise TubegraphError(f"{sequence / 'seqinfo.ini'} is not an INI file.") from error
        names.append(info.get("Sequence", "name", fallback=""))
    return names


def read_tracks(file: File) -> list[Labelled]:
    """The tracks of one video, with their classes if a labels.txt lies beside the file."""
    label_file = folder_of(file) / "labels.txt"
    labels = [line.strip() for line in read_text(label_file).strip().split("\n")] if label_file.is_file() else []
    tracks: dict[tuple[int, str | None], list[list[float]]] = defaultdict(list)
    for place, (where, cells) in enumerate(read_table(file)):
        if len(cells) < 6:
            raise TubegraphError(f"{where}: MOT needs the columns {_COLUMNS}.")
        if place == 0 and cells[0].lower().lstrip("<#").startswith("frame"):
            if not ("w" in cells[4].lower() and "h" in cells[5].lower()):
                raise TubegraphError(f"{where}: the columns are not {_COLUMNS}.")
            continue
        frame, track = whole_number(cells[0], where), whole_number(cells[1], where)
        left, top, width, height = (number(cell, where) for cell in cells[2:6])
        if frame < 1:
            raise TubegraphError(f"{where}: frame {frame}, but MOT counts frames from 1.")
        if track < 0:
            raise TubegraphError(f"{where}: id {track} marks a single detection. Link them with a tracker first.")
        # In ground truth the seventh column is 0 for "ignore"; elsewhere it is a score.
        if len(cells) > 6 and (file.name == "gt.txt" or len(cells) == 9) and number(cells[6], where) == 0:
            continue
        tracks[track, _label(cells, labels, where)].append([frame - 1, left, top, left + width, top + height])
    tubes = [(label, tube_from(rows, f"{file}: track {track}")) for (track, label), rows in tracks.items()]
    if tubes and max(tube.boxes.max() for _, tube in tubes) < 2:
        raise TubegraphError(f"{file}: the boxes are shares of the picture, but MOT needs pixels.")
    return tubes


def _label(cells: list[str], labels: list[str], where: str) -> str | None:
    if not labels or len(cells) < 8 or (index := whole_number(cells[7], where)) == -1:
        return None
    if not 1 <= index <= len(labels):
        raise TubegraphError(f"{where}: class {index}, but labels.txt names the classes 1 to {len(labels)}.")
    return labels[index - 1]
