"""The page in a browser. One module, so that all tests share the browser and the server."""

import json
from dataclasses import replace
from urllib.parse import quote_plus

import numpy as np
import pytest
from clips import backdrop, figure_boxes, moving_figure, write_clip
from tools import tool

from tubegraph import Project
from tubegraph.core import geometry
from tubegraph.core.tube import Tube
from tubegraph.review import views

expect = tool("playwright.sync_api").expect
pytestmark = pytest.mark.browser

A = "Walk/a.mp4"
FIGURE = Tube(np.arange(30), figure_boxes(30))
BYSTANDER = Tube.from_rows([[0, 2, 10, 26, 70]]).spanning(0, 29)
SIZE = np.array([160, 120])


def pinned(project, video=A):
    return [each.tube for each in project.pins()[video].tubes]


def pin(project, *tubes, video=A):
    file = project.folder / "fix.json"
    file.write_text(json.dumps({video: {"tubes": [{"exact": tube.rows()} for tube in tubes]}}))
    project.pin(file)


def edit(user, project, *tubes, frame=10):
    """Open the video with these tubes pinned."""
    pin(project, *tubes)
    user.open(A)
    user.go_to(frame)


def draw(user, box):
    user.drag("#stage", box[:2] / SIZE, box[2:] / SIZE)


def move(user, box, by):
    user.drag("#stage", geometry.centre(box) / SIZE, (geometry.centre(box) + by) / SIZE)


def reload(user):
    user.page.reload()
    user.settle()


@pytest.fixture
def pages_of_two(user, monkeypatch):
    monkeypatch.setattr(views, "PAGE", 2)
    order = user.cards()
    reload(user)
    return order


def test_the_whole_loop_by_keyboard(user, project):
    order, verdicts = user.cards(), project.verdicts("Walk")
    expect(user["#grid"]).to_contain_text("<img src=x> & é#1.mp4")
    expect(user["#grid img"].last).to_have_js_property("naturalWidth", 160)

    user.press("Enter")
    expect(user["#neighbours .card"].first).to_be_visible()
    user.press("a")
    assert pinned(project, order[0]) == [verdicts[order[0]].instances[0].tube]
    user.press("x")
    assert pinned(project, order[1]) == []
    expect(user["#name"]).to_have_text(order[2])
    expect(user["#reviewed"]).to_have_text("2 of 6 reviewed")
    user.press("z")
    assert order[1] not in project.pins()

    video = order[1]
    expect(user["#name"]).to_have_text(video)
    runner = verdicts[video].runners_up[0].tube
    user.press("1")
    assert pinned(project, video) == [runner]
    user.press("Home", "ArrowRight", "ArrowRight", "i", "Shift+ArrowRight", "o")
    trimmed = runner.spanning(runner.first + 2, runner.first + 12)
    assert pinned(project, video) == [trimmed]
    user.press("m", "ArrowUp", "Shift+ArrowLeft", "Enter")
    assert np.allclose(pinned(project, video)[0].boxes - trimmed.boxes, [0, -2, -2, -2], atol=0.11)
    user.press("d", "Enter")
    assert len(pinned(project, video)) == 2
    user.press("ArrowUp", "Delete")
    [kept] = pinned(project, video)
    assert kept.overlap(trimmed) < 0.5

    user.press("Escape")
    expect(user["#grid .badge.reviewed"]).to_have_count(2)
    project.configure(margin=0.3)
    user.solve()
    expect(user["#message"]).to_have_text("Solved Walk: 2 other videos changed.")
    expect(user["#grid .badge.changed"]).to_have_text(["Changed: looser boxes"] * 2)
    annotations = json.loads((project.folder / "annotations.json").read_bytes())["videos"]
    assert [tube["boxes"] for tube in annotations[video]["tubes"]] == [kept.rows()]
    user.press("Enter")
    expect(user[".box.before"]).to_be_visible()


