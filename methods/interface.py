"""What a method must offer."""

from collections.abc import Sequence
from typing import Protocol

from tubegraph.core.records import Proposals
from tubegraph.core.tube import Tube
from tubegraph.ingest.footage import Footage
from tubegraph.solver.model import Modeller


class Method(Modeller, Protocol):
    """Proposes tubes, and gives the `matcher`, `balance` and `model` that choose among them.

    It is cheap to make and to pickle: whatever is heavy loads on first use, once in each process.
    """

    @property
    def key(self) -> str:
        """Changes with every setting, parameter and code version that changes the proposals."""

    @property
    def model_key(self) -> str:
        """Changes with the parameters and the code of its model of a class."""

    @property
    def trims(self) -> bool:
        """Whether it can cut tubes to a stated duration."""

    def prepare(self) -> int | None:
        """Fetch or build what the workers will share. Called once, and only if there is a video to decode.

        Returns:
            The most workers that it can serve, if there is such a limit.
        """

    def propose(self, footage: Footage, given: Sequence[Tube] | None = None) -> Proposals:
        """Find, score and describe tubes in one pass over the footage. `given` tubes replace the finding."""
