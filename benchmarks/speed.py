"""The main job against a peer, whole command against whole command.

    python benchmarks/speed.py VIDEOS OUT --margin 0.15

The projects and the peer's annotations stay in OUT, for benchmarks/accuracy.py. Every command first runs on one
video, so that models and kernels are cached.
"""

import argparse
import json
import shlex
import shutil
import sys
import tempfile
from pathlib import Path

from memory import measure

PEER = shlex.join([sys.executable, str(Path(__file__).with_name("peer.py"))]) + " {videos} {out} --margin {margin}"
VARIANTS = {"default": [], "f32": ["--precision", "f32"], "fast": ["--fast"]}


def commands(arguments: argparse.Namespace, videos: Path, out: Path) -> dict[str, list[str]]:
    annotate = [sys.executable, "-m", "tubegraph", "annotate", str(videos), "--margin", str(arguments.margin)]
    ours = {name: [*annotate, "--project", str(out / name), *VARIANTS[name]] for name in arguments.variants}
    blanks = {"videos": videos, "out": out / "peer.json", "margin": arguments.margin}
    return ours | {"peer": [word.format(**blanks) for word in shlex.split(arguments.peer)]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("videos", type=Path)
    parser.add_argument("out", type=Path, help="a new folder")
    parser.add_argument("--peer", default=PEER, help="another peer's command, with {videos}, {out} and {margin}")
    parser.add_argument("--margin", type=float, default=0)
    parser.add_argument("--variants", nargs="+", choices=VARIANTS, default=list(VARIANTS))
    arguments = parser.parse_args()
    arguments.out.mkdir(parents=True)

    with tempfile.TemporaryDirectory() as folder:
        sample = Path(folder, "videos", "action")
        sample.mkdir(parents=True)
        shutil.copy(min(arguments.videos.glob("*/*")), sample)
        for command in commands(arguments, sample.parent, Path(folder)).values():
            measure(command)

    jobs, results = commands(arguments, arguments.videos, arguments.out), {}
    for name, command in jobs.items():
        results[name] = measure(command)
        print(f"{name}: {results[name][0]:.1f} s", file=sys.stderr, flush=True)
    again, _ = measure(jobs[arguments.variants[0]])

    frames = sum(video["frames"] for video in json.loads((arguments.out / "peer.json").read_bytes())["videos"].values())
    print("| Command | Seconds | Frames/s | Times the peer | Peak memory, MB |\n|---|--:|--:|--:|--:|")
    for name, (seconds, memory) in results.items():
        ratio = results["peer"][0] / seconds
        print(f"| {name} | {seconds:.0f} | {frames / seconds:.1f} | {ratio:.2f} | {memory:.0f} |")
    print(f"\nThe same command again, with nothing new: {again:.1f} s")


if __name__ == "__main__":
    main()
