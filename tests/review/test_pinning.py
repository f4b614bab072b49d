import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from clips import moving_figure, write_clip
from hypothesis import given
from hypothesis import strategies as st
from projects import command

from tubegraph.core.errors import TubegraphError, UsageError
from tubegraph.core.pinfile import read_entries, write_entries
from tubegraph.core.pins import Pin, PinnedTube, revision_of
from tubegraph.core.tube import Tube
from tubegraph.exchange.options import ExportOptions
from tubegraph.storage.pins import replace_pin

A, B = "Walk/a.mp4", "Walk/b.mp4"
BOX = [10.123456, 20, 50.5, 90]


def rows(*frames):
    return [[frame, *BOX] for frame in frames]


def tube(*frames):
    return Tube.from_rows(rows(*frames))


def pin(project, videos):
    file = project.folder.parent / "corrections.json"
    file.write_text(json.dumps({"format": 1, "videos": {video: {"tubes": tubes} for video, tubes in videos.items()}}))
    return project.pin(file)


def tubes_of(project, video):
    return [each["boxes"] for each in read_entries(project.folder / "annotations.json")[video]["tubes"]]


def add_again(project):
    return project.annotate(project.folder / "videos")


@pytest.mark.parametrize(
    ("given", "meant"),
    [
        ({"boxes": rows(3, 4, 5, 9, 10), "confidence": 0.2}, PinnedTube(tube(3, 4, 5, 9, 10))),
        (rows(5, 4, 3), PinnedTube(tube(3, 4, 5))),
        ({"boxes": rows(2, 5, 8)}, PinnedTube(tube(*range(2, 9)))),
        ({"exact": rows(2, 5, 8)}, PinnedTube(tube(2, 5, 8))),
        ({"exact": rows(7)}, PinnedTube(tube(7))),
        ({"keyframes": rows(3, 4), "span": [1, 6]}, PinnedTube(tube(*range(1, 7)))),
        ({"person": [7.0, *BOX], "span": [7, 7], "label": "Walk"}, PinnedTube(tube(7))),
        ({"span": [0, 29], "label": "person"}, PinnedTube(span=(0, 29))),
    ],
)
def test_each_kind_of_correction_is_understood_and_stored_without_doubt(project, given, meant):
    assert pin(project, {A: [given], B: []}) == [A, B]
    [stored], rejection = (project.pins()[video].tubes for video in (A, B))
    assert (stored.tube, stored.person, stored.label, rejection) == (meant.tube, meant.person, None, ())
    assert stored.tube or stored.span == meant.span
    stored = (project.folder / "pins.json").read_text()
    assert '"boxes"' not in stored
    project.pin(shutil.copy(project.folder / "pins.json", project.folder / "again.json"))
    assert (project.folder / "pins.json").read_text() == stored


def test_keyframes_are_interpolated(project):
    pin(project, {A: [{"keyframes": [[0, 0, 0, 10, 10], [4, 8, 4, 30, 10]]}]})
    assert project.pins()[A].tubes[0].tube.rows()[1] == [1, 2, 1, 15, 10]


def test_one_box_is_the_whole_tube_of_a_video_of_one_frame():
    assert Pin.from_json({"tubes": [rows(0)]}, single_frame=True).tubes == (PinnedTube(tube(0)),)


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        (rows(29, 30), "frame 30 is outside the video, whose frames are 0 to 29"),
        (rows(-1, 0), "frame -1 is outside"),
        (rows(1.5), "frame 1.5 is outside"),
        (rows(0, 10**12), "is outside"),
        (rows(3, 4, 4), "two boxes on frame 4"),
        ([[3, 50, 20, 10, 90]], "frame 3 is empty or inverted"),
        ([[3, 10, 20, float("nan"), 90]], "NaN"),
        ([[3, 10, 20, 170, 90]], "outside the 160×120 picture"),
        ([[3, 0.1, 0.2, 0.5, 0.9]], "give pixels"),
        ([[3, 10, 20, "50", 90]], "not five finite numbers"),
        ([3, *BOX], "not five finite numbers"),
        ({"boxes": []}, "one or more"),
        ({"span": [9, 2]}, "before it starts"),
        ({"span": [2, 30]}, "frame 30 is outside"),
        ({"exact": rows(3, 4), "span": [0, 9]}, "contradicts"),
        ({"person": [3, *BOX], "spam": [0, 9]}, 'unknown key "spam"'),
        ({"exact": rows(3), "keyframes": rows(3)}, "keep one"),
        ({"span": [2, 9], "label": "Wave"}, "class is Walk"),
        ({}, "a tube needs"),
        ("all", '"all" is not a tube'),
        ({"span": [2]}, '"span" must be [first frame, last frame], not [2]'),
        ({"span": [2, "9"]}, 'the frame "9" is not a number'),
        ({"span": [2, 9], "label": 7}, '"label" must be text in quotes, not 7'),
        ({"exact": rows(3), "placed": 3}, '"placed" must be a list of frames, not 3'),
        ([[3, True, 20, 50, 90]], "not five finite numbers"),
        ([[3, 10, 20, 10, 90]], "frame 3 is empty or inverted"),
    ],
)
def test_a_faulty_pin_is_refused_by_name_and_nothing_changes(project, given, cause):
    pin(project, {A: [rows(1, 2)]})
    before = (project.folder / "pins.json").read_bytes()
    with pytest.raises(UsageError) as refusal:
        pin(project, {A: [], B: [given]})
    assert B in str(refusal.value)
    assert cause in str(refusal.value)
    assert (project.folder / "pins.json").read_bytes() == before


