"""Reading "CVAT for video" XML, as exported from a task, a job or a project."""

from collections import Counter
from collections.abc import Sequence
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import numpy as np

from tubegraph.core.arrays import Floats
from tubegraph.core.errors import TubegraphError
from tubegraph.core.records import VideoInfo
from tubegraph.core.tube import Tube
from tubegraph.exchange.keyframes import joined
from tubegraph.exchange.reading import (
    Context,
    File,
    Found,
    Labelled,
    check_frames,
    number,
    tube_from,
    turned,
    whole_number,
)


def read_cvat(files: Sequence[File], context: Context) -> Found:
    for file in files:
        try:
            root = ElementTree.fromstring(file.read_bytes())
        except (ElementTree.ParseError, ValueError, LookupError) as error:
            raise TubegraphError(f"{file} is not well-formed XML: {error}.") from error
        if root.tag != "annotations" or root.find("image") is not None:
            raise TubegraphError(f"{file} has no video tracks. Export it as 'CVAT for video 1.1'.")
        yield from _read_tasks(root, file, context)


def _read_tasks(root: Element, file: File, context: Context) -> Found:
    tasks = root.findall("meta/project/tasks/task")
    if not tasks:
        yield _read_task(_meta(root), root.findall("track"), 0, context.names_of(file), file, context)
    # A project numbers frames straight through the tasks of each subset.
    offsets: Counter[str | None] = Counter()
    for task in tasks:
        tracks = [track for track in root.iter("track") if track.get("task_id") == task.findtext("id")]
        subset = task.findtext("subset")
        if tracks:  # A task without any has most likely not been started.
            yield _read_task(task, tracks, offsets[subset], [], file, context)
        step = whole_number((task.findtext("frame_filter") or "1").removeprefix("step="), file)
        offsets[subset] += _field(task, "start_frame", 0, file) + step * _field(task, "size", 0, file)


def _meta(root: Element) -> Element:
    """CVAT's versions put the same fields in `meta`, in `meta/task` or in `meta/job`."""
    fields = Element("meta")
    fields.extend([*root.findall("meta/task/*"), *root.findall("meta/job/*"), *root.findall("meta/*")])
    return fields


def _field(task: Element, name: str, default: int, file: File) -> int:
    return whole_number(task.findtext(name) or default, f"{file}, {name}")


def _read_task(
    task: Element, tracks: list[Element], offset: int, names: list[str], file: File, context: Context
) -> tuple[str, list[Labelled]]:
    video = context.finder.find([task.findtext("source"), task.findtext("name"), *names], file)
    info = context.videos[video]
    scale = _scale(task, info, file)
    end = min(_field(task, "stop_frame", info.frames, file), info.frames - 1)
    tubes: list[Labelled] = []
    for track in tracks:
        where = f"{file}: track {track.get('id')} of {video}"
        if segments := _segments(track, offset, end, info, where):
            tube = joined(segments)
            tubes.append((track.get("label"), Tube(tube.frames, tube.boxes * scale)))
    return video, tubes


def _scale(task: Element, info: VideoInfo, file: File) -> Floats:
    """From the pixels of the copy that was annotated, which may be resized or padded to even sides, to the video's."""
    own = np.array([info.width, info.height])
    size = np.array([_field(task, f"original_size/{side}", getattr(info, side), file) for side in ("width", "height")])
    if (abs(size - own) <= 1).all():
        return np.ones(4)
    shapes = np.array([1, float(info.pixel_aspect)]) * info.width / info.height
    if size.min() < 1 or not np.isclose(size[0] / size[1], shapes, rtol=0.02).any():
        raise TubegraphError(f"{file} is for a {size[0]}×{size[1]} picture, but the video is {own[0]}×{own[1]}.")
    return np.tile(own / size, 2)


def _segments(track: Element, offset: int, end: int, info: VideoInfo, where: str) -> list[Tube]:
    """A track is seen from each box to the next, and on to the end, unless that box is outside."""
    boxes = track.findall("box")
    if len(boxes) < len(track) - len(track.findall("attribute")):
        raise TubegraphError(f"{where} is not made of rectangles.")
    if not boxes:
        return []
    frames = [whole_number(box.get("frame", ""), where) - offset for box in boxes]
    outside = {frame for frame, box in zip(frames, boxes, strict=True) if box.get("outside") in ("1", "true")}
    keys = tube_from([[frame, *_corners(box, where)] for frame, box in zip(frames, boxes, strict=True)], where)
    segments, start = [], None
    for frame in keys.frames.tolist():
        if frame not in outside:
            check_frames(frame, frame, info, where)
            start = frame if start is None else start
        elif start is not None:
            segments.append(keys.spanning(start, min(frame, info.frames) - 1))
            start = None
    if start is not None:
        segments.append(keys.spanning(start, max(end, keys.last)))
    return segments


def _corners(box: Element, where: str) -> list[float]:
    x1, y1, x2, y2 = (number(box.get(side, ""), f"{where}, {side}") for side in ("xtl", "ytl", "xbr", "ybr"))
    return turned([x1, y1, x2, y2], number(box.get("rotation", 0), where), [(x1 + x2) / 2, (y1 + y2) / 2])
