"""Getting stored pictures out of a video file or a folder of images, and the quirks of each."""

from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager, suppress
from fractions import Fraction
from itertools import islice
from pathlib import Path
from typing import TypeAlias

import av
import cv2
import numpy as np
from av.container import InputContainer
from av.format import Flags
from av.stream import Disposition

from tubegraph.core.errors import UnreadableVideo
from tubegraph.ingest.folders import after_gaps, images_in

MAX_SIDE = 8192
MAX_HOURS = 4
MAX_FRAMES = 1_000_000
MAX_FAILURES_IN_A_ROW = 50
PARTIAL = "partial"  # how the warning about a damaged video begins

# Only formats that hold their own content. Playlists and scripts (HLS, DASH, concat, SDP) would have FFmpeg open
# other files and network addresses. The audio formats are here so that their reason is "no video stream".
_OPEN_OPTIONS = {
    "protocol_whitelist": "file",
    "format_whitelist": "mov,matroska,avi,mpeg,mpegts,asf,flv,ogg,mxf,dv,rm,nut,ivf,gif,apng,yuv4mpegpipe,wtv,dhav,"
    "h264,hevc,m4v,mpegvideo,mjpeg,obu,mp3,wav,flac,aac",
}

DEMUX_ERRORS = av.FFmpegError, IndexError  # IndexError is PyAV's answer to a stream that damage made up

# Colour matrices, as H.273 numbers them. FFmpeg's scaler fails on a picture with any other.
_SCALABLE_MATRICES = frozenset({0, 1, 2, 4, 5, 6, 7, 9})
_UNKNOWN_MATRIX = 2

# A picture, and its timestamp in seconds if it has one.
Stamped: TypeAlias = tuple[av.VideoFrame, float | None]
Packet: TypeAlias = "av.Packet[av.VideoStream]"


class FileReader:
    """A video file. What its header says is known at once, and may be wrong."""

    def __init__(self, path: Path) -> None:
        self._path = path
        with self.open() as (container, stream):
            check_size(stream.cctx.width, stream.cctx.height)
            self.rate = _rate(container, stream)
            self.pixel_aspect = _fraction(stream.sample_aspect_ratio) or Fraction(1)
            self._start = float((stream.start_time or 0) * (stream.time_base or 0))
            self._seconds = float((stream.duration or 0) * (stream.time_base or 0))
            # The container's length may be that of a longer sound track, or count from a late start.
            self._surely_lasts = self._seconds > 0 or len(container.streams) == 1
            self._seconds = self._seconds or max((container.duration or 0) / av.time_base - self._start, 0)
            self._check_length(container, stream)

    def pictures(self, warnings: list[str]) -> Generator[Stamped, None, None]:
        """Decode from the start, passing over damage. What was wrong is added to `warnings` at the end."""
        count = damaged = failures = 0
        reached = self._start
        with self.open() as (container, stream):
            for decoded in decode(stream, packets_of(container, stream)):
                failures = failures + 1 if decoded is None else 0
                damaged += decoded is None or decoded.is_corrupt
                if failures == MAX_FAILURES_IN_A_ROW:
                    break
                if decoded is not None:
                    time = stamp_of(decoded, container, stream)
                    shown = float((decoded.duration or 0) * (stream.time_base or 0)) or float(1 / self.rate)
                    reached = max(reached, (reached if time is None else time) + shown)
                    count += 1
                    yield decoded, time
        missing = self._start + self._seconds - reached
        if self._surely_lasts and missing > max(0.05 * self._seconds, 4 / float(self.rate)):
            warnings.append(f"{PARTIAL}: it ends after {count} frames, {missing:.1f} s sooner than its header says")
        elif damaged:
            warnings.append(f"{PARTIAL}: it is damaged in {damaged} place(s); {count} frames were kept")

    def spread(self, count: int) -> Iterator[av.VideoFrame]:
        """Up to `count` key frames from all over the video."""
        with self.open() as (container, stream):
            for share in np.linspace(1, 0, count, endpoint=False):
                if _seek(container, self._start + share * self._seconds):
                    decoded = next(decode(stream, packets_of(container, stream)), None)
                    if decoded is not None and not decoded.is_corrupt:
                        yield decoded

    def _check_length(self, container: InputContainer, stream: av.VideoStream) -> None:
        limit = min(MAX_HOURS * 3600.0, self._seconds * MAX_FRAMES / max(stream.frames, 1))
        # Headers lie, so look whether there really is a picture that late.
        if (
            self._seconds > limit
            and _seek(container, self._start + self._seconds)
            and any(time - self._start > limit for time in _packet_times(container, stream))
        ):
            raise too_long()

    @contextmanager
    def open(self, threads: int = 1) -> Iterator[tuple[InputContainer, av.VideoStream]]:
        """One thread suits a worker for each core; 0 is as many as there are cores."""
        if self._path.stat().st_size == 0:
            raise UnreadableVideo("the file is empty")
        try:
            # An absolute path is never taken for a protocol, whatever colons the name has.
            container = av.open(str(self._path.absolute()), container_options=_OPEN_OPTIONS)
        except PermissionError:
            raise
        except av.FFmpegError as error:
            raise UnreadableVideo("not a video file, or too damaged to open") from error
        with container:
            streams = [s for s in container.streams.video if not s.disposition & Disposition.attached_pic]
            if not streams:
                raise UnreadableVideo("no video stream")
            best = container.streams.best("video")
            stream = next((s for s in streams if s is best), streams[0])
            if stream.cctx is None:
                raise UnreadableVideo("there is no decoder for its video codec")
            stream.cctx.thread_count, stream.cctx.thread_type = threads, "AUTO"
            yield container, stream


