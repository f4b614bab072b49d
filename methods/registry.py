"""The methods by name. A method's code is imported only when it is asked for."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from tubegraph.core.errors import UsageError
from tubegraph.core.settings import Settings

if TYPE_CHECKING:
    from tubegraph.methods.interface import Method

_MAKERS: dict[str, str | Callable[[Settings, Path], Method]] = {
    "people": "tubegraph.methods.people.method:PeopleMethod",
    "paper": "tubegraph.methods.paper.method:PaperMethod",
}


def register(name: str, maker: Callable[[Settings, Path], Method]) -> None:
    """Add a method to this process. Workers are sent the method itself, so they need not register it."""
    _MAKERS[name] = maker


def method_names() -> list[str]:
    return list(_MAKERS)


def method_for(settings: Settings, folder: Path) -> Method:
    """The method that the settings name, for the project in `folder`."""
    if settings.method not in _MAKERS:
        raise UsageError(f"No method is registered as {settings.method!r}; there are {', '.join(_MAKERS)}")
    maker = _MAKERS[settings.method]
    return (resolve_name(maker) if isinstance(maker, str) else maker)(settings, folder)
