"""Everything after the detector, on footage of a red figure that a colour threshold can find."""

from dataclasses import replace

import numpy as np
import pytest
from clips import backdrop, figure_boxes, moving_figure, write_clip
from hypothesis import given
from hypothesis import strategies as st

from tubegraph.core import geometry
from tubegraph.core.errors import UsageError
from tubegraph.core.overlap import overlaps
from tubegraph.core.tube import Tube
from tubegraph.ingest.footage import Footage
from tubegraph.ingest.video import Video
from tubegraph.methods.people import gathering
from tubegraph.methods.people.detector import Detections
from tubegraph.methods.people.motion import MotionMeter
from tubegraph.methods.people.parameters import FAST, USUAL
from tubegraph.methods.people.timelines import Timelines

SCENE = backdrop(320, 240)


class RedFinder:
    """Takes what is red for a dog, or a person. It needs `least` rows of pixels to see one."""

    size, classes = (320, 256), ("dog", "person")

    def __init__(self, batch=1, blind=False, kind="person", least=0):
        self.kind, self.least = kind, least
        self.batch, self.blind, self.looks = batch, blind, 0

    def __call__(self, pictures):
        self.looks += len(pictures)
        return [self.look(picture.astype(int)) for picture in pictures]

    def look(self, picture):
        rows, columns = np.nonzero((picture[..., 0] > 200) & (picture[..., 1] < 60))
        seen = len(set(rows)) > self.least and not self.blind
        box = [columns.min(), rows.min(), columns.max() + 1, rows.max() + 1] if seen else [0, 0, 1, 1]
        chances = np.array([[0.99 * seen * (name == self.kind) for name in self.classes]])
        grid = picture[::16, ::16] / 255
        return Detections(np.array([box]) / np.tile(picture.shape[1::-1], 2), chances, np.ones((1, 4)), grid, grid)


