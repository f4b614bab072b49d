"""The `people` method. As the registry's entry to it, this imports the heavy parts on first use."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from tubegraph.core.keys import key_of
from tubegraph.core.settings import Settings
from tubegraph.methods.people import models
from tubegraph.solver.parameters import PLAIN, Balance

if TYPE_CHECKING:
    from tubegraph.core.records import Proposals
    from tubegraph.core.tube import Tube
    from tubegraph.graphstore.matching import Matcher
    from tubegraph.ingest.footage import Footage
    from tubegraph.solver.candidates import Candidates
    from tubegraph.solver.guides import Guides
    from tubegraph.solver.model import ClassModel

VERSION = 2
MODEL_VERSION = 1


@dataclass(frozen=True)
class PeopleMethod:
    settings: Settings
    folder: Path

    trims = True
    balance = Balance(own=0.3, kin=0.1)
    model_key = key_of(MODEL_VERSION, asdict(PLAIN))

    @property
    def matcher(self) -> Matcher:
        from tubegraph.methods.people.matching import PeopleMatcher

        return PeopleMatcher()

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

    def model(self, candidates: Candidates, guides: Guides, settings: Settings) -> ClassModel:
        from tubegraph.methods.people.model import PeopleModel

        return PeopleModel(candidates, guides, settings)
