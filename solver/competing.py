"""The classes compete: who has which frames and tracks of a video, and whose label is in doubt."""

from collections.abc import Mapping, Sequence
from itertools import groupby

import numpy as np

from tubegraph.core.arrays import Flags, Floats, Ints
from tubegraph.core.claims import UNTIL_THE_END, Claim, Part
from tubegraph.solver.beliefs import Bag, Beliefs, Labelled, lift
from tubegraph.solver.parameters import ACROSS
from tubegraph.solver.shots import SHOT, ShotIndex

WRONG = "its scene and actor are more like another class's than its own, so its label may be wrong"
CONFUSED = "no other videos tell its classes apart; add videos of one class alone, or rough times"
TAKEN = "its only actor fits another of its classes, and not this one"

_ALL = Part(0, UNTIL_THE_END)


def claims_of(
    index: ShotIndex, videos: Mapping[str, Labelled], bags: Sequence[Bag], beliefs: Beliefs
) -> dict[str, dict[str, Claim]]:
    """By class and video. One that is missing is the class's throughout, and not in doubt."""
    judge, ranges = _Judge(index, beliefs, bags), index.ranges()
    claims: dict[str, dict[str, Claim]] = {}
    for video, own in groupby(bags, lambda bag: bag.video):
        by_label = {label: list(its) for label, its in groupby(own, lambda bag: bag.label)}
        for label, claim in judge.claims(by_label, np.array(ranges.get(videos[video].record, ()), int)).items():
            if claim != Claim():
                claims.setdefault(label, {})[video] = claim
    return claims


def best_classes(fits: Floats, chances: Floats, familiarity: Floats) -> Ints:
    """For the shots of an unlabelled video, the column of the class that each shows, or -1.

    Args:
        chances: Those of the project's shots.
        familiarity: The sum of each shot's weights, which falls below 1 as it lies beyond all known shots.
    """
    best = fits.argmax(1)
    lifts = lift(fits * familiarity[:, None], chances)[np.arange(len(best)), best]
    return np.where(lifts >= ACROSS.least_lift, best, -1)


