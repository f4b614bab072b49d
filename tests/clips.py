"""Small generated videos."""

from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np


def backdrop(width=160, height=120, seed=0):
    """A textured scene; each seed gives another."""
    random = np.random.default_rng(seed)
    coarse, fine = (
        cv2.resize(random.uniform(-1, 1, shape), (width, height), interpolation=cv2.INTER_CUBIC)
        for shape in [(4, 5, 3), (30, 40, 3)]
    )
    return np.clip(random.uniform(110, 170, 3) + 55 * coarse + 15 * fine, 0, 255).astype(np.uint8)


def figure_boxes(count=20, width=160, height=120):
    """Where `moving_figure` draws its figure: count × (x1, y1, x2, y2)."""
    x = np.linspace(0.3, 0.3 + min(0.4, 0.015 * count), count) * width
    top, bottom = np.full(count, 0.2 * height), np.full(count, 0.9 * height)
    return np.stack([x - 0.14 * height, top, x + 0.14 * height, bottom], axis=1)


def moving_figure(count=20, width=160, height=120, seed=0):
    """RGB frames of a figure that walks to the right, in front of the scene of this seed."""
    scene = backdrop(width, height, seed)
    frames = []
    for index, (x1, y1, x2, y2) in enumerate(figure_boxes(count, width, height)):
        frame = scene.copy()
        x, tall, swing = (x1 + x2) / 2, y2 - y1, (x2 - x1) * 0.4 * np.cos(index / 2 + seed)
        neck, hip = (x, y1 + 0.2 * tall), (x, y1 + 0.55 * tall)
        limbs = [(hip, (x + side * swing, y2 - 0.04 * tall), (20, 30, 90), 0.08) for side in (-1, 1)]
        limbs += [(neck, (x + side * swing, hip[1]), (230, 180, 150), 0.06) for side in (-1, 1)]
        limbs += [(neck, hip, (200, 30, 30), 0.15), ((x, y1 + 0.08 * tall),) * 2 + ((230, 180, 150), 0.16)]
        for start, end, colour, thickness in limbs:
            ends = [tuple(round(value) for value in point) for point in (start, end)]
            cv2.line(frame, *ends, colour, max(1, round(thickness * tall)), cv2.LINE_AA)
        frames.append(frame)
    return frames


def write_clip(
    path,
    frames,
    rate=25,
    *,
    codec="libx264",
    pix_fmt="yuv420p",
    options=None,
    times=None,
    rotation=0,
    mirror=False,
    pixel_aspect=None,
    muxer_options=None,
):
    """Encode RGB frames in the container that the suffix names, and return the path.

    Args:
        times: Each frame's timestamp in seconds, in place of a constant rate.
        rotation: Tags the file to be shown turned anticlockwise by these degrees, and then mirrored if `mirror`.
    """
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    if options is None:
        options = {"preset": "veryfast", "crf": "16"} if codec == "libx264" else {"qmin": "2", "qmax": "2"}
    rate = Fraction(rate).limit_denominator(1001)
    tick = 1 / rate if times is None else Fraction(1, 1000)
    with av.open(str(path.absolute()), "w", options=muxer_options or {}) as container:
        stream = container.add_stream(codec, rate, options)
        stream.cctx.pix_fmt, stream.cctx.thread_count, stream.cctx.time_base = pix_fmt, 1, tick
        if rotation or mirror:
            stream.set_display_rotation(rotation, hflip=mirror)
        if pixel_aspect:
            stream.cctx.sample_aspect_ratio = Fraction(pixel_aspect)
        for index, pixels in enumerate(frames):
            if index == 0:
                stream.cctx.height, stream.cctx.width = pixels.shape[:2]
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(pixels), "rgb24")
            frame.pts, frame.time_base = index if times is None else round(times[index] / tick), tick
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    return path
