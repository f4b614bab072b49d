"""From a few drawn boxes to a tube, through the video itself and whatever the boxes hold."""

from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import islice, pairwise

import numpy as np
from scipy.ndimage import binary_opening

from tubegraph.core import geometry
from tubegraph.core.arrays import Flags, Floats, Ints, Pixels
from tubegraph.core.errors import UnreadableVideo
from tubegraph.core.pins import Pin
from tubegraph.core.records import Record, VideoInfo
from tubegraph.core.results import Verdict
from tubegraph.core.tube import Tube
from tubegraph.ingest.box_motion import SIDE, Colours, StepMeter, patch_side
from tubegraph.ingest.video import Video

Span = tuple[int, int]

# Two boxes are on the same thing from the usual overlap for a right detection, and on different things below a fifth.
SAME, APART = 0.5, 0.2
# People draw more loosely than a detector does, so a hint is also tried with these margins.
LOOSENESS = np.array([0, 0.15, 0.3, 0.45])[:, None, None]
# The actor is lost with less than this share of its colours in the box, or once a step changes the picture this much.
FEWEST_COLOURS, CUT = 0.6, 0.15
FLASH = 3  # frames; a disturbance that is over so soon is no cut and no loss
PATIENCE = 0.5  # seconds that an actor may be hidden
UNDER_WAY = 0.2  # of its own size, that a moving box covers in that time
# A class is trimmed if its usual tube keeps less than this share of its track.
TRIMMED = 0.75
EXAMPLES = 15
# Pictures are decoded this many at a time, at no more than this size.
BLOCK, LONGEST_SIDE = 150, 854


@dataclass(frozen=True)
class Followed:
    """A tube without gaps.

    Attributes:
        lost: The frames on which the actor was not found. Within the tube their boxes are guesses. Beyond its ends,
            they are the frames that following gave up on.
    """

    tube: Tube
    lost: Ints


def follow(
    video: Video,
    info: VideoInfo,
    boxes: Tube,
    span: Span | None = None,
    hints: Sequence[Tube] = (),
    within: Span | None = None,
) -> Followed:
    """The tube through the drawn `boxes`, which come out as they are.

    Args:
        span: Its first and last frame, inclusive. Without one, it ends where the actor is lost.
        hints: Tracks that are known already. One that agrees with the box leads it, for as long as it lasts.
        within: Without a span, the frames beyond which not to look.
    """
    first, last = span or within or (0, info.frames - 1)
    walker = _Walker(video, info, hints, min(map(patch_side, boxes.boxes)))
    drawn = [_Path(boxes.frames[[row]], boxes.boxes[[row]], np.zeros(1, bool)) for row in range(len(boxes))]
    back = walker.walk(drawn[0], min(first, boxes.first), until_lost=span is None)
    on = walker.walk(drawn[-1], max(last, boxes.last), until_lost=span is None)
    between = [_met(walker.walk(a, b.frames[0]), walker.walk(b, a.frames[0])) for a, b in pairwise(drawn)]
    paths = [*drawn, back, *between, on]
    frames, rows = np.unique(np.concatenate([path.frames for path in paths]), return_index=True)
    found = np.concatenate([path.boxes for path in paths])[rows]
    lost = frames[np.concatenate([path.lost for path in paths])[rows]]
    found = np.where(np.isin(frames, boxes.frames)[:, None], found, _inside(found, info).round(1))
    if span is None:
        span = int(back.frames[~back.lost][-1]), int(on.frames[~on.lost][-1])
        lost = np.union1d(lost, np.r_[first : span[0], span[1] + 1 : last + 1])
    return Followed(Tube(frames, found).between(*span), lost)


def usual_seconds(
    duration: float | str,
    verdicts: Mapping[str, Verdict],
    pins: Mapping[str, Pin],
    load: Callable[[str], Record],
    waiting: Container[str],
) -> float | None:
    """How long a class's action lasts, by its setting or else its first few solved tubes. None if it is not trimmed."""
    if duration != "auto":
        return None if isinstance(duration, str) else duration
    guessed = {video for video, pin in pins.items() if any(tube.has_guessed_ends for tube in pin.tubes)}
    examples = (video for video, it in verdicts.items() if it.instances and not (video in waiting or video in guessed))
    seconds, shares = [], []
    for video in islice(examples, EXAMPLES):
        tube, record = verdicts[video].instances[0].tube, load(video)
        middle = len(tube) // 2
        tracks, agreements = _agreements(record.proposals.tubes, tube.frames[middle], tube.boxes[middle])
        lengths = [len(track) for track, agreement in zip(tracks, agreements, strict=True) if agreement >= SAME]
        shares.append(len(tube) / max(lengths, default=record.info.frames))
        seconds.append(len(tube) / float(record.info.rate))
    return float(np.median(seconds)) if seconds and np.median(shares) < TRIMMED else None


