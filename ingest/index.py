"""Where decoding can begin, so that a frame is reached without decoding all that comes before it.

Frame N is the Nth picture that decodes, while an index is made of packets alone. The two agree if a full pass found no
damage, and as many pictures as there are packets. Any other file is decoded from its start.
"""

import re
from bisect import bisect_left
from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

import av
from av.container import InputContainer

from tubegraph.core.records import VideoInfo
from tubegraph.ingest.readers import (
    DEMUX_ERRORS,
    PARTIAL,
    FileReader,
    Packet,
    Stamped,
    decode,
    is_bare,
    packets_of,
    stamp_of,
    stores_times,
)

# How an IDR picture begins. Other key frames may be followed by packets that are shown before them.
_IDR = {"h264": re.compile(rb"\0\0\x01[\x25\x45\x65]"), "hevc": re.compile(rb"\0\0\x01[\x26\x28]\x01")}


class Key(NamedTuple):
    """The packet of a key frame.

    Attributes:
        place: How many packets come before it.
        ticks: Its timestamp of decoding, if it has one.
        shown: The timestamp of its picture, if the file stores those.
    """

    place: int
    ticks: int | None = None
    shown: int | None = None


@dataclass(frozen=True)
class FrameIndex:
    """The rising numbers of the frames at which decoding can begin, and in a file the packet of each."""

    entries: Sequence[int] = (0,)
    keys: Sequence[Key] = ()


class SeekError(Exception):
    """Decoding did not go as the index says."""


def index_of(path: Path, info: VideoInfo, first: int | None) -> FrameIndex:
    """The index of a video file whose first picture has this timestamp. It is kept until the file changes."""
    if any(warning.startswith(PARTIAL) for warning in info.warnings):
        return FrameIndex()
    status = path.stat()
    return _build(path.absolute(), info.frames, first, (status.st_size, status.st_mtime_ns))


def pictures_from(reader: FileReader, key: Key) -> Generator[Stamped, None, None]:
    """Decode from a key frame to the end, on all cores, or raise `SeekError` before any doubtful picture."""
    with reader.open(threads=0) as (container, stream):
        begun = key.place == 0
        for picture in decode(stream, _packets_from(container, stream, key)):
            if not begun and picture is not None and key.shown is not None and (picture.pts or 0) < key.shown:
                continue  # it is shown before the key frame, and may need the one before
            if picture is None or picture.is_corrupt:
                raise SeekError
            if not begun and not (picture.key_frame and key.shown in (None, picture.pts)):
                raise SeekError
            begun = True
            yield picture, stamp_of(picture, container, stream)
        if not begun:
            raise SeekError


def _packets_from(container: InputContainer, stream: av.VideoStream, key: Key) -> Iterator[Packet]:
    packets = packets_of(container, stream)
    if key.place > 0:
        # The first packet may name the encoder, whose faults the decoder then imitates.
        stream.cctx.decode(next(packets, None))
        stream.cctx.flush_buffers()
    # Program streams and bare streams stamp few packets or none, and after a seek FFmpeg guesses the rest wrongly.
    if key.ticks is None or container.format.name == "mpeg" or is_bare(container):
        yield from islice(packets, max(key.place - 1, 0), None)
        return
    container.seek(key.ticks, stream=stream)
    packets = packets_of(container, stream)
    wanted = key.ticks if key.shown is None else key.shown
    for packet in packets:
        if (packet.dts if key.shown is None else packet.pts) == wanted:
            yield from chain([packet], packets)
        elif packet.dts is not None and packet.dts > wanted:
            return


@lru_cache(32)
def _build(path: Path, frames: int, first: int | None, _version: object) -> FrameIndex:
    with FileReader(path).open() as (container, stream):
        try:
            keys, shown = _survey(packets_of(container, stream), stream, first if stores_times(container) else None)
        except (SeekError, *DEMUX_ERRORS):
            return FrameIndex()
    if len(shown) != frames:
        return FrameIndex()
    by_frame = {key.place if key.shown is None else bisect_left(shown, key.shown): key for key in keys}
    entries, keys_in_order = zip(*sorted((by_frame | {0: Key(0)}).items()), strict=True)
    return FrameIndex(entries, keys_in_order)


def _survey(packets: Iterator[Packet], stream: av.VideoStream, first: int | None) -> tuple[list[Key], list[int]]:
    """The key frames, and the sorted timestamps of all pictures. Without a `first` one, packets count in order."""
    keys: list[Key] = []
    shown: set[int] = set()
    latest = floor = (first or 0) - 1
    for place, packet in enumerate(packets):
        time = place if first is None else packet.pts
        if packet.is_discard or (time is not None and time < (first or 0) and len(keys) < 2):
            continue  # cut off by an edit list, or in need of what came before the recording
        if time is None or time in shown or time <= (latest if packet.is_keyframe else floor):
            raise SeekError  # timestamps are missing, or start again
        if packet.is_keyframe and (first is not None or _is_closed(packet, stream)):
            ticks = packet.pts if packet.dts is None else packet.dts
            keys.append(Key(place, ticks, None if first is None else time))
            floor = latest
        latest = max(latest, time)
        shown.add(time)
    return keys, sorted(shown)


def _is_closed(packet: Packet, stream: av.VideoStream) -> bool:
    start = _IDR.get(stream.cctx.name)
    return bool(start.search(bytes(packet))) if start else not stream.cctx.has_b_frames
