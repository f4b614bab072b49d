"""From annotations to a folder in one of the formats."""

import csv
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from tubegraph.core.arrays import Floats
from tubegraph.core.errors import TubegraphError, UsageError
from tubegraph.core.names import known_classes
from tubegraph.core.results import Annotation
from tubegraph.exchange.dataset import Clip, Dataset, Layout, check_printable, write_lines
from tubegraph.exchange.formats import ava, coco, cvat, label_studio, mot, ucf24, yolo
from tubegraph.exchange.media import write_media
from tubegraph.exchange.options import ExportOptions, ExportReport
from tubegraph.exchange.output_folder import building, earlier_classes
from tubegraph.exchange.parallel_decoding import Decoding
from tubegraph.exchange.readings import inside
from tubegraph.exchange.split import set_aside
from tubegraph.exchange.video_names import without_extension

LAYOUTS = {
    "cvat": cvat.LAYOUT,
    "label-studio": label_studio.LAYOUT,
    "ava": ava.LAYOUT,
    "ucf24": ucf24.LAYOUT,
    "mot": mot.LAYOUT,
    "coco": coco.LAYOUT,
    "yolo": yolo.LAYOUT,
}


def export(
    format: str,
    annotations: Mapping[str, Annotation],
    out: Path,
    options: ExportOptions,
    decoding: Decoding,
    look: Callable[[str], Floats],
) -> ExportReport:
    """Write `out` whole or not at all.

    Args:
        annotations: `reviewed` must mean that pins gave all of a video's tubes in the exported classes. Only such a
            video is written as an example of no action.
        look: Gives a video's look, and is asked only for a split.
    """
    if format not in LAYOUTS:
        raise UsageError(f"There is no format '{format}'. There are {', '.join(LAYOUTS)} and graphml.")
    layout = LAYOUTS[format]
    options.check_applies(format, ("classes", "min_confidence", "reviewed", "media", *layout.options))
    options = replace(options, classes=known_classes(options.classes, _classes_of(annotations)))
    clips, left_out = _select(annotations, options, layout)
    if not clips:
        reasons = " and ".join(sorted(set(left_out.values())))
        raise TubegraphError(f"Nothing is left to export after leaving out {reasons}.")
    classes = _numbered_classes(annotations, options, out)
    check_printable(classes)
    if options.test_share:
        labels = {clip.id: annotations[clip.id].labels for clip in clips}
        test = set_aside(labels, {video: look(video) for video in labels}, options.test_share)
        if not test:
            raise TubegraphError("No video can be set aside for testing: each class has only one piece of footage.")
        clips = [replace(clip, test=clip.id in test) for clip in clips]
    dataset = Dataset(clips, classes, options)
    renamed = {clip.id: clip.name for clip in clips if not _keeps_its_name(clip)}
    report = ExportReport(out, _summary(dataset), left_out, renamed, list(_notes(dataset, annotations, format)))
    with building(out, classes) as folder:
        media = layout.write(dataset, folder)
        if options.media:
            write_media(media, decoding)
        _write_index(dataset, report, folder / "videos.tsv")
        write_lines(folder / "README.md", _readme(format, report, layout.usage.format(classes=len(classes))))
    return report


def _classes_of(annotations: Mapping[str, Annotation]) -> set[str]:
    return {label for annotation in annotations.values() for label in annotation.labels}


def _select(
    annotations: Mapping[str, Annotation], options: ExportOptions, layout: Layout
) -> tuple[list[Clip], dict[str, str]]:
    """The videos to export, with their tubes cut to the picture, and the reason for each that lost some or all."""
    wanted, names = set(options.classes) or _classes_of(annotations), layout.names(annotations)
    clips, left_out = [], {}
    for video, annotation in sorted(annotations.items()):
        labels = wanted.intersection(annotation.labels)
        own = [instance for instance in annotation.instances if instance.label in labels]
        kept = [
            replace(instance, tube=tube)
            for instance in own
            if (instance.pinned or instance.confidence >= options.min_confidence)
            and (tube := inside(instance.tube, annotation.info))
        ]
        no_action = annotation.reviewed and not own
        if not labels:
            left_out[video] = "videos of other classes"
        elif options.reviewed and not annotation.reviewed:
            left_out[video] = "videos that are not reviewed"
        elif not (own or no_action or layout.for_editor):
            left_out[video] = "videos in which no tube was found"
        elif own and not kept:
            left_out[video] = "videos whose tubes are all below the least confidence"
        else:
            clips.append(Clip(video, names[video], annotation.info, tuple(kept), no_action))
            if len(kept) < len(own):
                left_out[video] = "the weaker tubes of videos"
    return clips, left_out


def _numbered_classes(annotations: Mapping[str, Annotation], options: ExportOptions, out: Path) -> list[str]:
    """As the user names them. Otherwise sorted, but new classes come after those of the export that is replaced."""
    if options.classes:
        return list(dict.fromkeys(options.classes))
    present = _classes_of(annotations)
    earlier = [label for label in earlier_classes(out) if label in present]
    return [*earlier, *sorted(present.difference(earlier))]


def _keeps_its_name(clip: Clip) -> bool:
    """Losing the extension, and slashes turning into underscores, is the rule and no news."""
    return clip.name.replace("/", "_") == without_extension(clip.id).replace("/", "_")


def _summary(dataset: Dataset) -> str:
    tubes = [instance.tube for clip in dataset.clips for instance in clip.instances]
    tested = sum(clip.test for clip in dataset.clips)
    split = f", {tested} of them for testing" if tested else ""
    return f"{len(tubes)} tube(s) in {len(dataset.clips)} video(s){split}"


def _notes(dataset: Dataset, annotations: Mapping[str, Annotation], format: str) -> Iterator[str]:
    if flagged := sum(annotations[clip.id].flagged for clip in dataset.clips if clip.instances):
        yield f"Included videos that may not show their action (see `tubegraph review`): {flagged}."
    if dataset.options.test_share:
        tested = {label for clip in dataset.clips if clip.test for label in annotations[clip.id].labels}
        if untested := [label for label in dataset.classes if label not in tested]:
            yield f"These classes have too little distinct footage for a test video: {', '.join(untested)}."
    elif format in ("yolo", "ava"):
        yield "Without --test-share, a trainer will validate on its training images."
    if not dataset.options.media:
        yield "No frames or videos were written."


def _write_index(dataset: Dataset, report: ExportReport, path: Path) -> None:
    clips = {clip.id: clip for clip in dataset.clips}
    with path.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
        table = csv.writer(file, "excel-tab")
        table.writerow(["video", "name", "subset", "left_out"])
        for video in sorted({*clips, *report.left_out}):
            clip = clips.get(video)
            place = [clip.name, "test" if clip.test else "train"] if clip else ["", ""]
            # A spreadsheet would run a cell that starts like a formula.
            text = f"./{video}" if video.startswith(("=", "+", "-", "@")) else video
            table.writerow([text, *place, report.left_out.get(video, "")])


def _readme(format: str, report: ExportReport, usage: str) -> list[str]:
    facts = [f"- {line}" for line in report.remarks()]
    index = "`videos.tsv` gives each video's name here, its subset, and what was left out of it."
    return [f"# Tubegraph export: {format}", "", f"{report.summary}. {index}", *facts, "", usage]
