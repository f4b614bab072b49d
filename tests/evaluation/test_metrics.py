import json
import subprocess
import sys

import numpy as np
import pytest
from annotated import annotation

from tubegraph.core.annotations import write_annotations
from tubegraph.core.errors import TubegraphError
from tubegraph.core.records import VideoInfo
from tubegraph.core.tube import Tube
from tubegraph.evaluation.metrics import Case, best_overlaps, figures
from tubegraph.evaluation.report import OWN_MEAN, evaluate
from tubegraph.evaluation.truth import read_labelled_truth, read_truth


def still(first, last, left=0):
    return Tube.from_rows([[frame, left, 0, left + 10, 10] for frame in range(first, last + 1)])


def test_figures_worked_by_hand():
    cases = [
        Case([(0.5, still(0, 9)), (0.9, still(0, 9))], [still(0, 9)]),  # a hit, and a duplicate
        Case([(0.8, still(0, 2))], [still(0, 9)]),  # an overlap of 0.3
        Case([(0.7, still(0, 9, 50))], [still(0, 9), still(0, 9, 50)]),  # one of two
        Case([], [still(0, 9)]),
        Case([(0.95, still(0, 4))], []),  # a video without the action
    ]
    assert figures(cases) == pytest.approx(
        {
            "loc@0.2": 3 / 4,
            "loc@0.5": 2 / 4,
            "iou": 2.3 / 4,
            "map@0.2": 3 * (3 / 4) / 5,
            "map@0.5": 2 * (1 / 2) / 5,
            "f1@0.5": 2 * 2 / (5 + 5),
            "box_f1": 2 * 23 / (38 + 50),
            "frame_map@0.5": 23 * (23 / 28) / 50,
        }
    )
    assert best_overlaps([still(0, 2), still(0, 4)], [still(0, 9), still(20, 21)]) == [0.5, 0]


def test_classes_missing_videos_and_labels(tmp_path):
    annotations = {"x.mp4": annotation("$a^$", still(0, 9)), "y.mp4": annotation("_b", still(0, 9))}
    truth = {"x.mp4": [("$a^$", still(0, 9)), ("stand", still(0, 9, 50))], "_b/gone.mp4": [(None, still(0, 9))]}
    result = evaluate(annotations, truth, lambda video: [still(0, 4)])
    assert [(row["class"], row["map@0.5"], row["mabo"]) for row in result.rows()] == [
        ("$a^$", 100, 50),
        ("_b", 0, 0),
        (OWN_MEAN, 100, 50),
        ("mean", 50, 25),
    ]
    assert len(result.notes) == 3
    result.plot(tmp_path / "plot.svg")
    assert all(label in (tmp_path / "plot.svg").read_text() for label in ("$a^$", "_b", "mean"))
    assert evaluate(annotations, {"x.mp4": [("person", still(0, 9))]}, lambda video: []).mean["loc@0.5"] == 100
    with pytest.raises(TubegraphError, match=r"ids look like A/x\.mp4, the project's like x\.mp4"):
        evaluate(annotations, {"A/x.mp4": []}, lambda video: [])


@pytest.mark.parametrize(
    "text",
    [
        "{",
        "[]",
        '{"a": 3}',
        '{"a": {"tubes": [[]]}}',
        '{"a": {"tubes": [[[0, 1, 2]]]}}',
        '{"a": {"tubes": [[[0, 1, 2, 3, NaN]]]}}',
        '{"a": {"tubes": [[[0, 50, 60, 20, 30]]]}}',
        '{"a": {"tubes": [[[0.5, 1, 2, 3, 4]]]}}',
        '{"a": {"tubes": [[[0, 1, 2, 3, 4], [0, 1, 2, 3, 4]]]}}',
    ],
)
def test_bad_truth_is_refused_by_name(tmp_path, text):
    (tmp_path / "truth.json").write_text(text)
    with pytest.raises(TubegraphError, match=r"truth\.json"):
        read_truth(tmp_path / "truth.json")


def test_annotations_serve_as_truth(tmp_path):
    write_annotations(tmp_path / "annotations.json", {"A/é.mp4": annotation("A", still(2, 5))}.items())
    assert read_truth(tmp_path / "annotations.json") == {"A/é.mp4": [still(2, 5)]}


def disturbed(tube, random):
    first, last = np.sort(np.clip(random.integers(-15, 16, 2) + tube.frames[[0, -1]], 0, None))
    moved = tube.spanning(first, last)
    return Tube(moved.frames, (moved.boxes + np.tile(random.normal(0, 9, 2), 2)).round(1))


@pytest.mark.parametrize("name", ["ucf24", "jhmdb", "ucfsports"])
def test_agrees_with_the_independent_scorer(data, tmp_path, name):
    scorer, path = data.parent / "score.py", data / name / "truth.json"
    if not scorer.exists():
        pytest.skip("the independent scorer is not beside the data")
    truth, random, annotations = read_labelled_truth(path), np.random.default_rng(0), {}
    for video, tubes in truth.items():
        found = [disturbed(tube, random) for _, tube in tubes for _ in range(random.integers(3))]
        # One decimal makes many ties, whose order matters.
        confidences = sorted(random.random(len(found)).round(1).tolist(), reverse=True)
        if random.random() > 0.05:
            info = VideoInfo(2000, 720, 576)
            annotations[video] = annotation(video.split("/")[0], *found, info=info, confidences=confidences)
    write_annotations(tmp_path / "annotations.json", annotations.items())
    command = [sys.executable, scorer, tmp_path / "annotations.json", path, "--by-class", "--json"]
    theirs = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    ours = {row["class"]: row for row in evaluate(annotations, truth, lambda video: []).rows()}
    assert ours.pop(OWN_MEAN)["iou"] > ours["mean"]["iou"]
    assert {label: {figure: row[figure] for figure in theirs["mean"]} for label, row in ours.items()} == theirs
    assert 5 < theirs["mean"]["map@0.5"] < 80
