"""Which videos of a class are compared. The answer depends on the set of videos, never on how it came about."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from itertools import chain, combinations

import numpy as np

from tubegraph.core.looks import SAME
from tubegraph.graphstore.parameters import Budget
from tubegraph.graphstore.rows import Member

_BLOCK = 256


def choose_pairs(members: Sequence[Member], budget: Budget) -> list[tuple[int, int]]:
    """Rising pairs of places in `members`, in an order that keeps each video's pairs close together."""
    places = [place for place, member in enumerate(members) if member.proposals]
    if len(places) <= budget.videos:
        return [(a, b) for a, b in combinations(places, 2) if members[a].fingerprint != members[b].fingerprint]
    # A video stands by its content, so that renaming it changes nothing. Copies stand apart from each other.
    copies: Counter[str] = Counter()
    seeds = {}
    for place in places:
        content = members[place].fingerprint
        seeds[place] = f"{content} {copies[content]}"
        copies[content] += 1
    near: dict[tuple[int, int], None] = {}
    for ring in range(budget.rings):
        order = sorted(places, key=lambda place: hashlib.sha256(f"{ring} {seeds[place]}".encode()).digest())
        for at, a in enumerate(order):
            for step in range(1, budget.reach + 1):
                b = order[(at + step) % len(order)]
                if members[a].fingerprint != members[b].fingerprint:
                    near[(a, b) if a < b else (b, a)] = None
    # Cuts of one footage agree on the background too, so they are left out unless a video has little else.
    cuts = {(a, b) for a, b in near if members[a].look @ members[b].look >= SAME}
    others = Counter(chain.from_iterable(near.keys() - cuts))
    return [(a, b) for a, b in near if (a, b) not in cuts or min(others[a], others[b]) < budget.reach]


def closest_look_alikes(members: Sequence[Member]) -> list[tuple[Member, Member]]:
    """Each video that is a cut of the same footage as others, with the most alike of them."""
    looks = np.stack([member.look for member in members])
    found = []
    for start in range(0, len(members), _BLOCK):
        likeness = looks[start : start + _BLOCK] @ looks.T
        np.fill_diagonal(likeness[:, start:], -np.inf)
        for row in np.flatnonzero(likeness.max(axis=1) >= SAME).tolist():
            found.append((members[start + row], members[likeness[row].argmax()]))
    return found
