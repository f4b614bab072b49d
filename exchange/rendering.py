"""Videos with their boxes, and contact sheets, for people to look at."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image

from tubegraph.core.names import counted, known_classes, safe_names
from tubegraph.core.results import Annotation, urgency
from tubegraph.exchange import sheets
from tubegraph.exchange.drawing import draw_boxes, standing
from tubegraph.exchange.output_folder import building
from tubegraph.exchange.parallel_decoding import Decoding
from tubegraph.exchange.video_names import export_names
from tubegraph.ingest.encode import VideoWriter


def render(
    annotations: Mapping[str, Annotation], out: Path, classes: Sequence[str], sheets_only: bool, decoding: Decoding
) -> list[Path]:
    """Write `out/sheets/CLASS/` and `out/videos/CLASS/`. Returns each sheet, then each folder of videos."""
    members: dict[str, dict[str, Annotation]] = {}
    for video, annotation in annotations.items():
        for label in annotation.labels:
            own = tuple(instance for instance in annotation.instances if instance.label == label)
            members.setdefault(label, {})[video] = replace(annotation, instances=own)
    folders, names = safe_names(members), export_names(annotations)
    chosen = sorted(set(known_classes(classes, members)) or members)
    frames = sum(annotation.info.frames for label in chosen for annotation in members[label].values())
    decoding.expect(frames if sheets_only else 2 * frames)
    written = []
    for label in chosen:
        written += _write_sheets(label, members[label], out / "sheets" / folders[label], decoding)
    for label in () if sheets_only else chosen:
        written.append(out / "videos" / folders[label])
        _write_videos(members[label], names, written[-1], decoding)
    return written


def _write_sheets(label: str, videos: Mapping[str, Annotation], out: Path, decoding: Decoding) -> list[Path]:
    doubts = {video: urgency(video, it.instances, it.flagged, it.reviewed) for video, it in videos.items()}
    ranked, size = sorted(videos, key=doubts.__getitem__), sheets.COLUMNS * sheets.ROWS
    pages = [ranked[start : start + size] for start in range(0, len(ranked), size)]
    names = [f"{out.name}-{number + 1:0{len(str(len(pages)))}}.png" for number in range(len(pages))]
    with building(out) as folder:
        for number, (page, name) in enumerate(zip(pages, names, strict=True), 1):
            cards = decoding.map(lambda video: sheets.card(video, videos[video], decoding), page)
            heading = f"{label}: {counted(len(videos), 'video')}, least confident first. Sheet {number}/{len(pages)}."
            sheets.sheet(heading, cards).save(folder / name, compress_level=2)
    return [out / name for name in names]


def _write_videos(videos: Mapping[str, Annotation], names: Mapping[str, str], out: Path, decoding: Decoding) -> None:
    def write(video: str) -> None:
        info, instances = videos[video].info, videos[video].instances
        captions = [f"{instance.label} {standing(instance)}" for instance in instances]
        path = folder / f"{names[video]}.mp4"
        with VideoWriter(path, info.width, info.height, info.rate, info.pixel_aspect) as writer:
            for frame in decoding.frames(video, info, range(info.frames)):
                picture = Image.fromarray(frame.rgb())
                draw_boxes(picture, [instance.tube for instance in instances], frame.index, info, captions)
                writer.write(np.asarray(picture))

    with building(out) as folder:
        decoding.map(write, list(videos))