class _Judge:
    def __init__(self, index: ShotIndex, beliefs: Beliefs, bags: Sequence[Bag]) -> None:
        self._rows, self._beliefs = index.rows, beliefs
        self._columns = {label: place for place, label in enumerate(beliefs.labels)}
        fits: dict[str, list[float]] = {label: [] for label in beliefs.labels}
        for bag in bags:
            if len(bag.shots):
                fits[bag.label].append(beliefs.fits[bag.shots, self._columns[bag.label]].max())
        self._usual = {label: float(np.median(own or [0])) for label, own in fits.items()}

    def claims(self, bags: Mapping[str, Sequence[Bag]], rows: Ints) -> dict[str, Claim]:
        """Those on one video, which has these rows."""
        columns = [self._columns[label] for label in bags]
        parts = {label: _apart([it for bag in own for it in self._parts(bag, columns)]) for label, own in bags.items()}
        tracks = rows[self._rows.track[rows] != SHOT]
        claims = {}
        for label, own in bags.items():
            stated = own[0].stretch is not None
            shared = [self._sharing(label, part, parts, tracks, stated) for part in parts[label]]
            kept = tuple(part for part in shared if part)
            suggested = self._better_class(label, np.hstack([bag.shots for bag in own]), columns)
            confused = not stated and len(rows) - len(tracks) > 1 and self._is_confused(label, bags)
            doubt = WRONG if suggested else CONFUSED if confused else "" if kept else TAKEN
            claims[label] = Claim(() if kept == (_ALL,) else kept or (Part(0, -1),), doubt, suggested, stated)
        return claims

    def _parts(self, bag: Bag, listed: Sequence[int]) -> list[Part]:
        whole = _ALL if bag.stretch is None else Part(bag.stretch.start, bag.stretch.stop - 1)
        column, spans = self._columns[bag.label], self._rows.spans[bag.shots]

        def within(first: int, last: int, sure: bool = True) -> Part:
            return Part(max(int(first), whole.first), min(int(last), whole.last), sure=bool(sure))

        if bag.plain or len(spans) < 2 or not self._beliefs.known[column]:
            return [within(spans.min(), spans.max()) if len(spans) and bag.stretch else whole]
        all_chances, fits = self._beliefs.chances[bag.shots], self._beliefs.fits[bag.shots]
        chances = all_chances[:, column]
        leads = (chances >= all_chances[:, listed].max(1)) | _supports(fits[:, column], fits[:, listed].max(1))
        claimed = leads & (chances >= ACROSS.least_chance) & (np.diff(spans)[:, 0] >= ACROSS.least_frames)
        if not claimed.any():
            claimed[chances.argmax()] = True
        return [within(a, b, chance >= 0.5) for (a, b), chance in zip(spans[claimed], chances[claimed], strict=True)]

    def _sharing(
        self, label: str, part: Part, parts: Mapping[str, Sequence[Part]], tracks: Ints, stated: bool
    ) -> Part | None:
        """The part without the tracks that other classes win, or None if that leaves it none."""
        fits, known, column = self._beliefs.fits, self._beliefs.known, self._columns[label]
        spans = self._rows.spans[tracks]
        inside = (spans[:, 0] <= part.last) & (spans[:, 1] >= part.first)
        tracks, spans = tracks[inside], spans[inside].clip(part.first, part.last)
        lost, leading = np.zeros(len(tracks), bool), np.zeros(len(tracks), bool)
        for other, its in parts.items():
            rival = self._columns[other]
            if other == label or not known[rival] or not len(tracks):
                continue
            theirs, mine = fits[tracks, rival], fits[tracks, column]
            for each in its:
                shared = np.minimum(spans[:, 1], each.last) - np.maximum(spans[:, 0], each.first)
                contested = 2 * shared > np.diff(spans)[:, 0]
                # A class that is not known yet has no say, and gets what the others leave.
                beaten = (theirs > mine) & ~_supports(mine, theirs) if known[column] else theirs >= ACROSS.least_fit
                lost |= contested & beaten
                if contested.any():
                    leading[np.where(contested, theirs * self._rows.strength[tracks], -np.inf).argmax()] = True
        if len(tracks) and lost.all():
            # The label says that somebody does it: another than the rival's actor, if there is one.
            if leading.all():
                return part if stated or not known[column] else None
            lost, part = leading, part._replace(sure=False)
        return part._replace(without=tuple(sorted(self._rows.track[tracks[lost]].tolist())))

    def _better_class(self, label: str, shots: Ints, listed: Sequence[int]) -> str | None:
        column, usual = self._columns[label], self._usual[label]
        if not len(shots) or not self._beliefs.known[column] or usual < ACROSS.least_fit:
            return None
        fits = self._beliefs.fits[shots].max(0)
        own, fits[listed] = fits[column], -np.inf
        wrong = own < ACROSS.weak_share * usual and fits.max() > own + ACROSS.lead
        return self._beliefs.labels[fits.argmax()] if wrong else None

    def _is_confused(self, label: str, bags: Mapping[str, Sequence[Bag]]) -> bool:
        members, known, own = self._beliefs.members, self._beliefs.known, self._columns[label]
        others = [self._columns[other] for other, its in bags.items() if other != label and its[0].stretch is None]
        return any(members[other] == members[own] or not (known[own] or known[other]) for other in others)


def _supports(fit: Floats, best: Floats) -> Flags:
    """Whether a class has evidence of its own, beside a class that fits better."""
    return (fit >= ACROSS.least_fit) & (fit >= ACROSS.weak_share * best)


def _apart(parts: Sequence[Part]) -> list[Part]:
    """In order, and sharing no frame. Two rough stretches that are nearly the same speak of one instance."""
    apart: list[Part] = []
    for part in sorted(parts, key=lambda part: (part.first + part.last, part)):
        while apart and apart[-1].last >= part.first <= part.last:
            before = apart.pop()
            start, end = max(before.first, part.first), min(before.last, part.last)
            cut = min(max((before.first + before.last + part.first + part.last) // 4, start), end)
            longer = max(before.last - before.first, part.last - part.first)
            if 4 * (end - start) > 3 * longer or not before.first < cut <= part.last:
                part = part._replace(first=min(before.first, part.first), last=max(before.last, part.last))
            else:
                apart.append(before._replace(last=cut - 1))
                part = part._replace(first=cut)
        apart.append(part)
    return apart
