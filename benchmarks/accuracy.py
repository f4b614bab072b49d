"""The tables of docs/results.md, for the data sets of one project.

    python benchmarks/accuracy.py PROJECT TRUTH... --peer PEER.json... [--pins PINS.json...]

PROJECT has annotated the sets with default settings but for the margin. It is copied, and stays as it is.
"""

import argparse
import json
import shutil
import tempfile
from collections.abc import Collection, Mapping
from pathlib import Path

import numpy as np
from sklearn.metrics import roc_auc_score

from tubegraph import Project
from tubegraph.core.geometry import iou
from tubegraph.core.tube import Tube
from tubegraph.evaluation.metrics import Case, class_mean, figures
from tubegraph.evaluation.truth import read_truth
from tubegraph.methods.people.parameters import MODEL
from tubegraph.methods.people.shaping import loosened
from tubegraph.methods.people.timelines import Timelines

COLUMNS = ("loc@0.2", "loc@0.5", "iou", "map@0.5", "f1@0.5")
Cases = dict[str, Case]


def cases_of(annotations: list[Path], truth: Mapping[str, list[Tube]]) -> Cases:
    videos = {name: video for path in annotations for name, video in json.loads(path.read_bytes())["videos"].items()}
    found = {
        name: [(tube["confidence"], Tube.from_rows(tube["boxes"])) for tube in video["tubes"]]
        for name, video in videos.items()
    }
    return {name: Case(found.get(name, []), true) for name, true in truth.items()}


def by_class(cases: Cases, without: Collection[str] = ()) -> dict[str, dict[str, float]]:
    classes: dict[str, list[Case]] = {}
    for name, case in sorted(cases.items()):
        if name not in without:
            classes.setdefault(name.split("/")[0], []).append(case)
    table = {label: figures(own) for label, own in classes.items()}
    return table | {"mean": class_mean(table.values())}


def show(title: str, rows: Mapping[str, Mapping[str, float]], beside: Mapping[str, Mapping[str, float]] = {}) -> None:
    print(f"\n| {title} | " + " | ".join(COLUMNS) + " |\n|---|" + "--:|" * len(COLUMNS))
    for name, row in rows.items():
        cells = [f"{100 * row[c]:.1f}" + (f" ({100 * beside[name][c]:.1f})" if beside else "") for c in COLUMNS]
        print(f"| {name} | " + " | ".join(cells) + " |")


def separation(cases: Cases) -> float:
    overlaps = np.hstack([case.overlaps.max(axis=1) for case in cases.values()])
    return float(roc_auc_score(overlaps >= 0.5, [sure for case in cases.values() for sure, _ in case.ranked]))


def kept_right(cases: Cases) -> dict[str, float]:
    """For each class with five right tubes, the share of them that have a confidence of 0.5."""
    right: dict[str, list[float]] = {}
    for name, case in cases.items():
        ranked = zip(case.ranked, case.overlaps, strict=True)
        right.setdefault(name.split("/")[0], []).extend(sure for (sure, _), row in ranked if row.max() >= 0.5)
    return {label: float(np.mean(np.array(own) >= 0.5)) for label, own in right.items() if len(own) >= 5}


def held_by_tracks(project: Project, truth: Mapping[str, list[Tube]]) -> dict[str, float]:
    """For each class, the share of its true boxes that some track, with the margin, overlaps by one half."""
    held: dict[str, list[bool]] = {}
    for video, true_tubes in sorted(truth.items()):
        record, margin = project.record(video), project.settings.margin
        own, info, tracks = Timelines.of(record.proposals), record.info, []
        for place, tube in enumerate(record.proposals.tubes[: len(own.ends)]):
            loose = loosened(tube, own.seen[own.rows(place)], int(own.step), float(info.rate), margin, MODEL.looseness)
            tracks.append(loose.grown(margin, info.width, info.height))
        for true in true_tubes:
            fits = [iou(track.at(true.frames), true.boxes) * np.isin(true.frames, track.frames) for track in tracks]
            held.setdefault(video.split("/")[0], []).extend(np.max([np.zeros(len(true)), *fits], axis=0) >= 0.5)
    return {label: float(np.mean(boxes)) for label, boxes in held.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("project", type=Path)
    parser.add_argument("truth", type=Path, nargs="+")
    parser.add_argument("--peer", type=Path, nargs="+", required=True, help="the peer's annotations")
    parser.add_argument("--pins", type=Path, nargs="+", help="true tubes of a few videos, as corrections")
    arguments = parser.parse_args()
    truth = {video: tubes for path in arguments.truth for video, tubes in read_truth(path).items()}
    peer = cases_of(arguments.peer, truth)

    with tempfile.TemporaryDirectory() as folder:
        project = Project(shutil.copytree(arguments.project, Path(folder, "project")))
        margin = project.settings.margin

        def current() -> Cases:
            return cases_of([project.folder / "annotations.json"], truth)

        def solved(matching: bool = True, **settings: object) -> Cases:
            project.solve(matching=matching, **{"duration": None, "instances": None, "margin": margin} | settings)
            return current()

        parts = {
            "the peer": peer,
            "our tracks, one a video (`--no-matching --instances 1`)": solved(False, instances=1),
            "+ further instances (`--no-matching`)": solved(False),
            "+ matching for who (`--duration whole`)": solved(duration="whole"),
            "+ matching for when (the default)": (default := solved()),
        }
        show("Class (peer)", by_class(default), by_class(peer))
        show("Class (`--duration whole`)", by_class(default), by_class(solved(duration="whole")))
        show("Part", {name: by_class(cases)["mean"] for name, cases in parts.items()})
        print(f"\nConfidence tells right tubes from wrong ones with an AUC of {separation(default):.3f}.")
        print(f"A confidence of 0.5 keeps at least {min(kept_right(default).values()):.0%} of a class's right tubes.")
        shares = (f"{label} {share:.0%}" for label, share in held_by_tracks(project, truth).items())
        print("Tracks hold these shares of the true boxes: " + ", ".join(shares))

        if several := [video for video, tubes in truth.items() if len(tubes) > 1]:
            rows = {"the peer": peer, "`--instances 1`": solved(instances=1), "the default": solved()}
            for title, without in [(f"{len(several)} with several tubes", truth.keys() - several), ("Others", several)]:
                show(title, {name: by_class(cases, without)["mean"] for name, cases in rows.items()})

        if arguments.pins:
            pinned = [video for path in arguments.pins for video in project.pin(path)]
            show("Unpinned videos, with pins (without)", by_class(solved(), pinned), by_class(default, pinned))
            show("With pins and no margin", {"mean": by_class(solved(margin=0), pinned)["mean"]})


if __name__ == "__main__":
    main()
