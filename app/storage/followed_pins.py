"""From the one box of a given `person` pin to its tube, as if it had been drawn on the review page."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Protocol

from tubegraph.core.errors import TubegraphError
from tubegraph.core.pins import Pin, PinnedTube
from tubegraph.core.records import Record
from tubegraph.core.results import Annotation, Verdict
from tubegraph.core.settings import Settings
from tubegraph.core.tube import Tube
from tubegraph.ingest.following import follow, hints_apart, is_on_a_hint, span_around, usual_seconds
from tubegraph.ingest.video import Video
from tubegraph.storage.catalog import Entry


class Project(Protocol):
    folder: Path

    @property
    def settings(self) -> Settings: ...

    def verdicts(self, label: str, /) -> Mapping[str, Verdict]: ...

    def record(self, video: str, /) -> Record: ...

    def open_video(self, video: str, /) -> Video: ...

    def resolve(self, name: str, /) -> str: ...

    def annotations(self) -> Mapping[str, Annotation]: ...

    def pins(self) -> Mapping[str, Pin]: ...


def followed_pins(project: Project, pins: Mapping[str, Pin], videos: Mapping[str, Entry]) -> dict[str, Pin]:
    """These checked pins with each `person` followed. One that cannot be is left to the solver."""
    settings, waiting = project.settings, {video for video, entry in videos.items() if entry.waiting}

    @cache
    def timing(label: str) -> tuple[bool, float | None]:
        """Whether it is known yet how the class is cut, and its usual length."""
        duration, verdicts = settings.of_class(label).duration, project.verdicts(label)
        seconds = usual_seconds(duration, verdicts, project.pins(), project.record, waiting)
        return duration != "auto" or bool(verdicts), seconds

    def followed(video: str, given: PinnedTube, person: Tube, others: Sequence[Tube]) -> PinnedTube:
        if video in waiting:
            raise TubegraphError(videos[video].waiting)
        record, span = project.record(video), given.span
        hints = hints_apart(record.proposals.tubes, person, others)
        if not span:
            is_known, seconds = timing(given.label or "")
            if not is_known and is_on_a_hint(hints, person):
                return given
            span = span_around(person.first, seconds, record.info)
        tube = follow(project.open_video(video), record.info, person, span, hints).tube
        placed = (person.first,) if person.first in tube.frames else ()
        return replace(given, person=None, exact=tube, placed=placed, followed=True)

    result = {}
    for video, pin in pins.items():
        tubes = list(pin.tubes)
        try:
            for place, given in enumerate(tubes):
                if given.person:
                    rivals = (each for each in tubes if each is not given and each.label == given.label)
                    others = [boxes for each in rivals if (boxes := each.tube or each.person)]
                    tubes[place] = followed(video, given, given.person, others)
        except TubegraphError as error:
            logging.getLogger(__name__).warning(f"The box in {video} is not followed, but left to the solver: {error}")
        result[video] = replace(pin, tubes=tuple(tubes))
    return result
