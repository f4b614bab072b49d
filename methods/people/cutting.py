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
    # From here on, time is in seconds.
    middle, length = np.array([np.mean(signs.extent), np.ptp(signs.extent)]) * np.median(steps / rates)

    def brief(duration: float, reason: str, sureness: float) -> Cut:
        reach = np.outer(rates, [middle - duration / 2, middle + duration / 2])
        return Cut(reach, sureness, f"Tubes are cut to about {duration:.1f} s, because {reason}.")

    lengths, middles, lasting, rough = [], [], 0, 0
    for video, its in guides.items():
        # One frame says who acts, and nothing of how long.
        if not (timed := [guide for guide in its if _length(guide) > 1]):
            continue
        pinned = float(np.median([_length(guide) for guide in timed]) / rates[video])
        longer = pinned > (1 + own.variation) * length
        # A span is quick to type loosely. Someone who draws boxes up to its ends means them.
        if belief > SURE and longer and not any(guide.pinned.tube and not guide.pinned.followed for guide in timed):
            rough += 1
        # A pin as long as the class's own cut agrees with it, even if it fills a track that broke off.
        elif (belief > 0.5 and not longer) or np.median([_share(candidates, one) for one in timed]) < own.brief_share:
            lengths.append(np.log(pinned))
            if (node := alignment.choice[video]) != NONE and (span := its[0].span):
                middles.append((np.mean(span) + 0.5 - alignment.frame(node)) / rates[video])
        else:
            lasting += 1
    middle = _taught(middle, middles, belief * own.variation * length)
    length = float(np.exp(_taught(np.log(length), lengths, belief * own.variation)))

    if seconds is not None:
        return brief(seconds, "that duration is set", 1)
    if len(lengths) > lasting:
        return brief(length, "the pinned spans are brief", 1)
    if lasting > len(lengths):
        return whole("the pinned spans last nearly that long")
    if belief > 0.5:
        aside = " (pinned spans that are far longer are taken as rough)" if rough else ""
        return brief(length, f"the videos share one moment that stands out from the rest{aside}", belief)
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


def _share(candidates: Candidates, guide: Guide) -> float:
    """Of the actor's time in view, how much a pin's span takes. If no track is on the actor, of the whole video."""
    nodes, (first, last) = candidates.nodes(guide.video), guide.span or (0, 0)
    tracks = np.flatnonzero(guide.allows(candidates) & candidates.whole[nodes])
    everywhere = np.arange(candidates.records[guide.video].info.frames)
    frames = candidates.tube(nodes.start + tracks[0]).frames if tracks.size else everywhere
    return _length(guide) / (_length(guide) + int(((frames < first) | (frames > last)).sum()))
