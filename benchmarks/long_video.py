"""Time and peak memory of `tubegraph annotate` on a short and a long 1080p video, and what more cores gain.

    python benchmarks/long_video.py [--fast] [--clip VIDEO]

Each video is a few encoded seconds of the clip, or of a drawn scene, played over and over. Memory is the sum of the
proportional set sizes of the command and all its workers, so shared pages count once.
"""

import argparse
import json
import sys
import tempfile
from collections.abc import Iterable
from fractions import Fraction
from itertools import cycle, islice
from pathlib import Path

import av
import cv2
import numpy as np
from memory import measure

from tubegraph.core.arrays import Pixels
from tubegraph.demo_scenes import scene
from tubegraph.ingest.encode import VideoWriter
from tubegraph.ingest.video import Video

SIZE, RATE, LOOP_FRAMES = (1920, 1080), 30, 75
MOST_TIME, MOST_MEMORY = 1.1, 1.3  # time is per minute of video


def write_loop(path: Path, pictures: Iterable[Pixels]) -> None:
    """Forward and then backward, so that the joins are no cuts and a track can last the whole video."""
    forward = list(islice(pictures, LOOP_FRAMES))
    with VideoWriter(path, *SIZE, RATE) as writer:
        for picture in forward + forward[::-1]:
            writer.write(cv2.resize(picture, SIZE))


def repeat(loop: Path, path: Path, seconds: float) -> None:
    """Copy the loop's packets again and again, without encoding."""
    with av.open(str(loop)) as source, av.open(str(path), "w") as target:
        original = source.streams.video[0]
        stream = target.add_stream_from_template(original)
        ticks = original.time_base * RATE
        packets = [(bytes(p), int(p.pts * ticks), int(p.dts * ticks), p.is_keyframe) for p in source.demux() if p.size]
        for index, (content, pts, dts, is_keyframe) in enumerate(islice(cycle(packets), round(seconds * RATE))):
            packet, start = av.Packet(content), index - index % len(packets)
            packet.stream, packet.time_base, packet.is_keyframe = stream, Fraction(1, RATE), is_keyframe
            packet.pts, packet.dts, packet.duration = start + pts, start + dts, 1
            target.mux(packet)


def tubes_in(project: Path) -> list[object]:
    return [video["tubes"] for video in json.loads((project / "annotations.json").read_bytes())["videos"].values()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--clip", type=Path, help="a video of a person, in place of the drawn scene")
    parser.add_argument("--seconds", type=float, nargs=2, default=(60, 600), metavar=("SHORT", "LONG"))
    parser.add_argument("--method", default="people")
    parser.add_argument("--fast", action="store_true", help="pass the fast setting")
    arguments = parser.parse_args()
    options = ["--method", arguments.method, *["--fast"] * arguments.fast]
    with tempfile.TemporaryDirectory() as folder:
        loop = Path(folder, "loop.mp4")
        if arguments.clip:
            write_loop(loop, (frame.rgb() for frame in Video(arguments.clip)))
        else:
            write_loop(loop, (picture for picture, _ in scene("run", np.random.default_rng(0))))
        results = []
        # The first run fills the caches of models and kernels, which would flatter both ratios.
        short, long = arguments.seconds
        for name, seconds in {"warm-up": 1, "short": short, "long": long, "one-core": long}.items():
            video = Path(folder, f"{name}.mp4")
            repeat(loop, video, seconds)
            job = ["annotate", video, "--label", "action", "--project", video.with_suffix(".project"), *options]
            results.append(measure([sys.executable, "-m", "tubegraph", *job, *["--workers=1"] * (name == "one-core")]))
            print(f"{name}: {seconds:g} s of video took {results[-1][0]:.1f} s and {results[-1][1]:.0f} MB", flush=True)
        tubes = [tubes_in(Path(folder, f"{name}.project")) for name in ("long", "one-core")]
    print(f"all cores over one: {results[3][0] / results[2][0]:.2f}x as fast; the same tubes: {tubes[0] == tubes[1]}")
    times, memory = np.divide(results[2], results[1])
    most_time = MOST_TIME * long / short
    print(f"long over short: {times:.2f}x the time (at most {most_time:.3g}), {memory:.2f}x the memory ({MOST_MEMORY})")


if __name__ == "__main__":
    main()
