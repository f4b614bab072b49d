"""The XML of "CVAT for video 1.1". It is written in the layout of FiftyOne's CVATVideoDataset."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from xml.etree.ElementTree import Element, ParseError, SubElement, fromstring, indent, tostring

from tubegraph.core.errors import UsageError
from tubegraph.core.pinfile import naming
from tubegraph.core.tube import Tube
from tubegraph.core.tube_checks import check_last_frame
from tubegraph.exchange.dataset import Clip, Copy, Dataset, Layout, write_lines
from tubegraph.exchange.import_files import File, check_limit, number, read_text, whole_number
from tubegraph.exchange.keyframes import keyframes
from tubegraph.exchange.readings import SLACK, Context, Labelled, Reading, misfit, scale_from, tube_from, turned

USAGE = """\
1. In CVAT, make a project and paste `labels.json` into its Raw label editor.
2. Make a task of each video in `data/`, and upload the XML of the same name in `labels/` as "CVAT 1.1".
3. Export each task, not its jobs, as "CVAT for video 1.1", and give the files to `tubegraph pin`."""

# Marks a task that has no track because none was found, so that it never comes back as "no action here".
_UNANNOTATED = "unannotated"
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
    fields = {
        "name": clip.id if clip.id.isprintable() else clip.name,
        "size": clip.info.frames,
        "mode": "interpolation",
        "start_frame": 0,
        "stop_frame": clip.info.frames - 1,
        "source": f"{clip.name}.mp4",
    }
    for name, value in fields.items():
        SubElement(task, name).text = str(value)
    if not (clip.instances or clip.no_action):
        SubElement(task, _UNANNOTATED)
    labels = SubElement(task, "labels")
    for label in dataset.classes:
        SubElement(SubElement(labels, "label"), "name").text = label
    size = SubElement(task, "original_size")
    SubElement(size, "width").text = str(clip.info.width)
    SubElement(size, "height").text = str(clip.info.height)
    return task


def _boxes(segment: Tube, frames: int, error: float) -> list[Element]:
    """Every frame, for readers that do not interpolate; CVAT itself keeps only the keyframes."""
    rows = zip(segment.frames.tolist(), segment.boxes.tolist(), keyframes(segment, error), strict=True)
    boxes = [_box(frame, box, keyframe, outside=False) for frame, box, keyframe in rows]
    if segment.last + 1 < frames:
        boxes.append(_box(segment.last + 1, segment.boxes[-1].tolist(), keyframe=True, outside=True))
    return boxes


def _box(frame: int, box: list[float], keyframe: bool, outside: bool) -> Element:
    flags = {"frame": frame, "outside": outside, "occluded": False, "keyframe": keyframe}
    corners = {name: f"{value:.2f}" for name, value in zip(("xtl", "ytl", "xbr", "ybr"), box, strict=True)}
    return Element("box", {name: str(int(value)) for name, value in flags.items()} | corners)


LAYOUT = Layout(write, USAGE, ("keyframe_error",), for_editor=True)


def read(file: File, context: Context) -> Iterator[Reading]:
    root = _parse(file)
    offered = [name.text or "" for name in root.findall("meta//labels/label/name")]
    tasks = root.findall("meta/project/tasks/task")
    if not tasks:
        # CVAT's versions put the same fields in `meta`, in `meta/task` or in `meta/job`.
        task = Element("meta")
        task.extend([*root.findall("meta/task/*"), *root.findall("meta/job/*"), *root.findall("meta/*")])
        if (tracks := root.findall("track")) or task.find(_UNANNOTATED) is None:
            yield _read_task(task, tracks, 0, context.names_of(file), offered, file, context)
    by_task: dict[str | None, list[Element]] = defaultdict(list)
    for track in root.findall("track"):
        by_task[track.get("task_id")].append(track)
    # A project numbers frames straight through the tasks of each subset.
    offsets: Counter[str | None] = Counter()
    for task in tasks:
        subset = task.findtext("subset")
        if tracks := by_task[task.findtext("id")]:  # A task without any has most likely not been started.
            yield _read_task(task, tracks, offsets[subset], [], offered, file, context)
        offsets[subset] += _field(task, "start_frame", 0, file) + _step(task, file) * _field(task, "size", 0, file)


def _parse(file: File) -> Element:
    text = read_text(file)
    if "<!ENTITY" in text or "<!ATTLIST" in text:
        raise UsageError(f"{file} declares XML entities or attributes, which CVAT never does. Export it again.")
    try:
        root = fromstring(text.lstrip())
    except ParseError as error:
        raise UsageError(f"{file} is not well-formed XML: {error}.") from error
    if root.tag != "annotations" or root.find("image") is not None:
        raise UsageError(f"{file} has no video tracks. Export it as 'CVAT for video 1.1'.")
    return root


def _field(task: Element, name: str, default: int, file: File) -> int:
    return whole_number(task.findtext(name, "").strip().removeprefix("step=") or default, f"{file}, {name}")


def _step(task: Element, file: File) -> int:
    return _field(task, "frame_filter", 1, file)


def _read_task(
    task: Element,
    tracks: list[Element],
    offset: int,
    names: list[str],
    offered: list[str],
    file: File,
    context: Context,
) -> Reading:
    source, title = (task.findtext(field, "").strip() for field in ("source", "name"))
    # People number their tasks, and a number must not overrule the name of the file that was annotated.
    others = [*names, title] if title.isdigit() else [title, *names]
    others = [name for name in others if not (source and name.rpartition("/")[2].isdigit())]
    reading = Reading(file, context.finder.find([source, *others], file, _REMEDY), offered=offered)
    info, step = context.videos[reading.video], _step(task, file)
    first, size = _field(task, "start_frame", 0, file), _field(task, "size", 0, file)
    last = _field(task, "stop_frame", first + (size - 1) * step if size else info.frames - 1, file)
    reason = misfit(first, last, info, SLACK + step - 1)
    if not (tracks or source or size or task.findtext("stop_frame")):
        reason = "it holds no boxes, and does not say which frames it covers; export the whole video"
    if reason:
        reading.unusable = f"{reason}: in CVAT, a task of all its frames, not a job"
        return reading
    width, height = (_field(task, f"original_size/{side}", getattr(info, side), file) for side in ("width", "height"))
    scale = scale_from(width, height, info, file)
    check_limit("tracks in one video", len(tracks), file)
    shapes: list[Labelled] = []
    for track in tracks:
        where = f"{file}: track {track.get('id')} of {reading.video}"
        reading.unread |= {f"{shape.tag} tracks" for shape in track if shape.tag not in ("box", "attribute")}
        boxes = sorted(
            (
                whole_number(box.get("frame", ""), where) - offset,
                box.get("outside") in ("1", "true"),
                _corners(box, where),
            )
            for box in track.findall("box")
        )
        if seen := [frame for frame, outside, _ in boxes if not outside]:
            with naming(where):
                check_last_frame(seen[-1], info)
            keys = tube_from([[frame, *corners] for frame, _, corners in boxes], where)
            # A box is seen until the next one, or to the end, unless it is outside.
            ends = [
                *(min(frame, info.frames) - 1 for frame, *_ in boxes[1:]),
                max(min(last, info.frames - 1), seen[-1]),
            ]
            runs = [(frame, end) for (frame, outside, _), end in zip(boxes, ends, strict=True) if not outside]
            tube = context.filled(Tube(keys.frames, keys.boxes * scale), runs)
            # CVAT writes what was drawn as a shape as a track of one box, which the last frame may follow.
            (shapes if len(seen) == 1 and len(tube) <= step + 1 else reading.tubes).append((track.get("label"), tube))
    reading.tubes += context.linked(shapes, info, f"{file}: {reading.video}")
    return reading


def _corners(box: Element, where: str) -> list[float]:
    x1, y1, x2, y2 = (number(box.get(side, ""), f"{where}, {side}") for side in ("xtl", "ytl", "xbr", "ybr"))
    return turned([x1, y1, x2, y2], number(box.get("rotation", 0), where), [(x1 + x2) / 2, (y1 + y2) / 2])