def test_editing_with_the_pointer(user, project):
    edit(user, project)
    expect(user.page.get_by_role("button", name="Accept")).to_be_disabled()
    shown = user.page.evaluate("Array.from(picture.getContext('2d').getImageData(0, 0, 160, 120).data)")
    errors = [np.abs(np.reshape(shown, (120, 160, 4))[..., :3] - frame.rgb()).mean() for frame in project.open_video(A)]
    assert np.argmin(errors) == 10
    draw(user, FIGURE.boxes[10])
    assert pinned(project)[0].overlap(FIGURE) > 0.95, "one box follows the figure through the video"

    user.drag(".lane", (0.003, 0.5), (5.5 / 30, 0.5))
    user.drag(".lane", (0.997, 0.5), (20.5 / 30, 0.5))
    assert pinned(project)[0].frames.tolist() == list(range(5, 21))
    user.drag(".lane", (21 / 30 - 0.003, 0.5), (27.5 / 30, 0.5))
    [before] = pinned(project)
    assert before.overlap(FIGURE.spanning(5, 27)) > 0.95, "a longer span follows the figure too"

    user.go_to(20)
    move(user, FIGURE.boxes[20], [10, 0])
    shifts = (pinned(project)[0].boxes - before.boxes)[[0, 5, 10, 15, 22], 0]
    assert shifts == pytest.approx([0, 0, 5, 10, 10], abs=0.4), "the box drawn on frame 10 stays"

    [before] = pinned(project)
    reload(user)
    expect(user[".placed"]).to_have_count(2)
    user.go_to(15)
    user["#alone"].check()
    corner = before.boxes[10, 2:] / SIZE
    user.drag("#stage", corner, corner - [0, 0.1])
    change = pinned(project)[0].boxes - before.boxes
    assert change[10] == pytest.approx([0, 0, 0, -12], abs=0.4)
    assert not np.delete(change, 10, axis=0).any()


def test_it_shows_where_the_actor_was_lost_and_one_more_box_mends_it(user, project):
    # No proposal is on the ball, which is hidden for a while and comes back elsewhere.
    ball = Tube.from_rows([[0, 40, 2, 56, 18], [29, 98, 2, 114, 18]]).spanning(0, 29)
    ball.boxes[20:] += [25, 0, 25, 0]
    frames = [backdrop(seed=9) for _ in ball.frames]
    for frame, (x1, y1, x2, y2) in zip(frames, ball.boxes.astype(int), strict=True):
        frame[y1 + 2 : y2 - 2, x1 + 2 : x2 - 2] = (250, 10, 250)
    write_clip(project.folder / "videos" / A, frames)
    project.annotate(project.folder / "videos")
    reload(user)
    edit(user, project)
    draw(user, ball.boxes[10])
    assert pinned(project)[0].overlap(ball.spanning(0, 19)) > 0.8
    expect(user[".lane .lost"]).to_have_count(1)
    user.press("l")
    expect(user["#counter"]).to_contain_text("Frame 20 /")
    expect(user["#hint"]).to_contain_text("lost here")
    draw(user, ball.boxes[20])
    assert pinned(project)[0].overlap(ball) > 0.8
    expect(user[".placed"]).to_have_count(2)


@pytest.mark.parametrize("keys", [["m", "ArrowLeft", "Enter"], ["Delete"]])
def test_undo_after_a_solve_brings_back_the_solvers_tube(user, project, keys):
    original = project.verdicts("Walk")[A].instances[0].tube
    user.open(A)
    user.press(*keys)
    user.solve()
    with user.held_back("solve"):
        user.press("z", "a")
        expect(user["#badges"]).to_contain_text("Not solved yet")
        assert project.pins() == {}
    expect(user["#instances .row"]).to_have_count(1)
    user.press("a")
    assert pinned(project) == [original]


