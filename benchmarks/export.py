"""Exports against ffmpeg extracting the same frames, their growth with the number of videos, and keyframes.

    python benchmarks/export.py DATA [ucf24] [ucfsports] [hd] [growth] [keyframes]

DATA holds sets as SET/videos/Class/clip with SET/truth.json, whose tubes stand in for results. Needs ffmpeg.
"""

import argparse
import json
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import joblib
import networkx as nx
import numpy as np

from tubegraph import Project
from tubegraph.core.annotations import info_to_json
from tubegraph.core.records import VideoInfo
from tubegraph.core.results import Instance, Verdict
from tubegraph.core.tube import Tube
from tubegraph.evaluation.truth import read_truth
from tubegraph.exchange.exporting import LAYOUTS
from tubegraph.exchange.formats.graphml import export_graph
from tubegraph.exchange.importing import read_tubes
from tubegraph.exchange.keyframes import keyframes
from tubegraph.exchange.options import ExportOptions
from tubegraph.exchange.split import set_aside
from tubegraph.ingest.sources import stamp
from tubegraph.storage.catalog import Entry, open_catalog
from tubegraph.storage.verdicts import save_verdicts

Known = tuple[Path, VideoInfo, Sequence[Tube]]
FFMPEG = ["ffmpeg", "-v", "error", "-nostdin"]
SIZES = (3, 300, 3000)  # the first only warms up


def known_videos(folder: Path) -> dict[str, Known]:
    shapes = json.loads((folder / "truth.json").read_bytes())
    return {
        video: (folder / "videos" / video, VideoInfo(*(shapes[video][n] for n in ("frames", "width", "height"))), tubes)
        for video, tubes in read_truth(folder / "truth.json").items()
    }


def solved_project(folder: Path, videos: Mapping[str, Known]) -> Project:
    """A project that has found exactly these tubes."""
    project, entries = Project(folder), []
    project.configure()
    for number, (video, (path, info, _)) in enumerate(videos.items()):
        entry = Entry(video, path.absolute(), (video.split("/")[0],), stamp=stamp(path), fingerprint=f"{number:04}")
        entries.append(entry._replace(info=json.dumps(info_to_json(info))))
    with open_catalog(project.folder) as catalog:
        catalog.save(entries)
        for label, records in catalog.members().items():
            found = {video: Verdict(tuple(Instance(label, t, 0.5) for t in videos[video][2])) for video in records}
            save_verdicts(catalog, label, found, records, ())
    return project


def timed(commands: Sequence[Sequence[str | Path]]) -> np.ndarray:
    """Wall and CPU seconds of commands that run a core each."""

    def clocks() -> np.ndarray:
        return np.array([time.perf_counter(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])])

    start = clocks()
    with ThreadPoolExecutor(joblib.cpu_count()) as pool:
        list(pool.map(lambda command: subprocess.run(command, check=True, capture_output=True), commands))
    return clocks() - start


def race(title: str, videos: Mapping[str, Known], scratch: Path) -> None:
    """The whole command against an ffmpeg for each video."""
    project, out = solved_project(scratch / title, videos), scratch / "out"
    commands: list[list[str | Path]] = []
    for number, (path, _, _) in enumerate(videos.values()):
        path.read_bytes()  # so that neither side pays for the disk
        (out / "theirs" / str(number)).mkdir(parents=True)
        pattern = out / "theirs" / str(number) / "%06d.jpg"
        commands.append([*FFMPEG, "-i", path, "-fps_mode", "passthrough", "-q:v", "2", pattern])
    ours = timed([[sys.executable, "-m", "tubegraph", "export", "mot", out / "ours", "--project", project.folder]])
    theirs = timed(commands)
    sizes = [[path.stat().st_size for path in (out / side).rglob("*.jpg")] for side in ("ours", "theirs")]
    shutil.rmtree(out)
    print(
        f"{title}: {len(videos)} videos, {len(sizes[0])} frames against {len(sizes[1])}. "
        f"Wall {ours[0]:.1f} s against {theirs[0]:.1f} s, {theirs[0] / ours[0]:.2f}x; "
        f"CPU {ours[1]:.1f} s against {theirs[1]:.1f} s, {theirs[1] / ours[1]:.2f}x; "
        f"files {sum(sizes[0]) / sum(sizes[1]):.2f}x the size"
    )


