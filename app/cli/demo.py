"""The demo command."""

import shlex
from pathlib import Path

import typer

from tubegraph.cli.common import ProjectOption, open_project, print_rows, say

commands = typer.Typer()

# Not the usual folder, where the next `annotate` would inherit the demo's clips and method.
DEMO_FOLDER = Path("tubegraph-demo")


@commands.command()
def demo(project: ProjectOption = DEMO_FOLDER) -> None:
    """Draw a few labelled clips, annotate them and render the result. Nothing is downloaded."""
    from tubegraph.demo import run_demo

    outcome = run_demo(open_project(project))
    print_rows([{"video": video, "overlap with the actor": round(iou, 2)} for video, iou in outcome.overlaps.items()])
    print("\nA contact sheet of each class, and its clips with their boxes:")
    for path in outcome.rendered:
        say(f"  {path}")
    print()
    say(f"To look through them: tubegraph review --project {shlex.quote(str(project))}")
