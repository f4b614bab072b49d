"""How many corrections a simulated user makes until 90% of the videos are right at loc@0.5.

python benchmarks/corrections.py --set PROJECT truth.json PEER_ANNOTATIONS.json [--set ...] [--plot curves.png]

The user takes the classes in turns, and in each the first video in the page's order. A right one is accepted, for
free. In a wrong one the user may take a runner-up, draw one box or set one end, each a correction, until it is right.
The class is then solved again. This all goes through the page's own server code, on a copy of the solved project.

The same user corrects the peer's annotations in random order, in an editor like CVAT: the peer's other tubes are the
runners-up, a new track starts on the frame where it is drawn, and boxes are linear between keyframes.
"""

import argparse
import shutil
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from tubegraph import Project
from tubegraph.cli.common import print_rows
from tubegraph.core import geometry
from tubegraph.core.pinfile import read_entries
from tubegraph.core.tube import Tube
from tubegraph.evaluation.truth import read_truth
from tubegraph.review.desk import Desk
from tubegraph.reviewing import open_desk

THRESHOLD, TARGET, SHUFFLES = 0.5, 0.9, 1000

Truth = Mapping[str, Sequence[Tube]]


@dataclass(frozen=True)
class Point:
    corrections: int
    checks: int
    localisation: float


@dataclass
class Keyframes:
    """An editor that interpolates."""

    frames: int

    def draw(self, true: Tube) -> tuple[Tube, Tube]:
        """The first box of a new track, and the track."""
        box = true.between(true.first, true.first)
        return box, box.spanning(true.first, self.frames - 1)

    def through(self, boxes: Tube, first: int, last: int) -> Tube:
        return boxes.spanning(first, last)


