"""Video co-segmentation (Zhang, Javed and Shah, 2014), in a form that takes a second for a video.

The tracklets are the proposals of the paper's method. They are grouped by one maximum weight clique over colour,
shape and motion, and the winner's boxes are refined per pixel on a few key frames.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from scipy.linalg import block_diag
from scipy.sparse import csr_array

from tubegraph.core import geometry
from tubegraph.core.arrays import Floats, Pixels
from tubegraph.core.records import Proposals
from tubegraph.core.tube import Tube
from tubegraph.solver.gmcp.problem import Problem
from tubegraph.solver.gmcp.search import best_clique

_COLOUR_BINS = [4, 4, 4]
_SEARCH_MARGIN = 0.1
_LEAST_MASK_SHARE = 0.1


@dataclass(frozen=True)
class Clip:
    """A video with at least one proposal.

    Attributes:
        key_frames: A few RGB pictures by frame number, which may be smaller than the video.
        size: The video's width and height.
    """

    proposals: Proposals
    key_frames: Mapping[int, Pixels]
    size: tuple[int, int]

    def scale(self, picture: Pixels) -> Floats:
        """Takes a box of the video to a key frame."""
        return np.tile(np.divide(picture.shape[1::-1], self.size), 2)


def cosegment(clips: Sequence[Clip]) -> list[Tube]:
    """The object that the videos share: one tube in each."""
    counts = [len(clip.proposals.tubes) for clip in clips]
    starts = np.cumsum([0, *counts])
    colour = np.array([_colours(clip, tube) for clip in clips for tube in clip.proposals.tubes])
    motion = np.vstack([clip.proposals.descriptors["words_hof"] for clip in clips]).astype(np.float64)
    shape = np.log(np.concatenate([clip.proposals.descriptors["shape"].mean(axis=1, dtype=float) for clip in clips]))
    likeness = (_bhattacharyya(colour) + _bhattacharyya(motion) + np.exp(-np.abs(shape[:, None] - shape))) / 3
    likeness *= 1 - block_diag(*(np.ones((count, count)) for count in counts))
    # A tracklet's own score counts as much as its mean likeness to the others.
    own = max(len(clips) - 1, 1) * np.concatenate([clip.proposals.scores for clip in clips])
    places = best_clique(Problem(starts, own, csr_array(2 * likeness))) - starts[:-1]
    return [refine(clip, clip.proposals.tubes[place]) for clip, place in zip(clips, places, strict=True)]


def _bhattacharyya(histograms: Floats) -> Floats:
    roots = np.sqrt(histograms)
    return roots @ roots.T


def _colours(clip: Clip, tube: Tube) -> Floats:
    counts = np.zeros(np.prod(_COLOUR_BINS))
    for frame, picture in clip.key_frames.items():
        if tube.first <= frame <= tube.last:
            inside = picture[_window(tube.at(np.array(frame)) * clip.scale(picture))]
            counts += np.ravel(cv2.calcHist([inside], [0, 1, 2], None, _COLOUR_BINS, [0, 256] * 3))
    return counts / max(counts.sum(), 1)


def _window(box: Floats) -> tuple[slice, slice]:
    left, top = np.floor(box[:2]).clip(0).astype(int)
    right, bottom = np.ceil(box[2:]).astype(int)
    return slice(top, bottom), slice(left, right)


def refine(clip: Clip, tube: Tube) -> Tube:
    """Move the tube's sides to those of GrabCut's mask on each key frame, and in proportion between them."""
    frames, shifts = [], []
    for frame, picture in sorted(clip.key_frames.items()):
        box = tube.at(np.array(frame))
        if tube.first <= frame <= tube.last and (cut := _mask_box(picture, box * clip.scale(picture))) is not None:
            frames.append(frame)
            shifts.append(cut / clip.scale(picture) - box)
    if not frames:
        return tube
    return Tube(tube.frames, tube.boxes + Tube(np.array(frames), np.array(shifts)).at(tube.frames))


def _mask_box(picture: Pixels, box: Floats) -> Floats | None:
    mask = np.full(picture.shape[:2], cv2.GC_BGD, np.uint8)
    mask[_window(geometry.grow(box, _SEARCH_MARGIN))] = cv2.GC_PR_BGD
    mask[_window(box)] = cv2.GC_PR_FGD
    before = np.count_nonzero(mask == cv2.GC_PR_FGD)
    if before in (0, mask.size):
        return None
    cv2.setRNGSeed(0)
    cv2.grabCut(picture, mask, (0, 0, 0, 0), np.zeros((1, 65)), np.zeros((1, 65)), 1, cv2.GC_INIT_WITH_MASK)
    rows, columns = np.nonzero(mask == cv2.GC_PR_FGD)
    if len(rows) < _LEAST_MASK_SHARE * before:
        return None
    return np.array([columns.min(), rows.min(), columns.max() + 1, rows.max() + 1], np.float64)
