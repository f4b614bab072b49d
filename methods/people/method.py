"""The `people` method. As the registry's entry to it, this imports the heavy parts on first use."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from tubegraph.core.keys import key_of
from tubegraph.core.settings import Settings
from tubegraph.methods.people import models
from tubegraph.methods.people.actors import Actor
from tubegraph.methods.people.parameters import FAST, MODEL, USUAL, ProposerParameters
from tubegraph.solver.parameters import PLAIN, Balance

if TYPE_CHECKING:
    from tubegraph.core.records import Proposals
    from tubegraph.core.tube import Tube
    from tubegraph.graphstore.matching import Matcher
    from tubegraph.ingest.footage import Footage
    from tubegraph.solver.candidates import Candidates
    from tubegraph.solver.guides import Guides
    from tubegraph.solver.model import ClassModel

VERSION = 4
MODEL_VERSION = 3


@dataclass(frozen=True)
class PeopleMethod:
    settings: Settings
    folder: Path

    trims = True
    balance = Balance(own=0.4, kin=0.1)
    model_key = key_of(MODEL_VERSION, asdict(PLAIN), asdict(MODEL))

    @property
    def matcher(self) -> Matcher:
        from tubegraph.methods.people.matching import PeopleMatcher

        return PeopleMatcher()

    @property
    def parameters(self) -> ProposerParameters:
        return FAST if self.settings.fast and not self.settings.proposals else USUAL

    @property
    def key(self) -> str:
        settings = self.settings
        detecting = (
            () if settings.proposals else (models.identity(settings.detector), settings.precision, settings.actor)
        )
        return key_of("people", VERSION, asdict(self.parameters), *detecting)

    def prepare(self) -> int | None:
        from tubegraph.methods.people import detector, devices

        if self.settings.proposals:
            return None
        Actor.named(self.settings.actor, detector.fetch(self.settings.detector, self.settings.precision))
        return devices.most_workers()

    def propose(self, footage: Footage, given: Sequence[Tube] | None = None) -> Proposals:
        from tubegraph.methods.people import detector, gathering

        if given is not None:
            return gathering.along(given, footage, self.parameters)
        model = detector.load(self.settings.detector, self.settings.precision)
        return gathering.found_in(footage, model, self.settings.actor, self.parameters)

    def model(self, candidates: Candidates, guides: Guides, settings: Settings) -> ClassModel:
        from tubegraph.methods.people.model import PeopleModel

        return PeopleModel(candidates, guides, settings)
