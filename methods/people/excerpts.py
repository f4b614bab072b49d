"""A record of the `people` method, cut down to some frames and proposals."""

from dataclasses import replace

import numpy as np

from tubegraph.core.arrays import Ints
from tubegraph.core.records import Proposals, Record
from tubegraph.methods.people.timelines import Timelines

_OF_PROPOSALS = ("track", "middle", "custom")


def part(record: Record, places: Ints, first: int, last: int) -> Record:
    """As `Matcher.part`. Tracks lose their steps outside the frames, and are scored by what they do inside."""
    proposals, own = record.proposals, Timelines.of(record.proposals)
    tracks, step = places[own.middle[places] < 0], int(own.step)
    begins = np.array([proposals.tubes[track].first for track in tracks], int)
    lengths = (own.ends - own.starts)[tracks]
    skipped = ((first - begins) // step).clip(0, lengths - 1)
    kept = np.minimum((last - begins) // step + 1, lengths).clip(skipped + 1) - skipped
    ends = kept.cumsum()
    rows = np.repeat(own.starts[tracks] + skipped - (ends - kept), kept) + np.arange(kept.sum())

    arrays = {}
    for name, values in proposals.descriptors.items():
        chosen = places if name in _OF_PROPOSALS else tracks if values.shape[:1] == own.ends.shape else rows
        arrays[name] = values[chosen] if values.ndim else values
    track, windows = np.searchsorted(tracks, own.track[places]), own.middle[places] >= 0
    middle = np.where(windows, (own.middle[places] - skipped[track]).clip(0, kept[track] - 1), -1)
    arrays |= {"track": track, "middle": middle, "ends": ends}

    scores = proposals.scores[places].copy()
    votes, total = (np.bincount(track[windows], each, len(tracks)) for each in (None, scores[windows]))
    # A window's score is its gain g as g / (g + 1), and so is a track's.
    mean = np.where(votes > 0, total / np.maximum(votes, 1), 0)
    gain = np.where((kept < lengths) & (votes > 0), mean / (1 - mean), own.activity[tracks].clip(0))
    gain = gain * kept / kept.max(initial=1)
    scores[~windows] = gain / (gain + 1)
    tubes = [proposals.tubes[place].between(first, last) for place in places]
    info = replace(record.info, frames=max(min(last + 1, record.info.frames) - first, 1))
    return replace(record, info=info, proposals=Proposals(tubes, scores, arrays))
