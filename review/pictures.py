"""Frames and moving previews for the browser, from the one decoder, so that frame N is the same picture everywhere."""

import io
import threading
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice

import numpy as np
from cachetools import LRUCache
from PIL import Image, ImageDraw

from tubegraph.core.arrays import Floats
from tubegraph.core.errors import UnreadableVideo
from tubegraph.core.records import VideoInfo
from tubegraph.core.tube import Tube
from tubegraph.ingest.video import Frame, Video

FRAME_SIDE = 1280
FRAME_BYTES = 256 * 2**20
OPEN_DECODERS = 3
# Decoding only runs forward, so the frames just before a wanted one are kept for stepping back.
BEHIND = 150

PREVIEW_SIDE = 320
PREVIEW_FRAMES = 16
# The same as in static/cards.js.
COLOURS = ("#4cc9f0", "#f78fd0", "#b6e36b", "#b9a2ff", "#ff9f5a")


@dataclass
class _Decoder:
    frames: Iterator[Frame] = field(default_factory=lambda: iter(()))
    # The frame that comes next, or None if the video must be opened first.
    position: int | None = None
    lock: threading.Lock = field(default_factory=threading.Lock)


class Frames:
    """JPEGs of single frames, within a budget of memory. Any thread may ask."""

    def __init__(self, budget: int = FRAME_BYTES) -> None:
        self._jpegs: LRUCache[tuple[Hashable, int], bytes] = LRUCache(budget, getsizeof=len)
        self._decoders: LRUCache[Hashable, _Decoder] = LRUCache(OPEN_DECODERS)
        self._lock = threading.Lock()

    def jpeg(self, key: Hashable, open_video: Callable[[], Video], info: VideoInfo, index: int) -> bytes:
        """Frame `index` of a video. `key` changes with its content."""
        with self._lock:
            decoder = self._decoders.setdefault(key, _Decoder())
        with decoder.lock:
            with self._lock:
                if (key, index) in self._jpegs:
                    return self._jpegs[key, index]
            position, decoder.position = decoder.position, None
            if position is None or position > index:
                decoder.frames = iter(open_video())
            for frame in decoder.frames:
                if frame.index < index - BEHIND:
                    continue
                encoded = io.BytesIO()
                _image(frame, info, FRAME_SIDE).save(encoded, "JPEG", quality=88)
                with self._lock:
                    self._jpegs[key, frame.index] = encoded.getvalue()
                if frame.index == index:
                    decoder.position = index + 1
                    return encoded.getvalue()
        raise _shortened()


def preview(video: Video, info: VideoInfo, tubes: Sequence[Tube]) -> bytes:
    """An animated WebP of the time that the tubes cover, or of the video if there is none, with their boxes."""
    first = min((tube.first for tube in tubes), default=0)
    last = max((tube.last for tube in tubes), default=info.frames - 1)
    step = -(-(last + 1 - first) // PREVIEW_FRAMES)
    images = []
    for frame in islice(video, first, last + 1, step):
        image = _image(frame, info, PREVIEW_SIDE)
        scale = np.tile(np.divide(image.size, (info.width, info.height)), 2)
        for place, tube in enumerate(tubes):
            for box in tube.boxes[tube.frames == frame.index]:
                _outline(image, box * scale, COLOURS[place % len(COLOURS)])
        images.append(image)
    if not images:
        raise _shortened()
    # As fast as life, unless that would be a slide show.
    milliseconds = round(np.clip(1000 * step / float(info.rate), 40, 250))
    encoded = io.BytesIO()
    # With every frame a key frame, the encoder does not try each one twice.
    images[0].save(
        encoded, "WEBP", save_all=True, append_images=images[1:], duration=milliseconds, quality=70, method=0, kmax=1
    )
    return encoded.getvalue()


def _outline(image: Image.Image, box: Floats, colour: str) -> None:
    """Edged in black, to stand out from sky and water."""
    draw = ImageDraw.Draw(image)
    draw.rectangle((box + np.array([-1, -1, 1, 1])).tolist(), outline="black", width=5)
    draw.rectangle(box.tolist(), outline=colour, width=3)


def _image(frame: Frame, info: VideoInfo, longest_side: int) -> Image.Image:
    """With square pixels, and no larger than the video."""
    shown = np.array([info.width * float(info.pixel_aspect), info.height])
    width, height = np.ceil(shown * min(1, longest_side / shown.max())).astype(int).tolist()
    return Image.fromarray(frame.rgb(width, height))


def _shortened() -> UnreadableVideo:
    return UnreadableVideo("it is shorter than when it was added; add it again")