@dataclass
class Page:
    """The review page, which follows."""

    desk: Desk
    video: str
    label: str

    def draw(self, true: Tube) -> tuple[Tube, Tube]:
        middle = true.frames[len(true) // 2]
        box = true.between(middle, middle)
        return box, self.through(box, None, None)

    def through(self, boxes: Tube, first: int | None, last: int | None) -> Tube:
        info = self.desk.views.now.info(self.video)
        boxes = boxes.grown(0, info.width, info.height)
        return Tube.from_rows(self.desk.follow(self.video, self.label, boxes, first, last, [])["rows"])


def overlap(tube: Tube, true: Sequence[Tube]) -> float:
    return max(map(tube.overlap, true))


def corrected(editor: Keyframes | Page, shown: Sequence[Tube], true: Sequence[Tube]) -> tuple[int, Tube]:
    """The corrections that make a video right, and its tube. `shown` has the chosen tube first, then the others."""
    for place, tube in enumerate(shown):
        if overlap(tube, true) >= THRESHOLD:
            return min(place, 1), tube
    # The user keeps a tube that only needs its ends set, unless drawing is quicker.
    ways = [_mended(editor, *editor.draw(longest := max(true, key=len)), longest, 1)]
    for place, tube in enumerate(shown):
        target = max(true, key=tube.overlap)
        if _closeness(tube, target).mean() >= THRESHOLD:
            ways.append(_mended(editor, None, tube, target, min(place, 1)))
    return min((way for way in ways if way), key=lambda way: way[0])


def _mended(
    editor: Keyframes | Page, boxes: Tube | None, tube: Tube, true: Tube, count: int
) -> tuple[int, Tube] | None:
    """Mend the largest fault, again and again. A tube without drawn `boxes` can only have its ends set."""
    while tube.overlap(true) < THRESHOLD:
        early, late = abs(tube.first - true.first), abs(tube.last - true.last)
        closeness = _closeness(tube, true)
        if early + late and (boxes is None or max(early, late) >= (1 - closeness).sum() / 2):
            tube = _retimed(editor, tube, *((true.first, tube.last) if early >= late else (tube.first, true.last)))
        elif boxes is None:
            return None
        else:
            shared = np.intersect1d(tube.frames, true.frames)
            worst = shared[np.where(np.isin(shared, boxes.frames), np.inf, closeness).argmin()]
            boxes = Tube.from_rows([*boxes.rows(), *true.between(worst, worst).rows()])
            tube = editor.through(boxes, tube.first, tube.last)
        count += 1
    return count, tube


def _retimed(editor: Keyframes | Page, tube: Tube, first: int, last: int) -> Tube:
    rows = tube.rows()
    if first < tube.first:
        rows = editor.through(Tube.from_rows(rows[:1]), first, tube.first).rows()[:-1] + rows
    if last > tube.last:
        rows += editor.through(Tube.from_rows(rows[-1:]), tube.last, last).rows()[1:]
    return Tube.from_rows(rows).between(first, last)


def _closeness(tube: Tube, true: Tube) -> np.ndarray:
    """The overlap of the boxes on each frame that both have; one 0 if there is none."""
    shared = np.intersect1d(tube.frames, true.frames)
    return geometry.iou(tube.at(shared), true.at(shared)) if len(shared) else np.zeros(1)


@dataclass
class ClassReview:
    desk: Desk
    label: str
    truth: Truth

    def next_video(self) -> str | None:
        order = self.desk.views.order(self.label, "open", "")["order"]
        return next((video for video in order if video in self.truth), None)

    def right(self) -> list[str]:
        tops = {
            video: self.desk.views.tubes(video, self.label)[:1] for video in self.desk.views.now.members(self.label)
        }
        return [
            id for id, top in tops.items() if top and id in self.truth and overlap(*top, self.truth[id]) >= THRESHOLD
        ]

    def check(self, video: str, learn: bool) -> int:
        """Accept or correct a video. Returns the count of corrections."""
        seen = self.desk.views.video(video, self.label)
        tubes, others = ([Tube.from_rows(each["rows"]) for each in seen[kind]] for kind in ("instances", "runners_up"))
        count, tube = corrected(Page(self.desk, video, self.label), [*tubes, *others], self.truth[video])
        entry = {"tubes": [{"exact": each.rows()} for each in ([tube] if count or not tubes else tubes)]}
        self.desk.pin(video, self.label, entry, seen["card"]["revision"])
        if count and learn:
            self.desk.solve([self.label])
        return count


def review(classes: Sequence[ClassReview], shares: Mapping[str, float], learn: bool) -> Iterator[Point]:
    right = {each.label: each.right() for each in classes}

    def score() -> float:
        return sum(shares[video] for videos in right.values() for video in videos)

    corrections = checks = 0
    yield Point(0, 0, score())
    while waiting := [(each, video) for each in classes if (video := each.next_video())]:
        for each, video in waiting:
            corrections += each.check(video, learn)
            checks += 1
            right[each.label] = each.right()
            yield Point(corrections, checks, score())


def peer_costs(annotations: Path, truth: Truth, project: Project) -> dict[str, int]:
    found, costs = read_entries(annotations), {}
    for video, true in truth.items():
        tubes = sorted(found.get(video, {}).get("tubes", []), key=lambda tube: -tube["confidence"])
        shown = [Tube.from_rows(tube["boxes"]) for tube in tubes]
        costs[video], _ = corrected(Keyframes(project.info(video).frames), shown, true)
    return costs


def shuffled(costs: Mapping[str, int], shares: Mapping[str, float], seed: int) -> Iterator[Point]:
    corrections, score = 0, sum(shares[video] for video in costs if not costs[video])
    yield Point(0, 0, score)
    for checks, video in enumerate(np.random.default_rng(seed).permutation(list(costs)), 1):
        if costs[video]:
            corrections, score = corrections + costs[video], score + shares[video]
        yield Point(corrections, checks, score)


def until_target(points: Iterator[Point]) -> list[Point]:
    curve = []
    for point in points:
        curve.append(point)
        if point.localisation >= TARGET - 1e-9:
            return curve
    raise SystemExit("The target was not reached")


def shares_of(videos: Sequence[str]) -> dict[str, float]:
    """Each video's part in the mean over classes, which the ids' folders name."""
    _, places, sizes = np.unique([video.split("/")[0] for video in videos], return_inverse=True, return_counts=True)
    return dict(zip(videos, 1 / (sizes[places] * len(sizes)), strict=True))


def plot(curves: Mapping[str, Sequence[Point]], path: Path) -> None:
    figure = Figure(figsize=(10, 4), layout="constrained")
    panels = figure.subplots(1, 2, sharey=True)
    for axes, effort in zip(panels, ("corrections", "checks"), strict=True):
        for name, curve in curves.items():
            efforts = [getattr(point, effort) for point in curve]
            axes.plot(efforts, [100 * point.localisation for point in curve], label=name)
        axes.axhline(100 * TARGET, color="grey", linestyle=":")
        axes.set_xlabel("Corrections" if effort == "corrections" else "Videos looked at")
        axes.grid(alpha=0.3)
    panels[0].set_ylabel(f"loc@{THRESHOLD}, %")
    panels[0].legend(loc="lower right")
    figure.savefig(path, dpi=110)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--set", nargs=3, type=Path, action="append", required=True, dest="sets", metavar="PATH")
    parser.add_argument("--class", action="append", dest="classes", help="only these classes")
    parser.add_argument("--no-solve", action="store_true", help="never solve again")
    parser.add_argument("--plot", type=Path)
    arguments = parser.parse_args()
    classes, costs = [], {}
    with tempfile.TemporaryDirectory() as scratch:
        for number, (folder, truth_file, peer) in enumerate(arguments.sets):
            project = Project(shutil.copytree(folder, Path(scratch, str(number))), workers=1)
            if project.pins() or project.settings.graph:
                raise SystemExit(f"{folder} must have no pins, and keep its graph in the embedded store")
            members = {
                label: own for label, own in project.classes().items() if label in (arguments.classes or [label])
            }
            known = {video for own in members.values() for video in own}
            truth = {video: tubes for video, tubes in read_truth(truth_file).items() if tubes and video in known}
            desk = open_desk(project)
            classes += [ClassReview(desk, label, truth) for label in members]
            costs |= peer_costs(peer, truth, project)
        shares = shares_of(list(costs))
        own_curve = until_target(review(classes, shares, learn=not arguments.no_solve))
    orders = [until_target(shuffled(costs, shares, seed)) for seed in range(SHUFFLES)]
    peer_curve = sorted(orders, key=lambda curve: (curve[-1].corrections, curve[-1].checks))[SHUFFLES // 2]
    curves = {"Tubegraph, in the page's order": own_curve, "Peer, the median random order": peer_curve}
    print_rows(
        [
            {
                "annotations": name,
                f"loc@{THRESHOLD} at first": round(100 * curve[0].localisation, 1),
                "corrections": curve[-1].corrections,
                "checks": curve[-1].checks,
                "corrections over the peer's": round(curve[-1].corrections / max(peer_curve[-1].corrections, 1), 2),
            }
            for name, curve in curves.items()
        ]
    )
    if arguments.plot:
        plot(curves, arguments.plot)


if __name__ == "__main__":
    main()
