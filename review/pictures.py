"""Frames and moving previews for the browser, from the one decoder, so that frame N is the same picture everywhere."""

import io
import threading
from bisect import bisect_right
from collections import deque
from collections.abc import Callable, Hashable, Iterator, Sequence

import numpy as np
from cachetools import LRUCache

from tubegraph.core.errors import UnreadableVideo
from tubegraph.core.records import VideoInfo
from tubegraph.core.tube import Tube
from tubegraph.exchange.drawing import draw_boxes, fitted
from tubegraph.ingest.video import Frame, Video

FRAME_SIDE = 1280
FRAME_BYTES = 128 * 2**20
OPEN_DECODERS = 3
# Decoding only runs forward, so the frames just before a wanted one are kept for stepping back: 30 of them at 1080p.
BEHIND_PIXELS = 30 * 1920 * 1080

PREVIEW_SIDE = 320
PREVIEW_FRAMES = 16


class _Reader:
    """Any frame of one video, by the shortest way: from those just passed, by decoding on, or by a seek."""

    def __init__(self, open_video: Callable[[], Video], behind: int) -> None:
        self.lock = threading.Lock()
        self._open_video = open_video
        self._frames: Iterator[Frame] = iter(())
        self._passed: deque[Frame] = deque(maxlen=behind + 1)
        self._entries: Sequence[int] = (0,)

    def frame(self, index: int) -> Frame:
        passed = self._passed
        if not passed or index < passed[0].index or self._entry_before(index) > passed[-1].index + 1:
            passed.clear()
            video = self._open_video()
            self._entries = video.frame_index().entries
            self._frames = video.frames_from(self._entry_before(index))
        try:
            while not passed or passed[-1].index < index:
                passed.append(next(self._frames))
        except Exception as error:
            passed.clear()
            if isinstance(error, StopIteration):
                raise UnreadableVideo("it is shorter than when it was added; add it again") from None
            raise
        return passed[index - passed[0].index]

    def _entry_before(self, index: int) -> int:
        return self._entries[bisect_right(self._entries, index) - 1]


class Frames:
    """JPEGs of single frames, within a budget of memory. Any thread may ask."""

    def __init__(self, budget: int = FRAME_BYTES) -> None:
        self._jpegs: LRUCache[tuple[Hashable, int], bytes] = LRUCache(budget, getsizeof=len)
        self._readers: LRUCache[Hashable, _Reader] = LRUCache(OPEN_DECODERS)
        self._lock = threading.Lock()

    def jpeg(self, key: Hashable, open_video: Callable[[], Video], info: VideoInfo, index: int) -> bytes:
        """Frame `index` of a video. `key` changes with its content."""
        with self._lock:
            if (key, index) in self._jpegs:
                return self._jpegs[key, index]
            reader = self._readers.setdefault(key, _Reader(open_video, BEHIND_PIXELS // (info.width * info.height)))
        with reader.lock:
            image = fitted(reader.frame(index), info, FRAME_SIDE, FRAME_SIDE)
        encoded = io.BytesIO()
        image.save(encoded, "JPEG", quality=88)
        with self._lock:
            self._jpegs[key, index] = encoded.getvalue()
        return encoded.getvalue()


def preview(video: Video, info: VideoInfo, tubes: Sequence[Tube]) -> bytes:
    """An animated WebP of the time that the tubes cover, or of the video if there is none, with their boxes."""
    first = min((tube.first for tube in tubes), default=0)
    last = max((tube.last for tube in tubes), default=info.frames - 1)
    step = -(-(last + 1 - first) // PREVIEW_FRAMES)
    reader, images = _Reader(lambda: video, 0), []
    for index in range(first, last + 1, step):
        images.append(fitted(reader.frame(index), info, PREVIEW_SIDE, PREVIEW_SIDE))
        draw_boxes(images[-1], tubes, index, info)
    # As fast as life, unless that would be a slide show.
    milliseconds = round(np.clip(1000 * step / float(info.rate), 40, 250))
    encoded = io.BytesIO()
    # With every frame a key frame, the encoder does not try each one twice.
    images[0].save(
        encoded, "WEBP", save_all=True, append_images=images[1:], duration=milliseconds, quality=70, method=0, kmax=1
    )
    return encoded.getvalue()
