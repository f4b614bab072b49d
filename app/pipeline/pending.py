"""Which classes are out of date. This opens neither the graph nor any HDF5 file."""

from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

from tubegraph.core.errors import TubegraphError, UsageError
from tubegraph.core.keys import key_of
from tubegraph.core.pinfile import read_entries
from tubegraph.core.settings import Settings
from tubegraph.reports import ClassStatus, Status
from tubegraph.storage.catalog import Catalog, ClassState
from tubegraph.storage.manifest import PINS

UNFINISHED = "unfinished"
REFUSED = "refused"


def pin_entries(folder: Path) -> dict[str, Any]:
    """The pins as they are written. Making tubes of them would import NumPy, a third of the time of `status`."""
    try:
        return read_entries(folder / PINS) if (folder / PINS).exists() else {}
    except UsageError as error:
        raise TubegraphError(str(error)) from None


def inputs_key(members: Mapping[str, str], pins: Mapping[str, Any], settings: Settings, matching: bool = True) -> str:
    """Changes with anything of the user's that changes a class's solution."""
    return key_of(members, {video: pins[video] for video in members.keys() & pins.keys()}, asdict(settings), matching)


def status(catalog: Catalog, settings: Settings) -> Status:
    members, states, pins = catalog.members(), catalog.states(), pin_entries(catalog.folder)
    classes = {}
    for label, videos in members.items():
        state = states.get(label, ClassState())
        current = state.published and state.inputs == inputs_key(videos, pins, settings)
        classes[label] = ClassStatus(len(videos), len(videos.keys() & pins.keys()), not current)
    classes |= {label: ClassStatus(0, 0, True) for label in sorted(states.keys() - members.keys())}
    by_root = catalog.note(REFUSED) or {}
    refused = {name: why for root, own in by_root.items() if own and Path(root).exists() for name, why in own.items()}
    usable = len({video for videos in members.values() for video in videos})
    return Status(settings, usable, classes, refused | catalog.problems(), catalog.note(UNFINISHED))
