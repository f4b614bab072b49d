"""What the writers of all formats are given, and what they give back."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from pathlib import Path

from tubegraph.core.errors import TubegraphError
from tubegraph.core.records import VideoInfo
from tubegraph.core.results import Annotation, Instance
from tubegraph.exchange.options import ExportOptions
from tubegraph.exchange.video_names import export_names


@dataclass(frozen=True)
class Clip:
    """One video of an export.

    Attributes:
        name: What the export's files call it.
        no_action: Whether the user has said that it shows none of the exported classes.
        test: Whether it is set aside for testing.
    """

    id: str
    name: str
    info: VideoInfo
    instances: tuple[Instance, ...]
    no_action: bool = False
    test: bool = False

    @property
    def copy_rate(self) -> Fraction:
        """Frames per second of its copy. Label Studio would take a rate below 1 as seconds per frame."""
        return max(self.info.rate, Fraction(1))

    def boxes_by_frame(self) -> dict[int, list[tuple[int, Instance, list[float]]]]:
        """For each frame that has boxes, in order: the tube's place among the video's, the tube and the box."""
        frames: dict[int, list[tuple[int, Instance, list[float]]]] = {}
        for track, instance in enumerate(self.instances):
            for frame, box in zip(instance.tube.frames.tolist(), instance.tube.boxes.tolist(), strict=True):
                frames.setdefault(frame, []).append((track, instance, box))
        return dict(sorted(frames.items()))

    def training_stills(self, folder: Path, every: int) -> "Stills":
        """Every Nth of the frames with a box, or of all frames if the user has said that nobody acts here."""
        boxed = {frame for instance in self.instances for frame in instance.tube.frames.tolist()}
        frames = range(self.info.frames) if self.no_action else sorted(boxed)
        return Stills(self, folder, self.name + "_{:06}.jpg", frames[::every])


@dataclass(frozen=True)
class Dataset:
    clips: Sequence[Clip]
    classes: Sequence[str]
    options: ExportOptions

    @cached_property
    def index(self) -> dict[str, int]:
        """Each class's place, from 0."""
        return {label: place for place, label in enumerate(self.classes)}

    def subsets(self, test_name: str) -> Iterator[tuple[str, list[Clip]]]:
        """`train` and the test subset under the format's name for it, if they have videos."""
        for name, test in (("train", False), (test_name, True)):
            if clips := [clip for clip in self.clips if clip.test == test]:
                yield name, clips


@dataclass(frozen=True)
class Stills:
    """Frames of a video to be written as JPEG.

    Attributes:
        pattern: The file name, with a field for `frame + first`.
        repeats: How many more times the last frame is written, under the numbers that follow.
    """

    clip: Clip
    folder: Path
    pattern: str
    frames: Sequence[int]
    first: int = 0
    repeats: int = 0


@dataclass(frozen=True)
class Copy:
    """A video to be written as constant-rate H.264, frame for frame."""

    clip: Clip
    path: Path


@dataclass(frozen=True)
class Layout:
    """A format.

    Attributes:
        write: Writes the annotation files into a folder, and returns the media that belong with them.
        usage: How to use the folder, in Markdown, with a field for the number of `classes`.
        options: Which of the options that only some formats know it takes.
        for_editor: Whether videos without a tube belong in it, to be given one.
        names: What its files call each video.
    """

    write: Callable[[Dataset, Path], Sequence[Stills | Copy]]
    usage: str
    options: tuple[str, ...]
    for_editor: bool = False
    names: Callable[[Mapping[str, Annotation]], dict[str, str]] = export_names


def check_printable(names: Iterable[str]) -> None:
    """Line breaks and other control characters have no place in XML or in lists of one name a line."""
    for name in names:
        if re.search(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]", name):
            raise TubegraphError(f"The name {name!r} holds a control character. Rename it, and annotate again.")


def write_lines(path: Path, lines: Iterable[str]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes("".join(f"{line}\n" for line in lines).encode(errors="backslashreplace"))
