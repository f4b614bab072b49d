"""What several commands share."""

import csv
import json
import os
import sys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from tubegraph.core.settings import Settings
from tubegraph.project import Project

SKIPPED = 3


class RowFormat(StrEnum):
    TABLE = "table"
    JSON = "json"
    CSV = "csv"


ProjectOption = Annotated[Path, typer.Option("--project", metavar="DIR", help="The project's folder.")]
FormatOption = Annotated[RowFormat, typer.Option(help="How to print the rows.")]
VideoArgument = Annotated[str, typer.Argument(help="Its id, the end of its id, or its file.")]


def open_project(folder: Path, workers: int | None = None, cluster: str | None = None) -> Project:
    return Project(folder, workers=workers, cluster=cluster, progress=True)


def default_picture(project: Project, name: str, option: str) -> Path | None:
    """A file in the project's folder. If that cannot be written, say so and give None: the table is the result."""
    if os.access(project.folder, os.W_OK) or not project.folder.exists():
        return project.folder / name
    warn(f"No picture, as the project cannot be written; name another place with {option} FILE.")
    return None


def say(line: str) -> None:
    print(_printable(line))


def warn(line: str) -> None:
    print(_printable(line), file=sys.stderr)


def print_rows(rows: Sequence[Mapping[str, Any]], format: str = RowFormat.TABLE) -> None:
    """Print rows with the same keys, as `table`, `json` or `csv`."""
    if format == RowFormat.JSON:
        print(json.dumps(list(rows), ensure_ascii=False, indent=2, default=str))
    elif not rows:
        warn("No rows.")
    else:
        (_print_csv if format == RowFormat.CSV else _print_table)([rows[0], *(row.values() for row in rows)])


def print_settings(settings: Settings) -> None:
    shared = asdict(settings) | {"graph": settings.graph or "embedded", "classes": None}
    say("Settings: " + ", ".join(f"{name} {it}" for name, it in shared.items() if it is not None))
    for label, own in settings.classes.items():
        values = ", ".join(f"{name} {'auto' if it is None else it}" for name, it in own.items())
        say(f"Settings of {label}: {values}")


def print_decisions(decisions: Mapping[str, str]) -> None:
    for label, decision in decisions.items():
        if decision:
            say(f"{label}: {decision}")


def print_skipped(skipped: Mapping[str, str]) -> None:
    """If there are any, the command ends with them."""
    for name, reason in sorted(skipped.items()):
        warn(f"Skipped {name}: {reason}")
    if skipped:
        raise typer.Exit(SKIPPED)


def _printable(text: str) -> str:
    """With control characters spelled out, so that a name cannot steer the terminal or break a line."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def _print_table(rows: list[Iterable[Any]]) -> None:
    """Cells are never cut or wrapped, so that ids can be copied."""
    from rich.cells import cell_len, set_cell_size

    lines = [[_printable(_text(round(it, 4) if isinstance(it, float) else it)) for it in row] for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        print("  ".join(map(set_cell_size, line, widths)).rstrip())


def _print_csv(rows: list[Iterable[Any]]) -> None:
    # A spreadsheet would run a name such as =1+1.
    formula = "=", "+", "-", "@", "\t", "\r"
    csv.writer(sys.stdout, lineterminator="\n").writerows(
        [f"'{it}" if isinstance(it, str) and it.startswith(formula) else _text(it) for it in row] for row in rows
    )


def _text(value: Any) -> str:
    if isinstance(value, list | dict | bool):
        return json.dumps(value, ensure_ascii=False, default=str)
    return "" if value is None else str(value)
