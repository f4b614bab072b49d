"""The commands that correct annotations."""

from pathlib import Path
from typing import Annotated

import typer

from tubegraph.cli.common import ProjectOption, open_project, say
from tubegraph.project import DEFAULT_FOLDER

commands = typer.Typer()


@commands.command()
def pin(
    file: Annotated[Path, typer.Argument(help="Corrections in the shape of annotations.json, or an editor's export.")],
    project: ProjectOption = DEFAULT_FOLDER,
) -> None:
    """Take in corrections, which then guide the rest of their class."""
    _report("Pinned", open_project(project).pin(file))


@commands.command()
def unpin(
    videos: Annotated[list[str], typer.Argument(help="The videos to annotate automatically again.")],
    project: ProjectOption = DEFAULT_FOLDER,
) -> None:
    """Take back corrections."""
    _report("Unpinned", open_project(project).unpin(*videos))


@commands.command()
def review(
    port: Annotated[int, typer.Option(min=0, max=65535, help="The port on this machine; 0 takes a free one.")] = 0,
    browser: Annotated[bool, typer.Option(help="Open the page in the default browser.")] = True,
    project: ProjectOption = DEFAULT_FOLDER,
) -> None:
    """Check and correct the annotations on a local page."""
    open_project(project).review(port=port, browser=browser)


def _report(verb: str, videos: list[str]) -> None:
    what = videos[0] if len(videos) == 1 else f"{len(videos)} videos"
    say(f"{verb} {what}. Run `tubegraph solve` to bring annotations.json up to date.")
