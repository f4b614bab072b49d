"""The four tables and the ROC figure of Sultani and Shah, on our subsets of their data sets.

    python benchmarks/paper_tables.py DATA PROJECTS [--sets ucfsports jhmdb ucf24] [--ucf24-per-class N] [--workers N]

DATA holds sets as SET/videos/Class/clip with SET/truth.json, and ucfsports/split.json. What is computed stays in
PROJECTS and is reused: PROJECTS/SET is a project of the default method, and PROJECTS/paper holds the rest.
The figure is written to PROJECTS/roc.png.
"""

import argparse
import json
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import paper_baselines as baselines
import paper_classifier as classifier
from paper_cosegmentation import Clip, cosegment
from paper_studies import Study, study

from tubegraph import Project
from tubegraph.core.annotations import read_annotations
from tubegraph.core.arrays import Floats
from tubegraph.core.geometry import around
from tubegraph.core.records import Record
from tubegraph.core.settings import Settings
from tubegraph.core.tube import Tube
from tubegraph.evaluation.truth import read_truth
from tubegraph.graphstore.linking import update_classes
from tubegraph.graphstore.store import open_store
from tubegraph.ingest.video import Video
from tubegraph.methods.paper.matching import PaperMatcher
from tubegraph.methods.paper.method import PaperMethod
from tubegraph.solver.classes import ClassSolver

MARGINS = {"ucfsports": 0.05, "jhmdb": 0.0, "ucf24": 0.15}
# Published figures are for UCF Sports, sub-JHMDB and THUMOS'13, in this order.
PUBLISHED = {
    "Videos": (150, 316, 3207),
    "Proposals per video": (1866, 328, 2300),
    "MABO, all": (62.4, 57.8, 46.7),
    "MABO, top 100": (56.0, 55.3, 35.3),
    "MABO, top 1": (18.5, 31.3, 21.0),
    "Paper method": (85.3, 90.5, 41.7),
    "Ω alone": (25.8, None, None),
    "Negative mining": (25.9, 87.3, 14.4),
    "CRANE": (61.2, 86.1, 14.2),
    "Co-segmentation": (76.2, None, None),
}
PUBLISHED_STAGES = {
    "Diving": (64.2, 64.2, 100, 100),
    "GolfSwing": (5.5, 55.5, 55.5, 88.8),
    "Kicking": (20, 50, 55, 65),
    "Lifting": (0, 0, 50, 100),
    "RidingHorse": (33.3, 25, 25, 100),
    "Run": (20, 20, 33.3, 80),
    "SkateBoarding": (50, 41.6, 41.6, 91.6),
    "SwingBench": (10, 15, 70, 95),
    "Mean": (25.8, 36.8, 49.4, 85.2),
}
PUBLISHED_BATCHES = (23.85, 27.86, 29.14, 26.55, 27.42)
STAGES = {"+ shape": ("shape",), "+ global": ("shape", "global_similarity")}
NEGATIVES_PER_VIDEO = 5  # The baselines' negatives are the top tubes of each video of another class.
KEY_FRAMES, KEY_FRAME_WIDTH = 5, 160

Studies = Mapping[str, Study]
Picks = Mapping[str, Tube]  # A video without a pick counts as wrong.


class PartialMatcher(PaperMatcher):
    def __init__(self, used: Sequence[str]) -> None:
        self._used = used

    def compare(self, a: Record, b: Record) -> dict[str, Floats]:
        values = super().compare(a, b)
        return values | {
            "weight": self.parameters.weight_scale * values["eta"] * sum(values[term] for term in self._used)
        }


def by_class(videos: Iterable[str]) -> dict[str, list[str]]:
    classes = defaultdict(list)
    for video in sorted(videos):
        classes[video.split("/")[0]].append(video)
    return classes


