"""The method of Sultani and Shah. As the registry's entry to it, this imports the heavy parts on first use."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from tubegraph.core.keys import key_of
from tubegraph.core.settings import Settings
from tubegraph.solver.parameters import PLAIN, Balance

if TYPE_CHECKING:
    from tubegraph.core.records import Proposals
    from tubegraph.core.tube import Tube
    from tubegraph.graphstore.matching import Matcher
    from tubegraph.ingest.footage import Footage
    from tubegraph.solver.candidates import Candidates
    from tubegraph.solver.guides import Guides
    from tubegraph.solver.model import ClassModel

VERSION = 1
ALPHA = 0.07  # the paper's weight of a proposal's own score


@dataclass(frozen=True)
class PaperMethod:
    """Proposes tubes around any moving thing. The codebook is kept in the project's `folder`."""

    settings: Settings
    folder: Path

    trims = False
    balance = Balance(own=ALPHA / 2)
    model_key = key_of(asdict(PLAIN))

    @property
    def key(self) -> str:
        return f"paper-{VERSION}"

    @property
    def codebook_path(self) -> Path:
        return self.folder / f"codebook-{VERSION}.npy"

    @property
    def matcher(self) -> Matcher:
        from tubegraph.methods.paper.matching import PaperMatcher

        return PaperMatcher()

    def prepare(self) -> None:
        from tubegraph.methods.paper import codebook

        codebook.ensure(self.codebook_path)

    def propose(self, footage: Footage, given: Sequence[Tube] | None = None) -> Proposals:
        from tubegraph.methods.paper.proposing import conclude, survey

        return conclude(footage, survey(footage, given), self.codebook_path, given)

    def model(self, candidates: Candidates, guides: Guides, settings: Settings) -> ClassModel:
        from tubegraph.solver.plain import PlainModel

        return PlainModel(candidates, guides)
