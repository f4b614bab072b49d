import json

import numpy as np
import pytest
from browser import TESTS, chromium, find_chromium, serving
from clips import figure_boxes
from playwright.sync_api import expect
from projects import command

from tubegraph.core.tube import Tube

pytestmark = [pytest.mark.browser, pytest.mark.skipif(not find_chromium(), reason="Chromium is not on the PATH")]
expect.set_options(timeout=60_000)

A = "Walk/a.mp4"
FIGURE = Tube(np.arange(30), figure_boxes(30))


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture
def page(browser, project):
    """The open page. It must raise no error, and ask nothing of any other address."""
    with serving(project.folder) as address, browser.new_page(viewport={"width": 1280, "height": 800}) as opened:
        faults = []
        opened.on("pageerror", lambda error: faults.append(error))
        opened.on("request", lambda request: request.url.startswith(address) or faults.append(request.url))
        opened.goto(address)
        expect(opened.locator("#grid .card")).to_have_count(4)
        yield opened
        assert [fault for fault in faults if "Not saved" not in str(fault)] == []


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def edit(page, *keys):
    """Press keys that end in an edit, and wait until it is saved."""
    with page.expect_response("**/api/pin?"):
        press(page, *keys)


def drag(page, selector, start, end):
    """Between points given as shares of an element, and wait until the edit is saved."""
    box = page.locator(selector).bounding_box()
    points = [(box["x"] + x * box["width"], box["y"] + y * box["height"]) for x, y in (start, end)]
    with page.expect_response("**/api/pin?"):
        page.mouse.move(*points[0])
        page.mouse.down()
        page.mouse.move(*points[1], steps=3)
        page.mouse.up()


def go_to(page, frame):
    width = page.locator("#ruler").bounding_box()["width"]
    page.locator("#ruler").click(position={"x": (frame + 0.5) / 30 * width, "y": 10})
    expect(page.locator("#counter")).to_contain_text(f"Frame {frame} ")


def pinned(project, video=A):
    return [each.tube for each in project.pins()[video].tubes]


def test_the_whole_loop_by_keyboard(page, project):
    order = [card.get_attribute("title") for card in page.locator("#grid .card").all()]
    verdicts = project.verdicts("Walk")
    expect(page.locator("#grid")).to_contain_text("<img src=x> & é#1.mp4")
    expect(page.locator("#grid img").last).to_have_js_property("naturalWidth", 160)

    press(page, "Enter")
    expect(page.locator("#name")).to_have_text(order[0])
    expect(page.locator("#neighbours .card").first).to_be_visible()
    edit(page, "a")
    assert pinned(project, order[0]) == [verdicts[order[0]].instances[0].tube]
    expect(page.locator("#name")).to_have_text(order[1])
    edit(page, "x")
    assert pinned(project, order[1]) == []
    expect(page.locator("#name")).to_have_text(order[2])
    expect(page.locator("#reviewed")).to_have_text("2 of 6 reviewed")
    edit(page, "z")
    assert order[1] not in project.pins()

    video = order[1]
    expect(page.locator("#name")).to_have_text(video)
    runner = verdicts[video].runners_up[0].tube
    edit(page, "1")
    assert pinned(project, video) == [runner]
    edit(page, "Home", "ArrowRight", "ArrowRight", "i")
    edit(page, "Shift+ArrowRight", "o")
    trimmed = runner.spanning(runner.first + 2, runner.first + 12)
    assert pinned(project, video) == [trimmed]
    press(page, "m")
    expect(page.locator(".draft")).to_be_visible()
    edit(page, "ArrowUp", "Shift+ArrowLeft", "Enter")
    assert np.allclose(pinned(project, video)[0].boxes - trimmed.boxes, [0, -2, -2, -2])
    press(page, "d")
    expect(page.locator(".draft")).to_be_visible()
    edit(page, "Enter")
    assert len(pinned(project, video)) == 2
    edit(page, "ArrowUp", "Delete")
    [kept] = pinned(project, video)
    assert kept.overlap(trimmed) < 0.5

    press(page, "Escape")
    expect(page.locator("#grid .badge.reviewed")).to_have_count(2)
    project.configure(margin=0.2)
    press(page, "s")
    expect(page.locator("#message")).to_have_text("Solved Walk: 2 other videos changed.")
    expect(page.locator("#grid .card")).to_have_count(2)
    expect(page.locator("#grid .badge.changed")).to_have_count(2)
    annotations = json.loads((project.folder / "annotations.json").read_bytes())["videos"]
    assert [tube["boxes"] for tube in annotations[video]["tubes"]] == [kept.rows()]
    edit(page, "a")
    expect(page.locator("#reviewed")).to_have_text("3 of 6 reviewed")
    press(page, "Enter")
    expect(page.locator(".box.before")).to_be_visible()


