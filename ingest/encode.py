"""Writing videos that browsers and editors play."""

from contextlib import ExitStack
from fractions import Fraction
from pathlib import Path
from types import TracebackType
from typing import Self, cast

import av
import numpy as np
from av.video.frame import PictureType
from av.video.reformatter import ColorRange, Colorspace, VideoReformatter

from tubegraph.core.arrays import Pixels
from tubegraph.core.files import replacing

BT709 = 1  # as frames number their colour matrix


def even_size(width: int, height: int) -> tuple[int, int]:
    """The size of a written video."""
    return width + width % 2, height + height % 2


class VideoWriter:
    """Writes H.264 in MP4 at a constant rate. The file appears, whole, when the `with` block succeeds.

    H.264 needs even sides, so an odd picture gains a column on the right or a row at the bottom.
    """

    def __init__(
        self, path: Path, width: int, height: int, rate: Fraction | float, pixel_aspect: Fraction = Fraction(1)
    ) -> None:
        self._path = path
        self._size = even_size(width, height)
        self._rate = Fraction(rate).limit_denominator(1001)
        self._pixel_aspect = pixel_aspect
        self._scaler = VideoReformatter()
        self._matrix = Colorspace.ITU601
        self._count = 0

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            temporary = stack.enter_context(replacing(self._path.absolute()))
            self._container = stack.enter_context(av.open(str(temporary), "w", "mp4", {"movflags": "+faststart"}))
            self._stream = self._container.add_stream("libx264", self._rate, {"preset": "veryfast", "crf": "20"})
            self._stream.cctx.width, self._stream.cctx.height = self._size
            self._stream.cctx.pix_fmt = "yuv420p"
            self._stream.cctx.sample_aspect_ratio = self._pixel_aspect
            self._open = stack.pop_all()
        return self

    def write(self, picture: Pixels | av.VideoFrame) -> None:
        """Add one frame: RGB as height × width × 3, or a decoder's picture."""
        frame = picture if isinstance(picture, av.VideoFrame) else av.VideoFrame.from_ndarray(picture, "rgb24")
        if frame.width % 2 or frame.height % 2:
            padding = (0, frame.height % 2), (0, frame.width % 2), (0, 0)
            padded = np.pad(frame.to_ndarray(format="rgb24", threads=1), padding, "edge")
            frame = av.VideoFrame.from_ndarray(cast(Pixels, padded), "rgb24")
        if self._count == 0 and frame.colorspace == BT709 and not frame.format.is_rgb:
            self._matrix = Colorspace.ITU709  # HD keeps its colour matrix, since changing it is slow
        frame = self._scaler.reformat(
            frame, *self._size, "yuv420p", dst_colorspace=self._matrix, dst_color_range=ColorRange.MPEG, threads=1
        )
        if self._count == 0:
            self._stream.cctx.colorspace = frame.colorspace
            self._stream.cctx.color_range = ColorRange.MPEG
        frame.pts, frame.time_base, frame.duration = self._count, 1 / self._rate, 1
        frame.pict_type = PictureType.NONE  # or the encoder would copy the source's choice of frame types
        self._container.mux(self._stream.encode(frame))
        self._count += 1

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        if error is not None:
            self._open.__exit__(kind, error, trace)
            return
        with self._open:
            self._container.mux(self._stream.encode(None))
