"""Checks the choices of the `people` method on classes that had no say in them.

    python benchmarks/held_out.py DATA/ucf24 CACHE --margin 0.15

Detections and motion are computed once and kept in CACHE, so that a trial on a class takes a second or two. Delete
CACHE after a change to the survey. For each class in turn, the other classes decide and that class is scored.
"""

import argparse
import pickle
from collections.abc import Iterable, Mapping
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from functools import partial
from itertools import combinations
from pathlib import Path
from pkgutil import resolve_name
from unittest.mock import patch

import cv2
import numpy as np
from accuracy import COLUMNS, show
from scipy.sparse import block_diag, csr_array

from tubegraph.core.arrays import Floats
from tubegraph.core.graph import ClassGraph
from tubegraph.core.overlap import overlaps
from tubegraph.core.records import Record
from tubegraph.core.settings import Settings
from tubegraph.core.tube import Tube
from tubegraph.evaluation.metrics import Case, figures
from tubegraph.evaluation.truth import read_truth
from tubegraph.ingest.footage import Footage
from tubegraph.ingest.video import Video
from tubegraph.methods.people import detector, gathering, survey
from tubegraph.methods.people.matching import PeopleMatcher
from tubegraph.methods.registry import method_for
from tubegraph.solver.classes import ClassSolver

Trial = Mapping[str, float]  # constants by their path below `tubegraph`, and the values to try
MODULES = (
    *(f"ingest.people.{name}" for name in ("paths", "linking", "shaping", "gathering")),
    *("graphstore.people_matcher", "solver.timing", "solver.instances"),
)
REFINEMENTS: dict[str, Trial] = {
    "keeping to a track's colours": {"ingest.people.linking.LOYALTY": 0.0},
    "following through flight": {"ingest.people.linking.FLIGHT_LIVELY": 1.0},
    "motion where only spectators are seen": {"ingest.people.linking.SPECTATOR": 0.0},
    "restoring shrunken boxes": {"ingest.people.shaping.RESTORING": 0.0},
    "larger boxes where unsure": {"ingest.people.shaping.DOUBT": 0.0},
    "sweeping fast boxes": {"ingest.people.shaping.SWEEP_SECONDS": 0.0},
}
WITHOUT: dict[str, Trial] = {
    **REFINEMENTS,
    "all of those together": {name: value for trial in REFINEMENTS.values() for name, value in trial.items()},
    "trimming brief actions": {"solver.timing.FEWEST_VIDEOS": np.inf},
    "further instances": {"solver.instances.LEAST_SURENESS": 2.0},
}
FACTOR = 1.3  # each constant is tried this much lower and higher
JUDGED_BY = [COLUMNS.index("iou"), COLUMNS.index("map@0.5")]


def surveyed(file: Path, cache: Path) -> tuple[Footage, list[survey.Stretch]]:
    footage, kept = Footage(Video(file)), cache / file.parent.name / f"{file.name}.pickle"
    if not kept.exists():
        settings = Settings()
        stretches = list(survey.survey(footage, detector.load(settings.detector, settings.precision), survey.USUAL))
        kept.parent.mkdir(parents=True, exist_ok=True)
        kept.write_bytes(pickle.dumps((stretches, footage.look, footage.video.info)))
    stretches, footage.look, footage.video.info = pickle.loads(kept.read_bytes())
    return footage, stretches


def complete_graph(label: str, records: Mapping[str, Record]) -> ClassGraph:
    """What a store would hold of a small class."""
    members = list(records.values())
    tubes = [tube for record in members for tube in record.proposals.tubes]
    starts = np.cumsum([0, *(len(record.proposals.tubes) for record in members)])
    similar = np.zeros((len(tubes), len(tubes)), np.float32)
    for a, b in combinations(np.flatnonzero(np.diff(starts)), 2):
        weights = PeopleMatcher().compare(members[a], members[b])["weight"]
        similar[starts[a] : starts[a + 1], starts[b] : starts[b + 1]] = weights.clip(0)
    within = block_diag([np.triu(overlaps(one.proposals.tubes, one.proposals.tubes), 1) for one in members])
    scores = np.hstack([record.proposals.scores for record in members]).astype(float)
    first, last = np.array([(tube.first, tube.last) for tube in tubes]).T
    return ClassGraph(
        label, list(records), starts, scores, first, last, csr_array(similar + similar.T), csr_array(within + within.T)
    )