def test_a_failure_is_shown_and_costs_no_step_of_undo(user, project):
    edit(user, project, FIGURE)
    user.press("i", "Shift+ArrowRight", "o")
    with user.failing("pin"), user.failing("video"):
        for key in ("Delete", "z"):
            user.press(key)
            expect(user["#saving"]).to_have_text("Not saved")
            expect(user["#instances"]).to_contain_text("Frames 10–20")
    user.press("z")
    assert pinned(project) == [FIGURE.spanning(10, 29)]
    user.press("z")
    assert pinned(project) == [FIGURE]
    expect(user["#saving"]).to_have_text("Saved")
    user.press("Escape")
    with user.failing("video"):
        user.press("x")
        expect(user["#saving"]).to_have_text("Not saved")


@pytest.mark.parametrize("distance", [20, 120])
def test_a_box_dragged_to_the_edge_and_back_leaves_its_tube_whole(user, project, distance):
    tube = Tube(FIGURE.frames, FIGURE.boxes - [24, 0, 24, 0] if distance == 20 else FIGURE.boxes)
    edit(user, project, tube, frame=15)
    move(user, tube.boxes[15], [-distance, 0])
    [away] = pinned(project)
    assert geometry.extent(away.boxes)[:, 0].min() > 22, "no box is a sliver"
    move(user, away.boxes[15], (tube.boxes[15] - away.boxes[15])[:2])
    assert pinned(project)[0].overlap(tube) > 0.98


@pytest.mark.parametrize("keys", [["r"], []])
def test_someone_else_takes_nothing_from_an_edited_tube(user, project, keys):
    edit(user, project, BYSTANDER, frame=2)
    user.press("m", "ArrowDown", "Enter")
    user.go_to(20)
    user.press(*keys)
    draw(user, FIGURE.boxes[20])
    assert pinned(project)[0].overlap(FIGURE) > 0.95
    expect(user[".placed"]).to_have_count(1)


def test_a_new_tube_has_the_length_of_its_class_unless_the_user_set_an_end(user, project):
    for video in set(user.cards()) - {A}:
        pin(project, FIGURE.spanning(3, 11), video=video)
    project.solve()
    edit(user, project, BYSTANDER, frame=20)
    draw(user, FIGURE.boxes[20])
    assert pinned(project)[0].overlap(FIGURE.spanning(16, 24)) > 0.95
    reload(user)
    user.go_to(20)
    user.press("k")
    assert project.pins()[A].tubes[0].followed, "its ends stay a guess through other edits"
    user.press("ArrowRight", "o")
    assert not project.pins()[A].tubes[0].followed
    user.go_to(18)
    draw(user, BYSTANDER.boxes[0])
    assert pinned(project)[0].overlap(BYSTANDER.spanning(16, 21)) > 0.9


def test_a_new_instance_beside_an_actor_has_its_own_path(user, project):
    edit(user, project, FIGURE, frame=0)
    user.press("d")
    draw(user, FIGURE.boxes[0] - [24, 0, 24, 0])
    _, beside = pinned(project)
    assert beside.boxes[-1, 0] - beside.boxes[0, 0] < 10, "the figure walks 64 pixels"


@pytest.mark.parametrize("start", [(0.9, 0.1), (0.44, 0.5)], ids=["on the picture", "on the box"])
def test_a_click_that_slips_changes_nothing(user, project, start):
    edit(user, project, FIGURE)
    width = user["#stage"].bounding_box()["width"]
    user.drag("#stage", start, np.add(start, 3 / width))
    user.drag("#stage", (0.9, 0.1), (0.9, 0.3))
    assert pinned(project) == [FIGURE]
    expect(user[".draft"]).to_have_count(0)


def test_ends_set_during_a_slow_seek_go_to_the_instance_and_frame_that_were_meant(user, project):
    pin(project, FIGURE, BYSTANDER)
    with user.held_back("frame"):
        user.open(A)
        user.go_to(22, wait=False)
        user.press("o", "Shift+ArrowLeft", "i", "ArrowDown")
        expect(user["#counter"]).to_contain_text("Frame 12…")
        assert pinned(project) == [FIGURE.spanning(12, 22), BYSTANDER]
        user.press("o", "n")
    assert pinned(project) == [FIGURE.spanning(12, 22), BYSTANDER.spanning(0, 12)]


