"""Reading AVA: `video, timestamp, x1, y1, x2, y2, action, person`, with corners in 0..1."""

import codecs
import re
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from tubegraph.core.errors import TubegraphError
from tubegraph.core.records import VideoInfo
from tubegraph.core.tube import Tube
from tubegraph.exchange.keyframes import joined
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

CONFIG = "mmaction2.py"
_COLUMNS = "video, timestamp, x1, y1, x2, y2, action, person"
# AVA itself annotates the 15th to the 30th minute of films, which its users cut out.
_CUT_START = 900


def is_ava(file: File) -> bool:
    """Whether the last row starts with a name, or has eight cells with corners in 0..1."""
    rows = [cells for _, cells in read_table(file)]
    if not rows:
        return file.name.lower().startswith("ava_")
    if re.fullmatch(r"[\d.,eE+-]+", rows[-1][0]):
        return len(rows[-1]) == 8 and all(re.fullmatch(r"[01]?(\.\d+)?", cell) for cell in rows[-1][2:6])
    return not rows[-1][0].lower().startswith("frame")


def read_ava(files: Sequence[File], context: Context) -> Found:
    for file in files:
        actions, counts_frames = _label_map(file), _counts_frames(file)
        for name, tracks in _tracks(file).items():
            video = context.finder.find([name], file)
            info, where = context.videos[video], f"{file}: {name}"
            used = {action for action, _ in tracks}
            if not used <= actions.keys() and (actions or len(used) > 1):
                unknown = min(used - actions.keys())
                raise TubegraphError(f"{where} has action {unknown}, which no .pbtxt label map beside it names.")
            tubes: list[Labelled] = []
            for (action, person), rows in tracks.items():
                stamped = tube_from(rows, f"{where}, person {person}")
                tube = Tube(stamped.frames, stamped.boxes * ([info.width, info.height] * 2))
                tubes.append((actions.get(action), tube))
            yield video, tubes if counts_frames else _from_seconds(tubes, info, where)


def _tracks(file: File) -> dict[str, dict[tuple[int, int], list[list[float]]]]:
    """Rows of timestamp and corners, by video and then by action and person."""
    videos: dict[str, dict[tuple[int, int], list[list[float]]]] = defaultdict(lambda: defaultdict(list))
    for place, (where, cells) in enumerate(read_table(file)):
        if len(cells) == 2:  # A moment when nobody acts.
            continue
        if len(cells) != 8:
            raise TubegraphError(f"{where}: AVA needs the columns {_COLUMNS}.")
        if place == 0 and cells[0].lower().startswith("video") and not cells[1].isdigit():
            if [re.sub("[^xy]", "", cell.lower())[:1] for cell in cells[2:6]] != list("xyxy"):
                raise TubegraphError(f"{where}: the columns are not {_COLUMNS}.")
            continue
        corners = [number(cell, where) for cell in cells[2:6]]
        if max(corners) > 1.5:
            raise TubegraphError(f"{where}: AVA needs corners from 0 to 1, not pixels.")
        track = whole_number(cells[6], where), whole_number(cells[7], where)
        videos[cells[0]][track].append([whole_number(cells[1], where), *corners])
    return videos


def _label_map(file: File) -> dict[int, str]:
    actions: dict[int, str] = {}
    for sibling in folder_of(file).iterdir():
        if not sibling.name.endswith(".pbtxt") or sibling.name.startswith("."):
            continue
        for block in re.findall(r'\{((?:"(?:\\.|[^"\\])*"|[^"}])*)\}', read_text(sibling)):
            name = re.search(r'name\s*:\s*"((?:\\.|[^"\\])*)"', block)
            index = re.search(r"id\s*:\s*(\d+)", block.replace(name[0], "")) if name else None
            if name and index:
                label = codecs.decode(name[1].encode(), "unicode_escape").encode("latin-1").decode(errors="replace")
                if actions.setdefault(int(index[1]), label) != label:
                    raise TubegraphError(f"The label maps beside {file} disagree on action {index[1]}. Keep one.")
    return actions


def _counts_frames(file: File) -> bool:
    """Whether the config of Tubegraph's own export lies beside the file."""
    return (folder_of(file) / CONFIG).is_file()


def _from_seconds(tubes: list[Labelled], info: VideoInfo, where: str) -> list[Labelled]:
    """Boxes on every frame between those of consecutive seconds."""
    first, last = min(tube.first for _, tube in tubes), max(tube.last for _, tube in tubes)
    length = float(info.frames / info.rate)
    start = _CUT_START if first >= _CUT_START and last > length else 0
    if first < 0 or last - start > length:
        raise TubegraphError(
            f"{where} has timestamp {first if first < 0 else last}, but the video lasts {length:.1f} seconds. "
            f"If timestamps count frames, keep the export's {CONFIG} beside the file."
        )
    if info.variable_rate:
        raise TubegraphError(f"{where} has a variable frame rate, so seconds name no frame. Use CVAT or MOT.")

    def spread(run: Tube) -> Tube:
        frames = np.round((run.frames - start) * float(info.rate)).astype(int).clip(0, info.frames - 1)
        return Tube(frames, run.boxes).spanning(frames[0], frames[-1])

    return [(label, joined(map(spread, tube.segments()))) for label, tube in tubes]
