"""The XML of "CVAT for video 1.1". It is written in the layout of FiftyOne's CVATVideoDataset."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from xml.etree.ElementTree import Element, ParseError, SubElement, fromstring, indent, tostring

import numpy as np

from tubegraph.core import geometry
from tubegraph.core.arrays import Flags, Floats, Ints
from tubegraph.core.errors import UsageError
from tubegraph.core.tube import Tube
from tubegraph.core.tube_checks import check_last_frame
from tubegraph.core.user_files import naming
from tubegraph.exchange.dataset import Clip, Copy, Dataset, Layout, write_lines
from tubegraph.exchange.import_files import File, check_tracks, numbers, read_text, whole_number, whole_numbers
from tubegraph.exchange.keyframes import keyframes
from tubegraph.exchange.readings import SLACK, Context, Labelled, Reading, misfit, scale_from, tube_from, turned

USAGE = """\
1. In CVAT, make a project and paste `labels.json` into its Raw label editor.
2. Make a task of each video in `data/`, and upload the XML of the same name in `labels/` as "CVAT 1.1".
3. Export each task, not its jobs, as "CVAT for video 1.1", and give the files to `tubegraph pin`."""

# Marks a task that has no track because none was found, so that it never comes back as "no action here".
_UNANNOTATED = "unannotated"
_SIDES = "xtl", "ytl", "xbr", "ybr"
_REMEDY = "Export the task, which names its video as a job does not, or name the file after the video."


def write(dataset: Dataset, folder: Path) -> list[Copy]:
    labels = [{"name": label, "type": "rectangle", "attributes": []} for label in dataset.classes]
    write_lines(folder / "labels.json", [json.dumps(labels, indent=1, ensure_ascii=False)])
    for clip in dataset.clips:
        root = Element("annotations")
        SubElement(root, "version").text = "1.1"
        SubElement(root, "meta").append(_task(clip, dataset))
        for place, instance in enumerate(clip.instances):
            track = SubElement(root, "track", id=str(place), label=instance.label, source="auto")
            for segment in instance.tube.segments():
                track.extend(_boxes(segment, clip.info.frames, dataset.options.keyframe_error))
        indent(root)
        lines = ['<?xml version="1.0" encoding="utf-8"?>', tostring(root, encoding="unicode")]
        write_lines(folder / "labels" / f"{clip.name}.xml", lines)
    return [Copy(clip, folder / "data" / f"{clip.name}.mp4") for clip in dataset.clips]


def _task(clip: Clip, dataset: Dataset) -> Element:
    task = Element("task")
    name, frames = clip.id if clip.id.isprintable() else clip.name, clip.info.frames
    _add_fields(task, name=name, size=frames, mode="interpolation", start_frame=0, stop_frame=frames - 1)
    _add_fields(task, source=f"{clip.name}.mp4")
    if not (clip.instances or clip.no_action):
        SubElement(task, _UNANNOTATED)
    labels = SubElement(task, "labels")
    for label in dataset.classes:
        _add_fields(SubElement(labels, "label"), name=label)
    _add_fields(SubElement(task, "original_size"), width=clip.info.width, height=clip.info.height)
    return task


def _add_fields(parent: Element, **fields: object) -> None:
    for name, value in fields.items():
        SubElement(parent, name).text = str(value)


def _boxes(segment: Tube, frames: int, error: float) -> list[Element]:
    """Every frame, for readers that do not interpolate; CVAT itself keeps only the keyframes."""
    rows = zip(segment.frames.tolist(), segment.boxes.tolist(), keyframes(segment, error), strict=True)
    boxes = [_box(frame, box, keyframe, outside=False) for frame, box, keyframe in rows]
    if segment.last + 1 < frames:
        boxes.append(_box(segment.last + 1, segment.boxes[-1].tolist(), keyframe=True, outside=True))
    return boxes


def _box(frame: int, box: list[float], keyframe: bool, outside: bool) -> Element:
    flags = {"frame": frame, "outside": outside, "occluded": False, "keyframe": keyframe}
    corners = {name: f"{value:.2f}" for name, value in zip(_SIDES, box, strict=True)}
    return Element("box", {name: str(int(value)) for name, value in flags.items()} | corners)


LAYOUT = Layout(write, USAGE, ("keyframe_error",), for_editor=True)


def read(file: File, context: Context) -> Iterator[Reading]:
    root = _parse(read_text(file))
    offered = [name.text or "" for name in root.findall("meta//labels/label/name")]

    def reading_of(task: Element, tracks: list[Element], offset: int, names: list[str]) -> Reading:
        reading = Reading(file, context.finder.find(_names(task, names), _REMEDY), offered=offered)
        with naming(reading.video):
            _read_task(task, tracks, offset, reading, context)
        return reading

    tasks = root.findall("meta/project/tasks/task")
    if not tasks:
        # CVAT's versions put the same fields in `meta`, in `meta/task` or in `meta/job`.
        task = Element("meta")
        task.extend([*root.findall("meta/task/*"), *root.findall("meta/job/*"), *root.findall("meta/*")])
        if (tracks := root.findall("track")) or task.find(_UNANNOTATED) is None:
            yield reading_of(task, tracks, 0, context.names_of(file))
    by_task: dict[str | None, list[Element]] = defaultdict(list)
    for track in root.findall("track"):
        by_task[track.get("task_id")].append(track)
    # A project numbers frames straight through the tasks of each subset.
    offsets: Counter[str | None] = Counter()
    for task in tasks:
        subset = task.findtext("subset")
        if tracks := by_task[task.findtext("id")]:  # A task without any has most likely not been started.
            yield reading_of(task, tracks, offsets[subset], [])
        offsets[subset] += _field(task, "start_frame", 0) + _field(task, "frame_filter", 1) * _field(task, "size", 0)


def _parse(text: str) -> Element:
    if "<!ENTITY" in text or "<!ATTLIST" in text:
        raise UsageError("it declares XML entities or attributes, which CVAT never does. Export it again.")
    try:
        root = fromstring(text.lstrip())
    except ParseError as error:
        raise UsageError(f"it is not well-formed XML: {error}") from error
    if root.tag != "annotations" or root.find("image") is not None:
        raise UsageError("it has no video tracks. Export it as 'CVAT for video 1.1'.")
    return root


def _field(task: Element, name: str, default: int) -> int:
    with naming(name):
        return whole_number(task.findtext(name, "").strip().removeprefix("step=") or default)


def _names(task: Element, file_names: list[str]) -> list[str]:
    """People number their tasks, and a number must not overrule the name of the file that was annotated."""
    source, title = (task.findtext(field, "").strip() for field in ("source", "name"))
    others = [*file_names, title] if title.isdigit() else [title, *file_names]
    return [source, *(name for name in others if not (source and name.rpartition("/")[2].isdigit()))]


def _read_task(task: Element, tracks: list[Element], offset: int, reading: Reading, context: Context) -> None:
    info, step = context.videos[reading.video], _field(task, "frame_filter", 1)
    first, size = _field(task, "start_frame", 0), _field(task, "size", 0)
    last = _field(task, "stop_frame", first + (size - 1) * step if size else info.frames - 1)
    reason = misfit(first, last, info, SLACK + step - 1)
    if not (tracks or size or task.findtext("source", "").strip() or task.findtext("stop_frame")):
        reason = "it holds no boxes, and does not say which frames it covers; export the whole video"
    if reason:
        reading.unusable = f"{reason}: in CVAT, a task of all its frames, not a job"
        return
    width, height = (_field(task, f"original_size/{side}", getattr(info, side)) for side in ("width", "height"))
    scale = scale_from(width, height, info)
    check_tracks(len(tracks))
    shapes: list[Labelled] = []
    for track in tracks:
        reading.unread |= {f"{tag} tracks" for tag in {shape.tag for shape in track} - {"box", "attribute"}}
        with naming(f"track {track.get('id')}"):
            frames, seen, corners = _keys(track.findall("box"), offset)
            if not seen.any():
                continue
            check_last_frame(frames[seen][-1], info)
            keys = tube_from(np.column_stack([frames, corners * scale]))
        # A box is seen until the next one, or to the end, unless it is outside.
        ends = np.append(frames[1:], max(last, frames[-1]) + 1).clip(max=info.frames)
        tube = context.filled(keys, frames[seen], (ends - frames)[seen])
        # CVAT writes what was drawn as a shape as a track of one box, which the last frame may follow.
        (shapes if seen.sum() == 1 and len(tube) <= step + 1 else reading.tubes).append((track.get("label"), tube))
    reading.tubes += context.linked(shapes, info)


def _keys(boxes: list[Element], offset: int) -> tuple[Ints, Flags, Floats]:
    """In order of time: each box's frame, whether it is not outside, and its corners."""
    frames = whole_numbers(box.get("frame", "") for box in boxes) - offset
    seen = np.array([box.get("outside") not in ("1", "true") for box in boxes], bool)
    corners = numbers(box.get(side, "") for box in boxes for side in _SIDES).reshape(-1, 4)
    corners = turned(corners, numbers(box.get("rotation", 0) for box in boxes), geometry.centre(corners))
    order = frames.argsort()
    return frames[order], seen[order], corners[order]
