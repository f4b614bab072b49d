"""The commands that turn a project's tubes into something else: export, evaluate and render."""

from pathlib import Path
from typing import Annotated

import typer

from tubegraph.cli.common import ProjectOption, RowFormat, default_picture, open_project, print_rows, say, warn
from tubegraph.exchange.options import ExportOptions, Format
from tubegraph.project import DEFAULT_FOLDER

commands = typer.Typer()

Classes = Annotated[list[str] | None, typer.Option("--class", metavar="NAME", help="Only this class. May be repeated.")]


@commands.command()
def export(
    format: Annotated[Format, typer.Argument(metavar="FORMAT", help="What the trainer or editor reads.")],
    out: Annotated[
        Path, typer.Argument(metavar="OUT", help="A new or empty folder, or an untouched earlier export to replace.")
    ],
    project: ProjectOption = DEFAULT_FOLDER,
    classes: Classes = None,
    min_confidence: Annotated[float, typer.Option(help="Leave out the tubes below this confidence.")] = 0.0,
    reviewed: Annotated[
        bool, typer.Option("--reviewed", help="Only the videos that are pinned in the exported classes.")
    ] = False,
    test_share: Annotated[
        float, typer.Option(help="Set this share of the videos aside for testing. Near-duplicates stay together.")
    ] = 0.0,
    every: Annotated[int, typer.Option(metavar="N", help="For coco and yolo: take every Nth frame.")] = 1,
    keyframe_error: Annotated[
        float, typer.Option(help="For cvat and label-studio: the most IoU that a box may lose between keyframes.")
    ] = ExportOptions.keyframe_error,
    media: Annotated[bool, typer.Option(help="Also write the frames, or copies of the videos.")] = True,
) -> None:
    """Write the tubes as a folder that a trainer or an editor reads as it is."""
    options = ExportOptions(classes or (), min_confidence, reviewed, test_share, every, keyframe_error, media)
    report = open_project(project).export(format, out, options)
    for remark in report.remarks():
        warn(remark)
    say(f"Wrote {report.summary}. See {report.folder / 'README.md'}")


@commands.command()
def evaluate(
    truth: Annotated[
        Path,
        typer.Argument(
            metavar="TRUTH", help="truth.json, annotations.json, or a CVAT, Label Studio, MOT or AVA export."
        ),
    ],
    project: ProjectOption = DEFAULT_FOLDER,
    plot: Annotated[
        Path | None,
        typer.Option(help="Where to plot localisation against the threshold.", show_default="DIR/localisation.png"),
    ] = None,
    without_pinned: Annotated[bool, typer.Option("--without-pinned", help="Leave out the pinned videos.")] = False,
    format: Annotated[RowFormat, typer.Option(help="How to print the figures.")] = RowFormat.TABLE,
) -> None:
    """Score the tubes against true ones: localisation, MABO, and video and frame mAP, in percent by class."""
    opened = open_project(project)
    plot = plot or default_picture(opened, "localisation.png", "--plot")
    evaluation = opened.evaluate(truth, plot, without_pinned=without_pinned)
    print_rows(evaluation.rows(), format)
    for note in evaluation.notes:
        warn(note)
    if plot:
        warn(f"Plotted localisation against the threshold in {plot}")


@commands.command()
def render(
    out: Annotated[
        Path | None, typer.Argument(metavar="OUT", help="The folder to write in.", show_default="DIR/render")
    ] = None,
    project: ProjectOption = DEFAULT_FOLDER,
    classes: Classes = None,
    sheets_only: Annotated[bool, typer.Option("--sheets-only", help="Skip the videos, which take longest.")] = False,
) -> None:
    """Write each video with its boxes, and contact sheets of each class with the least confident first."""
    for path in open_project(project).render(out, classes or (), sheets_only=sheets_only):
        print(path)
