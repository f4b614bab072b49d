"""Checking the settings that a user asks for."""

import math
import os
from collections.abc import Mapping
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from tubegraph.core.errors import UsageError
from tubegraph.core.names import composed
from tubegraph.core.settings import CLASS_SETTINGS, Settings
from tubegraph.graphstore.address import checked_address
from tubegraph.methods.registry import method_for, method_names

_DEFAULTS = {name: value for name, value in asdict(Settings()).items() if name != "classes"}
_PATHS = ("detector", "proposals")
_SETTINGS = TypeAdapter(Settings)
# On a command line, these words and `default` stand for None, which asks for the default.
_DEFAULT_WORDS = {"proposals": "none", "descriptor": "none", "graph": "embedded", "instances": "auto"}
_EXPECTED = {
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


def changed(settings: Settings, changes: Mapping[str, Any], label: str | None = None) -> Settings:
    """The settings with these changes, or with `label` those of one class.

    None puts a setting back to its default. For a class it, like the word `default`, means the project's value.
    """
    if label is None:
        # The stored ones are checked too, as the file may have been edited. Paths are resolved only when given.
        stored = {name: getattr(settings, name) for name in _DEFAULTS if name not in _PATHS}
        wanted = replace(settings, **{name: _checked(name, value) for name, value in {**stored, **changes}.items()})
    else:
        wanted = replace(settings, classes=_changed_class(settings.classes, composed(label).rstrip("/"), changes))
    for own in (*wanted.classes, None):
        duration = wanted.classes[own].get("duration", "auto") if own else wanted.duration
        if not isinstance(duration, str) and not method_for(wanted, Path()).trims:
            remedy = f"run `tubegraph configure --class {own} --duration auto`" if own else "give --duration auto"
            raise UsageError(f"The {wanted.method} method does not trim tubes to a duration; {remedy}")
    return wanted


def _changed_class(classes: Mapping[str, Mapping[str, Any]], label: str, changes: Mapping[str, Any]) -> dict[str, Any]:
    if not label.strip():
        raise UsageError("--class needs the name of a class")
    own = dict(classes.get(label, {}))
    for name, value in changes.items():
        if name not in CLASS_SETTINGS:
            raise UsageError(f"A class cannot have its own {name}, only {', '.join(CLASS_SETTINGS)}")
        own.pop(name, None)
        if value not in (None, "default"):
            own[name] = _checked(name, value)
    return {name: values for name, values in sorted({**classes, label: own}.items()) if values}


def _checked(name: str, given: Any) -> Any:
    if name not in _DEFAULTS:
        raise UsageError(f"There is no setting {name!r}; there are {', '.join(_DEFAULTS)}")
    if given is None or given in ("default", _DEFAULT_WORDS.get(name)):
        return _DEFAULTS[name]
    if name == "graph":
        return checked_address(str(given))
    try:
        plain = os.fspath(given) if isinstance(given, os.PathLike) else given
        value = getattr(_SETTINGS.validate_python({name: plain}), name)
    except ValidationError:
        value = None
    if value is None or not _in_range(name, value):
        expected = " or ".join(method_names()) if name == "method" else _EXPECTED[name]
        raise UsageError(f"{name.replace('_', ' ')} must be {expected}, not {given!r}")
    if name in _PATHS and (local := Path(value).expanduser()).exists():
        return str(local.resolve())
    return value


def _in_range(name: str, value: Any) -> bool:
    if name == "method":
        return value in method_names()
    if isinstance(value, str | bool):
        return value != ""
    return math.isfinite(value) and (value >= 0 if name == "margin" else value > 0)
