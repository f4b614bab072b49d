"""How a class is cut in time: by its settings, else by its pins, else by its own signs."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from tubegraph.core.arrays import Floats
from tubegraph.methods.people.alignment import Alignment
from tubegraph.methods.people.parameters import ModelParameters
from tubegraph.methods.people.signs import Signs
from tubegraph.solver.candidates import Candidates
from tubegraph.solver.gmcp.problem import NONE
from tubegraph.solver.guides import Guide, Guides

SURE = 0.95
_REASONS = {
    "lead": "no moment stands out: the action repeats, or the videos share none",
    "unrest": "the actor is as busy outside the shared moment as in it",
    "travel": "the actor or the camera travels throughout",
    "lingering": "the videos go on agreeing well before and after their shared moment",
    "share": "the action takes most of the actor's time in view",
    "sources": "there are too few different videos to tell",
}


@dataclass(frozen=True)
class Cut:
    """
    Attributes:
        reach: For each video, the frames from a moment to the action's start and end. None keeps whole tracks.
        belief: In 0..1, that this way of cutting is right.
        decision: It and its reason, for the user.
    """

    reach: Floats | None
    belief: float
    decision: str


def whole(reason: str, belief: float = 1.0) -> Cut:
    return Cut(None, belief, f"Tubes last as long as the actor is in view, because {reason}.")


def decide(
    candidates: Candidates,
    alignment: Alignment,
    signs: Signs,
    steps: Floats,
    guides: Guides,
    seconds: float | None,
    own: ModelParameters,
) -> Cut:
    """`steps` is the frames in a step of each video, and `seconds` the duration, if the user has set one."""
    terms = signs.terms(own)
    belief = float(expit(own.sharpness * (sum(terms.values()) - own.doubt)))
    rates = np.array([float(record.info.rate) for record in candidates.records])
    middle, length = float(np.mean(signs.extent)), float(np.ptp(signs.extent))

    def brief(lengths: Floats, reason: str, sureness: float) -> Cut:
        reach = middle * steps[:, None] + np.outer(lengths, [-0.5, 0.5])
        return Cut(reach, sureness, f"Tubes are cut to about {np.median(lengths / rates):.1f} s, because {reason}.")

    timed = {video: [guide for guide in its if guide.span] for video, its in guides.items()}
    rough = [
        video
        for video, its in timed.items()
        if its and belief > SURE and all(_is_rough(guide, (1 + own.variation) * length * steps[video]) for guide in its)
    ]
    shares = {video: _share(candidates, its) for video, its in timed.items() if its and video not in rough}
    short = [video for video, share in shares.items() if share < own.brief_share]
    lasting = sum(share >= own.brief_share for share in shares.values())
    if short:
        lengths = [np.median([_length(guide) for guide in timed[video]]) / steps[video] for video in short]
        middles = [
            (np.mean(span) + 0.5 - alignment.frame(node)) / steps[video]
            for video in short
            if (node := alignment.choice[video]) != NONE and (span := guides[video][0].span)
        ]
        middle = _taught(middle, middles, belief * own.variation * length)
        length = float(np.exp(_taught(np.log(length), np.log(lengths).tolist(), belief * own.variation)))

    if seconds is not None:
        return brief(seconds * rates, "that duration is set", 1)
    if len(short) > lasting:
        return brief(length * steps, "the pinned spans are brief", 1)
    if lasting > len(short):
        return whole("the pinned spans last nearly that long")
    if belief > 0.5:
        aside = " (pinned spans that are far longer are taken as rough)" if rough else ""
        return brief(length * steps, f"the videos share one moment that stands out from the rest{aside}", belief)
    shortfalls = terms | {"lead": terms["lead"] / 2 - 0.5}
    return whole(_REASONS["sources" if signs.sources < 2 else min(shortfalls, key=shortfalls.__getitem__)], 1 - belief)


def _taught(estimate: float, pinned: list[float], variation: float) -> float:
    """The class's own estimate, moved to the pins as far as they differ from it by more than performances do."""
    if not pinned:
        return estimate
    off = float(np.median(pinned)) - estimate
    by_chance = (variation**2 + np.var(pinned)) / len(pinned)
    return estimate + float(off * off**4 / (off**4 + by_chance**2 + 1e-12))


def _length(guide: Guide) -> int:
    return guide.span[1] - guide.span[0] + 1 if guide.span else 0


def _is_rough(guide: Guide, longest: float) -> bool:
    """A span is quick to type loosely. Someone who draws boxes up to its ends means them."""
    return guide.pinned.tube is None and _length(guide) > longest


def _share(candidates: Candidates, guides: list[Guide]) -> float:
    """Of the actor's time in view, how much one video's pins take. If no track is on the actor, of the whole video."""
    video, spans = guides[0].video, np.array([guide.span for guide in guides])
    nodes = candidates.nodes(video)
    tracks = np.flatnonzero(guides[0].allows(candidates) & candidates.whole[nodes])
    everywhere = np.arange(candidates.records[video].info.frames)
    frames = candidates.tube(nodes.start + tracks[0]).frames if tracks.size else everywhere
    pinned = sum(map(_length, guides))
    outside = ~((frames >= spans[:, :1]) & (frames <= spans[:, 1:])).any(0)
    return float(pinned / (pinned + outside.sum()))
