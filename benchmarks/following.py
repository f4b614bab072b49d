"""How well one true box in mid-action is followed, and how long the page's server takes for it.

python benchmarks/following.py PROJECT truth.json [--class NAME ...]

The box is that of each video's first true tube. The figures are iou with that tube. The project is only read.
"""

import argparse
import time
from pathlib import Path

import numpy as np

from tubegraph import Project
from tubegraph.cli.common import print_rows
from tubegraph.core.tube import Tube
from tubegraph.evaluation.truth import read_truth
from tubegraph.ingest.following import follow, span_around
from tubegraph.review.desk import Desk
from tubegraph.reviewing import open_desk


def measure(project: Project, desk: Desk, video: str, label: str, true: Tube, usual: float) -> dict[str, float]:
    record = project.record(video)
    middle = true.frames[len(true) // 2]
    box = true.between(middle, middle).grown(0, record.info.width, record.info.height)
    spanned = desk.follow(video, label, box, true.first, true.last, [])
    began = time.perf_counter()
    free = desk.follow(video, label, box, None, None, [])
    seconds = time.perf_counter() - began
    span = span_around(int(middle), usual / float(record.info.rate), record.info)
    timed = follow(project.open_video(video), record.info, box, span, record.proposals.tubes).tube
    return {
        "standing still": 100 * box.spanning(true.first, true.last).overlap(true),
        "true span": 100 * Tube.from_rows(spanned["rows"]).overlap(true),
        "no span": 100 * Tube.from_rows(free["rows"]).overlap(true),
        "class's true median length": 100 * timed.overlap(true),
        "milliseconds, no span": 1000 * seconds,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("project", type=Path)
    parser.add_argument("truth", type=Path)
    parser.add_argument("--class", action="append", dest="classes", help="only these classes")
    arguments = parser.parse_args()
    project, truth = Project(arguments.project), read_truth(arguments.truth)
    desk, members, rows = open_desk(project), project.classes(), []
    for label in arguments.classes or members:
        tubes = {video: truth[video][0] for video in members[label] if truth.get(video)}
        usual = float(np.median([len(tube) for tube in tubes.values()]))
        results = [measure(project, desk, video, label, tube, usual) for video, tube in tubes.items()]
        means = {name: round(float(np.mean([each[name] for each in results])), 1) for name in results[0]}
        slowest = round(max(each["milliseconds, no span"] for each in results))
        rows.append({"class": label, "videos": len(results), **means, "slowest": slowest})
    print_rows(rows)


if __name__ == "__main__":
    main()
