"""The commands that compare videos: neighbors, predict and search."""

from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from tubegraph.cli import common
from tubegraph.cli.common import FormatOption, ProjectOption, RowFormat, VideoArgument, open_project, say
from tubegraph.core.names import counted
from tubegraph.project import DEFAULT_FOLDER, Project
from tubegraph.solver.parameters import ACROSS

commands = typer.Typer()


@commands.command()
def neighbors(
    video: VideoArgument,
    limit: Annotated[int, typer.Option(min=1, max=99, help="How many matches.")] = 5,
    picture: Annotated[Path | None, typer.Option(help="The PNG to write. [default: PROJECT/neighbors.png]")] = None,
    format: FormatOption = RowFormat.TABLE,
    project: ProjectOption = DEFAULT_FOLDER,
) -> None:
    """Show a video's tube beside its closest matches, as a table and as a picture."""
    opened = open_project(project)
    _show(opened, partial(opened.neighbors, video, limit), picture, "neighbors.png", format)


@commands.command()
def predict(
    videos: Annotated[Path, typer.Argument(help="A folder of videos, or one video. Folder names are not read.")],
    out: Annotated[Path, typer.Option(metavar="FILE", help="Where to write the tubes, as in annotations.json.")],
    workers: Annotated[int | None, typer.Option(min=1, help="How many processes decode.")] = None,
    project: ProjectOption = DEFAULT_FOLDER,
) -> None:
    """Find the project's classes in videos without labels. The project is left as it is."""
    found = open_project(project, workers).predict(videos, out)
    counts = Counter(label for each in found.annotations.values() for label in each.labels)
    for label, count in sorted(counts.items()):
        say(f"{label}: {counted(count, 'video')}")
    say(f"No class fits {counted(sum(not each.labels for each in found.annotations.values()), 'video')}.")
    say(f"Wrote {out}")
    common.print_skipped(found.skipped)


@commands.command()
def search(
    video: VideoArgument,
    at: Annotated[float, typer.Option(metavar="SECONDS", help="The moment, from the start of the video.")],
    limit: Annotated[int, typer.Option(help=f"How many moments, at most {ACROSS.neighbours}.")] = 20,
    picture: Annotated[Path | None, typer.Option(help="The PNG to write. [default: PROJECT/search.png]")] = None,
    format: FormatOption = RowFormat.TABLE,
    project: ProjectOption = DEFAULT_FOLDER,
) -> None:
    """Find the moments of other videos that are most like this one, as a table and as a picture."""
    opened = open_project(project)
    _show(opened, partial(opened.search, video, at, limit), picture, "search.png", format)


def _show(project: Project, find: Callable[[Path | None], Any], picture: Path | None, name: str, format: str) -> None:
    """Print the rows that `find` gives, and where it has drawn them."""
    picture = picture or common.default_picture(project, name, "--picture")
    common.print_rows(find(picture), format)
    if picture:
        common.warn(f"Picture: {picture}")
