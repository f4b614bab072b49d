"""What classes tell about each other: long recordings, wrong labels, predict and search, and how that scales.

    python benchmarks/across_classes.py long CLIPS RECORDINGS LONG TRUTH...
    python benchmarks/across_classes.py labels CLIPS
    python benchmarks/across_classes.py predict CLIPS FOREIGN TRUTH...
    python benchmarks/across_classes.py search CLIPS
    python benchmarks/across_classes.py scale 300 3000

CLIPS is a solved project of UCF101 clips, whose names tell their footage (`_g07_`), and TRUTH are their truth.json.
RECORDINGS is a project of the folder LONG, which has videos/, labels.csv, rough.csv, and a truth.json with the keys
CLASS/VIDEO. FOREIGN is a project of other classes. The projects are only read, and lend their HDF5 files, so that
nothing is decoded.
"""

import argparse
import csv
import os
import re
import shutil
import subprocess
import sys
import time
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory

import numpy as np

from tubegraph import Project
from tubegraph.core.results import Annotation
from tubegraph.core.tube import Tube
from tubegraph.evaluation.metrics import Case, rank_tubes, top_overlaps
from tubegraph.evaluation.truth import read_truth
from tubegraph.methods import registry
from tubegraph.storage.catalog import open_catalog

sys.path.append(str(Path(__file__).parents[1] / "tests"))

import staged

Truth = Mapping[str, Sequence[Tube]]
# The command line, with the staged method. It draws no picture of stand-in files.
STAGED_COMMAND = """import staged, tubegraph.cli, tubegraph.methods.registry as methods
methods.register("staged", staged.Staged); tubegraph.cli.main()"""


def class_of(video: str) -> str:
    return video.split("/")[0]


def footage_of(video: str) -> tuple[str, ...]:
    return class_of(video), *re.findall(r"_g(\d+)_", video)


def borrowing(folder: Path, *lenders: Project) -> Project:
    """An empty project with the first lender's settings, and the HDF5 files of all."""
    project = Project(folder, workers=1)
    project.configure(**{name: it for name, it in asdict(lenders[0].settings).items() if name != "classes"})
    for lender in lenders:
        shutil.copytree(lender.folder / "records", folder / "records", dirs_exist_ok=True)
    return project


def linked(folder: Path, lender: Project, videos: Iterable[str]) -> Path:
    """A folder with links to these videos."""
    with open_catalog(lender.folder) as catalog:
        entries = catalog.entries()
    for video in videos:
        (folder / video).parent.mkdir(parents=True, exist_ok=True)
        (folder / video).symlink_to(entries[video].path)
    return folder


def videos_of(project: Project) -> list[str]:
    return sorted({video for own in project.classes().values() for video in own})


def cases(found: Mapping[str, Annotation], truth: Truth, by_label: bool = False) -> list[list[Case]]:
    """For each class. With `by_label`, the truth's keys are CLASS/VIDEO, and only that class's tubes count."""
    classes: dict[str, list[Case]] = {}
    for key, true in truth.items():
        label, _, video = key.partition("/")
        own = found[video if by_label else key].instances
        tubes = [(it.confidence, it.tube) for it in own if it.label == label or not by_label]
        classes.setdefault(label, []).append(Case(tubes, true))
    return list(classes.values())


def mean_ap(classes: Iterable[Sequence[Case]]) -> float:
    return 100 * fmean(rank_tubes(own, 0.2).average_precision for own in classes)


def long(scratch: Path, clips: Project, recordings: Project, folder: Path, truth: Truth) -> None:
    true = read_truth(folder / "truth.json")
    # A clip is in a recording if that has a tube of the same class and length, whose box ends as far across.
    marks = {_mark(key, tube) for key, tubes in true.items() for tube in tubes}
    used = [video for video, tubes in truth.items() if all(_mark(video, tube) in marks for tube in tubes)]
    alone = borrowing(scratch / "alone", clips)
    alone.annotate(linked(scratch / "used", clips, used))
    base = mean_ap(cases(alone.annotations(), {video: truth[video] for video in used}))
    print(f"{len(used)} clips alone: map@0.2 {base:.1f}")
    third = sorted(clips.classes())[::3]
    unused = [video for video in videos_of(clips) if class_of(video) in third and video not in used]
    singles = linked(scratch / "singles", clips, unused)
    for name in ("labels.csv", "rough.csv"):
        project = borrowing(scratch / name, clips, recordings)
        for more in ("", f" and {len(unused)} other clips of {len(third)} classes"):
            project.annotate(singles) if more else project.annotate(folder / "videos", folder / name)
            found = project.annotations()
            score, flagged = mean_ap(cases(found, true, by_label=True)), sum(it.flagged for it in found.values())
            print(f"{name}{more}: map@0.2 {score:.1f}, {score / base:.2f} of that; {flagged} flagged", flush=True)


def _mark(key: str, tube: Tube) -> tuple[str, int, int]:
    return class_of(key), len(tube), round(float(tube.boxes[0, 2] / tube.boxes[-1, 2]) * 100)


