"""What the solver asks of a method. Nodes and videos are numbered as in `Candidates`."""

from collections.abc import Collection, Mapping
from typing import Protocol

from tubegraph.core.arrays import Flags, Floats, Ints
from tubegraph.core.settings import Settings
from tubegraph.core.tube import Tube
from tubegraph.graphstore.matching import Matcher
from tubegraph.solver.candidates import Candidates
from tubegraph.solver.guides import Guide, Guides
from tubegraph.solver.parameters import Balance


class ClassModel(Protocol):
    """What a method has learnt of one class. It is fitted on a worker and sent back, so it must pickle.

    Attributes:
        allowed: The nodes that may stand for an instance or a runner-up.
        choice: The first clique: a node for each video, or `NONE`.
        merit: For each node. It ranks a video's runners-up, and the nodes that could stand for a pin.
        strays: The videos that seem not to show the action.
        decision: How tubes are cut in time, and why, in a sentence or two for the user.
    """

    allowed: Flags
    choice: Ints
    merit: Floats
    strays: Collection[int]
    decision: str

    def tube(self, node: int) -> Tube:
        """The instance that a node stands for, finished in time. The solver adds the margin."""

    def pinned_tube(self, guide: Guide, node: int) -> Tube:
        """The same for the node behind a pin that gives a person, a span or both."""

    def further(self, first: int) -> Flags:
        """Which nodes of its video may be instances besides `first`. Not asked if the user states their number."""

    def rivals(self, node: int) -> Flags:
        """Which nodes of its video would show the same instance. The solver adds itself and what overlaps it."""

    def next_clique(self, allowed: Flags, fixed: Ints) -> Ints:
        """A later round's node for each video, or `NONE`, given the `fixed` nodes of the first clique."""

    def assess(self, node: int, rival: int | None) -> tuple[float, Mapping[str, float]]:
        """A confidence in 0..1, and the terms behind it. `rival` is the video's best different node."""


class Modeller(Protocol):
    """The part of a method that the solver uses."""

    @property
    def matcher(self) -> Matcher: ...

    @property
    def balance(self) -> Balance: ...

    def model(self, candidates: Candidates, guides: Guides, settings: Settings) -> ClassModel:
        """Fit a class, with that class's own settings. It may weigh the videos' votes, and run any cliques."""
