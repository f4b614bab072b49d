"""Classes compete for shots and actors, doubt each other's labels, and label new videos."""

import json
import re
import shutil
from unittest.mock import patch

import numpy as np
import pytest
from clips import moving_figure, write_clip
from PIL import Image
from projects import pin, written
from staged import SHOT, Staged, stage

from tubegraph import Project
from tubegraph.core.annotations import read_annotations
from tubegraph.core.errors import UsageError
from tubegraph.methods import registry

CLASSES = "Dive", "Run", "Walk"
CLIPS = {f"{label}/{number}.mp4": [label] for label in CLASSES for number in range(6)}
LONG = ["Cook", "Run", "Walk", "Dive", "Run", "Walk"]
EDGES = """MATCH (v:Video)-[r:RESEMBLES]->(w:Video) RETURN v.id AS a, w.id AS b, r
ORDER BY a, b, r.first_frame, r.other_first"""


@pytest.fixture(autouse=True)
def staged(quickly):
    with patch.dict(registry._MAKERS, staged=Staged):
        yield


@pytest.fixture
def annotate(tmp_path):
    """Adds staged videos. Without `rows` of a label list, their folders are their classes."""

    def run(videos, *rows, name="project", solve=True):
        project, key = Project(tmp_path / name, workers=1), f"{name}-{len(list(tmp_path.iterdir()))}"
        folder, listed = stage(project, tmp_path / key, videos), tmp_path / f"{key}.csv"
        listed.write_text("\n".join(["video,label,start,end", *(row + "," * (3 - row.count(",")) for row in rows)]))
        report = (project.annotate if solve else project.add)(folder, listed if rows else None)
        assert not report.skipped
        return project

    return run


