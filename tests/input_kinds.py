"""One clip stored in each of the ways that users bring, and files that cannot be used."""

import wave
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from itertools import islice
from pathlib import Path

import av
import cv2
import numpy as np
from clips import write_clip
from PIL import Image

from tubegraph.ingest.video import Video

COUNT, WIDTH, HEIGHT = 16, 320, 240
LOSSLESS = {"codec": "ffv1", "options": {}}


@dataclass
class Made:
    """A stored clip, and how it should decode.

    Attributes:
        place: Where the original picture lies in the frame: left, top, width, height.
        frames: How many frames it may have. Only the first `sound` of them are undamaged.
    """

    path: Path
    size: tuple = (WIDTH, HEIGHT)
    place: tuple | None = None
    frames: range = range(COUNT, COUNT + 1)
    sound: int = COUNT
    warning: str | None = None
    grey: bool = False

    def __post_init__(self):
        self.place = self.place or (0, 0, *self.size)


def real_clip(data):
    """A golfer's swing."""
    return sorted((data / "jhmdb" / "videos" / "golf").iterdir())[0]


def real_frames(data):
    return [frame.rgb(WIDTH, HEIGHT) for frame in islice(Video(real_clip(data)), COUNT)]


def resized(frames, width, height):
    return [cv2.resize(frame, (width, height), interpolation=cv2.INTER_AREA) for frame in frames]


def packets(path):
    """The position and size of each video packet."""
    with av.open(str(path)) as container:
        return [(packet.pos, packet.size) for packet in container.demux(video=0) if packet.size]


def plain(suffix, base, frames, **how):
    return Made(write_clip(base.with_suffix(suffix), frames, **how))


