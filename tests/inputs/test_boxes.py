"""Every kind of input, made from one real clip, through the detector to annotations.json."""

import json
from types import SimpleNamespace

import numpy as np
import pytest
from clips import write_clip
from input_kinds import COUNT, HEIGHT, READABLE, UNREADABLE, WIDTH, real_clip, real_frames

from tubegraph import Project
from tubegraph.core.geometry import iou

pytestmark = pytest.mark.model


@pytest.fixture(scope="module")
def run(data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("kinds")
    videos, frames = folder / "videos", real_frames(data)
    (videos / "golf").mkdir(parents=True)
    made = {kind: make(videos / "golf" / kind, frames) for kind, make in READABLE.items()}
    bad = {kind: make(videos / "golf" / kind, frames) for kind, (make, _) in UNREADABLE.items()}
    write_clip(videos / "golf" / "cut.mp4", frames + [frame[:, ::-1, ::-1] // 2 + 100 for frame in frames])
    write_clip(videos / "golf" / "nobody.mp4", [np.full_like(frames[0], 128)] * 3)
    project = Project(folder / "project", workers=1)
    report = project.annotate(videos)
    truth = json.loads((data / "jhmdb" / "truth.json").read_bytes())[f"golf/{real_clip(data).name}"]
    return SimpleNamespace(
        made=made,
        bad=bad,
        project=project,
        report=report,
        true_boxes=np.array(truth["tubes"][0])[:COUNT, 1:],
        videos=json.loads((project.folder / "annotations.json").read_bytes())["videos"],
    )


def boxes_on_the_original(run, kind):
    """Frame numbers, and the first tube's boxes on them in pixels of the clip that the kind was made from."""
    made = run.made[kind]
    rows = np.array(run.videos[f"golf/{made.path.name}"]["tubes"][0]["boxes"])
    rows = rows[rows[:, 0] < made.sound]
    left, top, width, height = made.place
    return rows[:, 0].astype(int), (rows[:, 1:] - [left, top] * 2) * ([WIDTH / width, HEIGHT / height] * 2)


@pytest.mark.parametrize("kind", READABLE)
def test_boxes_land_on_the_actor_as_in_the_clean_twin(kind, run):
    made = run.made[kind]
    video = run.videos[f"golf/{made.path.name}"]
    assert (video["width"], video["height"]) == made.size
    assert video["frames"] in made.frames
    frames, boxes = boxes_on_the_original(run, kind)
    _, twin = boxes_on_the_original(run, "clean")
    assert frames.tolist() == list(range(made.sound))
    assert iou(boxes, run.true_boxes[frames]).mean() > 0.7
    assert iou(boxes, twin[frames]).mean() > 0.85


def test_bad_files_are_listed_and_stop_nothing(run):
    assert run.report.skipped.keys() == {f"golf/{path.name}" for path in run.bad.values()}
    for kind, path in run.bad.items():
        assert UNREADABLE[kind][1] in run.report.skipped[f"golf/{path.name}"]
    assert run.project.status().skipped == run.report.skipped


def test_what_was_wrong_with_a_usable_file_is_reported(run):
    for made in run.made.values():
        warnings = [warning for warning in run.report.warnings if f"golf/{made.path.name}:" in warning]
        assert [made.warning in warning for warning in warnings] == ([True] if made.warning else [])


def test_no_tube_crosses_a_cut(run):
    tubes = run.project.record("golf/cut.mp4").proposals.tubes
    assert {tube.first >= COUNT for tube in tubes} == {False, True}
    assert all(tube.last < COUNT or tube.first >= COUNT for tube in tubes)


def test_a_video_without_anybody_gets_no_tube(run):
    assert run.videos["golf/nobody.mp4"]["tubes"] == []
