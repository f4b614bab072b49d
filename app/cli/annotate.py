"""The commands that change a project."""

from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from tubegraph.cli.common import print_decisions, print_settings, print_skipped, say, warn
from tubegraph.cli.options import computing
from tubegraph.core.errors import UsageError
from tubegraph.core.names import counted
from tubegraph.project import Project
from tubegraph.reports import Report
from tubegraph.storage.manifest import ANNOTATIONS

commands = typer.Typer()

Videos = Annotated[Path, typer.Argument(help="A folder with a folder for each class, or one video.")]
Labels = Annotated[Path | None, typer.Option(metavar="FILE", help="A CSV, text or JSON list of videos and classes.")]
Label = Annotated[str | None, typer.Option(metavar="NAME", help="The class of all these videos.")]
_COLUMNS = "What the list's columns hold: 'video=Media file,label=Behavior' or video,-,label."
Columns = Annotated[str | None, typer.Option(metavar="SPEC", help=_COLUMNS)]


@commands.command()
@computing
def annotate(
    project: Project,
    settings: dict[str, Any],
    videos: Videos,
    labels: Labels = None,
    label: Label = None,
    columns: Columns = None,
) -> None:
    """Find the action in every video: add, then solve."""
    report = project.annotate(videos, labels, label, columns=columns, **settings)
    _print_added(report)
    _print_solved(project, report)
    _finish(report)


@commands.command()
@computing
def add(
    project: Project,
    settings: dict[str, Any],
    videos: Videos,
    labels: Labels = None,
    label: Label = None,
    columns: Columns = None,
) -> None:
    """Take in new and changed videos, and link them in the graph."""
    report = project.add(videos, labels, label, columns=columns, **settings)
    _print_added(report)
    _print_next_step(project)
    _finish(report)


@commands.command()
@computing
def remove(
    project: Project,
    videos: Annotated[list[str] | None, typer.Argument(help="Ids, as in annotations.json, or paths.")] = None,
    missing: Annotated[bool, typer.Option("--missing", help="Remove every video whose file is gone.")] = False,
) -> None:
    """Take videos out of the project. Their files are left alone."""
    if not videos and not missing:
        raise UsageError("Name the videos to remove, or give --missing")
    report = project.remove(*videos or (), missing=missing)
    print(f"Removed {counted(len(report.removed), 'video')}.")
    _print_next_step(project)
    _finish(report)


@commands.command()
@computing
def relabel(
    project: Project,
    video: Annotated[str, typer.Argument(help="An id, as in annotations.json, or a path.")],
    classes: Annotated[list[str], typer.Argument(metavar="CLASS...", help="All the classes that it shows.")],
) -> None:
    """Give a video other classes, whatever its folder or list says. Its file is left alone."""
    report = project.relabel(video, *classes)
    video = project.resolve(video)
    say(f"{video} is in {', '.join(label for label, own in project.classes().items() if video in own)}.")
    _print_next_step(project)
    _finish(report)


@commands.command()
@partial(computing, work=False)
def configure(
    project: Project,
    settings: dict[str, Any],
    label: Annotated[
        str | None,
        typer.Option(
            "--class",
            metavar="NAME",
            help="Set --duration, --margin, --instances or --actor for this class alone; `default` undoes that.",
        ),
    ] = None,
) -> None:
    """Keep settings without solving."""
    print_settings(project.configure(label, **settings))
    _print_next_step(project)


@commands.command()
@computing
def solve(
    project: Project,
    settings: dict[str, Any],
    classes: Annotated[list[str] | None, typer.Argument(help="Default: the classes that are out of date.")] = None,
    no_matching: Annotated[
        bool, typer.Option("--no-matching", help="For this run, use each video's own evidence alone.")
    ] = False,
) -> None:
    """Choose the tubes of each class, and rewrite annotations.json."""
    report = project.solve(*classes or (), matching=not no_matching, **settings)
    _print_solved(project, report)
    if classes and not no_matching:
        _print_next_step(project)
    _finish(report)


@commands.command()
@computing
def rebuild(project: Project, settings: dict[str, Any]) -> None:
    """Make the graph again from the HDF5 files, in either store."""
    report = project.rebuild(**settings)
    _print_solved(project, report)
    _finish(report)


def _print_added(report: Report) -> None:
    moved = f", {len(report.moved)} moved" if report.moved else ""
    print(f"{counted(len(report.added), 'video')} new or changed, {len(report.decoded)} decoded{moved}.")


def _print_solved(project: Project, report: Report) -> None:
    if report.solved:
        changed = counted(len(report.changed), "video")
        print(f"Solved {counted(len(report.solved), 'class', 'classes')}; the tubes of {changed} changed.")
    else:
        print("No class was out of date.")
    added = set(report.added)
    for video, change in report.changes.items():
        if video not in added:
            say(f"  {video}: {change}")
    print_decisions(report.decisions)
    say(f"Wrote {project.folder / ANNOTATIONS}")


def _print_next_step(project: Project) -> None:
    if stale := project.status().out_of_date:
        print(f"{counted(len(stale), 'class is', 'classes are')} out of date: run `tubegraph solve`.")


def _finish(report: Report) -> None:
    for warning in report.warnings:
        warn(f"Warning: {warning}")
    print_skipped(report.skipped)
