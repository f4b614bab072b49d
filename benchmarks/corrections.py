"""How much a simulated user must correct until 90% of the videos are right at loc@0.5.

python benchmarks/corrections.py PROJECT truth.json PEER_ANNOTATIONS.json curves.png

The user takes the classes in turns, and in each the first video in the page's order. A wrong one gets its true tubes:
a correction. A right one is accepted as it is. Each look, at either, is a check. The class is solved again after
each correction. The peer's annotations are gone through in random order, and learn nothing. The project is only read.
"""

import argparse
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from tubegraph import Project
from tubegraph.cli.common import print_rows
from tubegraph.core.pinfile import read_entries
from tubegraph.core.pins import Pin, PinnedTube
from tubegraph.core.tube import Tube
from tubegraph.evaluation.metrics import Case, localisation
from tubegraph.evaluation.truth import read_truth
from tubegraph.methods.registry import method_for
from tubegraph.review.order import checking_order
from tubegraph.solver.classes import ClassSolver

THRESHOLD, TARGET, SHUFFLES = 0.5, 0.9, 1000

Truth = Mapping[str, Sequence[Tube]]
Found = Sequence[tuple[float, Tube]]


@dataclass(frozen=True)
class Point:
    corrections: int
    checks: int
    localisation: float


def is_right(found: Found, true: Sequence[Tube]) -> bool:
    return localisation([Case(found, true)], THRESHOLD) == 1


class ClassReview:
    """One class as the page has it: solved by the project's own graph and solver, with the pins so far."""

    def __init__(self, project: Project, label: str, truth: Truth) -> None:
        with project.open_graph() as store:
            self._graph = store.read_class(label)
        self._load, self._settings, self._truth = cache(project.record), project.settings, truth
        self._method = method_for(project.settings, project.folder)
        self._pins: dict[str, Pin] = {}
        self._solve()

    def next_video(self) -> str | None:
        order = checking_order(self._verdicts, self._pins)
        return next((video for video in order if video in self._truth and video not in self._pins), None)

    def check(self, video: str, learn: bool) -> bool:
        """Accept or correct a video. Returns whether it had to be corrected."""
        wrong = video not in self.right
        tubes = self._truth[video] if wrong else [instance.tube for instance in self._verdicts[video].instances]
        self._pins[video] = Pin(tuple(PinnedTube(tube) for tube in tubes))
        self.right.add(video)
        if wrong and learn:
            self._solve()
        return wrong

    def _solve(self) -> None:
        self._verdicts = ClassSolver(self._graph, self._load, self._pins, self._settings, self._method).solve().verdicts
        self.right = {
            video
            for video, verdict in self._verdicts.items()
            if video in self._truth
            and is_right([(instance.confidence, instance.tube) for instance in verdict.instances], self._truth[video])
        }


def review(project: Project, truth: Truth, shares: Mapping[str, float], learn: bool) -> Iterator[Point]:
    classes = [ClassReview(project, label, truth) for label in project.classes()]

    def score() -> float:
        return sum(shares[video] for video in set().union(*(each.right for each in classes)))

    corrections = checks = 0
    yield Point(0, 0, score())
    while waiting := [(each, video) for each in classes if (video := each.next_video())]:
        for each, video in waiting:
            corrections += each.check(video, learn)
            checks += 1
            yield Point(corrections, checks, score())


def shuffled(right: Mapping[str, bool], shares: Mapping[str, float], seed: int) -> Iterator[Point]:
    corrections, score = 0, sum(shares[video] for video in right if right[video])
    yield Point(0, 0, score)
    for checks, video in enumerate(np.random.default_rng(seed).permutation(list(right)), 1):
        if not right[video]:
            corrections, score = corrections + 1, score + shares[video]
        yield Point(corrections, checks, score)


def until_target(points: Iterator[Point]) -> list[Point]:
    curve = []
    for point in points:
        curve.append(point)
        if point.localisation >= TARGET - 1e-9:
            return curve
    raise SystemExit("The project lacks too many of the true videos to reach the target")


def shares_of(truth: Truth) -> dict[str, float]:
    """Each video's part in the mean over classes, which the ids' folders name."""
    _, places, sizes = np.unique([video.split("/")[0] for video in truth], return_inverse=True, return_counts=True)
    return dict(zip(truth, 1 / (sizes[places] * len(sizes)), strict=True))


def plot(curves: Mapping[str, Sequence[Point]], path: Path) -> None:
    figure = Figure(figsize=(10, 4), layout="constrained")
    panels = figure.subplots(1, 2, sharey=True)
    for axes, effort in zip(panels, ("corrections", "checks"), strict=True):
        for name, curve in curves.items():
            efforts = [getattr(point, effort) for point in curve]
            axes.plot(efforts, [100 * point.localisation for point in curve], label=name)
        axes.axhline(100 * TARGET, color="grey", linestyle=":")
        axes.set_xlabel("Videos corrected" if effort == "corrections" else "Videos looked at")
        axes.grid(alpha=0.3)
    panels[0].set_ylabel(f"loc@{THRESHOLD}, %")
    panels[0].legend(loc="lower right")
    figure.savefig(path, dpi=110)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    for name in ("project", "truth", "peer", "plot"):
        parser.add_argument(name, type=Path)
    arguments = parser.parse_args()
    project = Project(arguments.project)
    truth = {video: tubes for video, tubes in read_truth(arguments.truth).items() if tubes}
    shares = shares_of(truth)

    found = {
        video: [(tube["confidence"], Tube.from_rows(tube["boxes"])) for tube in entry["tubes"]]
        for video, entry in read_entries(arguments.peer).items()
    }
    right = {video: is_right(found.get(video, []), true) for video, true in truth.items()}
    orders = [until_target(shuffled(right, shares, seed)) for seed in range(SHUFFLES)]
    peer = sorted(orders, key=lambda curve: (curve[-1].corrections, curve[-1].checks))[SHUFFLES // 2]
    curves = {
        "Tubegraph, in the page's order": until_target(review(project, truth, shares, learn=True)),
        "Tubegraph, never solved again": until_target(review(project, truth, shares, learn=False)),
        "Peer, the median random order": peer,
    }
    print_rows(
        [
            {
                "annotations": name,
                f"loc@{THRESHOLD} at first": round(100 * curve[0].localisation, 1),
                "corrections": curve[-1].corrections,
                "checks": curve[-1].checks,
                "corrections over the peer's": round(curve[-1].corrections / max(peer[-1].corrections, 1), 2),
            }
            for name, curve in curves.items()
        ]
    )
    plot(curves, arguments.plot)


if __name__ == "__main__":
    main()
