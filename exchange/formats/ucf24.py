"""Writing the layout of UCF101-24: the pickle that ACT and MOC read, and YOWO's label files."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from tubegraph.core.arrays import Floats
from tubegraph.core.results import Annotation
from tubegraph.exchange.dataset import Clip, Dataset, Layout, Stills, write_lines
from tubegraph.exchange.pickles import write_pickle
from tubegraph.exchange.video_names import export_names

USAGE = """\
Frames count from 1, in `rgb-images/`. ACT and MOC read `UCF101v2-GT.pkl`, in the videos' own pixels.
YOWO reads `labels/`, `trainlist.txt` and `testlist.txt`, whose boxes are scaled to 320×240 as it expects.

These trainers assume 24 classes, and this export has {classes}. For MOC, put this folder at `data/ucf24`, set
`num_classes = {classes}` in `src/datasets/dataset/ucf101.py`, and train on RGB: there are no flow images. MOC learns
only from tubes of at least `--K` frames. For ACT and YOWO, set the number of classes in their configs."""

_YOWO_SIZE = (320, 240)


def names(annotations: Mapping[str, Annotation]) -> dict[str, str]:
    """`Class/clip`, under each video's first class."""
    members: dict[str, list[str]] = {}
    for video, annotation in annotations.items():
        members.setdefault(annotation.labels[0], []).append(video)
    found: dict[str, str] = {}
    for label, folder in export_names(members).items():
        prefix = f"{label}/" if all(video.startswith(f"{label}/") for video in members[label]) else ""
        clips = export_names(video.removeprefix(prefix) for video in members[label])
        found |= {prefix + video: f"{folder}/{clip}" for video, clip in clips.items()}
    return found


def write(dataset: Dataset, folder: Path) -> list[Stills]:
    content: dict[str, object] = {
        "labels": list(dataset.classes),
        "gttubes": {clip.name: _tubes(clip, dataset) for clip in dataset.clips},
        "nframes": {clip.name: clip.info.frames for clip in dataset.clips},
        "resolution": {clip.name: (clip.info.height, clip.info.width) for clip in dataset.clips},
    }
    for subset, test in (("train", False), ("test", True)):
        clips = [clip for clip in dataset.clips if clip.test == test]
        content[f"{subset}_videos"] = [[clip.name for clip in clips]]
        listed = [name for clip in clips for name in _write_yowo(clip, dataset, folder / "labels")]
        write_lines(folder / f"{subset}list.txt", listed)
    write_pickle(folder / "UCF101v2-GT.pkl", content)
    return [
        Stills(clip, folder / "rgb-images" / clip.name, "{:05}.jpg", range(clip.info.frames), first=1)
        for clip in dataset.clips
    ]


def _tubes(clip: Clip, dataset: Dataset) -> dict[int, list[Floats]]:
    tubes: dict[int, list[Floats]] = {}
    for instance in clip.instances:
        runs = [np.column_stack([run.frames + 1, run.boxes]) for run in instance.tube.segments()]
        tubes.setdefault(dataset.index[instance.label], []).extend(runs)
    return tubes


def _write_yowo(clip: Clip, dataset: Dataset, folder: Path) -> list[str]:
    """Write a file for each frame with boxes, and return their names."""
    scales = [_YOWO_SIZE[0] / clip.info.width, _YOWO_SIZE[1] / clip.info.height] * 2
    written = []
    for frame, boxes in clip.boxes_by_frame().items():
        rows = [
            f"{dataset.index[instance.label] + 1} "
            + " ".join(f"{side * scale:.2f}" for side, scale in zip(box, scales, strict=True))
            for _, instance, box in boxes
        ]
        written.append(f"{clip.name}/{frame + 1:05}.txt")
        write_lines(folder / written[-1], rows)
    return written


LAYOUT = Layout(write, USAGE, ("test_share",), names=names)