def clips(name: str, step: int, data: Path, scratch: Path) -> None:
    race(name, dict(list(known_videos(data / name).items())[::step]), scratch)


def hd(data: Path, scratch: Path) -> None:
    """One video, where ffmpeg starts only once and spreads its own work over the cores."""
    source, info, tubes = next(iter(known_videos(data / "ucfsports").values()))
    path, filters = scratch / "hd.mp4", f"loop=-1:{info.frames},setpts=N/25/TB,scale=1920:1080"
    encoding = ["-vf", filters, "-r", "25", "-frames:v", "400", "-c:v", "libx264", "-preset", "ultrafast"]
    subprocess.run([*FFMPEG, "-i", source, *encoding, path], check=True)
    race("1080p", {"HD/hd.mp4": (path, VideoInfo(400, 1920, 1080), tubes)}, scratch)


def growth(data: Path, scratch: Path) -> None:
    """Without media, whose time is that of decoding each video. Tubes are cut short: what grows is their number."""
    known = list(known_videos(data / "jhmdb").items())
    seconds: dict[str, list[float]] = defaultdict(list)
    for size in SIZES:
        videos = {}
        for number in range(size):
            video, (path, info, tubes) = known[number % len(known)]
            videos[video.replace("/", f"/{number}-")] = path, info, [tube.spanning(0, 9) for tube in tubes]
        project = solved_project(scratch / str(size), videos)
        graph = nx.relabel_nodes(nx.circulant_graph(5 * size, range(1, 4)), str)
        nx.set_edge_attributes(graph, 0.5, "weight")
        looks = dict(zip(videos, np.random.default_rng(0).normal(size=(size, 96)) / 10, strict=True))
        options = ExportOptions(media=False)
        jobs: dict[str, Callable[[], object]]
        jobs = {name: partial(project.export, name, scratch / f"{name}-{size}", options) for name in LAYOUTS}
        jobs["graphml"] = partial(export_graph, graph, scratch / f"graph-{size}")
        jobs["the split"] = partial(set_aside, {video: video.split("/")[:1] for video in videos}, looks, 0.2)
        for name, job in jobs.items():
            start = time.process_time()
            job()
            seconds[name].append(time.process_time() - start)
    for name, (*_, few, many) in seconds.items():
        print(f"{name}: {few:.3f} CPU-s for {SIZES[-2]} videos, {many:.3f} for {SIZES[-1]}, {many / few:.1f}x")


def round_trips(data: Path, scratch: Path) -> None:
    for folder in sorted(path.parent for path in data.glob("*/truth.json")):
        project = solved_project(scratch / f"trip-{folder.name}", known_videos(folder))
        annotations = project.annotations()
        runs = [run for each in annotations.values() for one in each.instances for run in one.tube.segments()]
        share = sum(keyframes(run, ExportOptions.keyframe_error).sum() for run in runs) / sum(map(len, runs))
        print(f"{folder.name}: {share:.0%} of the boxes are keyframes", end="")
        for format in ("cvat", "label-studio"):
            project.export(format, scratch / format, ExportOptions(media=False))
            back = read_tubes(scratch / format, {video: each.info for video, each in annotations.items()})
            overlaps = [
                tube.overlap(one.tube.grown(0, each.info.width, each.info.height))
                for video, each in annotations.items()
                for (_, tube), one in zip(back[video], each.instances, strict=True)
            ]
            print(f"; least overlap through {format} {min(overlaps):.3f}", end="")
        print()


def main() -> None:
    parts: dict[str, Callable[[Path, Path], None]] = {
        "ucf24": partial(clips, "ucf24", 6),
        "ucfsports": partial(clips, "ucfsports", 3),
        "hd": hd,
        "growth": growth,
        "keyframes": round_trips,
    }
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", default=list(parts))
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for part in arguments.parts:
            parts[part](arguments.data, Path(scratch))


if __name__ == "__main__":
    main()
