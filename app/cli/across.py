"""The commands that use all classes at once: predict and search."""

import sys
from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from tubegraph.cli.common import ProjectOption, RowFormat, counted, open_project, print_rows, print_skipped, printable
from tubegraph.cli.pictures import default_picture
from tubegraph.project import DEFAULT_FOLDER

commands = typer.Typer()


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
        print(printable(f"{label}: {counted(count, 'video')}"))
    print(f"No class fits {counted(sum(not each.labels for each in found.annotations.values()), 'video')}.")
    print(printable(f"Wrote {out}"))
    print_skipped(found.skipped)


@commands.command()
def search(
    video: Annotated[str, typer.Argument(help="Its id, the end of its id, or its file.")],
    at: Annotated[float, typer.Option(metavar="SECONDS", help="The moment, from the start of the video.")],
    limit: Annotated[int, typer.Option(help="How many moments.")] = 20,
    picture: Annotated[Path | None, typer.Option(help="The PNG to write. [default: PROJECT/search.png]")] = None,
    format: Annotated[RowFormat, typer.Option(help="How to print the rows.")] = RowFormat.TABLE,
    project: ProjectOption = DEFAULT_FOLDER,
) -> None:
    """Find the moments of other videos that are most like this one, as a table and as a picture."""
    opened = open_project(project)
    picture = picture or default_picture(opened.folder, "search.png", "--picture")
    print_rows(opened.search(video, at, limit, picture), format)
    if picture:
        print(printable(f"Picture: {picture}"), file=sys.stderr)
