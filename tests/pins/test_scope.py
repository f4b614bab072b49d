"""A pin belongs to the footage and the classes that it was made for."""

import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from pinned import FRAMES, HEIGHT, NOBODY, ROWS, SEEN, TUBE, WIDTH, A, B, C, annotate, exported, film, pin, tubes

from tubegraph.core.errors import TubegraphError, UsageError
from tubegraph.core.pinfile import read_entries, write_entries
from tubegraph.core.pins import revision_of
from tubegraph.exchange.options import ExportOptions
from tubegraph.storage.pins import bind_pins, replace_pin

BOTH = ["golf", "swing"]
RELEASED = {"labels": ["golf"], "frames": FRAMES, "size": [WIDTH, HEIGHT], "tubes": [{"exact": ROWS}]}


def stored(project):
    return read_entries(project.folder / "pins.json")


def edit(project, video, entry, label=None):
    replace_pin(project.folder, video, entry, revision_of(project.pins().get(video)), label)


@pytest.mark.parametrize("released", [False, True])
def test_a_pin_does_not_pass_to_another_clip_and_returns_with_its_own(project, released):
    if released:
        write_entries(project.folder / "pins.json", {A: RELEASED})
    else:
        pin(project, {A: [ROWS]})
    path = project.folder / "videos" / A
    original = path.read_bytes()
    project.remove(A)
    film(project, A, seed=99)
    annotate(project)
    assert tubes(project, A) == [("golf", False)] and not project.annotations()[A].reviewed
    path.write_bytes(original)
    annotate(project)
    assert [each.tube for each in project.annotations()[A].instances] == [TUBE]


def test_a_pin_without_a_fingerprint_holds_for_footage_of_its_length(project):
    write_entries(project.folder / "pins.json", {A: RELEASED, NOBODY: RELEASED, "gone.mp4": RELEASED})
    before = project.pins()
    bind_pins(project.folder)
    assert before[A].tubes == project.pins()[A].tubes and before[A].tubes[0].tube == TUBE
    assert NOBODY not in project.pins()
    assert stored(project) == {
        A: RELEASED | {"fingerprint": project.record(A).fingerprint},
        NOBODY: RELEASED,
        "gone.mp4": RELEASED,
    }


def test_the_pin_of_other_footage_is_neither_taken_in_nor_overwritten(project):
    pin(project, {A: [ROWS], B: []})
    first = stored(project)[A]
    with pytest.raises(UsageError, match="pinned on other footage"):
        pin(project, {B: first})
    project.remove(A)
    (project.folder / "videos" / B).replace(project.folder / "videos" / A)
    annotate(project)
    assert project.pins()[A].rejects("golf")
    assert stored(project)[f"{A} (earlier footage)"] == first


def test_a_pin_says_nothing_of_a_class_that_came_later(project):
    pin(project, {A: [ROWS], B: [], NOBODY: []})
    annotate(project, dict.fromkeys([A, B, NOBODY], BOTH))
    assert tubes(project, A) == [("golf", True), ("swing", False)]
    assert tubes(project, B) == [("swing", False)]
    swing = exported(project, "swing")
    assert (swing[A], swing[B]) == (SEEN, SEEN) and NOBODY not in swing
    assert exported(project, "golf") == exported(project, "golf", reviewed=True) == {A: 3, B: 0, NOBODY: 0}
    assert exported(project, reviewed=True) == {}
    assert NOBODY not in exported(project)


def test_a_pin_waits_while_its_video_is_in_another_class(project):
    pin(project, {A: [ROWS], B: []})
    annotate(project, {A: ["swing"], B: ["swing"]})
    assert tubes(project, A) == tubes(project, B) == [("swing", False)]
    pin(project, {A: []})
    annotate(project, {A: BOTH})
    assert (tubes(project, A), tubes(project, B)) == ([("golf", True)], [])


def test_a_class_that_ends_passes_on_tubes_but_no_rejection(project):
    pin(project, {A: [ROWS], B: []})
    annotate(project, dict.fromkeys([A, B, NOBODY], ("putt",)))
    assert (tubes(project, A), tubes(project, B)) == ([("putt", True)], [("putt", False)])


def test_a_renamed_folder_keeps_its_pins_though_the_list_keeps_the_class(project):
    pin(project, {A: [ROWS], B: []})
    (project.folder / "videos/golf").rename(project.folder / "videos/clips")
    annotate(project, {video.replace("golf", "clips"): ["golf"] for video in (A, B, NOBODY)})
    assert exported(project, reviewed=True) == {"clips/a.mp4": 3, "clips/b.mp4": 0}


def test_each_class_of_a_video_keeps_what_was_last_said_of_it(project):
    annotate(project, {A: BOTH})
    with pytest.raises(UsageError, match="labelled swing, but the pin's class is golf"):
        edit(project, A, {"tubes": [{"exact": ROWS, "label": "swing"}]}, "golf")
    with pytest.raises(TubegraphError, match="changed elsewhere"):
        replace_pin(project.folder, A, None, "stale", "golf")

    @settings(max_examples=15, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
    @given(st.lists(st.tuples(st.sampled_from(BOTH), st.none() | st.integers(0, 2), st.booleans()), max_size=6))
    def check(steps):
        edit(project, A, None)
        said = {}
        for label, count, by_file in steps:
            earlier = project.pins().get(A)
            if by_file and count is not None:
                pin(project, {A: {"labels": [label], "tubes": [ROWS] * count}})
            else:
                edit(project, A, None if count is None else {"tubes": [ROWS] * count}, label)
            now = project.pins().get(A)
            edit(project, A, earlier and earlier.to_json())
            assert project.pins().get(A) == earlier
            edit(project, A, now and now.to_json())
            said = {name: number for name, number in (said | {label: count}).items() if number is not None}
            assert ({name: len(now.tubes_of(name)) for name in now.labels} if now else {}) == said

    check()


def test_tubes_of_one_class_are_no_rejection_of_the_other(project):
    annotate(project, {A: BOTH, B: BOTH})
    golf = [{"exact": ROWS, "label": "golf"}]
    pin(project, {A: golf, B: {"labels": BOTH, "tubes": golf}})
    swing = exported(project, "swing")
    assert (swing[A], swing[B]) == (SEEN, 0)
    for video, labels in [(A, ["swnig"]), (A, []), (C, ["golf"]), (C, ["putt"])]:
        with pytest.raises(UsageError, match="but its class is"):
            pin(project, {video: {"labels": labels, "tubes": []}})


def test_a_span_with_nobody_in_it_is_not_background(project):
    pin(project, {A: [{"span": [SEEN + 3, FRAMES - 1]}], NOBODY: [{"span": [2, 9]}]})
    assert exported(project, "golf").get(A) != 0
    assert NOBODY not in exported(project, "golf")


def test_only_a_deleted_tube_rejects_in_a_copy_of_the_output(project, tmp_path, caplog):
    entries = json.loads((project.folder / "annotations.json").read_text())["videos"]
    entries[B]["tubes"] = []
    assert NOBODY not in pin(project, entries)
    assert f'{NOBODY} is not taken as "no action"' in caplog.text
    assert project.pins()[B].rejects("golf")
    project.export("cvat", tmp_path / "cvat", ExportOptions(media=False))
    assert {B, C} <= set(project.pin(tmp_path / "cvat"))
    assert NOBODY not in project.pins()
    with pytest.raises(UsageError, match="not taken"):
        pin(project, {NOBODY: entries[NOBODY]})
