"""The one decoder. Frame N is the Nth picture that it returns, in every stage and export."""

from array import array
from bisect import bisect_right
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager, suppress
from fractions import Fraction
from itertools import islice
from pathlib import Path

import numpy as np

from tubegraph.core.arrays import Floats
from tubegraph.core.errors import UnreadableVideo
from tubegraph.core.records import VideoInfo
from tubegraph.ingest.frames import Converter, Frame, Turn
from tubegraph.ingest.index import FrameIndex, SeekError, index_of, pictures_from
from tubegraph.ingest.readers import MAX_FRAMES, FileReader, FolderReader, check_size, mean_rate, too_long

__all__ = ["Frame", "Video"]


class Video:
    """A video file, or a folder of images shown at `frame_rate`. Each iteration decodes it from the start.

    Args:
        info: What an earlier full pass over the same content found. Only with it, or after a pass, can it seek.

    Attributes:
        width: In stored pixels of the upright picture, as is `height`.
        rate: Frames per second, by the header.
        pixel_aspect: Width over height of one stored pixel, upright.
        info: What a full pass found; there after one.
        times: Seconds from the first frame to each; there after a full pass.

    Raises:
        UnreadableVideo: With the reason, here or while iterating.
    """

    info: VideoInfo
    times: Floats

    def __init__(self, path: Path | str, frame_rate: float = 25.0, info: VideoInfo | None = None) -> None:
        if info is not None:
            self.info = info
        self.path = Path(path)
        with _reading():
            self._reader = FolderReader(self.path, frame_rate) if self.path.is_dir() else FileReader(self.path)
            with closing(self._reader.pictures([])) as pictures:
                first, stamp = next(pictures, (None, None))
        if first is None:
            raise UnreadableVideo("it has no picture that can be decoded")
        check_size(first.width, first.height)
        turn = Turn.of(first)
        self.width, self.height = turn.size(first.width, first.height)
        self.rate = self._reader.rate
        self.pixel_aspect = 1 / self._reader.pixel_aspect if turn.transpose else self._reader.pixel_aspect
        self._first, self._first_stamp = first, stamp
        self._converter = Converter(self.width, self.height, turn)

    def __iter__(self) -> Iterator[Frame]:
        warnings: list[str] = []
        times = array("d")
        clock = _Clock(float(1 / self.rate))
        resized = False
        with _reading():
            for index, (stored, stamp) in enumerate(self._reader.pictures(warnings)):
                if index == MAX_FRAMES:
                    raise too_long()
                if not resized and (stored.width, stored.height) != (self._first.width, self._first.height):
                    resized = True
                    warnings.append(f"its size changes at frame {index}; all is scaled to {self.width}×{self.height}")
                times.append(clock.time_of(stamp))
                yield Frame(index, times[-1], stored, self._converter)
        self.times = np.asarray(times)
        rate = self.rate if _drift(self.rate, self.times) < 0.5 else mean_rate(times)
        # A steady rate on the clock of another, such as 25 frames/s on 30 ticks, drifts by less than a frame.
        variable = _drift(rate, self.times) >= 1
        self.info = VideoInfo(len(times), self.width, self.height, rate, self.pixel_aspect, variable, tuple(warnings))

    def frames_from(self, first: int) -> Generator[Frame, None, None]:
        """The frames from number `first` to the end: the same pictures, numbers and times as a pass from the start.

        It begins at the key frame before `first` where `info` shows that to be exact, and otherwise at the start.
        """
        with suppress(SeekError), _reading():
            for frame in self._entered(first):
                if frame.index >= first:
                    first = frame.index + 1
                    yield frame
            return
        yield from islice(self, first, None)

    def frame_index(self) -> FrameIndex:
        """Where decoding can begin. It is built once in a process for each file, and again when the file changes."""
        if not hasattr(self, "info"):
            return FrameIndex()
        if isinstance(self._reader, FolderReader):
            return FrameIndex(range(self.info.frames)) if self.info.frames == len(self._reader) else FrameIndex()
        with _reading():
            return index_of(self.path, self.info, self._first.pts)

    def _entered(self, first: int) -> Iterator[Frame]:
        """The frames from the last entry that is not after `first`."""
        index = FrameIndex() if first <= 0 else self.frame_index()
        place = max(bisect_right(index.entries, first) - 1, 0)
        entry = index.entries[place]
        if isinstance(self._reader, FolderReader):
            pictures = self._reader.pictures([], entry)
        elif index.keys:
            pictures = pictures_from(self._reader, index.keys[place])
        else:
            raise SeekError
        clock = _Clock(float(1 / self.rate))
        for number, (stored, stamp) in enumerate(pictures, entry):
            if number == entry > 0:
                clock.skip(entry, self._first_stamp, stamp)
            yield Frame(number, clock.time_of(stamp), stored, self._converter)

    def glimpses(self, count: int) -> Iterator[Frame]:
        """The first frame, then up to `count` from all over the video, whose index and time mean nothing."""
        yield Frame(0, 0.0, self._first, self._converter)
        with _reading():
            for stored in self._reader.spread(count):
                yield Frame(0, 0.0, stored, self._converter)


class _Clock:
    """Turns timestamps, which may start late, be missing or start again, into rising times from 0."""

    def __init__(self, step: float) -> None:
        self._step = step
        self._time = -step
        self._origin: float | None = None

    def skip(self, frames: int, first: float | None, following: float | None) -> None:
        """Pass over the opening frames, whose timestamps rise from `first` to `following`."""
        self._origin = first
        self._time = (frames * self._step if first is None or following is None else following - first) - self._step

    def time_of(self, stamp: float | None) -> float:
        if stamp is not None and self._origin is not None and stamp - self._origin > self._time:
            self._time = stamp - self._origin
        else:
            self._time += self._step
            # A step back by a few frames is one wrong stamp. A longer one is a join of two recordings.
            if stamp is not None and (self._origin is None or stamp - self._origin < self._time - 4 * self._step):
                self._origin = stamp - self._time
        return self._time


def _drift(rate: Fraction, times: Floats) -> float:
    """How far a frame is at most from its place at this constant rate, in frames."""
    return float(np.abs(times * float(rate) - np.arange(len(times))).max(initial=0))


@contextmanager
def _reading() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise UnreadableVideo(f"it cannot be read: {error.strerror}") from error
