"""The `people` method, from footage to proposals."""

from collections.abc import Sequence
from dataclasses import dataclass

from tubegraph.core.keys import key_of
from tubegraph.core.records import Proposals
from tubegraph.core.settings import Settings
from tubegraph.core.tube import Tube
from tubegraph.ingest.footage import Footage
from tubegraph.methods.people import models

VERSION = 2


@dataclass(frozen=True)
class PeopleMethod:
    settings: Settings

    @property
    def key(self) -> str:
        settings = self.settings
        if settings.proposals:
            return key_of("people", VERSION)
        return key_of("people", VERSION, models.identity(settings.detector), settings.fast, settings.precision)

    def prepare(self) -> None:
        from tubegraph.methods.people import detector

        if not self.settings.proposals:
            detector.fetch(self.settings.detector, self.settings.precision)

    def propose(self, footage: Footage, given: Sequence[Tube] | None = None) -> Proposals:
        from tubegraph.methods.people import detector, gathering, survey

        if given is not None:
            return gathering.along(given, survey.survey(footage, None, survey.USUAL), footage)
        model = detector.load(self.settings.detector, self.settings.precision)
        pace = survey.FAST if self.settings.fast else survey.USUAL
        return gathering.found_in(survey.survey(footage, model, pace), footage)