def test_unknown_and_repeated_videos_are_refused(project):
    with pytest.raises(UsageError, match="Walk/nobody"):
        pin(project, {A: [], "Walk/nobody.mp4": []})
    with pytest.raises(UsageError, match="2 entries for Walk/a"):
        pin(project, {A: [], "a.mp4": []})
    assert project.pins() == {}


def test_boxes_for_another_size_of_picture_are_refused(project, tmp_path):
    (tmp_path / "small.json").write_text(json.dumps({A: {"width": 120, "height": 90, "tubes": [rows(1, 2)]}}))
    with pytest.raises(UsageError, match="the video is 160×120"):
        project.pin(tmp_path / "small.json")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_of_true_tubes_is_taken_as_windows_saves_it(project, tmp_path, encoding):
    text = json.dumps({A: {"frames": 30, "tubes": [rows(1, 2)]}}, indent=1)
    (tmp_path / "truth.json").write_text(text, encoding, newline="\r\n")
    project.pin(tmp_path / "truth.json")
    assert project.pins()[A].tubes == (PinnedTube(tube(1, 2)),)


def test_annotations_and_an_editors_export_are_taken(project, tmp_path):
    found = {video: each.instances[0].tube for video, each in project.annotations().items()}
    project.export("mot", tmp_path / "mot", ExportOptions(media=False))
    assert project.pin(tmp_path / "mot") == sorted(found)
    assert all(each.tubes[0].tube.overlap(found[video]) > 0.99 for video, each in project.pins().items())
    project.pin(project.folder / "annotations.json")
    assert {video: each.tubes[0].tube for video, each in project.pins().items()} == found


def test_a_pinned_tube_comes_out_as_given_until_it_is_unpinned(project):
    automatic, given = tubes_of(project, A), rows(3, 4, 5, 9, 10)
    pin(project, {A: [given], B: []})
    for step in (project.solve, lambda: project.solve(margin=0.2), project.rebuild, lambda: add_again(project)):
        step()
        assert (tubes_of(project, A), tubes_of(project, B)) == ([given], [])
    with pytest.raises(UsageError, match=r"Wave/d\.mp4 has no pin"):
        project.unpin(A, "d.mp4")
    assert project.unpin("a.mp4", B) == [A, B]
    project.solve()
    assert Tube.from_rows(tubes_of(project, A)[0]).overlap(Tube.from_rows(automatic[0])) > 0.1


def test_pins_follow_their_videos_except_a_rejection_that_leaves_its_class(project, caplog):
    videos = project.folder / "videos"
    pin(project, {A: [rows(1, 2)], B: [], "Wave/d.mp4": [], "Wave/e.mp4": []})
    (videos / A).rename(videos / "Walk/renamed.mp4")
    (videos / "Wave").rename(videos / "Waving")
    (videos / B).rename(videos / "Waving/b.mp4")
    add_again(project)
    assert sorted(project.pins()) == ["Walk/renamed.mp4", "Waving/d.mp4", "Waving/e.mp4"]
    assert tubes_of(project, "Walk/renamed.mp4") == [rows(1, 2)]
    assert "The pin of Waving/b.mp4 is kept but not used" in caplog.text


