"""Writing "CVAT for video 1.1", laid out as FiftyOne's CVATVideoDataset too."""

import json
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from tubegraph.core.tube import Tube
from tubegraph.exchange.dataset import Clip, Copy, Dataset, Layout, write_lines
from tubegraph.exchange.keyframes import keyframes

USAGE = """\
1. In CVAT, make a project and paste `labels.json` into its Raw label editor.
2. Make a task of each video in `data/`, and upload the XML of the same name in `labels/` as "CVAT 1.1".
3. Export your corrections as "CVAT for video 1.1", and give the file to `tubegraph pin`."""


def write(dataset: Dataset, folder: Path) -> list[Copy]:
    labels = [{"name": label, "type": "rectangle", "attributes": []} for label in dataset.classes]
    write_lines(folder / "labels.json", [json.dumps(labels, indent=1, ensure_ascii=False)])
    for clip in dataset.clips:
        root = Element("annotations")
        SubElement(root, "version").text = "1.1"
        SubElement(root, "meta").append(_task(clip, dataset))
        for number, instance in enumerate(clip.instances):
            track = SubElement(root, "track", id=str(number), label=instance.label, source="auto")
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
