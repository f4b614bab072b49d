"""Which classes are out of date. This opens neither the graph nor any HDF5 file."""

from collections.abc import Mapping
from dataclasses import asdict

from tubegraph.catalog import Catalog, ClassState
from tubegraph.core.keys import key_of
from tubegraph.core.pins import Pin
from tubegraph.core.settings import Settings
from tubegraph.pinning import read_pins
from tubegraph.reports import ClassStatus, Status

UNFINISHED = "unfinished"
REFUSED = "refused"


def inputs_key(members: Mapping[str, str], pins: Mapping[str, Pin], settings: Settings, matching: bool = True) -> str:
    """Changes with anything of the user's that changes a class's solution."""
    pinned = {
        video: [
            (one.tube and one.tube.rows(), one.person and one.person.rows(), one.span, one.label)
            for one in pins[video].tubes
        ]
        for video in members.keys() & pins.keys()
    }
    return key_of(members, pinned, asdict(settings), matching)


def status(catalog: Catalog, settings: Settings) -> Status:
    members, states, pins = catalog.members(), catalog.states(), read_pins(catalog.folder)
    classes = {}
    for label, videos in members.items():
        state = states.get(label, ClassState())
        current = state.published and state.inputs == inputs_key(videos, pins, settings)
        classes[label] = ClassStatus(len(videos), len(videos.keys() & pins.keys()), not current)
    classes |= {label: ClassStatus(0, 0, True) for label in sorted(states.keys() - members.keys())}
    refused = catalog.note(REFUSED) or {}
    usable = len({video for videos in members.values() for video in videos})
    return Status(settings, usable, classes, refused | catalog.problems(), catalog.note(UNFINISHED))