def test_accepting_takes_the_box_that_is_being_moved(user, project):
    edit(user, project, BYSTANDER)
    user.press("m", "ArrowRight", "ArrowRight", "a")
    assert np.allclose(pinned(project)[0].boxes - BYSTANDER.boxes, [4, 0, 4, 0])


def test_a_key_pressed_before_the_next_video_shows_does_not_decide_it(user, project):
    first = user.cards()[0]
    user.open(first)
    with user.held_back("pin"):
        user.press("a", "x", wait=False)
    user.settle()
    assert list(project.pins()) == [first]
    assert pinned(project, first)


def test_deciding_cards_skips_none_and_overwrites_none(user, project, pages_of_two):
    user.press("ArrowRight", "a")
    assert user.cards() == pages_of_two[2:], "the last card of a page leads to the next page"
    user.press("PageUp")
    user.press("a", "PageDown")
    assert user.cards() == pages_of_two[2:]
    user.press("a", "a", "x")
    expect(user["#reviewed"]).to_have_text("4 of 6 reviewed")
    user.press("x")
    assert [len(pinned(project, video)) for video in pages_of_two] == [1] * 4


def test_a_stale_page_overwrites_no_decision(user, project):
    first, second = user.cards()[:2]
    with user.failing("stamp"):
        pin(project, project.verdicts("Walk")[first].instances[0].tube, video=first)
        user.press("x")
        expect(user["#message"]).to_contain_text(f"Not saved: {first} was changed elsewhere")
        user.open(second)
        pin(project, FIGURE.spanning(3, 8), video=second)
        user.press("x")
        expect(user["#message"]).to_contain_text(f"Not saved: the pin of {second} was changed elsewhere")
    assert pinned(project, first)
    expect(user["#instances"]).to_contain_text("Frames 3–8")
    user.press("u")
    assert second not in project.pins()
    user.press("z")
    assert pinned(project, second) == [FIGURE.spanning(3, 8)]


def test_after_a_failed_change_of_class_the_one_on_screen_is_solved(user):
    with user.failing("cards"):
        user.press("n")
    expect(user["#label"]).to_have_text("Walk")
    user.solve()
    expect(user["#message"]).to_contain_text("Solved Walk")


def test_no_action_in_one_class_leaves_the_other_class_its_tube(user, project):
    project.relabel(A, "Walk", "Wave")
    user.solve("s")
    user.solve("e")
    user.press("n")
    user.open(A)
    expect(user["#badges"]).to_contain_text("Also in Walk")
    user.press("x")
    assert [instance.label for instance in project.annotations()[A].instances if instance.label == "Walk"] == ["Walk"]
    project.solve()
    assert [instance.label for instance in project.annotations()[A].instances] == ["Walk"]
    assert project.pins()[A].rejects("Wave")
    assert not project.pins()[A].speaks_for("Walk")


def test_moving_a_video_to_another_class(user, project, monkeypatch):
    verdicts = Project.verdicts

    def suggesting(self, label):
        own = verdicts(self, label)
        return own | {A: replace(own[A], flagged=True, suggested="Wave")} if label == "Walk" and A in own else own

    monkeypatch.setattr(Project, "verdicts", suggesting)
    project.configure(margin=0.01)
    reload(user)
    expect(user["#grid .card"].first).to_contain_text("Wave?")
    user.press("g")
    assert A in project.classes()["Wave"]
    assert A not in user.cards()
    user.press("z")
    assert A in project.classes()["Walk"]

    user.open(A)
    user.press("c", wait=False)
    expect(user["#targets"]).to_have_value("Wave")
    user.press("Enter")
    assert A in project.classes()["Wave"]
    assert "video=" + quote_plus(A) not in user.page.url


def test_a_class_says_how_it_is_cut_and_can_be_overruled(user, project):
    expect(user["#decision"]).to_have_text(project.status().classes["Walk"].decision)
    user["#cut"].select_option("whole")
    expect(user["#message"]).to_contain_text("Solved Walk")
    assert [project.settings.of_class(label).duration for label in ("Walk", "Wave")] == ["whole", "auto"]
    user.press("z")
    assert "duration" not in project.settings.classes.get("Walk", {})
    expect(user["#cut"]).to_have_value("auto")
    expect(user["#solve"]).to_be_enabled()


