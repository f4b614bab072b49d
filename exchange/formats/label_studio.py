"""Label Studio's video rectangles: tasks with the tubes as predictions, and its JSON and JSON-MIN exports."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypeAlias
from urllib.parse import parse_qs, quote, unquote, urlsplit
from xml.etree.ElementTree import Element, SubElement, indent, tostring

import numpy as np
from pydantic_core import from_json

from tubegraph.core import geometry
from tubegraph.core.arrays import Ints
from tubegraph.core.errors import UsageError
from tubegraph.core.records import VideoInfo
from tubegraph.core.tube import Tube
from tubegraph.core.tube_checks import check_last_frame
from tubegraph.core.user_files import naming
from tubegraph.exchange.dataset import Clip, Copy, Dataset, Layout, write_lines
from tubegraph.exchange.import_files import File, check_tracks, number, numbers, read_text, whole_numbers
from tubegraph.exchange.keyframes import keyframes
from tubegraph.exchange.readings import Context, Labelled, Reading, misfit, tube_from, turned
from tubegraph.ingest.encode import even_size

ID_FIELD = "tubegraph_id"
_SIDES = "x", "y", "width", "height"
Json: TypeAlias = dict[str, Any]
USAGE = """\
1. Start Label Studio with `LABEL_STUDIO_LOCAL_FILES_SERVING_ENABLED=true`, and with
   `LABEL_STUDIO_LOCAL_FILES_DOCUMENT_ROOT` set to this folder.
2. Make a project with `config.xml` as its labelling interface. Add `videos/` as a local storage, without syncing it.
3. Import `tasks.json`.
4. Export your corrections as JSON, and give the file to `tubegraph pin`."""


def write(dataset: Dataset, folder: Path) -> list[Copy]:
    tasks = (json.dumps(_task(clip, dataset.options.keyframe_error)) for clip in dataset.clips)
    write_lines(folder / "tasks.json", ["[", ",\n".join(tasks), "]"])
    view = Element("View")
    labels = SubElement(view, "Labels", name="labels", toName="video")
    for label in dataset.classes:
        SubElement(labels, "Label", value=label)
    SubElement(view, "Video", name="video", value="$video", frameRate="$fps")
    SubElement(view, "VideoRectangle", name="box", toName="video")
    indent(view)
    write_lines(folder / "config.xml", [tostring(view, encoding="unicode")])
    return [Copy(clip, folder / "videos" / f"{clip.name}.mp4") for clip in dataset.clips]


def _task(clip: Clip, error: float) -> Json:
    rate = float(clip.copy_rate)
    results = [
        {
            "id": f"tube{place}",
            "type": "videorectangle",
            "from_name": "box",
            "to_name": "video",
            "score": instance.confidence,
            "value": {
                "labels": [instance.label],
                "framesCount": clip.info.frames,
                "duration": clip.info.frames / rate,
                "sequence": [key for segment in instance.tube.segments() for key in _keys(segment, clip, error)],
            },
        }
        for place, instance in enumerate(clip.instances)
    ]
    score = min((instance.confidence for instance in clip.instances), default=0.0)
    prediction = {"model_version": "tubegraph", "score": score, "result": results}
    return {
        "data": {"video": f"/data/local-files/?d=videos/{quote(clip.name)}.mp4", "fps": rate, ID_FIELD: clip.id},
        # An empty prediction would say "no action here".
        "predictions": [prediction] if results or clip.no_action else [],
    }


def _keys(segment: Tube, clip: Clip, error: float) -> list[Json]:
    keep = keyframes(segment, error)
    boxes = segment.boxes[keep]
    size = even_size(clip.info.width, clip.info.height)
    percents = 100 * np.hstack([boxes[:, :2], geometry.extent(boxes)]) / (size * 2)
    return [
        {
            "frame": frame + 1,
            "time": (frame + 1) / float(clip.copy_rate),
            **dict(zip(_SIDES, box, strict=True)),
            "rotation": 0,
            # A key that is not enabled is still shown on its own frame.
            "enabled": frame < segment.last,
        }
        for frame, box in zip(segment.frames[keep].tolist(), percents.round(5).tolist(), strict=True)
    ]


LAYOUT = Layout(write, USAGE, ("keyframe_error",), for_editor=True)


def read(file: File, context: Context) -> Iterator[Reading]:
    try:
        tasks = from_json(read_text(file))
    except ValueError as error:
        raise UsageError(f"it is not JSON, or is nested over 200 deep: {error}") from error
    try:
        # Label Studio gives every task `annotations`; in such a file, a mere prediction is one that nobody has checked.
        source = "annotations" if any("annotations" in task for task in tasks) else "predictions"
        for task in tasks:
            for regions, others in _answers(task, source):
                data = task.get("data", task)
                video = context.finder.find([data.get(ID_FIELD), *_names(data)])
                reading = Reading(file, video, unread={f"results of type {kind!r}" for kind in others})
                with naming(video):
                    _read_regions(regions, data, reading, context)
                yield reading
    except KeyError as error:
        raise UsageError(f"it is not a Label Studio export of videos: it lacks {error}") from error
    except (AttributeError, OverflowError, TypeError, ValueError) as error:
        raise UsageError(f"it is not a Label Studio export of videos: {error}") from error


def _answers(task: Json, source: str) -> Iterator[tuple[list[Json], set[str]]]:
    """For each annotation that counts: the values of its rectangles, and the types of its other results."""
    if "data" not in task:  # JSON-MIN keeps results under the name of their control, whatever that is.
        items = [item for value in task.values() if isinstance(value, list) for item in value]
        regions = [item for item in items if isinstance(item, dict) and "sequence" in item]
        if task.get("annotation_id"):
            # An answer of another kind, such as a choice, looks like any other field of the task.
            yield regions, set() if regions else {"unknown"}
        return
    answers = [answer for answer in task.get(source) or () if not answer.get("was_cancelled")]
    for answer in [answer for answer in answers if answer.get("ground_truth")] or answers:
        results = answer["result"]
        # Older versions keep a region's labels in a second result with the same id.
        labels = {result.get("id"): result["value"].get("labels") for result in results if result["type"] == "labels"}
        rectangles = [result for result in results if "sequence" in result.get("value", ())]
        rectangles = [result for result in rectangles if result["type"] == "videorectangle"]
        regions = [{"labels": labels.get(result.get("id"))} | result["value"] for result in rectangles]
        ids = {result.get("id") for result in rectangles}
        yield regions, {result["type"] for result in results if result.get("id") not in ids}


def _names(data: Json) -> list[str]:
    """The paths in the URLs of a task's data, also without the prefix that an upload gets."""
    texts = [data["video"]] if "video" in data else [value for value in data.values() if "/" in str(value)]
    names = []
    for url in (urlsplit(text) for text in texts if isinstance(text, str)):
        local = parse_qs(url.query).get("d")
        path = "/" + local[0].lstrip("/") if local else unquote(url.path)
        names += [path, re.sub(r"(?<![^/])[0-9a-f]{8}-(?=[^/]*$)", "", path)]
    return names


