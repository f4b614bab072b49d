"""Reading Label Studio's JSON and JSON-MIN exports of video rectangles."""

import json
import re
from collections.abc import Sequence
from typing import Any, TypeAlias
from urllib.parse import parse_qs, unquote, urlsplit

import numpy as np

from tubegraph.core.errors import TubegraphError
from tubegraph.core.records import VideoInfo
from tubegraph.core.tube import Tube
from tubegraph.exchange.keyframes import joined
from tubegraph.exchange.reading import Context, File, Found, Labelled, check_frames, number, turned, whole_number
from tubegraph.ingest.encode import even_size

ID_FIELD = "tubegraph_id"
Json: TypeAlias = dict[str, Any]


def read_label_studio(files: Sequence[File], context: Context) -> Found:
    for file in files:
        try:
            tasks = json.loads(file.read_bytes())
        except ValueError as error:
            raise TubegraphError(f"{file} is not JSON: {error}.") from error
        try:
            yield from _read_tasks(tasks, file, context)
        except KeyError as error:
            raise TubegraphError(f"{file} is not a Label Studio export of videos: it lacks {error}.") from error
        except (AttributeError, TypeError, ValueError) as error:
            raise TubegraphError(f"{file} is not a Label Studio export of videos: {error}.") from error


def _read_tasks(tasks: list[Json], file: File, context: Context) -> Found:
    # Label Studio gives every task `annotations`; in such a file, a mere prediction is one that nobody has checked.
    source = "annotations" if any("annotations" in task for task in tasks) else "predictions"
    for task in tasks:
        data = task.get("data", task)
        if "data" in task:
            answers = [answer for answer in task.get(source, ()) if not answer.get("was_cancelled")]
            answers = [answer for answer in answers if answer.get("ground_truth")] or answers
            regions = [_regions(answer["result"]) for answer in answers]
        else:
            regions = [_short_regions(task)] if task.get("annotation_id") else []
        for values in regions:
            video = context.finder.find([data.get(ID_FIELD), *_names(data)], file)
            yield video, _tubes(values, context.videos[video], ID_FIELD in data, f"{file}: {video}")


def _regions(results: list[Json]) -> list[Json]:
    """The values of the rectangles. Older versions keep a region's labels in a second result with the same id."""
    labels = {result.get("id"): result["value"].get("labels") for result in results if result["type"] == "labels"}
    rectangles = [result for result in results if "sequence" in result.get("value", ())]
    if results and not rectangles:
        raise ValueError(f"an annotation has a result of type '{results[0]['type']}' but no video rectangle")
    return [{"labels": labels.get(result.get("id"))} | result["value"] for result in rectangles]


def _short_regions(task: Json) -> list[Json]:
    """JSON-MIN keeps them under the name of the control, whatever that is."""
    lists = [value for value in task.values() if isinstance(value, list)]
    return [item for items in lists for item in items if isinstance(item, dict) and "sequence" in item]


def _names(data: Json) -> list[str]:
    """The paths in the URLs of a task's data, also without the prefix that an upload gets."""
    texts = [data["video"]] if "video" in data else [value for value in data.values() if "/" in str(value)]
    names = []
    for url in (urlsplit(text) for text in texts if isinstance(text, str)):
        local = parse_qs(url.query).get("d")
        path = "/" + local[0].lstrip("/") if local else unquote(url.path)
        names += [path, re.sub(r"(?<![^/])[0-9a-f]{8}-(?=[^/]*$)", "", path)]
    return names


def _tubes(values: list[Json], info: VideoInfo, own_copy: bool, where: str) -> list[Labelled]:
    if info.variable_rate and not own_copy:
        raise TubegraphError(f"{where} has a variable frame rate. Annotate the copy from `tubegraph export`.")
    size = even_size(info.width, info.height) if own_copy else (info.width, info.height)
    values = [value for value in values if value["sequence"]]
    pace = _pace([key for value in values for key in value["sequence"]], info, where)
    tubes: list[Labelled] = []
    for value in values:
        tube = _tube(value["sequence"], pace, size, info, where)
        tubes += [(label, tube) for label in value.get("labels") or [None]]
    return tubes


def _pace(keys: list[Json], info: VideoInfo, where: str) -> float:
    """The video's frames per frame of the editor, which counts 24 a second unless its config says otherwise."""
    latest = max(keys, key=lambda key: number(key["frame"], where), default={})
    if not latest.get("time"):
        return 1.0
    frame, real = number(latest["frame"], where), number(latest["time"], where) * float(info.rate)
    return 1.0 if -1.25 < real - frame < 0.5 else real / frame


def _tube(sequence: list[Json], pace: float, size: tuple[int, int], info: VideoInfo, where: str) -> Tube:
    """A box is carried on to the next key, or to the end of the video, while it is `enabled`."""
    keys = sorted(sequence, key=lambda key: whole_number(key["frame"], where))
    frames = np.round([(whole_number(key["frame"], where) - 1) * pace for key in keys]).astype(int)
    # The editor takes its frame count from the duration, which may give one too many.
    frames[frames == info.frames] -= 1
    check_frames(frames[0], frames[-1], info, where)
    handles = Tube(frames, np.array([_corners(key, size, where) for key in keys]))
    ends = [*frames[1:], info.frames - 1]
    return joined(
        handles.spanning(frame, end if key.get("enabled", True) else frame)
        for key, frame, end in zip(keys, frames, ends, strict=True)
    )


def _corners(key: Json, size: tuple[int, int], where: str) -> list[float]:
    percents = [number(key[name], where) for name in ("x", "y", "width", "height")]
    x, y, width, height = (percent * side / 100 for percent, side in zip(percents, size * 2, strict=True))
    # Dragging a handle past the opposite side makes a size negative.
    (x1, x2), (y1, y2) = sorted([x, x + width]), sorted([y, y + height])
    return turned([x1, y1, x2, y2], number(key.get("rotation") or 0, where), [x, y])