def turned(degrees, mirror, base, frames):
    stored = [np.rot90(frame[:, ::-1] if mirror else frame, -degrees // 90) for frame in frames]
    return plain(".mp4", base, stored, rotation=degrees, mirror=mirror)


def packed_b_frames(base, frames):
    """As Xvid packs them: a B-frame shares a chunk with the P-frame before it, and a stub takes its own place."""
    options = {"bf": "1", "g": "99", "qmin": "2", "qmax": "2", "flags": "+bitexact"}
    loose = write_clip(base.with_name(".loose.avi"), [*frames, frames[-1]], codec="mpeg4", options=options)
    with av.open(str(loose)) as source, av.open(str(base.with_suffix(".avi")), "w") as target:
        stream = target.add_stream_from_template(source.streams.video[0])
        first, *rest = (bytes(packet) for packet in source.demux(video=0) if packet.size)
        picture = b"\0\0\1\xb6"
        chunks = [first.replace(picture, b"\0\0\1\xb2DivX503b1393p" + picture, 1)]
        for predicted, between in zip(rest[::2], rest[1::2], strict=True):
            chunks += [predicted + between, predicted[:6]]
        for index, chunk in enumerate(chunks):
            packet = av.Packet(chunk)
            packet.stream, packet.time_base, packet.pts, packet.dts = stream, Fraction(1, 25), index, index
            packet.is_keyframe = index == 0
            target.mux(packet)
    return Made(base.with_suffix(".avi"), frames=range(COUNT, COUNT + 2))


def latin_1_tags(base, frames):
    made = plain(".avi", base, frames, codec="mpeg4")
    content = made.path.read_bytes()
    at = content.index(b"ISFT") + 8
    made.path.write_bytes(content[:at] + b"\xe9\xff\xe8" + content[at + 3 :])
    return made


def header_count(count, warning, base, frames):
    made = plain(".avi", base, frames, codec="mpeg4")
    content = bytearray(made.path.read_bytes())
    for at in (content.index(b"avih") + 24, content.index(b"strh") + 40):
        content[at : at + 4] = count.to_bytes(4, "little")
    made.path.write_bytes(content)
    return Made(made.path, warning=warning)


def truncated(suffix, base, frames, **how):
    path = write_clip(base.with_suffix(suffix), [*frames, *frames[::-1]], options={"bf": "0", "crf": "16"}, **how)
    position, size = packets(path)[COUNT]
    path.write_bytes(path.read_bytes()[: position + size // 2])
    return Made(path, frames=range(COUNT, COUNT + 2), warning="partial")


def damaged(base, frames):
    path = write_clip(base.with_suffix(".mp4"), frames, options={"g": "1", "crf": "16"})
    position, size = packets(path)[COUNT - 3]
    content = path.read_bytes()
    path.write_bytes(content[:position] + b"\xff" * size + content[position + size :])
    return Made(path, frames=range(COUNT - 1, COUNT), sound=COUNT - 3, warning="damaged")


def uneven_times():
    return np.cumsum([0] + [0.02] * (COUNT // 2) + [0.06] * (COUNT // 2 - 1))


def odd_size(base, frames):
    return Made(write_clip(base.with_suffix(".mp4"), resized(frames, 321, 239), pix_fmt="yuv444p"), (321, 239))


def wide_pixels(base, frames):
    return Made(write_clip(base.with_suffix(".mp4"), resized(frames, 160, 240), pixel_aspect=2), (160, 240))


def wide_pixels_turned(base, frames):
    stored = [np.rot90(frame, -1) for frame in resized(frames, 320, 120)]
    return Made(write_clip(base.with_suffix(".mp4"), stored, pixel_aspect=2, rotation=90), (320, 120))


def grey(base, frames):
    return Made(write_clip(base.with_suffix(".mkv"), frames, pix_fmt="gray", **LOSSLESS), grey=True)


def coloured(matrix, colour_range, base, frames, tag=None):
    """`tag` is the number of another matrix, for the file to claim."""
    with av.open(str(base.with_suffix(".mp4")), "w") as container:
        stream = container.add_stream("libx264", 25, {"crf": "16", "preset": "veryfast"}, width=WIDTH, height=HEIGHT)
        for pixels in frames:
            frame = av.VideoFrame.from_ndarray(pixels, "rgb24")
            frame = frame.reformat(format="yuv420p", dst_colorspace=matrix, dst_color_range=colour_range)
            stream.cctx.colorspace = tag or frame.colorspace
            stream.cctx.color_range = frame.color_range
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    return Made(base.with_suffix(".mp4"))


def interlaced(base, frames):
    woven = [frame.copy() for frame in frames]
    for frame in woven:
        frame[1::2] = np.roll(frame[1::2], 24, axis=1)  # the camera has moved on by the second field
    return plain(".mp4", base, woven, pix_fmt="yuv422p", options={"crf": "16", "x264-params": "tff=1"})


def size_change(base, frames):
    half, path = COUNT // 2, base.with_suffix(".ts")
    parts = [write_clip(path, part).read_bytes() for part in (frames[:half], resized(frames[half:], 480, 360))]
    path.write_bytes(b"".join(parts))
    return Made(path, warning="size changes at frame 8")


def one_frame(base, frames):
    return Made(write_clip(base.with_suffix(".mp4"), frames[:1]), frames=range(1, 2), sound=1)


def barred(left, top, base, frames):
    path = write_clip(base.with_suffix(".mp4"), [np.pad(frame, [(top, top), (left, left), (0, 0)]) for frame in frames])
    return Made(path, (WIDTH + 2 * left, HEIGHT + 2 * top), (left, top, WIDTH, HEIGHT))


def images(base, frames, numbers=range(1, COUNT + 1), suffix=".png", warning=None, **saving):
    base.mkdir()
    for number, frame in zip(numbers, frames, strict=True):
        Image.fromarray(frame).save(base / f"frame{number}{suffix}", **saving)
    for litter in ("._frame1.png", "Thumbs.db", ".DS_Store"):
        (base / litter).write_bytes(b"\0\5\26\7")
    return Made(base, warning=warning)


def turned_images(base, frames):
    exif = Image.Exif()
    exif[0x0112] = 6  # to be turned clockwise
    return images(base, [np.rot90(frame) for frame in frames], suffix=".JPG", exif=exif, quality=95)


def broken_image(base, frames):
    images(base, frames)
    (base / f"frame{COUNT + 1}.png").write_bytes(b"")
    return Made(base, warning=f"could not be read, the first being frame{COUNT + 1}.png")


READABLE = {
    "clean": partial(plain, ".mp4"),
    "upper_case_suffix": partial(plain, ".MOV"),
    "hevc": partial(
        plain, ".mkv", codec="libx265", options={"preset": "ultrafast", "x265-params": "crf=14:log-level=none"}
    ),
    "vp9": partial(plain, ".webm", codec="libvpx-vp9", options={"deadline": "realtime", "cpu-used": "8", "crf": "10"}),
    "no_timestamps": partial(plain, ".h264"),
    "packed_b_frames": packed_b_frames,
    "turned_90": partial(turned, 90, False),
    "turned_180": partial(turned, 180, False),
    "turned_270": partial(turned, 270, False),
    "mirrored": partial(turned, 0, True),
    "mirrored_90": partial(turned, 90, True),
    "mirrored_180": partial(turned, 180, True),
    "mirrored_270": partial(turned, 270, True),
    "latin_1_tags": latin_1_tags,
    "zero_header_count": partial(header_count, 0, None),
    "huge_header_count": partial(header_count, 5_000_000, "sooner than its header says"),
    "truncated_mp4": partial(truncated, ".mp4", muxer_options={"movflags": "+faststart"}),
    "truncated_mkv": partial(truncated, ".mkv"),
    "damaged": damaged,
    "variable_rate": partial(plain, ".mkv", times=uneven_times()),
    "late_start": partial(plain, ".mkv", times=100 + np.arange(COUNT) / 25),
    "odd_size": odd_size,
    "wide_pixels": wide_pixels,
    "wide_pixels_turned": wide_pixels_turned,
    "ten_bit": partial(plain, ".mp4", pix_fmt="yuv420p10le"),
    "grey": grey,
    "alpha": partial(plain, ".mkv", pix_fmt="bgra", **LOSSLESS),
    "full_range": partial(coloured, "ITU601", "JPEG"),
    "bt709": partial(coloured, "ITU709", "MPEG"),
    "rare_matrix": partial(coloured, "ITU601", "MPEG", tag=8),
    "interlaced": interlaced,
    "size_change": size_change,
    "one_frame": one_frame,
    "letterbox": partial(barred, 0, 60),
    "pillarbox": partial(barred, 100, 0),
    "images": images,
    "images_with_gap": partial(images, numbers=[*range(5), *range(9, COUNT + 4)], warning="before frame9.png"),
    "turned_images": turned_images,
    "broken_image": broken_image,
}


def written(suffix, content, base, frames):
    base.with_suffix(suffix).write_bytes(content)
    return base.with_suffix(suffix)


def index_lost(base, frames):
    content = write_clip(base.with_suffix(".mp4"), frames).read_bytes()
    return written(".mp4", content[: len(content) // 2], base, frames)


def sound_only(base, frames):
    with wave.open(str(base.with_suffix(".wav")), "wb") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes(bytes(8000))
    return base.with_suffix(".wav")


def cover_art(base, frames):
    with av.open(str(base.with_suffix(".mp4")), "w") as container:
        sound = container.add_stream("aac", 8000, layout="mono")
        cover = container.add_stream("mjpeg", width=WIDTH, height=HEIGHT, pix_fmt="yuvj420p")
        cover.disposition = av.stream.Disposition.attached_pic
        silence = av.AudioFrame.from_ndarray(np.zeros((1, 1024), np.float32), "fltp", "mono")
        silence.sample_rate = 8000
        container.mux([*cover.encode(av.VideoFrame.from_ndarray(frames[0], "rgb24")), *cover.encode(None)])
        container.mux([*sound.encode(silence), *sound.encode(None)])
    return base.with_suffix(".mp4")


def concat_script(base, frames):
    write_clip(base.with_name(".part.mp4"), frames)
    return written(".mp4", b"ffconcat version 1.0\nfile .part.mp4\n", base, frames)


def too_wide(base, frames):
    return write_clip(base.with_suffix(".mp4"), resized(frames[:1], 8200, 16))


def too_long(base, frames):
    return write_clip(base.with_suffix(".mp4"), frames, times=np.arange(COUNT) * 1200)


NOT_VIDEO = "not a video file"
UNREADABLE = {
    "empty": (partial(written, ".mp4", b""), "the file is empty"),
    "web_page": (partial(written, ".mp4", b"<html><body>404 Not Found</body></html>\n" * 99), NOT_VIDEO),
    "noise": (partial(written, ".avi", np.random.default_rng(0).bytes(50_000)), NOT_VIDEO),
    "index_lost": (index_lost, "too damaged to open"),
    "sound_only": (sound_only, "no video stream"),
    "cover_art": (cover_art, "no video stream"),
    "concat_script": (concat_script, NOT_VIDEO),
    "too_wide": (too_wide, "limit of 8192 pixels"),
    "too_long": (too_long, "limit of 4 hours"),
}