def test_a_pin_that_a_replaced_video_no_longer_fits_is_kept_aside(project, caplog):
    pin(project, {A: [rows(28, 29)], B: [rows(1, 2)]})
    before = (project.folder / "pins.json").read_bytes()
    write_clip(project.folder / "videos" / A, moving_figure(20))
    write_clip(project.folder / "videos" / B, moving_figure(20, 200, 150))
    add_again(project)
    assert project.pins() == {}
    assert "other footage" in caplog.text
    assert "200×150" in caplog.text
    assert (project.folder / "pins.json").read_bytes() == before


def test_a_video_of_two_classes_needs_a_label_on_each_tube(project, tmp_path):
    (tmp_path / "labels.csv").write_text(f"video,label\n{A},Walk\n{A},Wave\n")
    project.add(project.folder / "videos", tmp_path / "labels.csv")
    with pytest.raises(UsageError, match="Walk or Wave"):
        pin(project, {A: [rows(1, 2)]})
    pin(project, {A: [{"exact": rows(1, 2), "label": "Wave"}]})
    assert project.pins()[A].tubes == (PinnedTube(tube(1, 2), label="Wave"),)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [("90.0]\n", "90.0],\n", "line 1[0-9]"), ('"exact"', '"exakt"', "Walk/a.mp4.*exakt"), (B, A, "twice")],
)
def test_a_broken_pins_file_is_reported_and_never_overwritten(project, old, new, cause):
    pin(project, {A: [rows(1, 2)], B: []})
    path = project.folder / "pins.json"
    broken = path.read_text().replace(old, new)
    path.write_text(broken)
    for step in (project.solve, lambda: pin(project, {"Wave/d.mp4": []}), lambda: project.unpin(B)):
        with pytest.raises(TubegraphError, match=f"pins.json.*{cause}"):
            step()
    assert path.read_text() == broken


def test_edits_by_hand_are_checked_and_notes_survive(project):
    path = project.folder / "pins.json"
    write_entries(path, {A: {"note": "ask again", "tubes": [{"span": [0, 99]}]}})
    with pytest.raises(TubegraphError, match=r"Walk/a\.mp4: frame 99"):
        project.solve()
    pin(project, {A: [{"span": [0, 9]}], B: []})
    assert read_entries(path)[A]["note"] == "ask again"


def test_pins_saved_at_the_same_time_are_all_kept(project):
    videos = sorted(project.annotations())
    with ThreadPoolExecutor(len(videos)) as pool:
        list(pool.map(lambda video: replace_pin(project.folder, video, {"tubes": []}, revision_of(None)), videos))
    assert sorted(project.pins()) == videos


def test_the_command_line_says_what_comes_next(project, tmp_path):
    def run(*arguments):
        return command(*arguments, "--project", project.folder)

    (tmp_path / "fix.json").write_text(json.dumps({"videos": {A: {"tubes": []}}}))
    assert "Pinned Walk/a.mp4. Run `tubegraph solve`" in run("pin", tmp_path / "fix.json").stdout
    missing = run("pin", tmp_path / "absent.json")
    assert (missing.returncode, missing.stderr.count("\n")) == (2, 1)
    assert run("unpin", A).returncode == 0
    assert project.pins() == {}


def test_the_pins_of_real_videos_are_whole_tubes(data):
    for entry in read_entries(data / "ucf24" / "pins.json").values():
        assert [each.tube.rows() for each in Pin.from_json(entry).tubes] == [each["boxes"] for each in entry["tubes"]]


JSON = st.recursive(
    st.none() | st.booleans() | st.integers(-2, 40) | st.floats(allow_nan=False) | st.text('a"], [é', max_size=5),
    lambda inner: (
        st.lists(inner, max_size=5)
        | st.dictionaries(st.sampled_from(["boxes", "exact", "person", "span", "label", "placed"]), inner, max_size=3)
    ),
)


@given(JSON)
def test_any_json_is_stored_as_it_is_and_understood_or_refused(tmp_path_factory, value):
    path = Path(tmp_path_factory.getbasetemp(), "any.json")
    write_entries(path, {A: {"tubes": [value]}})
    assert read_entries(path) == {A: {"tubes": [value]}}
    try:
        understood = Pin.from_json({"tubes": [value]})
    except UsageError as refusal:
        assert "\n" not in str(refusal)
    else:
        assert Pin.from_json(understood.to_json()) == understood