def walk(count, speed=1.0, scene=SCENE):
    """Frames of a red block that goes to and fro, and its tube."""
    height, width = scene.shape[:2]
    lefts = (width * (0.1 + 0.5 * np.abs((np.arange(count) * speed / 160 + 1) % 2 - 1))).astype(int)
    tube = Tube.from_rows([[n, x, height // 4, x + width // 6, 3 * height // 4] for n, x in enumerate(lefts)])
    frames = [scene.copy() for _ in lefts]
    for frame, (x1, y1, x2, y2) in zip(frames, tube.boxes.astype(int), strict=True):
        frame[y1:y2, x1:x2] = 255, 0, 0
    return frames, tube


def tracks(tmp_path, frames, detector=None, pace=USUAL, actor="person"):
    footage = Footage(Video(write_clip(tmp_path / "clip.mp4", frames, options={"preset": "ultrafast"})))
    proposals = gathering.found_in(footage, detector or RedFinder(), actor, pace)
    return [tube for tube, middle in zip(proposals.tubes, Timelines.of(proposals).middle, strict=True) if middle < 0]


@pytest.mark.parametrize("size", [(320, 240), (180, 320), (480, 160)])
@pytest.mark.parametrize("batch", [1, 16])
def test_the_boxes_land_on_the_figure_in_any_shape_of_picture(tmp_path, size, batch):
    frames, true = walk(50, scene=backdrop(*size))
    assert tracks(tmp_path, frames, RedFinder(batch))[0].overlap(true) > 0.8


@pytest.mark.parametrize("count", [1, 2, 3, 5])
def test_the_shortest_clips_get_a_tube(tmp_path, count):
    frames, true = walk(count)
    assert tracks(tmp_path, frames)[0].overlap(true) > 0.8


def test_keyframes_follow_the_speed_of_the_actor(tmp_path):
    looks = []
    for speed, pace in [(0.5, FAST), (0.5, USUAL), (7, USUAL)]:
        tracks(tmp_path, walk(100, speed)[0], detector := RedFinder(), pace)
        looks.append(detector.looks)
    assert looks[0] < looks[1] < looks[2] <= 26


def test_a_track_goes_on_across_stretches(tmp_path):
    frames, true = walk(80)
    short = replace(USUAL, survey=replace(USUAL.survey, most_steps=12))
    assert tracks(tmp_path, frames, pace=short)[0].overlap(true) > 0.8


@pytest.mark.parametrize("speed", [1, 12], ids=["staying", "travelling"])
def test_an_actor_too_small_for_the_whole_picture_is_found_in_a_close_up(tmp_path, speed):
    true = Tube.from_rows([[n, 300 + speed * n, 400, 350 + speed * n, 500] for n in range(40)])
    frames = [backdrop(1280, 720)] * len(true)
    for n, (x1, y1, x2, y2) in enumerate(true.boxes.astype(int)):
        frames[n] = frames[n].copy()
        frames[n][y1:y2, x1:x2] = 255, 0, 0
        frames[n][y1 + 10 + n % 5 * 15 :][:12, x1 + 8 : x2 - 8] = 255
    assert tracks(tmp_path, frames, RedFinder(least=60))[0].overlap(true) > 0.85


@pytest.mark.parametrize(("pace", "belief"), [(USUAL, 0.9), (FAST, 0)], ids=["usual", "fast"])
def test_a_small_actor_in_a_small_video_is_enlarged_unless_in_haste(tmp_path, pace, belief):
    frames = [SCENE.copy() for _ in range(40)]
    for n, frame in enumerate(frames):
        frame[100:140, 100 + n : 118 + n] = 255, 0, 0
        frame[104 + n % 5 * 6 :][:5, 104 + n : 114 + n] = 255
    footage = Footage(Video(write_clip(tmp_path / "clip.mp4", frames)))
    found = Timelines.of(gathering.found_in(footage, RedFinder(least=60), "person", pace))
    assert found.sureness.max(initial=0) == pytest.approx(belief, abs=0.1)


def test_the_scene_of_a_close_up_is_that_of_the_whole_picture(tmp_path):
    frames = [np.full((720, 1280, 3), [0, 0, 250], np.uint8) for _ in range(20)]
    for n, frame in enumerate(frames):
        frame[250:550, 450:850] = 0, 250, 0
        frame[360:440, 600 + 2 * n :][:, :40] = 255, 0, 0
    footage = Footage(Video(write_clip(tmp_path / "clip.mp4", frames)))
    found = Timelines.of(gathering.found_in(footage, RedFinder(least=60), "person", USUAL))
    assert found.sureness[0] > 0.9
    assert found.scene[0].argmax() == 2


def test_close_ups_decode_a_long_video_once_more_and_its_track_stays_whole(tmp_path, monkeypatch):
    frames = [backdrop(960, 540)] * 60
    for n in range(60):
        frames[n] = frames[n].copy()
        frames[n][300:380, 100 + 5 * n :][:, :36] = 255, 0, 0
    decoded, passing = [], Video.__iter__
    monkeypatch.setattr(Video, "__iter__", lambda video: (decoded.append(1) or frame for frame in passing(video)))
    found = tracks(tmp_path, frames, pace=replace(FAST, survey=replace(FAST.survey, most_steps=7, most_close_ups=1)))
    assert len(found[0]) == 60
    assert len(decoded) == 120


@pytest.mark.parametrize("threads", [2, 5])
def test_several_threads_give_the_same_proposals_as_one(tmp_path, threads):
    """In several stretches and two shots, of which one needs close-ups and ends between two steps."""
    frames = [backdrop(960, 540).copy() for _ in range(44)]
    for n, frame in enumerate(frames):
        frame[300:380, 100 + 5 * n :][:, :36] = 255, 0, 0
    frames += walk(21, scene=backdrop(960, 540)[::-1, ::-1] // 4)[0]
    path, pace = write_clip(tmp_path / "clip.mp4", frames), replace(USUAL, survey=replace(USUAL.survey, most_steps=8))
    one, many = (gathering.found_in(Footage(Video(path), n), RedFinder(), "person", pace) for n in (1, threads))
    assert set(one.descriptors["shot"]) == {0, 44}
    assert [tube.rows() for tube in one.tubes] == [tube.rows() for tube in many.tubes]
    np.testing.assert_equal(one.descriptors, many.descriptors)


def test_a_large_actor_in_a_large_picture_costs_no_second_look(tmp_path):
    looks = []
    for size in [(320, 240), (960, 720)]:
        tracks(tmp_path, walk(30, scene=backdrop(*size))[0], detector := RedFinder())
        looks.append(detector.looks)
    assert looks[0] == looks[1]


@pytest.mark.parametrize(("actor", "found"), [("person", 0), ("dog", 1), ("Animal", 1), ("dog,person", 1)])
def test_the_actor_is_the_kind_asked_for(tmp_path, actor, found):
    assert len(tracks(tmp_path, walk(1)[0] * 12, RedFinder(kind="dog"), actor=actor)) == found


def test_an_unknown_actor_is_refused_with_those_that_are_known(tmp_path):
    with pytest.raises(UsageError, match=r"knows no 'rhino'.*dog, person"):
        tracks(tmp_path, walk(1)[0], actor="rhino")


def test_a_cut_ends_a_track(tmp_path):
    frames = walk(60)[0][:30] + walk(60, scene=backdrop(320, 240, seed=5)[::-1] // 2)[0][30:]
    assert sorted((tube.first, tube.last) for tube in tracks(tmp_path, frames)[:2]) == [(0, 29), (30, 59)]


def test_a_track_ends_while_the_actor_is_gone(tmp_path):
    frames, _ = walk(150, 0.3)
    frames[50:100] = [SCENE] * 50
    first, second = sorted(tracks(tmp_path, frames)[:2], key=lambda tube: tube.first)
    assert (first.first, first.last, second.first, second.last) == pytest.approx((0, 49, 100, 149), abs=7)


def test_the_motion_of_a_person_is_not_taken_for_a_dog(tmp_path):
    frames, person = walk(30, speed=4)
    for n, (x1, y1, x2, y2) in enumerate(person.boxes.astype(int)):
        frames[n][y1 + 10 + n % 4 * 20 : y2 - 5, x1 + 8 : x2 - 8][:25] = 255
    assert tracks(tmp_path, frames, RedFinder(blind=True), actor="dog")[0].overlap(person) > 0.2
    assert not tracks(tmp_path, frames, RedFinder(), actor="dog")


def test_motion_stands_in_where_the_detector_finds_nobody(tmp_path):
    true = Tube(np.arange(26), figure_boxes(26, 320, 240))
    assert tracks(tmp_path, moving_figure(26, 320, 240), RedFinder(blind=True))[0].overlap(true) > 0.3


def test_an_empty_still_scene_has_no_proposal(tmp_path):
    assert tracks(tmp_path, [SCENE] * 12) == []
    assert tracks(tmp_path, [np.zeros_like(SCENE)] * 12) == []


def test_given_tracks_keep_their_boxes_and_gaps(tmp_path):
    frames, true = walk(60)
    kept = (true.frames < 20) | (true.frames > 30)
    own = Tube(true.frames[kept], true.boxes[kept])
    footage = Footage(Video(write_clip(tmp_path / "clip.mp4", frames)))
    proposals = gathering.along([own], footage, USUAL)
    assert proposals.tubes[0] == own
    assert all(np.isin(tube.frames, own.frames).all() for tube in proposals.tubes)


@given(st.integers(-4, 4), st.integers(-4, 4))
def test_a_panning_camera_is_taken_out_of_the_flow(right, down):
    grey = SCENE[..., 0]
    later = grey[60 - down : 180 - down, 80 - right : 240 - right]
    motion = MotionMeter().between(grey[60:180, 80:240].copy(), later.copy())
    assert motion.drift(np.array([[0.4, 0.4, 0.6, 0.6]]))[0] * [160, 120] == pytest.approx([right, down], abs=0.3)
    assert np.median(np.abs(motion.flow)) < 0.2


@st.composite
def tubes(draw):
    frames = sorted(draw(st.sets(st.integers(0, 12), min_size=1)))
    random = np.random.default_rng(draw(st.integers(0, 99)))
    return Tube(np.array(frames), geometry.around(*random.uniform(10, 30, (2, len(frames), 2))))


@given(st.lists(tubes(), max_size=3), st.lists(tubes(), max_size=3))
def test_the_matrix_of_overlaps_is_that_of_each_pair(a, b):
    expected = np.reshape([one.overlap(other) for one in a for other in b], (len(a), len(b)))
    assert overlaps(a, b) == pytest.approx(expected, abs=1e-5)


def test_a_given_track_keeps_one_grid_of_steps_across_stretches_and_no_window_lies_in_its_gap(tmp_path):
    frames, true = walk(150)
    frames[31:] = walk(150, scene=backdrop(320, 240, seed=5)[::-1] // 2)[0][31:]
    kept = (true.frames < 50) | (true.frames >= 110)
    footage = Footage(Video(write_clip(tmp_path / "clip.mp4", frames, options={"preset": "ultrafast"})))
    proposals = gathering.along([Tube(true.frames[kept], true.boxes[kept])], footage, USUAL)
    assert [picture.index for picture in footage if picture.starts_shot] == [0, 31]
    assert Timelines.of(proposals).ends.tolist() == [75]
    assert min(map(len, proposals.tubes)) > 15