@dataclass(frozen=True)
class DataSet:
    studies: Studies
    margin: float

    def choices(self, videos: Iterable[str], matcher: PaperMatcher) -> dict[str, int]:
        """The place of each video's most confident proposal, by the product's own graph and solver."""
        settings, places = Settings(method="paper"), {}
        load = {video: each.record for video, each in self.studies.items()}.__getitem__
        with tempfile.TemporaryDirectory() as folder, open_store(None, Path(folder), "tables", matcher.terms) as store:
            for label, members in by_class(videos).items():
                update_classes(store, {label: {video: load(video).fingerprint for video in members}}, load, matcher)
                solver = ClassSolver(store.read_class(label), load, {}, settings, PaperMethod(settings, Path(folder)))
                for video, verdict in solver.solve().verdicts.items():
                    if verdict.instances and verdict.instances[0].proposal is not None:
                        places[video] = verdict.instances[0].proposal
        return places

    def grown(self, video: str, tube: Tube) -> Tube:
        info = self.studies[video].record.info
        return tube.grown(self.margin, info.width, info.height)

    def tubes(self, places: Mapping[str, int]) -> Picks:
        return {v: self.grown(v, self.studies[v].record.proposals.tubes[place]) for v, place in places.items()}

    def overlaps(self, picks: Picks, videos: Iterable[str]) -> Floats:
        return np.array([max(map(picks[v].overlap, self.studies[v].true)) if v in picks else 0 for v in videos])

    def score(self, picks: Picks, threshold: float | None, videos: Iterable[str] | None = None) -> float:
        """Localisation at the threshold, or else mean overlap, in percent and as a mean over classes."""
        found = [self.overlaps(picks, members) for members in by_class(videos or self.studies).values()]
        return 100 * float(np.mean([np.mean(each if threshold is None else each >= threshold) for each in found]))

    def proposing(self) -> list[str]:
        return [video for video, each in self.studies.items() if each.record.proposals.tubes]

    def words(self, video: str) -> Floats:
        return baselines.bag_of_words(self.studies[video].record.proposals.descriptors)

    def against_negatives(self) -> dict[str, Picks]:
        mined: dict[str, int] = {}
        least_penalised: dict[str, int] = {}
        for members in by_class(self.proposing()).values():
            negatives = np.vstack([self.words(v)[:NEGATIVES_PER_VIDEO] for v in self.studies if v not in members])
            distances = baselines.l1_distances([self.words(video) for video in members], negatives)
            mined.update(zip(members, baselines.negative_mining(distances), strict=True))
            least_penalised.update(zip(members, baselines.crane(distances), strict=True))
        return {"Negative mining": self.tubes(mined), "CRANE": self.tubes(least_penalised)}

    def cosegmented(self) -> Picks:
        picks = {}
        for members in by_class(self.proposing()).values():
            tubes = cosegment([clip_of(self.studies[video]) for video in members])
            picks |= {video: self.grown(video, tube) for video, tube in zip(members, tubes, strict=True)}
        return picks


def clip_of(studied: Study) -> Clip:
    info = studied.record.info
    wanted = np.linspace(0, info.frames - 1, KEY_FRAMES).astype(int)
    size = KEY_FRAME_WIDTH, KEY_FRAME_WIDTH * info.height // info.width
    pictures = {frame.index: frame.rgb(*size) for frame in Video(studied.path) if frame.index in wanted}
    return Clip(studied.record.proposals, pictures, (info.width, info.height))


def centre_box(studied: Study) -> Tube:
    info = studied.record.info
    size = np.array([info.width, info.height])
    return Tube(np.arange(info.frames), np.tile(around(size / 2, size * (0.35, 0.7)), (info.frames, 1)))


def default_method(videos: Path, folder: Path, margin: float, workers: int | None) -> Picks:
    if not (folder / "annotations.json").exists():
        Project(folder, workers=workers, progress=True).annotate(videos, margin=margin)
    annotations = read_annotations(folder / "annotations.json")
    return {video: each.instances[0].tube for video, each in annotations.items() if each.instances}


def print_table(title: str, header: Sequence[str], rows: Mapping[str, Sequence[str]]) -> None:
    print(f"\n{title}\n\n| | {' | '.join(header)} |\n|{'---|' * (len(header) + 1)}")
    for name, cells in rows.items():
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


def beside(ours: str, row: str, name: str) -> str:
    published = PUBLISHED[row][list(MARGINS).index(name)] if row in PUBLISHED else None
    return ours if published is None else f"{ours} ({published})"


def proposal_table(sets: Mapping[str, DataSet]) -> None:
    rows = defaultdict(list)
    for name, data in sets.items():
        classes = [np.vstack([data.studies[v].best_overlaps for v in vs]) for vs in by_class(data.studies).values()]
        mabo = 100 * np.mean([each.mean(axis=0) for each in classes], axis=0)
        candidates = np.mean([each.candidates for each in data.studies.values()])
        cells = [str(len(data.studies)), f"{candidates:.0f}", *(f"{value:.1f}" for value in mabo)]
        for row, cell in zip(PUBLISHED, cells, strict=False):
            rows[row].append(beside(cell, row, name))
    print_table("Table 1. Proposals", list(sets), rows)


def localisation_table(sets: Mapping[str, DataSet], picks: Mapping[str, Mapping[str, Picks]]) -> None:
    rows = {row: ["–"] * len(sets) for methods in picks.values() for row in methods}
    for column, (name, data) in enumerate(sets.items()):
        for row, tubes in picks[name].items():
            loose, strict, mean = (f"{data.score(tubes, threshold):.1f}" for threshold in (0.2, 0.5, None))
            rows[row][column] = f"{beside(loose, row, name)} / {strict} / {mean}"
    print_table("Table 2. loc@0.2 / loc@0.5 / mean overlap", list(sets), rows)