def span_around(frame: int, seconds: float | None, info: VideoInfo) -> Span | None:
    """That many seconds with `frame` in the middle, as far as the video goes."""
    if seconds is None:
        return None
    half = round(seconds * float(info.rate)) // 2
    return max(frame - half, 0), min(frame + half, info.frames - 1)


def is_on_a_hint(hints: Sequence[Tube], box: Tube) -> bool:
    """Whether some known track is on the thing in this one box."""
    return bool((_agreements(hints, box.first, box.boxes[0])[1] >= SAME).any())


def hints_apart(hints: Sequence[Tube], boxes: Tube, others: Sequence[Tube]) -> list[Tube]:
    """Without the hints that, where a box was drawn, agree better with one of the `others`."""
    taken = set()
    for frame, box in zip(boxes.frames, boxes.boxes, strict=True):
        tracks, own = _agreements(hints, frame, box)
        for other in others:
            if frame in other.frames:
                _, theirs = _agreements(hints, frame, _box_at(other, frame))
                taken |= {id(tracks[place]) for place in np.flatnonzero(theirs > np.maximum(own, SAME))}
    return [hint for hint in hints if id(hint) not in taken]


@dataclass(frozen=True)
class _Path:
    """Boxes in the order that they were reached, which may be backward."""

    frames: Ints
    boxes: Floats
    lost: Flags


class _Walker:
    def __init__(self, video: Video, info: VideoInfo, hints: Sequence[Tube], smallest_patch: float) -> None:
        self._video, self._info, self._hints = video, info, hints
        self._meter = StepMeter()
        size = np.array([info.width, info.height])
        zoom = min(1, 1.5 * SIDE / smallest_patch, LONGEST_SIDE / size.max())
        self._size = np.ceil(zoom * size).astype(int)
        self._zoom = np.tile(self._size / size, 2)
        self._pictures: dict[int, Pixels] = {}

    def walk(self, start: _Path, end: int, until_lost: bool = False) -> _Path:
        """From a drawn box to frame `end`."""
        frame, box = int(start.frames[0]), start.boxes[0]
        step = 1 if end >= frame else -1
        boxes, lost, led = [box], [False], [False]
        patience = max(2, round(PATIENCE * float(self._info.rate)))
        for next_box, is_lost, is_led in self._steps(range(frame, end + step, step), box):
            boxes.append(next_box)
            lost.append(is_lost)
            led.append(is_led)
            if until_lost and all(lost[-patience:]):
                break
        lasting = binary_opening(np.pad(lost, (0, FLASH), "edge"), np.ones(FLASH + 1))[: len(lost)]
        if until_lost and sum(led) >= patience and not led[-1]:
            last_seen = int(np.flatnonzero(led)[-1])
            lasting[last_seen + 1 :] |= _stalls(np.array(boxes), last_seen, patience)
        return _Path(frame + step * np.arange(len(boxes)), np.array(boxes), lasting)

    def _steps(self, frames: range, drawn: Floats) -> Iterator[tuple[Floats, bool, bool]]:
        """The box on each frame after the first, whether the actor is lost there, and whether a hint led it."""
        # A track that is elsewhere when the box is drawn is someone else, even if the two cross later.
        present, agreements = _agreements(self._hints, frames[0], drawn)
        strangers = {id(present[place]) for place in np.flatnonzero(agreements < APART)}
        low, high = sorted((frames[0], frames[-1]))
        hints = [hint for hint in self._hints if id(hint) not in strangers and hint.first <= high and hint.last >= low]
        box, colours, earlier, disturbed = drawn, None, None, 0
        led: Iterator[Floats] = iter(())
        for done in range(1, len(frames)):
            was_cut = disturbed > FLASH
            hinted = next(led, None)
            if hinted is None and not was_cut:
                led = self._led(hints, frames[done - 1 :], box)
                hinted = next(led, None)
            if hinted is not None:
                box, colours, earlier, disturbed = hinted, None, None, 0
                yield box, False, True
                continue
            earlier = self._picture(frames[done - 1 :]) if earlier is None else earlier
            later = self._picture(frames[done:])
            colours = colours or Colours(earlier, box * self._zoom)
            step = self._meter.between(earlier, later, box * self._zoom)
            if not was_cut:
                # A flash is stepped over: the next picture is held against the one before it.
                disturbed = disturbed + 1 if step.change > CUT else 0
                if disturbed:
                    yield box, True, False
                    continue
            wanted = geometry.centre(box) + step.shift / self._zoom[:2]
            centre = wanted.clip(0, [self._info.width, self._info.height])
            box, earlier = geometry.around(centre, geometry.extent(box)), later
            has_left = bool((centre != wanted).any())
            yield box, was_cut or has_left or colours.share_in(later, box * self._zoom) < FEWEST_COLOURS, False

    def _led(self, hints: Sequence[Tube], frames: range, box: Floats) -> Iterator[Floats]:
        """The boxes after the first frame along the hint that agrees with `box` there, moved and scaled to meet it."""
        tracks, agreements = _agreements([hint for hint in hints if frames[1] in hint.frames], frames[0], box)
        if not (agreements >= SAME).any():
            return iter(())
        # Of those that agree nearly as well as the best, the longest.
        close = np.flatnonzero(agreements >= max(SAME, 0.85 * agreements.max()))
        track = max((tracks[place] for place in close), key=len)
        run = next(run for run in track.segments() if run.first <= frames[0] <= run.last)
        own = run.at(np.array([frame for frame in frames[: len(run)] if run.first <= frame <= run.last]))
        # The drawn box's offset and shape belong half to the pose of that moment, which passes in about a second.
        fading = np.exp(-np.arange(len(own)) / float(self._info.rate))[:, None]
        centres = geometry.centre(own) + fading * (geometry.centre(box) - geometry.centre(own[0]))
        extents = geometry.extent(box) * np.sqrt(geometry.extent(own).clip(1) / geometry.extent(own[0]).clip(1))
        return iter(geometry.around(centres, extents)[1:])

    def _picture(self, frames: range) -> Pixels:
        """Of the first of these frames. The next ones are decoded along with it."""
        if frames[0] not in self._pictures:
            block, self._pictures = frames[:BLOCK], {}
            with closing(self._video.frames_from(min(block))) as decoded:
                self._pictures = {frame.index: frame.rgb(*self._size.tolist()) for frame in islice(decoded, len(block))}
            if len(self._pictures) < len(block):
                raise UnreadableVideo("it is shorter than when it was added; add it again")
        return self._pictures[frames[0]]


