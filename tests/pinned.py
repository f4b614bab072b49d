"""A tiny project to pin, and what its exports say."""

import json

from clips import figure_boxes, moving_figure, write_clip

from tubegraph.core.errors import TubegraphError
from tubegraph.core.tube import Tube
from tubegraph.exchange.options import ExportOptions

FRAMES, SEEN, WIDTH, HEIGHT = 18, 10, 96, 72
A, B, NOBODY, C, D = VIDEOS = ["golf/a.mp4", "golf/b.mp4", "golf/nobody.mp4", "swing/c.mp4", "swing/d.mp4"]
ROWS = [[frame, 10.0, 20.0, 40.0, 60.0] for frame in (3, 4, 5)]
TUBE = Tube.from_rows(ROWS)


def propose(video):
    """The figure, for the first frames only. In a short clip, nobody."""
    if sum(1 for _ in video) == FRAMES:
        boxes = figure_boxes(FRAMES, WIDTH, HEIGHT)[:SEEN]
        yield Tube.from_rows([[frame, *box] for frame, box in enumerate(boxes)])


def film(project, video, seed):
    frames = moving_figure(FRAMES - (video == NOBODY), WIDTH, HEIGHT, seed)
    return write_clip(project.folder / "videos" / video, frames)


def annotate(project, classes=None):
    """By folder, but for the videos whose classes are given."""
    videos, listed = project.folder / "videos", project.folder.parent / "labels.csv"
    ids = sorted(path.relative_to(videos).as_posix() for path in videos.glob("*/*.mp4"))
    lines = [f"{video},{label}" for video in ids for label in (classes or {}).get(video, [video.split("/")[0]])]
    listed.write_text("\n".join(["video,label", *lines]))
    return project.annotate(videos, listed, method="paper", proposals="pinned:propose", instances=1)


def pin(project, entries):
    """A list stands for an entry with these tubes."""
    file = project.folder.parent / "given.json"
    videos = {video: {"tubes": entry} if isinstance(entry, list) else entry for video, entry in entries.items()}
    file.write_text(json.dumps({"videos": videos}))
    return project.pin(file)


def tubes(project, video):
    return [(each.label, each.pinned) for each in project.annotations()[video].instances]


def exported(project, *classes, **options):
    """How many boxes a trainer gets of each video. One with none is background."""
    out = project.folder.parent / "export"
    try:
        project.export("yolo", out, ExportOptions(classes, media=False, **options))
    except TubegraphError as error:
        assert "Nothing is left" in str(error)
        return {}
    rows = [line.split("\t") for line in (out / "videos.tsv").read_text().splitlines()[1:]]
    return {
        video: sum(len(file.read_text().splitlines()) for file in out.glob(f"labels/train/{name}_*.txt"))
        for video, name, *_ in rows
        if name
    }
