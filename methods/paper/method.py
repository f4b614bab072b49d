"""The method of Sultani and Shah. As the registry's entry to it, this imports the heavy parts on first use."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from tubegraph.core.keys import key_of
from tubegraph.core.settings import Settings
from tubegraph.methods.paper.parameters import PAPER, PaperParameters
from tubegraph.solver.parameters import PLAIN, Balance

if TYPE_CHECKING:
    from tubegraph.core.records import Proposals
    from tubegraph.core.tube import Tube
    from tubegraph.graphstore.matching import Matcher
    from tubegraph.ingest.footage import Footage
    from tubegraph.solver.candidates import Candidates
    from tubegraph.solver.guides import Guides
    from tubegraph.solver.model import ClassModel


@dataclass(frozen=True)
class PaperMethod:
    """Proposes tubes around any moving thing. The codebook is kept in the project's `folder`."""

    settings: Settings
    folder: Path
    parameters: PaperParameters = PAPER

    trims = False
    model_key = key_of(asdict(PLAIN))

    @property
    def key(self) -> str:
        return self.parameters.proposals_key

    @property
    def balance(self) -> Balance:
        return Balance(own=self.parameters.alpha / 2)

    @property
    def codebook_path(self) -> Path:
        return self.folder / f"{self.parameters.codebook_key}.npy"

    @property
    def matcher(self) -> Matcher:
        from tubegraph.methods.paper.matching import PaperMatcher

        return PaperMatcher(self.parameters.similarity)

    def prepare(self) -> None:
        from tubegraph.methods.paper import codebook

        codebook.ensure(self.codebook_path, self.parameters)

    def propose(self, footage: Footage, given: Sequence[Tube] | None = None) -> Proposals:
        from tubegraph.methods.paper.proposing import conclude, survey

        return conclude(footage, survey(footage, given, self.parameters), self.codebook_path, given, self.parameters)

    def model(self, candidates: Candidates, guides: Guides, settings: Settings) -> ClassModel:
        from tubegraph.solver.plain import PlainModel

        return PlainModel(candidates, guides)