def _stalls(boxes: Floats, row: int, reach: int) -> bool:
    """Whether a box that was under way loses half its speed at `row`.

    If the detector loses the actor there too, they have gone, and the box is left on the splash or the doorway.
    """
    rows = np.array([row - reach, row, min(row + reach, len(boxes) - 1)])
    before, after = np.linalg.norm(np.diff(geometry.centre(boxes[rows]), axis=0), axis=1) * reach / np.diff(rows)
    return bool(before > max(2 * after, UNDER_WAY * np.sqrt(geometry.area(boxes[row]))))


def _met(forward: _Path, backward: _Path) -> _Path:
    """One path from two that start at each other's end. Each counts near its start, and as far as it arrives."""
    paths = np.array([forward.boxes, backward.boxes[::-1]])
    lost = np.array([forward.lost, backward.lost[::-1]])
    along = np.linspace(0, 1, len(forward.frames))
    nearness = np.array([1 - along, along])
    arrived, drawn = paths[[0, 1], [-1, 0]], paths[[1, 0], [-1, 0]]
    arrival = geometry.iou(arrived, drawn)
    # What a path misses its end by is made up for along the way: from where it lost the actor, if it did.
    steps = np.array([path.lost if path.lost[-1] else along for path in (forward, backward)], float)
    made_up = np.cumsum(steps, axis=1) / steps.sum(axis=1, keepdims=True)
    mended = paths + np.array([made_up[0], made_up[1, ::-1]])[..., None] * (drawn - arrived)[:, None]
    weights = nearness * np.square(arrival + 0.2)[:, None] * np.where(lost, 0.05, 1)
    boxes = np.einsum("pf,pfs->fs", weights / weights.sum(axis=0), mended)
    boxes = geometry.around(geometry.centre(boxes), geometry.extent(boxes).clip(geometry.extent(paths).min(axis=0)))
    disagree = (arrival.max() < APART) & ~lost.any(axis=0) & (geometry.iou(paths[0], paths[1]) < APART)
    return _Path(forward.frames, boxes, lost.all(axis=0) | disagree)


def _agreements(hints: Sequence[Tube], frame: int, box: Floats) -> tuple[list[Tube], Floats]:
    """The hints that have a box on `frame`, and how well each fits `box` at its best margin."""
    present = [hint for hint in hints if hint.first <= frame <= hint.last and frame in hint.frames]
    boxes = np.reshape([_box_at(hint, frame) for hint in present], (-1, 4))
    return present, geometry.iou(geometry.grow(boxes, LOOSENESS), box).max(axis=0)


def _box_at(tube: Tube, frame: int) -> Floats:
    return tube.boxes[np.searchsorted(tube.frames, frame)]


def _inside(boxes: Floats, info: VideoInfo) -> Floats:
    """Cut at the picture's edge, where each keeps at least half of its width and height."""
    size = np.array([info.width, info.height])
    return geometry.around(geometry.centre(boxes).clip(0, size), geometry.extent(boxes)).clip(0, np.tile(size, 2))
