"""What a measure of similarity between proposals must offer."""

from dataclasses import replace
from typing import Protocol

import numpy as np

from tubegraph.core.arrays import Floats, Ints
from tubegraph.core.graph import Layout
from tubegraph.core.records import Proposals, Record, Signatures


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

    def part(self, record: Record, places: Ints, first: int, last: int) -> Record:
        """The record with only these proposals, each cut to these frames. The places rise, and include their tracks.

        By default, a descriptor with as many rows as there are proposals has a row for each.
        """
        own, count = record.proposals, len(record.proposals.tubes)
        tubes = [own.tubes[place].between(first, last) for place in places]
        lengths = np.array([len(tube) for tube in tubes])
        arrays = {name: it[places] if it.shape[:1] == (count,) else it for name, it in own.descriptors.items()}
        # A tube that only grazes the frames says little about them.
        scores = own.scores[places] * np.minimum(2 * lengths / lengths.max(initial=1), 1)
        return replace(record, proposals=Proposals(tubes, scores, arrays))

    @property
    def signature_key(self) -> str:
        """Changes with the code behind `signatures`. Empty if there is none: then classes are not compared."""
        return ""

    def signatures(self, record: Record) -> Signatures:
        """Asked only if there is a `signature_key`. By default, no track has one."""
        return Signatures(np.zeros(0, int), np.zeros(0, int), np.zeros((0, 2), int), np.zeros(0), np.zeros((0, 0)))
