"""Setting videos aside for testing, without their near-duplicates staying behind."""

import hashlib
from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from tubegraph.core.arrays import Floats
from tubegraph.core.looks import same_footage

_BLOCK = 512


def set_aside(labels: Mapping[str, Sequence[str]], looks: Mapping[str, Floats], share: float) -> set[str]:
    """About `share` of each class's videos, in whole groups of the same footage. No class loses all its videos."""
    sizes = Counter(label for own in labels.values() for label in own)
    wanted = {label: max(1, round(share * size)) for label, size in sizes.items()}
    taken: Counter[str] = Counter()
    test: set[str] = set()
    # An order by hash keeps most videos on their side when others are added.
    groups = sorted(_groups(looks), key=lambda group: hashlib.sha256(ascii(min(group)).encode()).digest())

    def take(group: set[str], last_resort: bool) -> None:
        counts = Counter(label for video in group for label in labels[video])
        if any(taken[label] + count == sizes[label] for label, count in counts.items()):
            return
        gain = sum(abs(taken[c] - wanted[c]) - abs(taken[c] + count - wanted[c]) for c, count in counts.items())
        if not all(taken[label] for label in counts) if last_resort else gain > 0:
            taken.update(counts)
            test.update(group)

    for group in groups:
        take(group, last_resort=False)
    # A class whose groups are all too large gets its smallest.
    for group in sorted(groups, key=len):
        take(group, last_resort=True)
    return test


def _groups(looks: Mapping[str, Floats]) -> list[set[str]]:
    videos = sorted(looks)
    table = np.stack([looks[video] for video in videos])
    groups = DisjointSet(videos)
    for start in range(0, len(videos), _BLOCK):
        for row, column in np.argwhere(same_footage(table[start : start + _BLOCK], table[start:])).tolist():
            groups.merge(videos[start + row], videos[start + column])
    return groups.subsets()
