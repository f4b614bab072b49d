"""What a measure of similarity between proposals must offer, and the choice between them."""

from typing import Protocol

from tubegraph.core.arrays import Floats
from tubegraph.core.records import Record
from tubegraph.core.settings import Settings


class Matcher(Protocol):
    """Compares the proposals of two videos. The answer depends on those two alone."""

    @property
    def key(self) -> str:
        """Changes with every code version that changes the weights."""

    @property
    def terms(self) -> tuple[str, ...]:
        """The properties of a SIMILAR edge besides `weight`."""

    def compare(self, a: Record, b: Record) -> dict[str, Floats]:
        """`weight` and each term, with a row for each proposal of `a`. A weight of 0 or less means no edge."""


def matcher_for(settings: Settings) -> Matcher:
    if settings.method == "paper":
        from tubegraph.methods.paper.matching import PaperMatcher

        return PaperMatcher()
    from tubegraph.methods.people.matching import PeopleMatcher

    return PeopleMatcher()
