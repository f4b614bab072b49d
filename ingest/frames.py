"""A decoded picture, converted only when and as it is asked for."""

from collections import defaultdict
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Self, cast

import av
import av.filter
import cv2
import numpy as np
from av.sidedata.sidedata import Type as SideData
from av.video.reformatter import Interpolation, VideoReformatter

from tubegraph.core.arrays import Pixels


@dataclass(frozen=True)
class Turn:
    """How to set a stored picture upright: first transpose it, then mirror it."""

    transpose: bool = False
    mirror_x: bool = False
    mirror_y: bool = False

    @classmethod
    def of(cls, stored: av.VideoFrame) -> Self:
        """What the picture's display matrix asks for, to the nearest quarter turn."""
        matrix = stored.side_data.get(SideData.DISPLAYMATRIX)
        if matrix is None:
            return cls()
        # The stored point (x, y) is shown at (a x + c y, b x + d y).
        a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].tolist()
        return cls(True, c < 0, b < 0) if abs(b) > abs(a) else cls(False, a < 0, d < 0)

    def size(self, width: int, height: int) -> tuple[int, int]:
        """The upright size of a stored one, or the reverse."""
        return (height, width) if self.transpose else (width, height)

    def apply(self, pixels: Pixels) -> Pixels:
        turned = cv2.transpose(pixels) if self.transpose else pixels
        if self.mirror_x or self.mirror_y:
            turned = cv2.flip(turned, -1 if self.mirror_x and self.mirror_y else int(self.mirror_x))
        return np.ascontiguousarray(turned, np.uint8)


class _TopFields:
    """Keeps one field of interlaced pictures: the two show different moments, which combs whatever moves."""

    def __init__(self) -> None:
        self._graphs: dict[tuple[int, int, str], av.filter.Graph] = {}

    def progressive(self, picture: av.VideoFrame) -> av.VideoFrame:
        if not picture.interlaced_frame:
            return picture
        shape = picture.width, picture.height, picture.format.name
        if shape not in self._graphs:
            graph = self._graphs[shape] = av.filter.Graph()
            source = graph.add_buffer(
                width=picture.width, height=picture.height, format=picture.format, time_base=Fraction(1, 25)
            )
            graph.link_nodes(source, graph.add("field", "top"), graph.add("buffersink")).configure()
        self._graphs[shape].vpush(picture)
        return self._graphs[shape].vpull()


@dataclass(frozen=True)
class Converter:
    """Makes upright pixels of a video's pictures. `width` and `height` are the upright size of its first."""

    width: int
    height: int
    turn: Turn
    # Setting a scaler up costs more than using it, so each kind of request keeps its own.
    _scalers: dict[tuple[int, int, str, Interpolation], VideoReformatter] = field(
        default_factory=lambda: defaultdict(VideoReformatter)
    )
    _fields: _TopFields = field(default_factory=_TopFields)
    # The last picture that was cut into parts. Frames do not keep their own, since many may be held at once.
    latest: list[tuple[av.VideoFrame, Pixels]] = field(default_factory=list)

    def pixels(self, stored: av.VideoFrame, width: int, height: int, format: str, how: Interpolation) -> Pixels:
        scaled = self._scalers[width, height, format, how].reformat(
            self._fields.progressive(stored), *self.turn.size(width, height), format, interpolation=how, threads=1
        )
        return self.turn.apply(cast(Pixels, scaled.to_ndarray()))


@dataclass(frozen=True)
class Frame:
    """The picture numbered `index` from 0, shown `time` seconds after the first."""

    index: int
    time: float
    _stored: av.VideoFrame
    _converter: Converter

    def rgb(self, width: int | None = None, height: int | None = None) -> Pixels:
        """Upright, as height × width × 3. The size is the video's unless given."""
        return self._pixels(width, height, "rgb24")

    def grey(self, width: int | None = None, height: int | None = None) -> Pixels:
        """Upright, as height × width, from 0 for black to 255 for white."""
        return self._pixels(width, height, "gray")

    def part(self, left: int, top: int, right: int, bottom: int) -> Pixels:
        """A read-only rectangle of `rgb()`. Further parts of the same frame cost nothing."""
        latest = self._converter.latest
        stored, whole = latest[0] if latest else (None, None)
        if whole is None or stored is not self._stored:
            whole = self.rgb()
            whole.flags.writeable = False
            latest[:] = [(self._stored, whole)]
        return whole[top:bottom, left:right]

    def sample(self, width: int, height: int) -> Pixels:
        """Like `rgb`, but picks pixels instead of averaging them, which costs little at any resolution."""
        return self._converter.pixels(self._stored, width, height, "rgb24", Interpolation.POINT)

    @property
    def native(self) -> av.VideoFrame:
        """Upright and of the video's size, in the decoder's own pixel format unless it had to be changed."""
        stored, converter = self._stored, self._converter
        same_size = (stored.width, stored.height) == (converter.width, converter.height)
        if same_size and converter.turn == Turn() and not stored.interlaced_frame:
            return stored
        return av.VideoFrame.from_ndarray(self.rgb(), "rgb24")

    def _pixels(self, width: int | None, height: int | None, format: str) -> Pixels:
        converter = self._converter
        width, height = width or converter.width, height or converter.height
        return converter.pixels(self._stored, width, height, format, Interpolation.AREA)
