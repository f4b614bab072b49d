"""The method on whole videos."""

from dataclasses import asdict, is_dataclass, replace

import numpy as np
import pytest
from clips import figure_boxes, moving_figure, write_clip

from tubegraph.core.settings import Settings
from tubegraph.core.tube import Tube
from tubegraph.ingest.footage import Footage
from tubegraph.ingest.video import Video
from tubegraph.methods.paper import proposing
from tubegraph.methods.paper.method import PaperMethod
from tubegraph.methods.paper.parameters import PAPER, PaperParameters, Reading, Selection

TRUE = Tube(np.arange(20), figure_boxes(20))


@pytest.fixture(scope="module")
def paper(tmp_path_factory):
    prepared = PaperMethod(Settings(), tmp_path_factory.mktemp("project"))
    prepared.prepare()
    return prepared


@pytest.fixture
def propose(paper, tmp_path):
    return lambda frames, given=None: paper.propose(Footage(Video(write_clip(tmp_path / "a.mp4", frames))), given)


def test_the_figure_is_found_and_found_again(propose):
    first, second = propose(moving_figure()), propose(moving_figure())
    assert len(first.tubes) == PAPER.selection.kept and first.tubes[0].overlap(TRUE) > 0.4
    assert first.scores[0] == 1 and (np.diff(first.scores) <= 0).all()
    assert first.tubes == second.tubes
    assert all(np.array_equal(values, second.descriptors[name]) for name, values in first.descriptors.items())


def test_boxes_are_in_pixels_of_the_frame_with_its_bars(propose):
    found = propose([np.pad(frame, ((0, 0), (60, 60), (0, 0))) for frame in moving_figure()])
    assert found.tubes[0].overlap(Tube(TRUE.frames, TRUE.boxes + np.array([60, 0, 60, 0]))) > 0.4


@pytest.mark.parametrize(
    "frames",
    [moving_figure(1, 64, 48), moving_figure(1, 64, 48) * 10, [np.full((48, 64, 3), 128, np.uint8)] * 10],
    ids=["one frame", "static", "grey"],
)
def test_without_motion_there_is_no_proposal(propose, frames):
    found = propose(frames)
    assert not found.tubes and all(len(values) == 0 for values in (found.scores, *found.descriptors.values()))


@pytest.mark.parametrize("size", [(16, 16), (640, 16), (64, 48)])
def test_tubes_stay_inside_small_and_narrow_pictures(propose, size):
    boxes = np.vstack([tube.boxes for tube in propose(moving_figure(10, *size)).tubes])
    assert (boxes >= 0).all() and (boxes <= size * 2).all() and (boxes[:, 2:] > boxes[:, :2]).all()


def test_no_tube_crosses_a_cut(propose):
    tubes = propose(moving_figure(16, seed=0) + moving_figure(16, seed=5)).tubes
    assert {(tube.first >= 16, tube.last >= 16) for tube in tubes} == {(False, False), (True, True)}


def test_a_long_shot_is_taken_in_pieces_with_bounded_state(tmp_path):
    small = PaperParameters(Reading(longest_shot=10, most_tracks=300), selection=Selection(most_carried=100))
    found = proposing.survey(Footage(Video(write_clip(tmp_path / "a.mp4", moving_figure(30)))), None, small)
    assert {(tube.first // 10, tube.last // 10) for tube in found.tubes} == {(0, 0), (1, 1), (2, 2)}
    assert sum(tube.first < 20 for tube in found.tubes) == 10
    assert len(found.tracks) <= 300 and set(found.tracks.first // 10) == {0, 1, 2}


def test_given_tubes_are_scored_and_come_out_unchanged(propose):
    corner = Tube(np.array([0, 3, 19]), np.tile([130.0, 0, 160, 30], (3, 1)))
    found = propose(moving_figure(), [corner, TRUE])
    assert found.tubes == [TRUE, corner]
    assert found.scores[0] == 1 and found.scores[1] < 0.1
    assert found.descriptors["words_hof"].sum(axis=1) == pytest.approx([1, 0], abs=0.01)
    assert not propose(moving_figure(), []).tubes


def test_every_project_learns_the_same_codebook_and_keeps_its_own(paper, tmp_path):
    other = PaperMethod(Settings(), tmp_path)
    other.prepare()
    assert other.codebook_path.read_bytes() == paper.codebook_path.read_bytes()
    np.save(other.codebook_path, np.zeros(1))
    other.prepare()
    assert np.load(other.codebook_path).shape == (1,)


def test_each_parameter_enters_a_key_and_the_defaults_keep_those_of_stored_projects(tmp_path):
    def keys(parameters):
        method = PaperMethod(Settings(), tmp_path, parameters)
        return method.key, method.matcher.key, method.codebook_path.name

    proposals, edges, codebook = keys(PAPER)
    assert (proposals, codebook) == ("paper-1", "codebook-1.npy")
    for stage, own in vars(PAPER).items():
        for name, value in asdict(own).items() if is_dataclass(own) else ():
            changed = keys(replace(PAPER, **{stage: replace(own, **{name: value * 2})}))
            assert (changed[0] == proposals, changed[1] == edges) == (stage == "similarity", stage != "similarity")