def labels(scratch: Path, clips: Project, seeds: int) -> None:
    videos, names = videos_of(clips), sorted(clips.classes())
    folder, project = linked(scratch / "videos", clips, videos), borrowing(scratch / "project", clips)
    for seed in range(seeds):
        random = np.random.default_rng(seed)
        chosen = random.choice(videos, round(len(videos) / 10), replace=False).tolist()
        wrong = {video: random.choice([name for name in names if name != class_of(video)]) for video in chosen}
        with (scratch / "labels.csv").open("w", newline="") as file:
            csv.writer(file).writerows([("video", "label"), *((it, wrong.get(it, class_of(it))) for it in videos)])
        project.annotate(folder, scratch / "labels.csv")
        found = project.annotations()
        print(
            f"{len(wrong)} wrong: {sum(found[it].flagged for it in wrong)} flagged,",
            f"{sum(found[it].suggested == class_of(it) for it in wrong)} with the right class;",
            f"{sum(found[it].flagged for it in videos if it not in wrong)} of {len(videos) - len(wrong)} others",
            flush=True,
        )


def predict(scratch: Path, clips: Project, foreign: Project, truth: Truth, seed: int) -> None:
    """Half of each class's footage is the project, and the rest is the test. Then they change places."""
    videos, found, random = videos_of(clips), {}, np.random.default_rng(seed)
    groups = sorted(sorted(set(map(footage_of, videos))), key=lambda group: (group[0], random.random()))
    others = linked(scratch / "foreign", foreign, videos_of(foreign))
    for half in (0, 1):
        project = borrowing(scratch / f"project{half}", clips, foreign)
        own = [video for video in videos if footage_of(video) in groups[half::2]]
        project.annotate(linked(scratch / f"own{half}", clips, own))
        # The project has dropped none of the HDF5 files that it borrowed.
        test = project.predict(linked(scratch / f"test{half}", clips, {*videos} - {*own})).annotations
        found |= test
        strangers = project.predict(others).annotations.values()
        print(
            f"{sum(it.labels[:1] == (class_of(video),) for video, it in test.items())} of {len(test)} named;",
            f"no tube in {sum(not it.instances for it in strangers)} of {len(strangers)} foreign clips",
            flush=True,
        )
    for name, annotations in (("predict", found), ("annotate", clips.annotations())):
        print(f"{name}: iou {100 * fmean(top_overlaps(own).mean() for own in cases(annotations, truth)):.1f}")


def search(clips: Project, every: int) -> None:
    """From the middle of each video's first tube."""
    hits = []
    for video, found in list(clips.annotations().items())[::every]:
        if found.instances:
            rows = clips.search(video, float(np.median(found.instances[0].tube.frames)) / float(found.info.rate))
            others = [row["video"] for row in rows if footage_of(row["video"]) != footage_of(video)]
            hits.append(sum(class_of(other) == class_of(video) for other in others[:5]) / 5)
    print(f"{len(hits)} searches: {100 * fmean(hits):.1f}% of the first five from other footage show the same action")


def scale(scratch: Path, sizes: Collection[int]) -> None:
    """Processor seconds of whole commands. Classes have 30 clips, with signatures as long as those of `people`."""
    registry.register("staged", staged.Staged)
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    for size in sizes:
        project = Project(scratch / f"project{size}", workers=1)
        videos = {f"C{number // 30}/{number}.mp4": [f"C{number // 30} Watch"] for number in range(size)}
        folder = staged.stage(project, scratch / f"videos{size}", videos, 1809)
        one = staged.stage(project, scratch / f"one{size}", {"C0/new.mp4": ["C0 Watch"]}, 1809)
        work = "--workers", "1"
        jobs = {"linking": ["add", folder, *work], "adding one": ["add", one, *work]}
        for name, job in (jobs | {"search": ["search", "C0/0.mp4", "--at", "1", "--limit", "20"]}).items():
            if name == "search":
                shutil.rmtree(folder)
                shutil.rmtree(one)
            before, start = sum(os.times()[2:4]), time.monotonic()
            command = [sys.executable, "-c", STAGED_COMMAND, *job, "--project", project.folder]
            subprocess.run(command, env=environment, check=True, stdout=subprocess.DEVNULL)
            used = sum(os.times()[2:4]) - before
            print(f"{size} videos, {name}: {used:.1f} s ({time.monotonic() - start:.1f} s on the clock)", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("job", choices=["long", "labels", "predict", "search", "scale"])
    parser.add_argument("arguments", nargs="+")
    parser.add_argument("--seeds", type=int, default=3, help="of wrong labels, or of splits")
    parser.add_argument("--every", type=int, default=1, help="search from every Nth video")
    given = parser.parse_args()
    paths = list(map(Path, given.arguments))
    truth = {video: own for path in paths if path.suffix == ".json" for video, own in read_truth(path).items()}
    with TemporaryDirectory() as temporary:
        scratch, clips = Path(temporary), Project(paths[0])
        match given.job:
            case "long":
                long(scratch, clips, Project(paths[1]), paths[2], truth)
            case "labels":
                labels(scratch, clips, given.seeds)
            case "predict":
                for seed in range(given.seeds):
                    predict(scratch / str(seed), clips, Project(paths[1]), truth, seed)
            case "search":
                search(clips, given.every)
            case "scale":
                scale(scratch, list(map(int, given.arguments)))


if __name__ == "__main__":
    main()
