"""The solver's constants. They enter the key of a solved class, and importing them loads no numerical library."""

from dataclasses import dataclass

from tubegraph.solver.gmcp.parameters import SEARCH, SearchParameters

VERSION = 5


@dataclass(frozen=True)
class Balance:
    """How a method weighs its evidence.

    Attributes:
        own: A node's score against its mean edge; α/2 in the paper's objective.
        kin: The vote of a cut of the same footage, which agrees on the background too.
    """

    own: float
    kin: float = 1.0


@dataclass(frozen=True)
class SolverParameters:
    """What holds for every method.

    Attributes:
        pinned_vote: A pinned video's vote, in ordinary votes.
        doubted_vote: That of a stray or empty video: enough to follow the clique, but not to move it.
        strong_overlap: Two proposals that overlap by more show the same instance.
        most_rounds: And so the most instances in a video, unless the user states their number.
        runners_up: How many are kept for each video.
        stray_confidence: The factor on the confidence of a stray video's tubes.
        least_fit: The mean IoU at which a track is on the pinned person.
        margin_votes: How many pinned videos a stated margin counts as.
        no_margin_votes: The same for a margin of 0, which the user may never have thought about.
        side_doubt: How many pinned videos it takes to half believe that a box's sides differ in looseness.
        tightest: The least margin that pins can teach.
    """

    pinned_vote: float = 2.0
    doubted_vote: float = 0.001
    strong_overlap: float = 0.2
    most_rounds: int = 50
    runners_up: int = 3
    stray_confidence: float = 0.5
    least_fit: float = 0.15
    margin_votes: float = 2.0
    no_margin_votes: float = 0.5
    side_doubt: float = 2.0
    tightest: float = -0.1
    search: SearchParameters = SEARCH


@dataclass(frozen=True)
class PlainParameters:
    """Those of `PlainModel`.

    Attributes:
        further_share: What a further instance needs of the first's score and agreement.
        fewest_voters: In a class of fewer videos, none is a stray.
        stray: Robust standard deviations below the class's usual agreement.
        least_spread: Of that agreement, as a share of the usual.
        most_agreement: Agreement beyond this many times the usual adds no confidence.
        jitter_frames: A box's change of size is measured over this many.
        weights: Of each term of the evidence, in the log odds of the confidence.
        offset: The log odds without evidence.
    """

    further_share: float = 0.95
    fewest_voters: int = 6
    stray: float = 3.0
    least_spread: float = 0.04
    most_agreement: float = 1.5
    jitter_frames: int = 6
    weights: tuple[tuple[str, float], ...] = (
        ("own", 3.0),
        ("agreement", 0.6),
        ("lead", 3.0),
        ("jitter", -14.0),
        ("trimmed", -1.0),
    )
    offset: float = -1.7


SOLVER = SolverParameters()
PLAIN = PlainParameters()
