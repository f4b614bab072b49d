"""The command that shows a video's closest matches."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from tubegraph.cli.common import ProjectOption, RowFormat, open_project, print_rows, printable
from tubegraph.cli.pictures import default_picture
from tubegraph.project import DEFAULT_FOLDER

commands = typer.Typer()


@commands.command()
def neighbors(
    video: Annotated[str, typer.Argument(help="Its id, the end of its id, or its file.")],
    limit: Annotated[int, typer.Option(min=1, max=99, help="How many matches.")] = 5,
    picture: Annotated[Path | None, typer.Option(help="The PNG to write. [default: PROJECT/neighbors.png]")] = None,
    format: Annotated[RowFormat, typer.Option(help="How to print the rows.")] = RowFormat.TABLE,
    project: ProjectOption = DEFAULT_FOLDER,
) -> None:
    """Show a video's tube beside its closest matches, as a table and as a picture."""
    opened = open_project(project)
    picture = picture or default_picture(opened.folder, "neighbors.png", "--picture")
    print_rows(opened.neighbors(video, limit, picture), format)
    if picture:
        print(printable(f"Picture: {picture}"), file=sys.stderr)