def test_it_notices_the_command_line_and_names_unsolved_and_skipped_videos(user, project):
    write_clip(project.folder / "videos" / "Walk" / "new.mp4", moving_figure(30, seed=20))
    (project.folder / "videos" / "Wave" / "broken.mp4").write_bytes(b"no video")
    project.add(project.folder / "videos")
    project.configure(margin=0.1)
    expect(user["#classes .needs"]).to_have_count(2)
    expect(user["#grid .card"].last).to_contain_text("Not solved yet")
    expect(user["#skipped"]).to_contain_text("1 file skipped")
    expect(user["#reasons"]).to_contain_text(project.status().skipped["Wave/broken.mp4"])
    user.solve("e")
    assert project.status().out_of_date == []
    expect(user[".needs, .badge.due"]).to_have_count(0)


def test_search_and_the_address(user):
    order = user.cards()
    user.press("/")
    user.page.keyboard.type("E.MP4")
    user.press("Enter")
    expect(user["#label"]).to_have_text("Wave")
    assert user.cards() == ["Wave/e.mp4"]
    user.press("Enter")
    reload(user)
    expect(user["#name"]).to_have_text("Wave/e.mp4")
    user.page.go_back()
    expect(user["#search"]).to_be_visible()
    expect(user["#search"]).to_have_value("E.MP4")
    user.page.go_back()
    expect(user["#label"]).to_have_text("Walk")
    assert user.cards() == order
    user.page.evaluate("location.hash = 'class=Wave&video=Wave/gone.mp4&page=9'")
    expect(user["#message"]).to_have_text("Wave/gone.mp4 is not in Wave.")
    expect(user["#page"]).to_have_text("Page 1 of 1")


def test_at_800_pixels_everything_is_in_view_and_long_names_keep_their_end(user, project):
    video = "Walk/a_recording_of_somebody_who_walks_through_the_picture_g03_c01.mp4"
    (project.folder / "videos" / A).rename(project.folder / "videos" / video)
    project.annotate(project.folder / "videos")
    outside = """(elements) => elements.filter((element) => {
        const { left, right, width } = element.getBoundingClientRect();
        const frame = (element.closest(".card, h1, main, aside, nav") ?? document.body).getBoundingClientRect();
        return width && (left < frame.left - 1 || right > Math.min(frame.right, innerWidth) + 1);
    }).map((element) => element.outerHTML)"""
    user.page.set_viewport_size({"width": 800, "height": 700})
    try:
        reload(user)
        assert user["button, select, input, .name > :last-child"].evaluate_all(outside) == []
        user.open(video)
        assert user["button, select, input, .name > :last-child"].evaluate_all(outside) == []
        expect(user["#name .name > :last-child"]).to_contain_text("g03_c01.mp4")
        assert user["#stage"].bounding_box()["width"] > 400
    finally:
        user.page.set_viewport_size({"width": 1280, "height": 800})


def test_the_command_serves_the_page(user, project):
    from browser import serving

    with serving(project.folder) as address:
        assert user.page.request.get(f"{address}api/classes").json()["videos"] == 6


@pytest.mark.neo4j
def test_one_pass_on_neo4j(user, project, neo4j_address):
    project.rebuild(graph=neo4j_address)
    reload(user)
    edit(user, project, BYSTANDER)
    draw(user, FIGURE.boxes[10])
    expect(user["#neighbours .card"].first).to_be_visible()
    user.solve()
    assert project.annotations()[A].instances[0].tube.overlap(FIGURE) > 0.95
    user.press("x")
    user.solve()
    chosen = project.query("MATCH (p:Proposal) WHERE p.selected RETURN p.id AS id")
    assert len(chosen) == 5
    assert not any(A in row["id"] for row in chosen)
