"""What several commands share."""

import csv
import json
import sys
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from tubegraph.core.settings import Settings
from tubegraph.project import Project

SKIPPED = 3

ProjectOption = Annotated[Path, typer.Option("--project", metavar="DIR", help="The project's folder.")]


class RowFormat(StrEnum):
    TABLE = "table"
    JSON = "json"
    CSV = "csv"


def open_project(folder: Path, workers: int | None = None, cluster: str | None = None) -> Project:
    return Project(folder, workers=workers, cluster=cluster, progress=True)


def print_rows(rows: Sequence[Mapping[str, Any]], format: str = RowFormat.TABLE) -> None:
    """Print rows with the same keys, as `table`, `json` or `csv`."""
    if format == RowFormat.JSON:
        print(json.dumps(list(rows), ensure_ascii=False, indent=2, default=str))
    elif not rows:
        print("No rows.", file=sys.stderr)
    elif format == RowFormat.CSV:
        writer = csv.writer(sys.stdout, lineterminator="\n")
        writer.writerows([_csv_cell(value) for value in row] for row in [rows[0], *(row.values() for row in rows)])
    else:
        _print_table(rows)


def print_settings(settings: Settings) -> None:
    shared = asdict(settings) | {"graph": settings.graph or "embedded", "classes": None}
    print(printable("Settings: " + ", ".join(f"{name} {it}" for name, it in shared.items() if it is not None)))
    for label, own in settings.classes.items():
        values = ", ".join(f"{name} {'auto' if it is None else it}" for name, it in own.items())
        print(printable(f"Settings of {label}: {values}"))


def print_decisions(decisions: Mapping[str, str]) -> None:
    for label, decision in decisions.items():
        if decision:
            print(printable(f"{label}: {decision}"))


def print_skipped(skipped: Mapping[str, str]) -> None:
    """If there are any, the command ends with them."""
    for name, reason in sorted(skipped.items()):
        print(printable(f"Skipped {name}: {reason}"), file=sys.stderr)
    if skipped:
        raise typer.Exit(SKIPPED)


def counted(number: int, one: str, many: str = "") -> str:
    return f"{number} {one if number == 1 else many or one + 's'}"


def printable(text: str) -> str:
    """With control characters spelled out, so that a name cannot steer the terminal or break a line."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def _print_table(rows: Sequence[Mapping[str, Any]]) -> None:
    """Cells are never cut or wrapped, so that ids can be copied."""
    from rich.cells import cell_len

    lines = [[_table_cell(value) for value in row] for row in [rows[0], *(row.values() for row in rows)]]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        print(
            "  ".join(cell + " " * (width - cell_len(cell)) for cell, width in zip(line, widths, strict=True)).rstrip()
        )


def _table_cell(value: Any) -> str:
    return printable(str(round(value, 4)) if isinstance(value, float) else _text(value))


def _csv_cell(value: Any) -> str:
    # A spreadsheet would run a name such as =1+1.
    return (
        f"'{value}" if isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r")) else _text(value)
    )


def _text(value: Any) -> str:
    if isinstance(value, list | dict | bool):
        return json.dumps(value, ensure_ascii=False, default=str)
    return "" if value is None else str(value)
