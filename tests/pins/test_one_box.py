import json
import shutil

import performers
import pytest
from clips import figure_boxes
from pinned import FRAMES, HEIGHT, NOBODY, WIDTH, A, B, pin

from tubegraph import Project
from tubegraph.core.pins import Pin, PinnedTube
from tubegraph.core.tube import Tube
from tubegraph.reviewing import open_desk

FIGURE = Tube.from_rows([[frame, *box] for frame, box in enumerate(figure_boxes(FRAMES, WIDTH, HEIGHT))])
BOX = FIGURE.rows()[6]


def stored(project, video=A):
    [tube] = project.pins()[video].tubes
    return tube


@pytest.mark.parametrize(("video", "is_cut", "span"), [(NOBODY, False, None), (A, True, None), (A, False, [2, 14])])
def test_one_box_in_a_file_gives_the_tube_that_the_page_draws(project, video, is_cut, span):
    if is_cut:
        pin(project, {B: [FIGURE.spanning(2, 4).rows()], NOBODY: [FIGURE.spanning(2, 4).rows()]})
        project.solve()
    drawn = open_desk(project).follow(video, "golf", Tube.from_rows([BOX]), *(span or (None, None)), [])
    pin(project, {video: [{"person": BOX, "span": span}]})
    tube = stored(project, video)
    assert (tube.exact.rows(), tube.placed, tube.followed) == (drawn["rows"], (6,), True)
    assert tube.span == (span and tuple(span))
    ends = span or ((5, 7) if is_cut else (0, project.info(video).frames - 1))
    assert tube.exact.overlap(FIGURE.spanning(*ends)) > 0.75
    project.solve()
    assert [each.tube for each in project.annotations()[video].instances] == [tube.exact]


def test_a_followed_pin_is_taken_again_as_it_is(project, tmp_path):
    pin(project, {A: [[BOX]]})
    before = stored(project)
    project.pin(shutil.copy(project.folder / "pins.json", tmp_path / "again.json"))
    assert before.followed
    assert stored(project) == before


def test_without_its_video_the_box_is_left_to_the_solver(project, caplog):
    (project.folder / "videos" / A).unlink()
    pin(project, {A: [{"person": BOX}]})
    assert stored(project).person.rows() == [BOX]
    assert f"The box in {A} is not followed" in caplog.text
    project.solve()
    assert project.annotations()[A].instances[0].tube.overlap(FIGURE.spanning(0, 9)) > 0.9


def test_before_the_first_solve_a_known_person_is_left_to_the_solver(solved, tmp_path):
    project = Project(tmp_path / "new", workers=1)
    project.add(solved.folder / "videos" / "golf", label="golf", method="paper", proposals="pinned:propose")
    pin(project, {"a.mp4": [{"person": BOX}], "nobody.mp4": [{"person": BOX}]})
    assert stored(project, "a.mp4").person
    assert len(stored(project, "nobody.mp4").exact) == FRAMES - 1


def test_an_animal_that_no_proposal_is_on_is_followed_throughout(data, tmp_path):
    true = Tube.from_rows(json.loads((data / "animals/truth.json").read_text())["moving/blackswan.mp4"]["tubes"][0])
    (tmp_path / "blackswan.txt").touch()
    project = Project(tmp_path / "project", workers=1)
    clip = data / "animals/videos/moving/blackswan.mp4"
    project.add(clip, label="moving", method="paper", proposals=str(tmp_path))
    pin(project, {clip.name: [{"person": true.rows()[25]}]})
    project.solve()
    [found] = project.annotations()[clip.name].instances
    assert len(found.tube) == len(true)
    assert found.tube.overlap(true) > 0.6


def test_ends_that_following_guessed_do_not_teach_a_class_its_length(tmp_path):
    walkers = performers.Class(tmp_path, [performers.video(seed, performers.person(seed)) for seed in range(4)])
    boxes = Tube.from_rows([[frame, 100, 100, 150, 300] for frame in range(40, 70)])
    whole = len(walkers.solve()[3].instances[0].tube)
    for known, is_cut in [({}, True), ({"followed": True}, False), ({"followed": True, "span": (40, 69)}, True)]:
        verdicts = walkers.solve({0: Pin((PinnedTube(boxes, **known),))})
        assert verdicts[0].instances[0].tube == boxes
        assert (len(verdicts[3].instances[0].tube) < whole) == is_cut