def stage_table(data: DataSet, picks: Mapping[str, Picks]) -> None:
    partial_picks = {name: data.tubes(data.choices(data.studies, PartialMatcher(on))) for name, on in STAGES.items()}
    stages = {"Ω alone": picks["Ω alone"], **partial_picks, "+ fine grain": picks["Paper method"]}
    rows = {}
    for label, videos in (by_class(data.studies) | {"Mean": list(data.studies)}).items():
        figures = zip(stages.values(), PUBLISHED_STAGES[label], strict=True)
        rows[label] = [f"{data.score(tubes, 0.2, videos):.1f} ({published})" for tubes, published in figures]
    rows["Mean overlap"] = [f"{data.score(tubes, None):.1f}" for tubes in stages.values()]
    print_table("Table 3. What each term adds to loc@0.2 on ucfsports", list(stages), rows)


def batch_table(data: DataSet, picks: Mapping[str, Picks]) -> None:
    """The paper has four batches of 25 skateboarding videos. Here every class is cut into quarters."""
    quarters = [np.array_split(members, 4) for members in by_class(data.studies).values()]
    batches = [[str(video) for parts in quarters for video in parts[number]] for number in range(4)]
    rows = {}
    for matched, published in enumerate(PUBLISHED_BATCHES):
        shown = batches[: matched or 4]
        videos = [video for batch in shown for video in batch]
        tubes = {0: picks["Ω alone"], 4: picks["Paper method"]}.get(matched)
        tubes = tubes or data.tubes(data.choices(videos, PaperMatcher()))
        cells = [f"{data.score(tubes, None, batch):.1f}" for batch in shown] + [""] * (4 - len(shown))
        mean = f"{data.score(tubes, None, videos):.1f} ({published})"
        rows[f"Matching {matched}/4 of the videos" if matched else "Ω alone"] = [*cells, mean]
    print_table("Table 4. Mean overlap in each quarter of ucf24's classes", ["1st", "2nd", "3rd", "4th", "Mean"], rows)


def roc_figure(data: DataSet, split: Mapping[str, list[str]], path: Path) -> None:
    """Only the training videos are annotated, and matched among themselves."""
    label_of = {video: label for label, videos in by_class(data.studies).items() for video in videos}
    places = data.choices(split["train"], PaperMatcher())
    trainings = {
        "automatic tubes": [(label_of[video], data.words(video)[[place]]) for video, place in places.items()],
        "true tubes": [(label_of[v], baselines.bag_of_words(data.studies[v].true_descriptors)) for v in split["train"]],
    }
    test = [(label_of[video], data.words(video)) for video in split["test"]]
    curves = {name: classifier.roc_curves(train, test) for name, train in trainings.items()}
    classifier.plot_curves(path, curves)
    rows = {name: [f"{np.mean([curve.area for curve in each.values()]):.3f}"] for name, each in curves.items()}
    print_table(f"Classifiers on ucfsports ({path.name})", ["Mean area under the ROC curve"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("projects", type=Path)
    parser.add_argument("--sets", nargs="+", choices=MARGINS, default=list(MARGINS))
    parser.add_argument("--ucf24-per-class", type=int, help="use only the first N videos of each class; 4 or more")
    parser.add_argument("--workers", type=int)
    arguments = parser.parse_args()
    method = PaperMethod(Settings(method="paper"), arguments.projects / "paper")
    method.prepare()

    sets = {}
    # A forked worker would hang in OpenCV, whose threads have just learnt the codebook.
    with ProcessPoolExecutor(arguments.workers, get_context("spawn")) as pool:
        for name in arguments.sets:
            truth = read_truth(arguments.data / name / "truth.json")
            most = arguments.ucf24_per_class if name == "ucf24" else None
            truth = {video: truth[video] for videos in by_class(truth).values() for video in videos[:most]}
            paths = [arguments.data / name / "videos" / video for video in truth]
            studies = pool.map(partial(study, method, MARGINS[name]), paths, truth.values())
            sets[name] = DataSet(dict(zip(truth, studies, strict=True)), MARGINS[name])
    print("Our sets are subsets. Published figures, in brackets, are for the whole sets and are not comparable.")
    proposal_table(sets)

    picks = {}
    for name, data in sets.items():
        videos, project = arguments.data / name / "videos", arguments.projects / name
        picks[name] = {
            "Paper method": data.tubes(data.choices(data.studies, PaperMatcher())),
            "Ω alone": data.tubes(dict.fromkeys(data.proposing(), 0)),
            **data.against_negatives(),
            **({"Co-segmentation": data.cosegmented()} if name == "ucfsports" else {}),
            "Fixed centre box": {video: centre_box(each) for video, each in data.studies.items()},
            "Default method": default_method(videos, project, data.margin, arguments.workers),
        }
    localisation_table(sets, picks)
    if "ucfsports" in sets:
        stage_table(sets["ucfsports"], picks["ucfsports"])
        split = json.loads((arguments.data / "ucfsports" / "split.json").read_bytes())
        roc_figure(sets["ucfsports"], split, arguments.projects / "roc.png")
    if "ucf24" in sets:
        batch_table(sets["ucf24"], picks["ucf24"])


if __name__ == "__main__":
    main()
