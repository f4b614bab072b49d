"""What a method of proposing tubes must offer, and the choice between them."""

from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

from tubegraph.core.records import Proposals
from tubegraph.core.settings import Settings
from tubegraph.core.tube import Tube
from tubegraph.ingest.footage import Footage


class Method(Protocol):
    """Cheap to make and to pickle: whatever is heavy loads on first use, once in each process."""

    @property
    def key(self) -> str:
        """Changes with every setting and code version that changes the proposals."""

    def prepare(self) -> None:
        """Fetch or build what the workers will share. Called once, and only if there is a video to decode."""

    def propose(self, footage: Footage, given: Sequence[Tube] | None = None) -> Proposals:
        """Find, score and describe tubes in one pass over the footage. `given` tubes replace the finding."""


def method_for(settings: Settings, folder: Path) -> Method:
    """The method that the settings name, for the project in `folder`."""
    if settings.method == "paper":
        from tubegraph.methods.paper.method import PaperMethod

        return PaperMethod(folder)
    from tubegraph.methods.people.method import PeopleMethod

    return PeopleMethod(settings)
