"""What all exports share: the choice of tubes, the split, names, keyframes and the folder."""

import itertools
import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from annotated import Library, annotation, swaying
from hypothesis import example, given
from hypothesis import strategies as st

from tubegraph.core import geometry
from tubegraph.core.errors import TubegraphError, UsageError
from tubegraph.core.records import VideoInfo
from tubegraph.core.tube import Tube
from tubegraph.exchange.keyframes import keyframes
from tubegraph.exchange.output_folder import building
from tubegraph.exchange.split import set_aside
from tubegraph.exchange.video_names import VideoFinder, export_names

TUBE = swaying(range(10))
MIXED = {
    "A/both.mp4": annotation("A", TUBE, TUBE),
    "A/weak.mp4": annotation("A", TUBE, confidences=[0.2]),
    "A/empty.mp4": annotation("A"),
    "A/seen, ok.mp4": annotation("A", TUBE, reviewed=True),
    "B/other.mp4": annotation("B", TUBE),
}


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def coco(out):
    return json.loads((out / "annotations" / "instances_train.json").read_bytes())


def test_says_what_it_left_out_and_renamed(tmp_path):
    report = Library(tmp_path, MIXED).export("coco", tmp_path, classes=["A"], min_confidence=0.7, media=False)
    assert report.left_out == {
        "A/both.mp4": "the weaker tubes of videos",
        "A/weak.mp4": "videos whose tubes are all below the least confidence",
        "A/empty.mp4": "videos in which no tube was found",
        "B/other.mp4": "videos of other classes",
    }
    assert report.renamed == {"A/seen, ok.mp4": "A_seen_ok"}
    assert all(remark in (tmp_path / "README.md").read_text() for remark in report.remarks())
    assert "B/other.mp4\t\t\tvideos of other classes" in (tmp_path / "videos.tsv").read_text()
    assert len(coco(tmp_path)["annotations"]) == 2 * len(TUBE)


def test_reviewed_only_and_editors_get_empty_videos(tmp_path):
    Library(tmp_path, MIXED).export("coco", tmp_path / "coco", reviewed=True, media=False)
    assert [video["name"] for video in coco(tmp_path / "coco")["videos"]] == ["A/seen, ok.mp4"]
    assert not Library(tmp_path, MIXED).export("cvat", tmp_path / "cvat", media=False).left_out


@pytest.mark.parametrize("format", ["ava", "ucf24", "mot", "coco", "yolo"])
def test_trainers_get_no_video_without_a_tube_but_for_a_stated_no_action(tmp_path, format):
    videos = {
        "other class only.mp4": replace(annotation("B", TUBE), labels=("A", "B")),
        "unfound.mp4": annotation("A"),
        "flagged.mp4": annotation("A", flagged=True),
        "weak.mp4": annotation("A", TUBE, confidences=[0.1]),
        "rejected.mp4": annotation("A", reviewed=True),
        "found.mp4": annotation("A", TUBE),
    }
    report = Library(tmp_path, videos).export(format, tmp_path, classes=["A"], min_confidence=0.5, media=False)
    assert videos.keys() - report.left_out.keys() == {"rejected.mp4", "found.mp4"}
    assert report.summary == "1 tube(s) in 2 video(s)"
    assert "Left out videos in which no tube was found: 3." in report.remarks()


def test_a_new_class_does_not_renumber_the_others(tmp_path):
    Library(tmp_path, {"B/other.mp4": MIXED["B/other.mp4"]}).export("coco", tmp_path, media=False)
    Library(tmp_path, MIXED).export("coco", tmp_path, media=False)
    assert coco(tmp_path)["categories"] == [{"id": 1, "name": "B"}, {"id": 2, "name": "A"}]


@pytest.mark.parametrize(
    ("format", "options", "cause"),
    [
        ("voc", {}, "no format 'voc'"),
        ("coco", {"classes": ["C"]}, "no class 'C'"),
        ("coco", {"classes": ["B"], "reviewed": True}, "Nothing is left"),
        ("coco", {"classes": ["B"], "test_share": 0.5}, "only one piece of footage"),
        ("coco", {"test_share": 20}, "below 1"),
        ("coco", {"min_confidence": float("nan")}, "from 0 to 1"),
        ("cvat", {"test_share": 0.2}, "--test-share has no meaning for cvat"),
        ("mot", {"every": 5}, "--every has no meaning for mot"),
    ],
)
def test_refusals_write_nothing(tmp_path, format, options, cause):
    with pytest.raises(TubegraphError, match=cause):
        Library(tmp_path, MIXED).export(format, tmp_path / "out", **options)
    assert not list(tmp_path.iterdir())


