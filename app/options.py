"""Checking the settings that a user asks for."""

import math
import os
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from tubegraph.core.errors import UsageError
from tubegraph.core.settings import Settings
from tubegraph.graphstore.address import checked_address
from tubegraph.methods.registry import method_for, method_names

_DEFAULTS = {name: value for name, value in asdict(Settings()).items() if name != "classes"}
# On a command line, these words stand for None, which asks for the default.
_DEFAULT_WORDS = {
    "detector": "default",
    "proposals": "none",
    "descriptor": "none",
    "graph": "embedded",
    "instances": "auto",
}
_EXPECTED = {
    "method": " or ".join(method_names()),
    "margin": "a number from 0 up",
    "detector": "a model's name or folder",
    "fast": "true or false",
    "precision": "auto or f32",
    "frame_rate": "a number above 0",
    "proposals": "a folder, module:function or none",
    "descriptor": "module:function or none",
    "instances": "a whole number from 1 up, or auto",
    "actor": "a class of the detector, or animal",
    "duration": "seconds above 0, whole or auto",
}


def changed(settings: Settings, changes: Mapping[str, Any]) -> Settings:
    """The settings with these changes. None puts a setting back to its default."""
    wanted = Settings(**asdict(settings) | {name: _checked(name, value) for name, value in changes.items()})
    if not isinstance(wanted.duration, str) and not method_for(wanted, Path()).trims:
        raise UsageError(f"The {wanted.method} method does not trim tubes to a duration; give --duration auto")
    return wanted


def _checked(name: str, given: Any) -> Any:
    if name not in _DEFAULTS:
        raise UsageError(f"There is no setting {name!r}; there are {', '.join(_DEFAULTS)}")
    if given is None or given == _DEFAULT_WORDS.get(name):
        return _DEFAULTS[name]
    if name == "graph":
        return checked_address(str(given))
    try:
        plain = os.fspath(given) if isinstance(given, os.PathLike) else given
        value = getattr(TypeAdapter(Settings).validate_python({name: plain}), name)
    except ValidationError:
        value = None
    if value is None or not _in_range(name, value):
        raise UsageError(f"{name.replace('_', ' ')} must be {_EXPECTED[name]}, not {given!r}")
    if name in ("detector", "proposals") and (local := Path(value).expanduser()).exists():
        return str(local.resolve())
    return value


def _in_range(name: str, value: Any) -> bool:
    if name == "method":
        return value in method_names()
    if isinstance(value, str | bool):
        return value != ""
    return math.isfinite(value) and (value >= 0 if name == "margin" else value > 0)
