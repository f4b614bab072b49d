"""Speed and memory of the paper's method. Times are CPU times on one core, so that they compare core for core.

    python benchmarks/paper_speed.py DATA

DATA holds ucf24/videos/Class/clip, whose 320×240 pictures the method does not shrink. The floor is the optical flow
alone of the reference extractor of improved dense trajectories.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from functools import partial
from itertools import cycle, islice, pairwise, product
from pathlib import Path

import cv2
import numpy as np
from dtaidistance import dtw
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist
from threadpoolctl import threadpool_limits

from tubegraph import Project
from tubegraph.core.arrays import Floats, Pixels
from tubegraph.core.records import Record
from tubegraph.ingest.encode import VideoWriter
from tubegraph.ingest.video import Video
from tubegraph.methods.paper import similarities
from tubegraph.methods.paper.parameters import PAPER
from tubegraph.methods.paper.tracks import DESCRIPTORS
from tubegraph.methods.paper.trajectories import Tracker

CLASS, CLIPS = "Biking", 6
FLOOR_SAMPLE = 20  # The floor's cost does not depend on what the pictures show.
USUAL_FRAMES = 180
ANNOTATE = "import sys, tubegraph; tubegraph.Project(sys.argv[1], workers=1).annotate(sys.argv[2], method='paper')"


def cpu_seconds(job: Callable[[], object]) -> float:
    start = time.process_time()
    job()
    return time.process_time() - start


def floor(pictures: Sequence[Pixels]) -> None:
    """Farnebäck's flow, raw and stabilised, at up to eight scales √2 apart whose short side is 32 px or more."""
    for scale in (2 ** (-level / 2) for level in range(8)):
        if min(pictures[0].shape) * scale >= 32:
            for earlier, later in pairwise(cv2.resize(each, None, fx=scale, fy=scale) for each in pictures):
                for _ in range(2):
                    cv2.calcOpticalFlowFarneback(earlier, later, np.empty(0), 0.5, 0, 10, 2, 7, 1.5, 0)


def trajectories(pictures: Sequence[Pixels]) -> None:
    tracker = Tracker(*pictures[0].shape[::-1])
    for picture in pictures:
        tracker.see(picture)
    tracker.finish()


def annotate(project: Path, videos: Path) -> tuple[float, float]:
    """CPU seconds of a whole run in a new process, and its peak memory in megabytes."""
    threads = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"), "1")
    process = subprocess.Popen([sys.executable, "-c", ANNOTATE, project, videos], env=os.environ | threads)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"Annotating {videos} failed")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6


def pair_by_pair(a: dict[str, Floats], b: dict[str, Floats]) -> Floats:
    """Θ + Γ + Π, one pair of proposals at a time."""
    result = np.zeros((len(a["shape"]), len(b["shape"])))
    length = a["shape"].shape[1]
    window = round(PAPER.similarity.band * length) + 1
    for m, n in product(*map(range, result.shape)):
        warping = dtw.distance_fast(a["shape"][m], b["shape"][n], window=window, inner_dist="euclidean")
        result[m, n] = np.exp(-warping / (2 * length) / PAPER.similarity.shape_scale)
        for name in DESCRIPTORS:
            mine, theirs = a[f"words_{name}"][m], b[f"words_{name}"][n]
            chi_squared = np.sum((mine - theirs) ** 2 / (mine + theirs + 1e-20))
            costs = cdist(a[f"regions_{name}"][m], b[f"regions_{name}"][n])
            matching = costs[linear_sum_assignment(costs)].mean()
            both = np.exp(-chi_squared / PAPER.similarity.global_scale) + np.exp(
                -matching / PAPER.similarity.fine_scale
            )
            result[m, n] += both / len(DESCRIPTORS)
    return result


def compare_similarities(records: Sequence[Record]) -> None:
    ours = theirs = error = 0.0
    pairs, repeats = 0, 20
    for first, second in pairwise(record.proposals.descriptors for record in records):
        a, b = ({name: values.astype(np.float64) for name, values in each.items()} for each in (first, second))
        found = sum(similarities.similarities(first, second).values())
        start = time.process_time()
        expected = pair_by_pair(a, b)
        theirs += time.process_time() - start
        ours += sum(cpu_seconds(partial(similarities.similarities, first, second)) for _ in range(repeats)) / repeats
        has_tracks = np.outer(a["words_traj"].any(axis=1), b["words_traj"].any(axis=1))
        error, pairs = max(error, np.abs(found - expected)[has_tracks].max()), pairs + expected.size
    print(f"three similarities: {1e6 * ours / pairs:.1f} µs a pair, against {1e6 * theirs / pairs:.0f} in a loop:")
    print(f"  {theirs / ours:.0f}× as fast, and equal to within {error:.0e}")


def write_long_clip(path: Path, clip: Path, frames: int) -> None:
    """Forwards and backwards, so that there is no cut to divide the work."""
    pictures = [frame.rgb() for frame in Video(clip)]
    with VideoWriter(path, *pictures[0].shape[1::-1], 25) as writer:
        for picture in islice(cycle(pictures + pictures[-2:0:-1]), frames):
            writer.write(picture)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    clips = sorted((parser.parse_args().data / "ucf24" / "videos" / CLASS).iterdir())[:CLIPS]
    cv2.setNumThreads(1)
    threadpool_limits(1)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "videos" / CLASS).mkdir(parents=True)
        # A first small run fills the cache of compiled code.
        for take in (1, 2):
            write_long_clip(folder / "warm" / CLASS / f"{take}.mp4", clips[take], 20)
        annotate(folder / "warm-project", folder / "warm")

        frames, floor_seconds, tracking = 0, 0.0, 0.0
        for clip in clips:
            pictures = [frame.grey() for frame in Video(Path(shutil.copy(clip, folder / "videos" / CLASS)))]
            if not frames:
                trajectories(pictures[:FLOOR_SAMPLE])
            frames += len(pictures)
            floor_seconds += cpu_seconds(partial(floor, pictures[: FLOOR_SAMPLE + 1])) / FLOOR_SAMPLE * len(pictures)
            tracking += cpu_seconds(partial(trajectories, pictures))
        whole, peak = annotate(folder / "project", folder / "videos")
        print(f"{len(clips)} clips, {frames} frames")
        for job, seconds in (("floor", floor_seconds), ("trajectories", tracking), ("whole method", whole)):
            print(f"{job}: {1000 * seconds / frames:.1f} ms a frame, {seconds / floor_seconds:.2f} of the floor")

        project = Project(folder / "project")
        compare_similarities([project.record(video) for video in project.classes()[CLASS]])

        write_long_clip(folder / "long" / CLASS / "long.mp4", clips[0], 10 * USUAL_FRAMES)
        _, long_peak = annotate(folder / "long-project", folder / "long")
        print(f"peak memory: {peak:.0f} MB, and {long_peak:.0f} MB on one shot of {10 * USUAL_FRAMES} frames")


if __name__ == "__main__":
    main()
