"""What a measure of similarity between proposals must offer."""

from typing import Protocol

import numpy as np

from tubegraph.core.arrays import Floats
from tubegraph.core.graph import Layout
from tubegraph.core.records import Record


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

    def layout(self, record: Record) -> Layout:
        """By default, each proposal is a whole tube of its own."""
        count = len(record.proposals.tubes)
        return Layout(np.arange(count), ["tube"] * count)