class FolderReader:
    """A folder of images, in the order of the numbers in their names."""

    pixel_aspect = Fraction(1)

    def __init__(self, path: Path, frame_rate: float) -> None:
        self._images = images_in(path)
        self.rate = Fraction(frame_rate).limit_denominator(1001)
        if len(self._images) > MAX_FRAMES:
            raise too_long()

    def __len__(self) -> int:
        return len(self._images)

    def pictures(self, warnings: list[str], first: int = 0) -> Generator[Stamped, None, None]:
        """Read each image that can be read. What was wrong is added to `warnings` at the end."""
        unread = []
        for path in self._images[first:]:
            if picture := _read_image(path):
                yield picture, None
            else:
                unread.append(path.name)
        if unread:
            warnings.append(f"{PARTIAL}: {len(unread)} image(s) could not be read, the first being {unread[0]}")
        if gaps := after_gaps(self._images):
            warnings.append(f"the image numbers have {len(gaps)} gap(s), the first before {gaps[0]}")

    def spread(self, count: int) -> Iterator[av.VideoFrame]:
        """Up to `count` images from all over the folder."""
        chosen = self._images[:: -max(1, len(self._images) // count)][:count]
        return filter(None, map(_read_image, chosen))


def check_size(width: int, height: int) -> None:
    if max(width, height) > MAX_SIDE:
        raise UnreadableVideo(f"{width}×{height} is past the limit of {MAX_SIDE} pixels a side; scale it down")


def mean_rate(times: Sequence[float]) -> Fraction:
    """Frames per second, from two or more rising times."""
    return max(Fraction((len(times) - 1) / (times[-1] - times[0])).limit_denominator(1001), Fraction(1, 1001))


def too_long() -> UnreadableVideo:
    return UnreadableVideo(f"longer than the limit of {MAX_HOURS} hours or {MAX_FRAMES:,} frames; cut it into parts")


def _rate(container: InputContainer, stream: av.VideoStream) -> Fraction:
    """The header's frame rate, unless that is only the tick of the clock, as in browsers' recordings."""
    if is_bare(container) and stream.cctx.framerate:
        return _fraction(stream.cctx.framerate)  # a bare stream has no header, and FFmpeg says 25 for all of them
    if stream.average_rate and stream.average_rate < 1000:
        return _fraction(stream.average_rate)
    times = sorted(set(islice(_packet_times(container, stream), 30)))
    return mean_rate(times) if len(times) > 1 else _fraction(stream.guessed_rate) or Fraction(25)


def _fraction(ratio: av.AVRational | None) -> Fraction:
    """Zero where FFmpeg does not know the ratio."""
    return Fraction(ratio.num, ratio.den) if ratio else Fraction(0)


def _packet_times(container: InputContainer, stream: av.VideoStream) -> Iterator[float]:
    with suppress(*DEMUX_ERRORS):
        for packet in container.demux(stream):
            ticks = packet.dts if packet.pts is None else packet.pts
            if ticks is not None and packet.time_base:
                yield float(ticks * packet.time_base)


def is_bare(container: InputContainer) -> bool:
    """Whether the file is a codec's own stream, with no container around it."""
    return bool(container.format.flags & Flags.no_timestamps.value)


def stores_times(container: InputContainer) -> bool:
    """AVI stores no presentation times. FFmpeg's guesses step backwards on packed B-frames."""
    return container.format.name != "avi"


def stamp_of(picture: av.VideoFrame, container: InputContainer, stream: av.VideoStream) -> float | None:
    ticks = picture.pts if stores_times(container) else picture.dts
    return None if ticks is None or not stream.time_base else float(ticks * stream.time_base)


def packets_of(container: InputContainer, stream: av.VideoStream) -> Iterator[Packet]:
    """From here on, without the empty ones, which would tell the decoder that the stream has ended."""
    return (packet for packet in container.demux(stream) if packet.size)


def decode(stream: av.VideoStream, packets: Iterator[Packet]) -> Iterator[av.VideoFrame | None]:
    """The pictures of these packets, and None for each failure."""
    try:
        for packet in packets:
            yield from _decode_packet(stream, packet)
    except DEMUX_ERRORS:
        yield None
    yield from _decode_packet(stream, None)


def _decode_packet(stream: av.VideoStream, packet: "Packet | None") -> Iterator[av.VideoFrame | None]:
    try:
        for picture in stream.cctx.decode(packet):
            if picture.colorspace not in _SCALABLE_MATRICES:
                picture.colorspace = _UNKNOWN_MATRIX
            yield picture
    except av.FFmpegError:
        yield None


def _seek(container: InputContainer, seconds: float) -> bool:
    """Go to the key frame before this time, if the format allows."""
    try:
        container.seek(round(seconds * av.time_base))
    except (av.FFmpegError, OverflowError):
        return False
    return True


def _read_image(path: Path) -> av.VideoFrame | None:
    """The image as 8-bit colour, turned as its EXIF tag says, or None if it is damaged."""
    content = np.frombuffer(path.read_bytes(), np.uint8)
    try:
        pixels = cv2.imdecode(content, cv2.IMREAD_COLOR)
    except cv2.error:
        return None
    if pixels is None:
        return None
    check_size(pixels.shape[1], pixels.shape[0])
    return av.VideoFrame.from_ndarray(pixels.astype(np.uint8, copy=False), "bgr24")
