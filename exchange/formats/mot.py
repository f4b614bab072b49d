"""MOT Challenge sequences, and trackers' files of `frame, id, left, top, width, height` with any further columns."""

import configparser
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from tubegraph.core.errors import UsageError
from tubegraph.core.tube import Tube
from tubegraph.exchange.dataset import Clip, Dataset, Layout, Stills, write_lines
from tubegraph.exchange.import_files import File, check_limit, folder_of, number, read_table, read_text, whole_number
from tubegraph.exchange.readings import Context, Labelled, Reading, misfit, scale_from, tube_from

USAGE = """\
Each video is a sequence in `train/` or `test/`. Frames and track ids count from 1. The picture's top left corner is
0, 0, as in CVAT and Datumaro. Every track is of class 1, the only one that TrackEval scores; `gt/labels.txt` names it
after the video's action, and `gt/actions.tsv` gives each track's.

For TrackEval, set `GT_FOLDER` to `train`, `SEQMAP_FILE` to `seqmaps/train.txt` and `SKIP_SPLIT_FOL` to true."""

_ACTIONS = "actions.tsv"
_COLUMNS = {
    "frame": ".*frame.*",
    "id": ".*(id|track).*",
    "left": "(b?box|bb)?(left|x|x1|x0|xmin|xtl)",
    "top": "(b?box|bb)?(top|y|y1|y0|ymin|ytl)",
    "width": "(b?box|bb)?(w|width)",
    "height": "(b?box|bb)?(h|height)",
}
_REMEDY = "Name the file, its sequence's folder or its zip after the video."


def write(dataset: Dataset, folder: Path) -> list[Stills]:
    stills = []
    for subset, clips in dataset.subsets("test"):
        write_lines(folder / "seqmaps" / f"{subset}.txt", ["name", *(clip.name for clip in clips)])
        for clip in clips:
            sequence, labels = folder / subset / clip.name, [instance.label for instance in clip.instances]
            write_lines(sequence / "gt" / "gt.txt", _rows(clip))
            write_lines(sequence / "gt" / "labels.txt", [" + ".join(sorted(set(labels))) or "actor"])
            write_lines(sequence / "gt" / _ACTIONS, (f"{track}\t{label}" for track, label in enumerate(labels, 1)))
            write_lines(sequence / "seqinfo.ini", _sequence_info(clip))
            stills.append(Stills(clip, sequence / "img1", "{:06}.jpg", range(clip.info.frames), first=1))
    return stills


def _rows(clip: Clip) -> list[str]:
    """The seventh column is a flag, not a score: readers take anything below 1 as "ignore"."""
    return [
        f"{frame + 1},{track + 1},{x1:.2f},{y1:.2f},{x2 - x1:.2f},{y2 - y1:.2f},1,1,1"
        for frame, boxes in clip.boxes_by_frame().items()
        for track, _, (x1, y1, x2, y2) in boxes
    ]


def _sequence_info(clip: Clip) -> list[str]:
    return [
        "[Sequence]",
        f"name={clip.name}",
        "imDir=img1",
        f"frameRate={round(clip.copy_rate)}",
        f"seqLength={clip.info.frames}",
        f"imWidth={clip.info.width}",
        f"imHeight={clip.info.height}",
        "imExt=.jpg",
    ]


LAYOUT = Layout(write, USAGE, ("test_share",))


def read(file: File, context: Context) -> Iterator[Reading]:
    tracks, names, facts = read_tracks(file), context.names_of(file), {}
    if file.name == "gt.txt":
        folder = folder_of(file)
        sequence = folder_of(folder) if folder.name == "gt" else folder
        facts = _read_sequence_info(sequence / "seqinfo.ini")
        # Sequences lie in `train` and `test` as often as in the folder of their class.
        names = [name.removeprefix("train/").removeprefix("test/") for name in context.names_of(sequence)]
    video = context.finder.find([*names, facts.get("name")], file, _REMEDY)
    info = context.videos[video]
    stated = {"imwidth": info.width, "imheight": info.height, "seqlength": info.frames}
    width, height, frames = (whole_number(facts.get(key, own), f"{file}: its {key}") for key, own in stated.items())
    scale = scale_from(width, height, info, file)
    tubes = [(label, Tube(tube.frames, tube.boxes * scale)) for label, tube in tracks]
    # A failed run leaves an empty file too, and so does an editor's job of a few frames.
    silent = (
        "" if tubes or "seqlength" in facts else "it holds no boxes, and no seqinfo.ini says which frames it covers"
    )
    yield Reading(file, video, tubes, _lines(file, "labels.txt"), unusable=silent or misfit(0, frames - 1, info))


def _read_sequence_info(file: File) -> dict[str, str]:
    info = configparser.ConfigParser(interpolation=None)
    try:
        info.read_string(read_text(file) if file.is_file() else "")
    except configparser.Error as error:
        raise UsageError(f"{file} is not an INI file.") from error
    return {key: value for section in info.values() for key, value in section.items()}


def read_tracks(file: File) -> list[Labelled]:
    """The tracks of one video, with their classes where the file or those beside it give any."""
    labels = _lines(file, "labels.txt")
    actions = {track: label for track, _, label in (line.partition("\t") for line in _lines(file, _ACTIONS))}
    tracks: dict[tuple[int, str | None], list[list[float]]] = defaultdict(list)
    for where, cells in read_table(file, _COLUMNS):
        if len(cells) < 6:
            raise UsageError(f"{where}: MOT needs the columns {', '.join(_COLUMNS)}.")
        frame, track = whole_number(cells[0], where), whole_number(cells[1], where)
        left, top, width, height = (number(cell, where) for cell in cells[2:6])
        if frame < 1:
            raise UsageError(f"{where}: frame {frame}, but MOT counts frames from 1.")
        if track < 0:
            raise UsageError(f"{where}: id {track} marks a single detection. Link them with a tracker first.")
        # Ground truth has a flag that is 0 for "ignore", then a class. Other files have a score, then a place.
        truth = len(cells) == 9 or (file.name == "gt.txt" and len(cells) > 6)
        if truth and number(cells[6], where) == 0:
            continue
        if not labels and len(cells) in (8, 9) and cells[7].isdigit():  # A detector's class may flicker in a track.
            actions.setdefault(str(track), f"class {cells[7]}")
        label = actions.get(str(track)) or _label(cells, labels, where)
        tracks[track, label].append([frame - 1, left, top, left + width, top + height])
        check_limit("tracks in one video", len(tracks), file)
    tubes = [(label, tube_from(rows, f"{file}: track {track}")) for (track, label), rows in tracks.items()]
    if tubes and max(tube.boxes.max() for _, tube in tubes) < 2:
        raise UsageError(f"{file}: the boxes are shares of the picture, but MOT needs pixels.")
    return tubes


def _lines(file: File, sibling: str) -> list[str]:
    path = folder_of(file) / sibling
    return [line.strip() for line in read_text(path).strip().splitlines()] if path.is_file() else []


def _label(cells: list[str], labels: list[str], where: str) -> str | None:
    if not labels or len(cells) < 8 or (index := whole_number(cells[7], where)) == -1:
        return None
    if not 1 <= index <= len(labels):
        raise UsageError(f"{where}: class {index}, but labels.txt names the classes 1 to {len(labels)}.")
    return labels[index - 1]
