"""The one decoder. Frame N is the Nth picture that it returns, in every stage and export."""

from array import array
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from fractions import Fraction
from itertools import islice
from pathlib import Path

import numpy as np

from tubegraph.core.arrays import Floats
from tubegraph.core.errors import UnreadableVideo
from tubegraph.core.records import VideoInfo
from tubegraph.ingest.frames import Converter, Frame, Turn
from tubegraph.ingest.index import FrameIndex
from tubegraph.ingest.readers import MAX_FRAMES, FileReader, FolderReader, check_size, mean_rate, too_long

__all__ = ["Frame", "FrameIndex", "Video"]


class Video:
    """A video file, or a folder of images shown at `frame_rate`. Each iteration decodes it from the start.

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

    def __init__(self, path: Path | str, frame_rate: float = 25.0) -> None:
        self.path = Path(path)
        with _reading():
            self._reader = FolderReader(self.path, frame_rate) if self.path.is_dir() else FileReader(self.path)
            with closing(self._reader.pictures([])) as pictures:
                first, _ = next(pictures, (None, None))
        if first is None:
            raise UnreadableVideo("it has no picture that can be decoded")
        check_size(first.width, first.height)
        turn = Turn.of(first)
        self.width, self.height = turn.size(first.width, first.height)
        self.rate = self._reader.rate
        self.pixel_aspect = 1 / self._reader.pixel_aspect if turn.transpose else self._reader.pixel_aspect
        self._first = first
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
        rate = self.rate if _keeps_to(self.rate, self.times) else mean_rate(times)
        variable = not _keeps_to(rate, self.times)
        self.info = VideoInfo(len(times), self.width, self.height, rate, self.pixel_aspect, variable, tuple(warnings))

    def frames_from(self, first: int, index: FrameIndex | None = None) -> Generator[Frame, None, None]:
        """The frames from number `first` to the end: the same pictures, numbers and times as a pass from the start.

        Args:
            index: From `frame_index`, which is called if this is left out.
        """
        yield from islice(self, first, None)

    def frame_index(self) -> FrameIndex:
        """Where decoding can begin. It is built once in a process for each file, and again when the file changes."""
        return FrameIndex()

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

    def time_of(self, stamp: float | None) -> float:
        if stamp is not None and self._origin is not None and stamp - self._origin > self._time:
            self._time = stamp - self._origin
        else:
            self._time += self._step
            # A step back by a few frames is one wrong stamp. A longer one is a join of two recordings.
            if stamp is not None and (self._origin is None or stamp - self._origin < self._time - 4 * self._step):
                self._origin = stamp - self._time
        return self._time


def _keeps_to(rate: Fraction, times: Floats) -> bool:
    """Whether each frame is the nearest one to its place at this constant rate."""
    return bool(np.all(np.abs(times * float(rate) - np.arange(len(times))) < 0.5))


@contextmanager
def _reading() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise UnreadableVideo(f"it cannot be read: {error.strerror}") from error
