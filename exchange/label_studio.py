"""Writing Label Studio tasks, with the tubes as predictions."""

import json
from pathlib import Path
from urllib.parse import quote
from xml.etree.ElementTree import Element, SubElement, indent, tostring

import numpy as np

from tubegraph.core import geometry
from tubegraph.core.tube import Tube
from tubegraph.exchange.dataset import Clip, Copy, Dataset, Layout, write_lines
from tubegraph.exchange.keyframes import keyframes
from tubegraph.exchange.label_studio_reader import ID_FIELD, Json
from tubegraph.ingest.encode import even_size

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
    rate = float(clip.info.rate)
    results = [
        {
            "id": f"tube{number}",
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
        for number, instance in enumerate(clip.instances)
    ]
    score = min((instance.confidence for instance in clip.instances), default=0.0)
    return {
        "data": {"video": f"/data/local-files/?d=videos/{quote(clip.name)}.mp4", "fps": rate, ID_FIELD: clip.id},
        "predictions": [{"model_version": "tubegraph", "score": score, "result": results}],
    }


def _keys(segment: Tube, clip: Clip, error: float) -> list[Json]:
    keep = keyframes(segment, error)
    boxes = segment.boxes[keep]
    size = even_size(clip.info.width, clip.info.height)
    percents = 100 * np.hstack([boxes[:, :2], geometry.extent(boxes)]) / (size * 2)
    return [
        {
            "frame": frame + 1,
            "time": (frame + 1) / float(clip.info.rate),
            **dict(zip(("x", "y", "width", "height"), box, strict=True)),
            "rotation": 0,
            # A key that is not enabled is still shown on its own frame.
            "enabled": frame < segment.last,
        }
        for frame, box in zip(segment.frames[keep].tolist(), percents.round(5).tolist(), strict=True)
    ]


LAYOUT = Layout(write, USAGE, ("keyframe_error",), for_editor=True)
