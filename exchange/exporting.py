"""From annotations to a folder in one of the formats."""

import csv
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from tubegraph.core.arrays import Floats
from tubegraph.core.errors import TubegraphError, UsageError
from tubegraph.core.names import known_classes
from tubegraph.core.results import Annotation
from tubegraph.exchange import ava, coco, cvat, label_studio, mot, ucf24, yolo
from tubegraph.exchange.dataset import Clip, Dataset, check_printable, classes_of, select, write_lines
from tubegraph.exchange.folder import building, earlier_classes
from tubegraph.exchange.media import write_media
from tubegraph.exchange.naming import without_extension
from tubegraph.exchange.options import ExportOptions, ExportReport
from tubegraph.exchange.threads import Decoding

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
    """Write `out` whole or not at all. `look` gives a video's look, and is asked only for a split."""
    if format not in LAYOUTS:
        raise UsageError(f"There is no format '{format}'. There are {', '.join(LAYOUTS)} and graphml.")
    layout = LAYOUTS[format]
    options.check_applies(format, ("classes", "min_confidence", "reviewed", "media", *layout.options))
    options = replace(options, classes=known_classes(options.classes, classes_of(annotations)))
    chosen, left_out = select(annotations, options, keep_empty=layout.for_editor)
    if not chosen:
        reasons = " and ".join(sorted(set(left_out.values())))
        raise TubegraphError(f"Nothing is left to export after leaving out {reasons}.")
    classes = _numbered_classes(annotations, options, out)
    check_printable(classes)
    names = layout.names(annotations)
    clips = [Clip(video, names[video], annotations[video].info, tubes) for video, tubes in chosen.items()]
    if options.test_share:
        from tubegraph.exchange.split import set_aside

        labels = {video: annotations[video].labels for video in chosen}
        test = set_aside(labels, {video: look(video) for video in chosen}, options.test_share)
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
        write_lines(folder / "README.md", _readme(format, report))
    return report


def _numbered_classes(annotations: Mapping[str, Annotation], options: ExportOptions, out: Path) -> list[str]:
    """As the user names them. Otherwise sorted, but new classes come after those of the export that is replaced."""
    if options.classes:
        return list(dict.fromkeys(options.classes))
    present = classes_of(annotations)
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
    elif format == "yolo":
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


def _readme(format: str, report: ExportReport) -> list[str]:
    facts = [f"- {line}" for line in report.remarks()]
    index = "`videos.tsv` gives each video's name here, its subset, and what was left out of it."
    return [f"# Tubegraph export: {format}", "", f"{report.summary}. {index}", *facts, "", LAYOUTS[format].usage]
