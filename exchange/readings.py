"""What the readers of all formats are given, what they give back, and the geometry that they share."""

import math
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeAlias

import numpy as np

from tubegraph.core import geometry
from tubegraph.core.arrays import Floats, Ints
from tubegraph.core.errors import UsageError
from tubegraph.core.records import VideoInfo
from tubegraph.core.tube import Tube
from tubegraph.core.tube_checks import checked_tube
from tubegraph.core.user_files import check_limit
from tubegraph.exchange.import_files import MOST_BOXES, File
from tubegraph.exchange.video_names import VideoFinder

Labelled: TypeAlias = tuple[str | None, Tube]
# Decoders disagree on this many frames at the end of a video.
SLACK = 2
_LONGEST_STEP_SECONDS = 2


@dataclass
class Reading:
    """What one file says of one video.

    Attributes:
        tubes: With the file's own labels. None at all means "no action here", unless something is `unread`.
        offered: The labels that the annotator could choose from, as far as the file tells.
        actions: Whether those are known to name actions, and not things such as "person".
        unread: What else the file has for this video, in words.
        unusable: Why the file cannot stand for the whole video, and the way out.
    """

    file: File
    video: str
    tubes: list[Labelled] = field(default_factory=list)
    offered: Collection[str] = ()
    actions: bool = False
    unread: set[str] = field(default_factory=set)
    unusable: str = ""


class Context:
    """What a reader may ask about a file's surroundings. `root` is the file, folder or zip that the user named."""

    def __init__(self, root: Path, videos: Mapping[str, VideoInfo]) -> None:
        self.root, self.videos, self.finder = root, videos, VideoFinder(videos)
        self._boxes = 0

    def names_of(self, file: File) -> list[str]:
        """What a file's place says of its video: its path, and the name of its zip."""
        place = Path(str(file))
        names = [place.with_suffix("") if place.suffix.lower() in (".txt", ".csv", ".xml", ".zip") else place]
        names += [parent.with_suffix("") for parent in place.parents if parent.suffix.lower() == ".zip"]
        if names[0].name == "annotations":
            names[0] = names[0].parent
        below = [name.relative_to(self.root) if self.root in name.parents else name.absolute() for name in names]
        return [_without_download_marks(name).as_posix() for name in below]

    def filled(self, keys: Tube, starts: Ints, lengths: Ints) -> Tube:
        """The tube through `keys` with a box on `lengths` frames from each of the rising `starts`."""
        self._boxes += int(lengths.sum())
        check_limit(self._boxes, MOST_BOXES, "boxes in one import")
        frames = np.repeat(starts + lengths - lengths.cumsum(), lengths) + np.arange(lengths.sum())
        frames = frames[np.diff(frames, prepend=-1) > 0]
        return Tube(frames, keys.at(frames))

    def linked(self, shapes: Sequence[Labelled], info: VideoInfo) -> list[Labelled]:
        """Boxes that were drawn on one frame each, as one tube for each label, if they clearly follow one actor."""
        tubes: list[Labelled] = []
        for label in dict.fromkeys(label for label, _ in shapes):
            own = sorted((tube for name, tube in shapes if name == label), key=lambda tube: tube.first)
            if own[0].first == own[-1].first:
                tubes += [(label, tube) for tube in own]
                continue
            keys = Tube(np.array([tube.first for tube in own]), np.array([tube.boxes[0] for tube in own]))
            steps, longest = np.diff(keys.frames), math.ceil(_LONGEST_STEP_SECONDS * info.rate)
            if not 0 < steps.min() <= steps.max() <= longest or not geometry.iou(keys.boxes[1:], keys.boxes[:-1]).all():
                raise UsageError(
                    f"it has {len(own)} boxes of {label!r} on one frame each, which may be one actor or several. "
                    "Merge each actor's into a track in the editor."
                )
            tubes.append((label, self.filled(keys, keys.frames, np.append(steps, 1))))
        return tubes


def _without_download_marks(name: Path) -> Path:
    """CVAT named a download `task_NAME_annotations_TIME_FORMAT`. Now it puts a number there, which names no video."""
    marked = re.fullmatch(r"task_(.+?)(?:_annotations|_dataset)?[-_]\d{4}(?:_\d\d){5}.*", name.name)
    return name.with_name(marked[1]) if marked and not marked[1].isdigit() else name


def misfit(first: int, last: int, info: VideoInfo, slack: float = SLACK) -> str:
    """Why a file about these frames cannot stand for the video, if it cannot."""
    if first <= 0 and abs(last + 1 - info.frames) <= slack:
        return ""
    return f"it covers frames {first} to {last}, but the video's are 0 to {info.frames - 1}; export the whole video"


def scale_from(width: int, height: int, info: VideoInfo) -> Floats:
    """From the pixels of the copy that was annotated, which may be resized or padded to even sides, to the video's."""
    own, size = np.array([info.width, info.height]), np.array([width, height])
    if (abs(size - own) <= 1).all():
        return np.ones(4)
    shapes = np.array([1, float(info.pixel_aspect)]) * info.width / info.height
    if size.min() < 1 or not np.isclose(width / height, shapes, rtol=0.02).any():
        raise UsageError(f"it is for a {width}×{height} picture, but the video is {own[0]}×{own[1]}")
    return np.tile(own / size, 2)


def tube_from(rows: Floats) -> Tube:
    """A checked tube. Trackers and editors write a box of no width or height where they do not see the actor."""
    seen = (rows[:, 1:3] != rows[:, -2:]).all(axis=1)
    return checked_tube(rows[seen] if seen.any() else rows)


def inside(tube: Tube, info: VideoInfo) -> Tube | None:
    """The part of a tube that lies in the picture, to a hundredth of a pixel."""
    boxes = tube.boxes.astype(np.float64).clip(0, [info.width, info.height] * 2).round(2)
    seen = geometry.area(boxes) > 0
    return Tube(tube.frames[seen], boxes[seen]) if seen.any() else None


def turned(boxes: Floats, degrees: Floats, pivots: Floats) -> Floats:
    """The upright boxes around some that are each turned clockwise about a pivot."""
    if not (slanted := degrees % 360 != 0).any():
        return boxes
    pivot = pivots @ [1, 1j]
    corners = pivot + (boxes.T[[0, 0, 2, 2]] + 1j * boxes.T[[1, 3, 1, 3]] - pivot) * np.exp(1j * np.radians(degrees))
    points = np.stack([corners.real, corners.imag], axis=-1)
    return np.where(slanted[:, None], np.hstack([points.min(axis=0), points.max(axis=0)]), boxes)
