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
    most_rounds: int = 1000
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


@dataclass(frozen=True)
class AcrossParameters:
    """Those of the comparison across classes. A *fit* runs from about 0 to 1, and a shot's fits add up to about 1.
    A *lift* is a fit measured from what chance would give.

    Attributes:
        neighbours: How many shots of other videos a shot is judged by.
        ridge: The noise in their labels, against a kernel that peaks at 1.
        edges: A shot has an edge to this many nearest shots, and to as many of other classes.
        fewest_videos: A class is known once it has this many videos, and all but one as many lack it.
        many_shots: From this many, the shots under one label compete. A clip with a stray cut has fewer.
        turns: How often chances and fits follow from each other.
        temperature: The difference in fit that changes the odds by a factor of e.
        wrong_label: The odds that a plain clip shows one given other class.
        unlisted_class: The same for a shot of a long recording.
        no_class: The lift that a class must beat to have such a shot.
        no_class_share: How much likeness to shots of no class adds to that. They are a mixed lot, so not in full.
        least_chance: From which a class claims a shot. A missed instance costs more than an unsure one.
        least_frames: A shorter shot is claimed only if no other is.
        least_fit: What counts as evidence for a second class on one track, and for a class that is fit to judge labels.
        least_lift: What a prediction needs.
        weak_share: A fit is weak below this share of another: the class's usual one, or a rival's.
        lead: By how much another class must fit better for a weak label to be flagged.
    """

    neighbours: int = 96
    ridge: float = 0.05
    edges: int = 5
    fewest_videos: int = 3
    many_shots: int = 3
    turns: int = 8
    temperature: float = 0.1
    wrong_label: float = 0.02
    unlisted_class: float = 0.1
    no_class: float = 0.1
    no_class_share: float = 0.3
    least_chance: float = 0.2
    least_frames: int = 12
    least_fit: float = 0.27
    least_lift: float = 0.2
    weak_share: float = 0.5
    lead: float = 0.15


ACROSS = AcrossParameters()
SOLVER = SolverParameters()
PLAIN = PlainParameters()
