"""Going through many videos at once, with a thread for each core. Decoders and encoders release the GIL."""

import threading
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor, as_completed
from typing import TypeVar

from tubegraph.core.errors import TubegraphError, UnreadableVideo
from tubegraph.core.records import VideoInfo
from tubegraph.ingest.video import Frame, Video

T = TypeVar("T")
R = TypeVar("R")
# Opening a video again costs about as much as decoding this many frames.
_WORTH_A_SEEK = 50


class Decoding:
    """A way to open videos by id, with the threads and the progress that go with it.

    Args:
        advance: Is told how many frames are done, and of how many that were announced to `expect`.
    """

    def __init__(
        self, open_video: Callable[[str], Video], workers: int, advance: Callable[[float, float], None]
    ) -> None:
        self.workers = workers
        self._open_video = open_video
        self._advance = advance
        self._done = self._total = 0
        self._counting = threading.Lock()
        self._stopped = False

    def expect(self, frames: int) -> None:
        """Announce work: the lengths of the videos that will be read."""
        self._total += frames

    def map(self, function: Callable[[T], R], items: Sequence[T]) -> list[R]:
        """The results in order. A failure or Ctrl-C stops every thread at its next frame."""
        with ThreadPoolExecutor(self.workers) as pool:
            try:
                futures = [pool.submit(function, item) for item in items]
                for future in as_completed(futures):
                    future.result()
            except BaseException:
                self._stopped = True
                pool.shutdown(cancel_futures=True)
                raise
        return [future.result() for future in futures]

    def frames(self, video: str, info: VideoInfo, wanted: Sequence[int]) -> Iterator[Frame]:
        """The frames with these rising numbers. Long stretches between them are not decoded."""
        changed = TubegraphError(f"{video} has changed since it was annotated. Run `tubegraph annotate` again.")
        position = counted = 0
        try:
            opened = self._open_video(video)
            if (opened.width, opened.height) != (info.width, info.height):
                raise changed
            opened.info = info  # without which it cannot seek
            frames = iter(opened)
            for index in wanted:
                if index - position > _WORTH_A_SEEK and _can_skip(opened.frame_index().entries, position, index):
                    frames = opened.frames_from(index)
                for frame in frames:
                    if self._stopped:
                        raise CancelledError
                    if frame.index - counted >= 100:
                        counted += self._count(frame.index - counted)
                    if frame.index == index:
                        yield frame
                        break
                else:
                    raise changed
                position = index + 1
            self._count(info.frames - counted)
        except UnreadableVideo as error:
            raise TubegraphError(f"{video}: {error}. Put it back, or take it out with `tubegraph remove`.") from error

    def _count(self, frames: int) -> int:
        with self._counting:
            self._done += frames
            self._advance(self._done, self._total)
        return frames


def _can_skip(entries: Sequence[int], position: int, index: int) -> bool:
    """Whether decoding can begin well after `position`, and still reach frame `index`."""
    return bisect_right(entries, index) > bisect_right(entries, position + _WORTH_A_SEEK)
