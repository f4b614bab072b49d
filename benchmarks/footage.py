"""Shot cuts, bars and looks on real videos, and what they cost beside decoding.

    python benchmarks/footage.py DATA

DATA holds sets as SET/videos/Class/clip. Clips of one class that share UCF101's `_gNN_` are cuts of the same footage.
"""

import argparse
import re
import tempfile
import time
from collections.abc import Iterable, Sequence
from itertools import combinations, islice
from pathlib import Path

import cv2
import numpy as np

from tubegraph.core.arrays import Floats
from tubegraph.core.looks import same_footage
from tubegraph.ingest.encode import VideoWriter
from tubegraph.ingest.footage import Footage
from tubegraph.ingest.sources import Source, find_sources
from tubegraph.ingest.video import Frame, Video

SPLICES = 100
COPIES = 30


def survey(path: Path) -> tuple[Footage, list[int]]:
    footage = Footage(Video(path))
    return footage, [picture.index for picture in footage if picture.starts_shot][1:]


def write(path: Path, frames: Iterable[Frame], width: int, height: int) -> Path:
    with VideoWriter(path, width, height, 25) as writer:
        for frame in frames:
            writer.write(frame.rgb(width, height))
    return path


def cost(paths: Sequence[Path]) -> str:
    frames, decoding, whole = 0, 0.0, 0.0
    for path in paths:
        start = time.process_time()
        frames += sum(1 for _ in Video(path))
        middle = time.process_time()
        survey(path)
        decoding, whole = decoding + middle - start, whole + time.process_time() - middle
    alone, added = 1000 * decoding / frames, 1000 * (whole - decoding) / frames
    return f"decoding takes {alone:.2f} ms a frame; bars, cuts and look add {added:.2f}"


def footage_pairs(looks: dict[Source, Floats]) -> str:
    groups = {source: found[0] for source in looks if (found := re.search(r"_g\d\d_", source.id))}
    pairs = [(a, b) for a, b in combinations(groups, 2) if a.labels == b.labels]
    true = np.array([groups[a] == groups[b] for a, b in pairs], bool)
    said = np.array([same_footage(looks[a], looks[b]).item() for a, b in pairs], bool)
    right = (true & said).sum()
    return f"of {len(pairs)} pairs, precision {right}/{said.sum()}, recall {right}/{true.sum()}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    sources = [
        source for videos in sorted(parser.parse_args().data.glob("*/videos")) for source in find_sources(videos)[0]
    ]
    cv2.setNumThreads(1)
    looks, frames, barred = {}, 0, 0
    for source in sources:
        footage, cuts = survey(source.path)
        looks[source] = footage.look
        frames += footage.video.info.frames
        barred += footage.size != (footage.video.width, footage.video.height)
        if cuts:
            print(f"cuts in {source.id}: {cuts}")
    print(f"{len(sources)} videos, {frames} frames, {barred} videos with bars")
    print("same footage:", footage_pairs(looks))

    random = np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as folder:
        scratch, found, same = Path(folder, "scratch.mp4"), 0, 0
        pairs = [(a, b) for a, b in combinations(sources, 2) if a.labels == b.labels]
        pairs = [(a, b) for a, b in pairs if not same_footage(looks[a], looks[b]).item()]
        for place in random.integers(len(pairs), size=SPLICES):
            parts = [list(islice(Video(source.path), 10)) for source in pairs[place]]
            found += len(parts[0]) in survey(write(scratch, parts[0] + parts[1], 160, 120))[1]
        print(f"splices of two scenes of one class: {found}/{SPLICES} found")
        for place in random.permutation(len(sources))[:COPIES]:
            video = Video(sources[place].path)
            copy, _ = survey(write(scratch, video, video.width // 2, video.height // 2))
            same += same_footage(copy.look, looks[sources[place]]).item()
        print(f"copies encoded again at half the size: {same}/{min(COPIES, len(sources))} count as the same")
        small = [source.path for source in sources if Video(source.path).height == 240][::8]
        print("320×240:", cost(small))
        print("1920×1080:", cost([write(scratch, islice(Video(small[-1]), 60), 1920, 1080)] * 3))


if __name__ == "__main__":
    main()