def run(arguments: argparse.Namespace, truth: Mapping[str, list[Tube]], label: str, trials: Iterable[Trial]) -> Floats:
    """One class's `COLUMNS` under each trial."""
    cv2.setNumThreads(1)
    names = sorted(video for video in truth if video.split("/")[0] == label)
    surveys = {video: surveyed(arguments.data / "videos" / video, arguments.cache) for video in names}

    def linked() -> tuple[dict[str, Record], ClassGraph]:
        records = {
            video: Record(video, footage.video.info, footage.look, gathering.found_in(stretches, footage))
            for video, (footage, stretches) in surveys.items()
        }
        return records, complete_graph(label, records)

    usual, rows = linked(), []
    for trial in trials:
        with ExitStack() as changes:
            for name, value in trial.items():
                changes.enter_context(patch(f"tubegraph.{name}", value))
            records, graph = usual if all(name.startswith("solver") for name in trial) else linked()
            settings = Settings(margin=arguments.margin)
            solver = ClassSolver(graph, records.__getitem__, {}, settings, method_for(settings, Path()))
            verdicts = solver.solve().verdicts
        scored = figures([Case([(i.confidence, i.tube) for i in verdicts[v].instances], truth[v]) for v in names])
        rows.append([scored[column] for column in COLUMNS])
    return np.array(rows)


def constants() -> dict[str, float]:
    """The real numbers that the modules name. Whole numbers are counts and limits."""
    found = {}
    for module in MODULES:
        for name, value in vars(resolve_name(f"tubegraph.{module}")).items():
            if name.isupper() and isinstance(value, float) and name != "BEAT":
                found[f"{module}.{name}"] = value
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="a folder with videos/ and truth.json")
    parser.add_argument("cache", type=Path)
    parser.add_argument("--margin", type=float, default=0)
    parser.add_argument("--workers", type=int)
    arguments = parser.parse_args()
    truth, shipped = read_truth(arguments.data / "truth.json"), constants()
    labels = sorted({video.split("/")[0] for video in truth})
    moves = [{name: value * factor} for name, value in shipped.items() for factor in (1 / FACTOR, FACTOR)]

    with ProcessPoolExecutor(arguments.workers) as pool:
        each_class = partial(pool.map, partial(run, arguments, truth), labels)
        table = np.stack(list(each_class([[{}, *WITHOUT.values(), *moves]] * len(labels))))
        gains = (table - table[:, :1])[:, 1:, JUDGED_BY].mean(-1)
        # For each class, what each trial gains on all the others.
        elsewhere = gains.sum(0) - gains
        pairs = elsewhere[:, len(WITHOUT) :].reshape(len(labels), len(shipped), 2)
        picks = 2 * np.arange(len(shipped)) + pairs.argmax(-1)
        chosen = [
            [{name: value for move in moved for name, value in moves[move].items()} for moved in (own[better], own)]
            for own, better in zip(picks, pairs.max(-1) > 0, strict=True)
        ]
        retuned, forced = np.mean(list(each_class(chosen)), axis=0)

    print("| Choice | Kept by the other classes | iou gained | map@0.5 gained |\n|---|--:|--:|--:|")
    for number, choice in enumerate(WITHOUT):
        kept = elsewhere[:, number] < 0
        iou, precision = 100 * ((table[:, 0] - table[:, 1 + number]) * kept[:, None]).mean(0)[JUDGED_BY]
        print(f"| {choice} | {kept.sum()} of {len(labels)} times | {iou:+.1f} | {precision:+.1f} |")
    rows = {"as shipped": table[:, 0].mean(0), "tuned again": retuned, "every one moved": forced}
    show(f"{len(shipped)} constants", {name: dict(zip(COLUMNS, row, strict=True)) for name, row in rows.items()})
    print("\nWhat one move gains, in the mean of iou and map@0.5:")
    for name, (lower, higher) in zip(shipped, 100 * gains.mean(0)[len(WITHOUT) :].reshape(-1, 2), strict=True):
        print(f"  {name:48} lower {lower:+.1f}, higher {higher:+.1f}")


if __name__ == "__main__":
    main()