def test_editing_with_the_pointer(page, project):
    page.get_by_title(A).click()
    expect(page.locator("#name")).to_have_text(A)
    edit(page, "Delete")
    expect(page.get_by_role("button", name="Accept")).to_be_disabled()
    go_to(page, 10)
    shown = page.evaluate("Array.from(picture.getContext('2d').getImageData(0, 0, 160, 120).data)")
    errors = [np.abs(np.reshape(shown, (120, 160, 4))[..., :3] - frame.rgb()).mean() for frame in project.open_video(A)]
    assert np.argmin(errors) == 10
    drawn = FIGURE.boxes[10] / [160, 120, 160, 120]
    drag(page, "#stage", drawn[:2], drawn[2:])
    assert pinned(project)[0].overlap(FIGURE) > 0.95, "one box follows the figure through the video"

    drag(page, ".lane", (0.003, 0.5), (5.5 / 30, 0.5))
    drag(page, ".lane", (0.997, 0.5), (20.5 / 30, 0.5))
    assert pinned(project)[0].frames.tolist() == list(range(5, 21))
    drag(page, ".lane", (21 / 30 - 0.003, 0.5), (27.5 / 30, 0.5))
    [before] = pinned(project)
    assert before.overlap(FIGURE.spanning(5, 27)) > 0.95, "a longer span follows the figure too"

    go_to(page, 20)
    x = FIGURE.boxes[20, ::2].mean() / 160
    drag(page, "#stage", (x, 0.5), (x + 10 / 160, 0.5))
    shifts = (pinned(project)[0].at(np.array([5, 10, 15, 20, 27])) - before.at(np.array([5, 10, 15, 20, 27])))[:, 0]
    assert shifts == pytest.approx([0, 0, 5, 10, 10], abs=0.4), "the box drawn on frame 10 stays"

    [before] = pinned(project)
    page.reload()
    expect(page.locator(".placed")).to_have_count(2)
    go_to(page, 15)
    page.locator("#alone").check()
    x2, y2 = before.boxes[10, 2:] / [160, 120]
    drag(page, "#stage", (x2, y2), (x2, y2 - 0.1))
    change = pinned(project)[0].boxes - before.boxes
    assert change[10] == pytest.approx([0, 0, 0, -12], abs=0.4)
    assert not np.delete(change, 10, axis=0).any()


def test_the_command_line_works_beside_the_page_and_loses_nothing(page, project, tmp_path):
    page.get_by_title(A).click()
    expect(page.locator("#neighbours .card").first).to_be_visible()
    (tmp_path / "fix.json").write_text(json.dumps({A: {"tubes": [FIGURE.spanning(3, 8).rows()]}}))
    for arguments in (["pin", tmp_path / "fix.json"], ["solve"]):
        assert command(*arguments, "--project", project.folder, cwd=TESTS).returncode == 0
    edit(page, "x")
    expect(page.locator("#message")).to_contain_text("Not saved: the pin of Walk/a.mp4 was changed elsewhere")
    expect(page.locator("#instances")).to_contain_text("Frames 3–8")
    edit(page, "u")
    assert project.pins() == {}
    edit(page, "z")
    assert pinned(project) == [FIGURE.spanning(3, 8)]
