"""Writing MOT Challenge sequences."""

from pathlib import Path

from tubegraph.exchange.dataset import Clip, Dataset, Layout, Stills, write_lines

USAGE = """\
Each video is a sequence in `train/` or `test/`. Frames, track ids and classes count from 1; `gt/labels.txt` names
the classes. The picture's top left corner is 0, 0, as in CVAT and Datumaro."""


def write(dataset: Dataset, folder: Path) -> list[Stills]:
    stills = []
    for subset, clips in dataset.subsets("test"):
        for clip in clips:
            sequence = folder / subset / clip.name
            write_lines(sequence / "gt" / "gt.txt", _rows(clip, dataset))
            write_lines(sequence / "gt" / "labels.txt", dataset.classes)
            write_lines(sequence / "seqinfo.ini", _sequence_info(clip))
            stills.append(Stills(clip, sequence / "img1", "{:06}.jpg", range(clip.info.frames), first=1))
    return stills


def _rows(clip: Clip, dataset: Dataset) -> list[str]:
    """The seventh column is a flag, not a score: readers take anything below 1 as "ignore"."""
    return [
        f"{frame + 1},{track + 1},{x1:.2f},{y1:.2f},{x2 - x1:.2f},{y2 - y1:.2f},1,{dataset.index[instance.label] + 1},1"
        for frame, boxes in clip.boxes_by_frame().items()
        for track, instance, (x1, y1, x2, y2) in boxes
    ]


def _sequence_info(clip: Clip) -> list[str]:
    return [
        "[Sequence]",
        f"name={clip.name}",
        "imDir=img1",
        f"frameRate={max(round(clip.info.rate), 1)}",
        f"seqLength={clip.info.frames}",
        f"imWidth={clip.info.width}",
        f"imHeight={clip.info.height}",
        "imExt=.jpg",
    ]


LAYOUT = Layout(write, USAGE, ("test_share",))
