"""What a person would see to have changed between a video's tubes before a solve and after it."""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from tubegraph.core import geometry
from tubegraph.core.results import Instance
from tubegraph.core.tube import Tube

# Two tubes that overlap this much differ by a few pixels or frames.
ALIKE = 0.9


class Change(NamedTuple):
    """`size` runs from 0 for none to 1 for tubes that have nothing in common."""

    size: float
    words: str


def change_between(before: Sequence[Instance] | None, after: Sequence[Instance]) -> Change | None:
    """The largest visible change, if there is one. `before` is None for a video that is new to the class."""
    if before is None:
        return Change(1.0, "new in its class")
    old, new = (dict(enumerate(instance.tube for instance in own)) for own in (before, after))
    if old == new:
        return None
    overlaps = {(a, b): old[a].overlap(new[b]) for a, b in product(old, new)}
    changes = []
    if len(before) != len(after):
        size = abs(len(before) - len(after)) / max(len(before), len(after))
        changes.append(Change(size, f"{_tubes(len(after))} in place of {_tubes(len(before))}"))
    for a, b in sorted(overlaps, key=lambda pair: -overlaps[pair]):
        if a in old and b in new:
            pair = old.pop(a), new.pop(b)
            if overlaps[a, b] < ALIKE:
                changes.append(Change(1 - overlaps[a, b], _difference(*pair)))
    return max(changes, default=None)


def _difference(old: Tube, new: Tube) -> str:
    shared = np.intersect1d(old.frames, new.frames)
    frames = f"frames {new.first}-{new.last} in place of {old.first}-{old.last}"
    if len(shared) < min(len(old), len(new)) / 2:
        return f"another moment: {frames}"
    a, b = old.at(shared), new.at(shared)
    if geometry.intersection(a, b).sum() < np.minimum(geometry.area(a), geometry.area(b)).sum() / 2:
        return "another person"
    if len(shared) / (len(old) + len(new) - len(shared)) < geometry.iou(a, b).mean():
        return f"{'longer' if len(new) > len(old) else 'shorter' if len(new) < len(old) else 'shifted'}: {frames}"
    ratio = geometry.area(b).sum() / geometry.area(a).sum()
    return "looser boxes" if ratio > 1 / ALIKE else "tighter boxes" if ratio < ALIKE else "boxes in another place"


def _tubes(count: int) -> str:
    return {0: "no tube", 1: "1 tube"}.get(count, f"{count} tubes")
