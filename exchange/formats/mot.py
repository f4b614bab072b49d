"""MOT Challenge sequences, and trackers' files of `frame, id, left, top, width, height` with any further columns."""

import configparser
import re
from collections.abc import Iterator
from pathlib import Path

from tubegraph.core.errors import UsageError
from tubegraph.core.tube import Tube
from tubegraph.core.user_files import naming
from tubegraph.exchange.dataset import Clip, Dataset, Layout, Stills, write_lines
from tubegraph.exchange.import_files import File, folder_of, number, read_boxes, text_beside, whole_number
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
_NUMBER = re.compile(r"\d+(\.\d*)?(e\+\d\d)?")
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
        top = folder_of(file) if folder_of(file).name == "gt" else file
        facts = _read_sequence_info(text_beside(top, "seqinfo.ini"))
        # Sequences lie in `train` and `test` as often as in the folder of their class.
        names = [name.removeprefix("train/").removeprefix("test/") for name in context.names_of(folder_of(top))]
    video = context.finder.find([*names, facts.get("name")], _REMEDY)
    info = context.videos[video]
    stated = {"imwidth": info.width, "imheight": info.height, "seqlength": info.frames}
    with naming("seqinfo.ini"):
        width, height, frames = (whole_number(facts.get(key, own)) for key, own in stated.items())
        scale = scale_from(width, height, info)
    tubes = [(label, Tube(tube.frames, tube.boxes * scale)) for label, tube in tracks]
    unusable = misfit(0, frames - 1, info)
    if not tubes and "seqlength" not in facts:  # A failed run leaves an empty file, and so may an editor's short job.
        unusable = "it holds no boxes, and no seqinfo.ini says which frames it covers"
    yield Reading(file, video, tubes, _lines(file, "labels.txt"), unusable=unusable)


def _read_sequence_info(text: str) -> dict[str, str]:
    info = configparser.ConfigParser(interpolation=None)
    try:
        info.read_string(text)
    except configparser.Error as error:
        raise UsageError("seqinfo.ini is not an INI file") from error
    return {key: value for section in info.values() for key, value in section.items()}


def read_tracks(file: File) -> list[Labelled]:
    """The tracks of one video, with their classes where the file or those beside it give any."""
    labels, named_truth = _lines(file, "labels.txt"), file.name == "gt.txt"
    actions = {track: label for track, _, label in (line.partition("\t") for line in _lines(file, _ACTIONS))}

    def parse(cells: list[str]) -> tuple[str, tuple[int, str | None], list[float]] | None:
        if (count := len(cells)) < 6:
            raise UsageError(f"MOT needs the columns {', '.join(_COLUMNS)}")
        frame, track = whole_number(cells[0]), whole_number(cells[1])
        left, top, width, height = map(number, cells[2:6])
        if frame < 1:
            raise UsageError(f"frame {frame}, but MOT counts frames from 1")
        if track < 0:
            raise UsageError(f"id {track} marks a single detection. Link them with a tracker first.")
        # Ground truth has a flag that is 0 for "ignore", then a class. Other files have a score, then a place.
        if (count == 9 or (named_truth and count > 6)) and number(cells[6]) == 0:
            return None
        if not labels and str(track) not in actions:  # A detector's class may flicker, so a track's first row counts.
            is_class = count in (8, 9) and _NUMBER.fullmatch(cells[7]) and number(cells[7]).is_integer()
            actions[str(track)] = f"class {number(cells[7]):.0f}" if is_class else ""
        label = actions.get(str(track)) or (_label(whole_number(cells[7]), labels) if labels and count > 7 else None)
        return "", (track, label), [frame - 1, left, top, left + width, top + height]

    tubes = []
    for (track, label), rows in read_boxes(file, _COLUMNS, parse).get("", {}).items():
        with naming(f"track {track}"):
            tubes.append((label, tube_from(rows)))
    if tubes and max(tube.boxes.max() for _, tube in tubes) < 2:
        raise UsageError("the boxes are shares of the picture, but MOT needs pixels")
    return tubes


def _lines(file: File, sibling: str) -> list[str]:
    return [line.strip() for line in text_beside(file, sibling).strip().splitlines()]


def _label(index: int, labels: list[str]) -> str | None:
    if index != -1 and not 1 <= index <= len(labels):
        raise UsageError(f"class {index}, but labels.txt names the classes 1 to {len(labels)}")
    return labels[index - 1] if index > 0 else None
