"""The commands that look into a project."""

import json
from typing import Annotated, Any

import typer

from tubegraph.cli import common
from tubegraph.cli.common import FormatOption, ProjectOption, RowFormat, open_project, print_rows, say
from tubegraph.core.errors import UsageError
from tubegraph.core.names import counted
from tubegraph.project import DEFAULT_FOLDER

commands = typer.Typer()


@commands.command()
def status(project: ProjectOption = DEFAULT_FOLDER) -> None:
    """Show the settings, how each class was cut, what is out of date, and the skipped files."""
    found = open_project(project).status()
    say(f"Project {project}: {counted(found.videos, 'video')}, {counted(len(found.classes), 'class', 'classes')}")
    common.print_settings(found.settings)
    if found.unfinished:
        say(f"Adding {found.unfinished} is still running, or was stopped; then add it again.")
    if found.classes:
        print()
        print_rows(
            [
                {"class": label, "videos": it.videos, "pinned": it.pinned}
                | {"state": "out of date" if it.out_of_date else "solved"}
                | ({"waiting": it.waiting} if found.waiting else {})
                for label, it in found.classes.items()
            ]
        )
    common.print_decisions({label: it.decision for label, it in found.classes.items()})
    for name, reason in found.waiting.items():
        say(f"{name} keeps its last tubes, marked as out of date: {reason}")
    for name, reason in found.skipped.items():
        say(f"Skipped {name}: {reason}")


@commands.command()
def query(
    cypher: Annotated[
        str | None, typer.Argument(metavar="[CYPHER|NAME]", help="Leave it out to list the named queries.")
    ] = None,
    param: Annotated[
        list[str] | None, typer.Option(metavar="NAME=VALUE", help="A parameter: JSON if it reads as such, or text.")
    ] = None,
    format: FormatOption = RowFormat.TABLE,
    write: Annotated[bool, typer.Option("--write", help="Let the query change the graph.")] = False,
    project: ProjectOption = DEFAULT_FOLDER,
) -> None:
    """Run Cypher, or a named query, on the graph."""
    from tubegraph import queries

    if cypher is None:
        print_rows([{"name": name, "gives": help} for name, help in queries.names().items()], format)
        return
    opened = open_project(project)
    parameters = dict(_parameter(text, typed=cypher not in queries.names()) for text in param or ())
    print_rows((opened.execute if write else opened.query)(cypher, **parameters), format)


def _parameter(text: str, typed: bool) -> tuple[str, Any]:
    """Named queries know their parameters' types, so a class called 1.10 or true reaches them as text."""
    name, equals, value = text.partition("=")
    if not name or not equals:
        raise UsageError(f"--param takes NAME=VALUE, not {text!r}")
    try:
        return name, json.loads(value, parse_constant=str) if typed else value
    except ValueError:
        return name, value