def test_replaces_its_own_export_whole(library, tmp_path):
    library.export("mot", tmp_path / "out", media=False)
    (tmp_path / "out" / ".DS_Store").touch()
    library.export("cvat", tmp_path / "out", media=False)
    assert not (tmp_path / "out" / "train").exists()
    assert [path.name for path in tmp_path.iterdir()] == ["out"]


@pytest.mark.parametrize(
    ("exported", "name", "cause"),
    [
        (False, "notes.txt", "notes.txt, which was not written by Tubegraph"),
        (True, "labels/no_turned.xml", "labels/no_turned.xml, which has changed"),
    ],
)
def test_keeps_a_users_files(library, tmp_path, exported, name, cause):
    if exported:
        library.export("cvat", tmp_path, media=False)
    (tmp_path / name).write_text("my work")
    before = contents(tmp_path)
    with pytest.raises(UsageError, match=cause):
        library.export("cvat", tmp_path, media=False)
    assert contents(tmp_path) == before


def write_in(out, files):
    with building(out) as folder:
        add_to(folder, files)


def add_to(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def texts(folder):
    return {path.as_posix(): data.decode() for path, data in contents(folder).items() if "tubegraph" not in path.name}


FIRST, SECOND = {"labels/val/a.txt": "0.25", "old/b.jpg": "picture"}, {"labels/val/a.txt": "0.75", "new/c.txt": ""}
ADDED = {"notes.txt": "mine", "runs/best.pt": "weights", "old/mine.jpg": "mine", "labels/my.cache": "mine"}


def test_a_copy_is_replaced_unless_it_was_edited(tmp_path):
    write_in(tmp_path / "out", FIRST)
    for name in ("copy", "edited"):
        shutil.copytree(tmp_path / "out", tmp_path / name, copy_function=shutil.copy)
    write_in(tmp_path / "copy", SECOND)
    assert texts(tmp_path / "copy") == SECOND
    add_to(tmp_path / "edited", {"labels/val/a.txt": "0.26"})
    with pytest.raises(UsageError, match=r"a\.txt, which has changed"):
        write_in(tmp_path / "edited", SECOND)


def test_a_copy_of_pictures_without_digests_is_replaced(tmp_path):
    add_to(tmp_path, {"a.png": "picture", ".tubegraph-files": '{"classes": [], "files": {"a.png": [7, 1]}}'})
    write_in(tmp_path, SECOND)
    assert texts(tmp_path) == SECOND


def test_what_was_added_stays_but_a_trainers_index_goes(tmp_path):
    write_in(tmp_path, FIRST)
    add_to(tmp_path, ADDED | {"labels/val.cache": "of the old boxes", "old/._b.jpg": ""})
    (tmp_path / ".git" / "refs").mkdir(parents=True)
    (tmp_path / "link").symlink_to("runs")
    for _ in range(2):
        write_in(tmp_path, SECOND)
        assert texts(tmp_path) == SECOND | ADDED
    assert (tmp_path / ".git" / "refs").is_dir() and (tmp_path / "link").is_symlink()
    with pytest.raises(UsageError, match=r"notes\.txt, which was not written"):
        write_in(tmp_path, {"notes.txt": "ours"})
    assert texts(tmp_path) == SECOND | ADDED


@pytest.mark.parametrize("renames", range(7))
def test_a_kill_at_any_step_of_the_swap_loses_nothing(tmp_path, monkeypatch, renames):
    """The state before each rename is copied, which is what a kill would leave."""
    write_in(tmp_path / "live" / "out", FIRST)
    add_to(tmp_path / "live" / "out", ADDED)
    rename, count = Path.rename, itertools.count()

    def watched(path, target):
        if next(count) == renames:
            shutil.copytree(tmp_path / "live", tmp_path / "killed")
        return rename(path, target)

    monkeypatch.setattr(Path, "rename", watched)
    write_in(tmp_path / "live" / "out", SECOND)
    write_in(tmp_path / "killed" / "out", SECOND)
    assert texts(tmp_path / "killed") == {f"out/{name}": text for name, text in (SECOND | ADDED).items()}


def test_keeps_a_file_that_arrives_during_the_export_and_refuses_a_second_run(tmp_path):
    out = tmp_path / "out"
    with pytest.raises(UsageError, match="late"), building(out) as folder:
        (folder / "half").touch()
        with pytest.raises(TubegraphError, match="Another run"), building(out):
            pass
        assert (folder / "half").exists()
        out.mkdir()
        (out / "late").touch()
    assert [path.name for path in tmp_path.rglob("*")] == ["out", "late"]


def test_clears_what_a_killed_run_left(library, tmp_path):
    (tmp_path / ".out.building" / "new" / "stale").mkdir(parents=True)
    library.export("cvat", tmp_path / "out", media=False)
    assert not list(tmp_path.rglob("stale")) and not (tmp_path / ".out.building").exists()


@pytest.mark.parametrize(
    ("video", "frames", "cause"), [("no/gone.mp4", 24, "no/gone.mp4: "), ("Jump & <run>/plain.avi", 30, "has changed")]
)
def test_a_failed_export_leaves_the_earlier_one(library, tmp_path, video, frames, cause):
    library.export("mot", tmp_path / "out", media=False)
    before = contents(tmp_path)
    broken = library.annotations | {video: annotation("no", TUBE, info=VideoInfo(frames, 96, 64))}
    with pytest.raises(TubegraphError, match=cause):
        replace(library, annotations=broken).export("mot", tmp_path / "out")
    assert contents(tmp_path) == before


def test_one_long_video_shares_its_encoding(library, tmp_path):
    library.export("mot", tmp_path / "all")
    library.export("mot", tmp_path / "one", classes=["no"])
    alone, among = (contents(tmp_path / out / "train" / "no_turned" / "img1") for out in ("one", "all"))
    assert alone == among and len(alone) == 24


@given(st.lists(st.tuples(st.sampled_from("ABC"), st.integers(0, 11)), min_size=1, max_size=40), st.floats(0.05, 0.9))
def test_split_keeps_footage_on_one_side_and_every_class_in_training(videos, share):
    labels = {str(number): [label] for number, (label, _) in enumerate(videos)}
    looks = {str(number): np.eye(12)[footage] for number, (_, footage) in enumerate(videos)}
    test = set_aside(labels, looks, share)
    train = labels.keys() - test
    assert {videos[int(video)][1] for video in test}.isdisjoint(videos[int(video)][1] for video in train)
    assert {labels[video][0] for video in train} == {label for label, _ in videos}


def test_split_meets_the_share_in_each_class_and_follows_chains():
    labels = {f"{label}/{number}": [label] for label, size in (("A", 600), ("B", 10)) for number in range(size)}
    looks = dict(zip(labels, np.eye(len(labels)), strict=True))
    for step in range(6):  # Each is like the next, but the ends are at right angles.
        looks[f"B/{step}"] = np.cos(step * 0.3) * np.eye(610)[600] + np.sin(step * 0.3) * np.eye(610)[601]
    test = set_aside(labels, looks, 0.2)
    assert sum(video.startswith("A") for video in test) == 120
    assert len({video for video in test if video.startswith("B")} & {"B/6", "B/7", "B/8", "B/9"}) == 2
    assert len(test) == 122


PARTS = st.text("aAé_ ,%跳-1", min_size=1, max_size=3)


@given(st.sets(st.builds("{}{}{}".format, PARTS, st.sampled_from("/_"), PARTS.map("{}.mp4".format)), max_size=12))
@example({"1/_,.mp4", "_/-.mp4"})
def test_names_are_harmless_unique_and_lead_back(videos):
    names, finder = export_names(videos), VideoFinder(videos)
    assert len({name.casefold() for name in names.values()}) == len(videos)
    for video, name in names.items():
        assert not set(name) & set(" ,%/.")
        assert finder.find([name]) == finder.find([video]) == video


def test_an_old_name_that_has_become_ambiguous_is_refused():
    with pytest.raises(TubegraphError, match=r"could be A/x\.avi or A/x\.mp4"):
        VideoFinder(["A/x.avi", "A/x.mp4"]).find(["A_x.mp4"])


@given(st.integers(1, 200), st.integers(0, 99), st.sampled_from([0, 0.02, 0.05, 0.3]))
def test_keyframes_keep_their_bound(length, seed, error):
    walk = np.random.default_rng(seed).normal(size=(length, 4)).cumsum(axis=0) / 2
    tube = Tube(np.arange(length) + 3, walk + np.array([0, 0, 60, 90]))
    keep = keyframes(tube, error)
    drawn = Tube(tube.frames[keep], tube.boxes[keep]).at(tube.frames)
    assert keep[0] and keep[-1] and geometry.iou(drawn, tube.boxes).min() >= 1 - error - 1e-6


def test_straight_paths_need_only_their_corners():
    path = Tube.from_rows([[0, 0, 0, 50, 50], [40, 100, 0, 150, 50], [90, 0, 0, 50, 50]]).spanning(0, 90)
    assert keyframes(path, 0.05).sum() <= 5
    assert keyframes(path.spanning(0, 40), 0).sum() == 2
