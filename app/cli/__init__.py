"""The command line. It only parses, calls `Project`, and prints."""

import sys

import typer

from tubegraph.cli import across, annotate, demo, exchange, explain, review, status
from tubegraph.cli.common import warn
from tubegraph.core.errors import TubegraphError, UsageError

app = typer.Typer(
    help="Boxes around the actor in every frame, from videos labelled only by action.",
    epilog="Exit status: 0 done, 1 failed, 2 wrong usage, 3 done with files skipped or waiting to be decoded again.",
    no_args_is_help=True,
    add_completion=False,
    # Plain help is printed several times sooner, and plain tracebacks show no variables.
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120},
)
for module in (annotate, status, explain, across, review, exchange, demo):
    app.add_typer(module.commands)


def main() -> None:
    try:
        app(prog_name="tubegraph")
    except (TubegraphError, OSError) as error:
        warn(f"Error: {error}")
        sys.exit(2 if isinstance(error, UsageError) else 1)