def found(project, video):
    """The class, shot and actor of each tube."""
    instances = project.annotations()[video].instances
    return sorted((it.label, it.tube.first // SHOT, int(it.tube.boxes[0, 0] // 60)) for it in instances)


def assert_graph_has_the_tubes(project):
    rows = project.query(
        "MATCH (i:Instance) RETURN i.video, i.label, i.rank, i.first_frame, i.last_frame, i.confidence"
    )
    assert sorted(tuple(row.values()) for row in rows) == sorted(
        (video, label, rank, it.tube.first, it.tube.last, it.confidence)
        for label in project.classes()
        for video, verdict in project.verdicts(label).items()
        for rank, it in enumerate(verdict.instances, 1)
    )


@pytest.mark.parametrize("store", ["embedded", pytest.param("neo4j", marks=pytest.mark.neo4j)])
def test_each_shot_goes_to_its_class_or_to_none_and_cypher_knows_the_closest(annotate, store, request, cli):
    annotate(CLIPS, solve=False)
    project = annotate({"long.mp4": LONG}, "long.mp4,Run", "long.mp4,Walk")
    if store == "neo4j":
        edges = project.query(EDGES)
        project.rebuild(graph=request.getfixturevalue("neo4j_address"))
        assert project.query(EDGES) == edges
    assert found(project, "long.mp4") == [("Run", 1, 0), ("Run", 4, 0), ("Walk", 2, 0), ("Walk", 5, 0)]
    assert not any(each.flagged for each in project.annotations().values())
    assert_graph_has_the_tubes(project)
    rows = project.query("closest-class", video="long.mp4")
    closest = {(row["label"], row["instance"]): row["resembles"] for row in reversed(rows)}
    assert closest == {(label, rank): label for label in ("Run", "Walk") for rank in (1, 2)} and len(rows) > 4
    assert "only in frames 100-199, 400-499" in cli("explain", "long.mp4")[1]
    project.solve(instances=1)
    assert [label for label, *_ in found(project, "long.mp4")] == ["Run", "Walk"]
    assert_graph_has_the_tubes(project)
    project.remove("long.mp4")
    assert {row["b"] for row in project.query(EDGES)} <= CLIPS.keys()


def test_recordings_alone_tell_their_classes_apart(annotate):
    names, random = ["A", "B", "C", "D", "E"], np.random.default_rng(0)
    pairs = [(a, b) for a in names for b in names if a < b]
    videos = {f"{a}{b}.mp4": random.permutation([a, a, b, b, "Cook", "Cook"]).tolist() for a, b in pairs}
    project = annotate(videos, *(f"{video},{label}" for video in videos for label in video[:2]))
    for video, shots in videos.items():
        assert found(project, video) == sorted((label, n, 0) for n, label in enumerate(shots) if label != "Cook")


def test_classes_that_always_come_together_are_flagged_until_clips_tell_them_apart(annotate, cli):
    videos = {f"{number}.mp4": ["Run", "Cook", "Walk", "Cook"] for number in range(4)}
    project = annotate(videos, *(f"{video},{label}" for video in videos for label in ("Run", "Walk")))
    assert all(each.flagged for each in project.annotations().values())
    assert "tell its classes apart" in cli("explain", "0.mp4")[1]
    annotate({video: shots for video, shots in CLIPS.items() if shots != ["Dive"]})
    assert all(found(project, video) == [("Run", 0, 0), ("Walk", 2, 0)] for video in videos)
    assert not any(each.flagged for each in project.annotations().values())


def test_one_actor_gets_two_classes_only_with_evidence_for_both(annotate):
    annotate(CLIPS, solve=False)
    videos = {"two.mp4": ["Walk Run"], "both.mp4": ["Run+Walk"], "one.mp4": ["Run"]}
    project = annotate(videos, *(f"{video},{label}" for video in videos for label in ("Run", "Walk")))
    assert found(project, "two.mp4") == [("Run", 0, 1), ("Walk", 0, 0)]
    assert found(project, "both.mp4") == [("Run", 0, 0), ("Walk", 0, 0)]
    assert found(project, "one.mp4") == [("Run", 0, 0)]
    doubts = {(video, it.label) for video in videos for it in project.explain(video).classes if it.claim.doubt}
    assert doubts == {("one.mp4", "Walk")} and project.annotations()["one.mp4"].flagged


@pytest.mark.parametrize("matching", [True, False])
def test_each_rough_stretch_has_an_instance_and_none_lies_outside(annotate, matching):
    videos = {"long.mp4": LONG, "still.mp4": ["Run"], "short.mp4": ["Run"]}
    rows = "long.mp4,Run,3,9", "long.mp4,Run,15,21", "still.mp4,Run,0,1", "still.mp4,Run,2,3", "short.mp4,Run,9,10"
    project = annotate(videos, *rows)
    project.solve(matching=matching, instances=None if matching else 1)
    spans = {
        video: sorted((it.tube.first, it.tube.last) for it in each.instances)
        for video, each in project.annotations().items()
    }
    assert spans["still.mp4"] == [(0, 25), (50, 75)] and spans["short.mp4"] == []
    assert [(first // SHOT, last // SHOT) for first, last in spans["long.mp4"]] == [(1, 1), (4, 4)]
    assert [video for video, each in project.annotations().items() if each.flagged] == ["short.mp4"]
    assert_graph_has_the_tubes(project)


def test_a_wrong_label_is_flagged_with_the_better_class_until_the_user_speaks(annotate, cli):
    project = annotate(CLIPS | {"Run/odd.mp4": ["Dive"], "Walk/odd.mp4": ["Run"]})
    flagged = {video: each.suggested for video, each in project.annotations().items() if each.flagged}
    assert flagged == {"Run/odd.mp4": "Dive", "Walk/odd.mp4": "Run"}
    assert json.loads(written(project))["videos"]["Run/odd.mp4"]["suggested"] == "Dive"
    assert "fits the class Dive better" in cli("explain", "Run/odd.mp4")[1]
    project.relabel("Run/odd.mp4", "Dive")
    pin(project, "Walk/odd.mp4")
    project.solve()
    assert not any(each.flagged or each.suggested for each in project.annotations().values())


def test_plain_clips_keep_their_tubes_and_only_classes_whose_claims_change_are_out_of_date(annotate):
    runs = {video: shots for video, shots in CLIPS.items() if shots == ["Run"]} | {"Run/odd.mp4": ["Dive"]}
    project = annotate(runs)
    alone = project.annotations()
    annotate({video: shots for video, shots in CLIPS.items() if shots == ["Walk"]})
    annotate({video: shots for video, shots in CLIPS.items() if shots == ["Dive"]}, solve=False)
    assert project.status().out_of_date == ["Dive", "Run"] == project.solve().solved
    assert all(project.annotations()[video].instances == alone[video].instances for video in runs)
    annotate({"Walk/more.mp4": ["Walk"]}, solve=False)
    assert project.status().out_of_date == ["Walk"]


def test_the_order_of_adding_and_the_loss_of_the_index_change_nothing(annotate):
    long = {"long.mp4": LONG}, "long.mp4,Run", "long.mp4,Walk"
    annotate(CLIPS)
    project = annotate(*long)
    annotate(*long, name="other")
    annotate(dict(list(CLIPS.items())[::2]) | {"Run/gone.mp4": ["Run"]}, name="other").remove("Run/gone.mp4")
    other = annotate(dict(list(CLIPS.items())[1::2]), name="other")
    assert written(other) == written(project) and other.query(EDGES) == project.query(EDGES)
    rows, index = project.search("long.mp4", 5), project.folder / "shots.npz"
    index.write_bytes(index.read_bytes()[:999])
    assert project.search("long.mp4", 5) == rows
    index.unlink()
    assert not project.solve().solved and index.exists()


def test_predict_labels_the_shots_that_fit_and_leaves_the_project_alone(annotate, tmp_path, cli):
    project = annotate(CLIPS)
    new = stage(
        project, tmp_path / "new", {"Run/0.mp4": ["Walk"], "long.mp4": LONG, "cook.mp4": ["Cook"], "nobody.mp4": [""]}
    )
    write_clip(new / "filmed.mp4", moving_figure(SHOT, 320, 240))
    (new / "bad.mp4").write_text("no video")
    before = {path: path.read_bytes() for path in project.folder.rglob("*.*") if "graph" not in path.name}
    status, out, errors = cli("predict", new, "--out", tmp_path / "found.json")
    assert status == 3 and "Skipped bad.mp4" in errors and "No class fits 2 videos" in out
    assert {path: path.read_bytes() for path in project.folder.rglob("*.*") if "graph" not in path.name} == before
    tubes = {
        video: sorted((it.label, it.tube.first // SHOT) for it in each.instances)
        for video, each in read_annotations(tmp_path / "found.json").items()
    }
    assert tubes.pop("long.mp4") == sorted((label, n) for n, label in enumerate(LONG) if label != "Cook")
    assert tubes == {"Run/0.mp4": [("Walk", 0)], "filmed.mp4": [("Run", 0)], "cook.mp4": [], "nobody.mp4": []}
    assert cli("predict", new, "--out", project.folder / "annotations.json")[0] == 2


def test_search_finds_the_moments_action_in_other_videos(annotate, tmp_path, cli):
    annotate(CLIPS, solve=False)
    project = annotate({"long.mp4": LONG}, "long.mp4,Run", "long.mp4,Walk")
    rows = project.search("long.mp4", 13)
    assert [row["label"] for row in rows[:6]] == ["Dive"] * 6 and len(rows) == len(CLIPS)
    assert [row["similarity"] for row in rows] == sorted((row["similarity"] for row in rows), reverse=True)
    in_long = {
        row["first_frame"]: row["label"] for row in project.search("Run/0.mp4", 0, 30) if row["video"] == "long.mp4"
    }
    assert in_long == {0: None, 100: "Run", 200: "Walk", 300: None, 400: "Run", 500: "Walk"}
    for at in (-1, 24.1, float("nan")):
        with pytest.raises(UsageError, match="has no moment at"):
            project.search("long.mp4", at)

    for seed in range(2):
        write_clip(tmp_path / "filmed" / "Run" / f"filmed{seed}.mp4", moving_figure(SHOT, 320, 240, seed))
    project.annotate(tmp_path / "filmed")
    for folder in tmp_path.glob("project-*/"):
        shutil.rmtree(folder)
    status, out, _ = cli("search", "filmed0.mp4", "--at", 1, "--format", "json")
    assert status == 0 and len(json.loads(out)) == 20 and json.loads(out)[0]["video"] == "Run/filmed1.mp4"
    assert list(json.loads(out)[0]) == ["video", "label", "first_frame", "last_frame", "similarity"]
    assert Image.open(project.folder / "search.png").width > 1500


def test_help_gives_the_limit_that_search_keeps(annotate, cli):
    project = annotate(dict(list(CLIPS.items())[::6]), solve=False)
    most = int(re.search(r"at most\s+(\d+)", cli("search", "--help")[1])[1])
    assert project.search("Run/0.mp4", 0, most)
    status, _, errors = cli("search", "Run/0.mp4", "--at", 0, "--limit", most + 1)
    assert status == 2 and f"1 to {most} moments" in errors


def test_a_method_without_signatures_refuses_clearly(small, videos):
    with pytest.raises(UsageError, match="does not compare classes"):
        small.search("a.mp4", 0)
    with pytest.raises(UsageError, match="does not compare classes"):
        small.predict(videos)
