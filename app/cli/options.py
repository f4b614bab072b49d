"""The options of every command that computes: where to work, and the project's settings."""

import functools
import inspect
import os
from collections.abc import Callable
from typing import Annotated, Any

import typer

from tubegraph.cli.common import ProjectOption, open_project
from tubegraph.core.settings import DEVICE_VARIABLE
from tubegraph.project import DEFAULT_FOLDER


def _setting(metavar: str, help: str) -> Any:
    """Values stay text here: the project checks them, as it does for Python callers."""
    return Annotated[str | None, typer.Option(metavar=metavar, help=help)]


_WORK = {
    "device": _setting("NAME", "Where the detector runs: auto (default), cpu or cuda."),
    "workers": Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Processes to use. Default: one a core, as memory allows.")
    ],
    "cluster": Annotated[str | None, typer.Option(metavar="ADDRESS", help="Work on this Dask scheduler's workers.")],
}
SETTINGS = {
    "method": _setting("NAME", "people (default) uses a person detector; paper follows any moving thing."),
    "margin": _setting("M", "Grow each side of a box by M × √(width × height). Default: 0."),
    "instances": _setting("N", "Tubes in each video, or auto (default)."),
    "duration": _setting("SECONDS", "How long the action lasts, or whole, or auto (default)."),
    "actor": _setting("NAME", "What acts: person (default), another class of the detector, or animal for any animal."),
    "graph": _setting("ADDRESS", "embedded (default), or bolt://HOST:7687 with NEO4J_USERNAME and NEO4J_PASSWORD."),
    "detector": _setting("NAME", "A transformers object detector's name or folder, or default."),
    "fast": Annotated[bool | None, typer.Option("--fast/--no-fast", help="Look for people on fewer frames.")],
    "precision": _setting("NAME", "The detector's numbers: auto (default) for the fastest, or f32."),
    "frame_rate": _setting("FPS", "Of videos that are folders of images. Default: 25."),
    "proposals": _setting("SOURCE", "Your own tracks: a folder, or module:function, or none (default)."),
    "descriptor": _setting("FUNCTION", "Your own descriptor: module:function, or none (default)."),
}


def computing(command: Callable[..., None], work: bool = True) -> Callable[..., None]:
    """Add these options to a command that takes `project`, and `settings` if it can change them.

    Without `work`, the command starts no workers, and has no options for them.
    """
    own = inspect.signature(command).parameters
    options = (_WORK if work else {}) | (SETTINGS if "settings" in own else {})

    @functools.wraps(command)
    def wrapper(**given: Any) -> None:
        if device := given.pop("device", None):
            os.environ[DEVICE_VARIABLE] = device
        given["project"] = open_project(given["project"], given.pop("workers", None), given.pop("cluster", None))
        if "settings" in own:
            given["settings"] = {name: value for name in SETTINGS if (value := given.pop(name)) is not None}
        command(**given)

    keyword = functools.partial(inspect.Parameter, kind=inspect.Parameter.KEYWORD_ONLY)
    parameters = [
        *(parameter for name, parameter in own.items() if name not in ("project", "settings")),
        keyword("project", default=DEFAULT_FOLDER, annotation=ProjectOption),
        *(keyword(name, default=None, annotation=option) for name, option in options.items()),
    ]
    wrapper.__dict__["__signature__"] = inspect.Signature(parameters)
    wrapper.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return wrapper
