"""How long one frame of a long 1080p video takes to reach, beside FFmpeg's seek to it.

    python benchmarks/seek.py [--seconds 600]

The video is a few encoded seconds played over and over, so each frame has a twin near the start, which is decoded from
there to check the picture. Both sides open the file for each frame and convert it to RGB. Needs `ffmpeg` on the path.
"""

import argparse
import os
import subprocess
import tempfile
import time
import zlib
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from long_video import RATE, repeat, write_loop

from tubegraph.core.records import VideoInfo
from tubegraph.demo_scenes import scene
from tubegraph.ingest.video import Video

SEEKS = 12


def timed(work: Callable[[], object]) -> tuple[float, float]:
    """Seconds on the clock, and of all processors."""
    clock, used = time.perf_counter(), sum(os.times()[:4])
    work()
    return time.perf_counter() - clock, sum(os.times()[:4]) - used


def ours(path: Path, info: VideoInfo, number: int, expected: int) -> None:
    if zlib.crc32(next(Video(path, info=info).frames_from(number)).rgb().data) != expected:
        raise SystemExit(f"frame {number} is not the picture that decoding from the start gives")


def ffmpeg(path: Path, number: int) -> None:
    command = ["ffmpeg", "-nostdin", "-v", "error", "-ss", f"{number / RATE:.4f}", "-i", str(path), "-frames:v", "1"]
    subprocess.run([*command, "-pix_fmt", "rgb24", "-f", "rawvideo", "-"], stdout=subprocess.DEVNULL, check=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--clip", type=Path, help="a video to loop, in place of the drawn scene")
    parser.add_argument("--seconds", type=float, default=600)
    arguments = parser.parse_args()
    random = np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as folder:
        loop, path = Path(folder, "loop.mp4"), Path(folder, "long.mp4")
        clip = arguments.clip
        write_loop(loop, (frame.rgb() for frame in Video(clip)) if clip else (each for each, _ in scene("run", random)))
        repeat(loop, path, arguments.seconds)
        short = Video(loop)
        twins = [zlib.crc32(frame.rgb().data) for frame in short]
        info = replace(short.info, frames=round(arguments.seconds * RATE))  # as a project has it after `add`
        clock, used = timed(Video(path, info=info).frame_index)
        print(f"{path.stat().st_size / 1e6:.0f} MB; the index takes {clock:.2f} s, once ({used:.2f} s of CPU)")
        numbers = [*random.integers(info.frames, size=SEEKS - 1).tolist(), info.frames - 1 - len(twins) // 2]
        times = np.array(
            [
                [
                    timed(partial(ours, path, info, number, twins[number % len(twins)])),
                    timed(partial(ffmpeg, path, number)),
                ]
                for number in numbers
            ]
        )
    for name, (mine, theirs) in zip(("clock", "CPU"), times.transpose(2, 1, 0), strict=True):
        print(
            f"{name}: median {np.median(mine):.2f} s against {np.median(theirs):.2f} s for ffmpeg; "
            f"at worst {(mine / theirs).max():.2f}x"
        )


if __name__ == "__main__":
    main()