def _read_regions(regions: list[Json], data: Json, reading: Reading, context: Context) -> None:
    info, own_copy = context.videos[reading.video], ID_FIELD in data
    if info.variable_rate and not own_copy:
        raise UsageError("it has a variable frame rate. Annotate the copy from `tubegraph export`.")
    check_tracks(len(regions))
    size = even_size(info.width, info.height) if own_copy else (info.width, info.height)
    rate = number(data["fps"]) if own_copy and "fps" in data else float(info.rate)
    regions = [region for region in regions if region["sequence"]]
    if regions and regions[0].get("duration"):
        # The editor measures the whole file, whose sound may last a little longer than its pictures.
        frames = round(number(regions[0]["duration"]) * rate)
        reading.unusable = misfit(0, frames - 1, info, max(rate, 2) + info.frames / 50)
    pace = _pace([key for region in regions for key in region["sequence"]], rate)
    shapes: list[Labelled] = []
    for region in () if reading.unusable else regions:
        tube = context.filled(*_keys_and_runs(region["sequence"], pace, size, info))
        labels = region.get("labels") or [None]
        labelled = [(label and str(label), tube) for label in ([labels] if isinstance(labels, str) else labels)]
        (shapes if len(tube) == 1 else reading.tubes).extend(labelled)
    reading.tubes += context.linked(shapes, info)


def _pace(keys: list[Json], rate: float) -> float:
    """The video's frames per frame of the editor, which counts 24 a second unless its config says otherwise."""
    latest = max(keys, key=lambda key: number(key["frame"]), default={})
    if not latest.get("time"):
        return 1.0
    frame, real = number(latest["frame"]), number(latest["time"]) * rate
    return 1.0 if -1.25 < real - frame < 0.5 or frame < 1 else real / frame


def _keys_and_runs(keys: list[Json], pace: float, size: tuple[int, int], info: VideoInfo) -> tuple[Tube, Ints, Ints]:
    """A box is carried on to the next key, or to the end of the video, while it is `enabled`."""
    stated = whole_numbers(key["frame"] for key in keys)
    order = stated.argsort(kind="stable")
    frames = np.round((stated[order] - 1) * pace)
    # The editor takes its frame count from the duration, which may give one too many.
    frames[frames == info.frames] -= 1
    latest = np.diff(frames, append=np.inf) != 0  # of the keys that fall on one frame
    keys, frames = [keys[place] for place in order[latest].tolist()], frames[latest]
    sides = numbers(key[side] for key in keys for side in _SIDES).reshape(-1, 2, 2) * size / 100
    # Dragging a handle past the opposite side makes a size negative.
    boxes = np.sort(sides.cumsum(axis=1), axis=1).reshape(-1, 4)
    boxes = turned(boxes, numbers(key.get("rotation") or 0 for key in keys), sides[:, 0])
    handles = tube_from(np.column_stack([frames, boxes]))
    check_last_frame(int(frames[-1]), info)
    lengths = np.where([bool(key.get("enabled", True)) for key in keys], np.diff(frames, append=info.frames), 1)
    return handles, frames.astype(int), lengths.astype(int)
