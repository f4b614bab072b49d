import numpy as np
import pytest
from clips import backdrop, figure_boxes, moving_figure, write_clip
from hypothesis import given, settings
from hypothesis import strategies as st

from tubegraph.core import geometry
from tubegraph.core.errors import UnreadableVideo
from tubegraph.core.pins import Pin, PinnedTube
from tubegraph.core.records import Proposals, Record, VideoInfo
from tubegraph.core.results import Instance, Verdict
from tubegraph.core.tube import Tube
from tubegraph.ingest import following
from tubegraph.ingest.following import follow, hints_apart, usual_seconds
from tubegraph.ingest.video import Video

FRAMES = np.arange(40)
FIGURE = Tube(FRAMES, figure_boxes(40))
INFO = VideoInfo(40, 160, 120)


def box_of(tube, *frames):
    return Tube(np.array(frames), tube.at(np.array(frames)))


def ball_along(x, y):
    return Tube(FRAMES, geometry.around(np.column_stack(np.broadcast_arrays(x, y)), np.full((40, 2), 20)))


def filmed(path, ball, hidden=(), scenes=(0,) * 40):
    pattern = np.random.default_rng(0).integers(0, 90, (4, 4, 3)).repeat(4, 0).repeat(4, 1) + np.array([165, 0, 0])
    frames = [np.pad(backdrop(seed=seed), [(0, 0), (0, 200), (0, 0)]) for seed in scenes]
    for index, (x, y, _, _) in enumerate(ball.boxes.round().astype(int) + 2):
        if index not in hidden:
            frames[index][y : y + 16, x : x + 16] = pattern
    return Video(write_clip(path, [frame[:, :160] for frame in frames]))


def record(*tubes):
    return Record("", INFO, np.zeros(1), Proposals(tubes, np.ones(len(tubes)), {}))


@pytest.fixture(scope="module")
def walk(tmp_path_factory):
    return Video(write_clip(tmp_path_factory.mktemp("following") / "walk.mp4", moving_figure(40)))


def test_a_figure_is_followed_both_ways_without_hints(walk, monkeypatch):
    followed = follow(walk, INFO, box_of(FIGURE, 20))
    assert followed.tube.overlap(FIGURE) > 0.8
    assert not followed.lost.size
    monkeypatch.setattr(following, "BLOCK", 7)
    assert follow(walk, INFO, box_of(FIGURE, 20)).tube == followed.tube


def test_a_flash_loses_nobody(tmp_path):
    frames = moving_figure(40)
    frames[25] = frames[25] // 2 + 128
    followed = follow(Video(write_clip(tmp_path / "flash.mp4", frames)), INFO, box_of(FIGURE, 20))
    assert followed.tube.overlap(FIGURE) > 0.8
    assert not followed.lost.size


def test_between_two_boxes_it_keeps_to_the_curve(tmp_path):
    ball = ball_along(20 + 3 * FRAMES, 100 - 70 * np.sin(FRAMES * np.pi / 39))
    followed = follow(filmed(tmp_path / "arc.mp4", ball), INFO, box_of(ball, 0, 39), (0, 39))
    assert followed.tube.overlap(ball) > 0.8
    assert box_of(ball, 0, 39).spanning(0, 39).overlap(ball) < 0.1


@pytest.mark.parametrize(
    ("speed", "trouble", "last"),
    [
        (2, {"hidden": range(25, 40)}, 24),
        (2, {"hidden": range(25, 40), "scenes": [0] * 25 + [5] * 15}, 24),
        (4, {}, 30),
    ],
    ids=["vanishes", "cut", "leaves the picture"],
)
def test_it_says_where_the_actor_was_lost(tmp_path, speed, trouble, last):
    ball = ball_along(40 + speed * FRAMES, 60)
    video = filmed(tmp_path / "lost.mp4", ball, **trouble)
    free, spanned = (follow(video, INFO, box_of(ball, 10), span) for span in (None, (0, 39)))
    assert (free.tube.first, free.tube.last) == (0, pytest.approx(last, abs=2))
    assert spanned.tube.frames.tolist() == FRAMES.tolist()
    assert free.lost.tolist() == spanned.lost.tolist() == list(range(free.tube.last + 1, 40))


def test_a_hint_leads_at_the_drawn_size_and_the_video_takes_over_where_it_ends(tmp_path):
    ball = ball_along(30 + 2 * FRAMES, 60)
    video = filmed(tmp_path / "hidden.mp4", ball, hidden=range(12, 22))
    tight = Tube(FRAMES, geometry.grow(ball.boxes, -0.15)).spanning(5, 25)
    followed = follow(video, INFO, box_of(ball, 8), hints=[tight])
    assert followed.tube.overlap(ball) > 0.9
    assert not followed.lost.size


def test_someone_who_crosses_does_not_take_the_box_along(tmp_path):
    ball, crosser = ball_along(30 + 2 * FRAMES, 60), ball_along(110 - 2 * FRAMES, 60)
    followed = follow(filmed(tmp_path / "cross.mp4", ball), INFO, box_of(ball, 0), hints=[crosser])
    assert followed.tube.overlap(ball) > 0.8


def test_a_hint_that_belongs_to_another_instance_is_left_out():
    beside = Tube(FRAMES, FIGURE.boxes + np.array([10, 0, 10, 0]))
    assert hints_apart([FIGURE, beside], box_of(beside, 5), [FIGURE]) == [beside]


@pytest.mark.parametrize(("stop", "last"), [(20, 20), (39, 39), (0, 39)], ids=["stalls", "goes on", "always stood"])
def test_an_actor_whom_the_detector_loses_is_gone_only_if_the_box_stalls_there(tmp_path, stop, last):
    ball = ball_along(30 + 2 * FRAMES.clip(0, stop), 60)
    followed = follow(filmed(tmp_path / "stop.mp4", ball), INFO, box_of(ball, 2), hints=[ball.spanning(0, 20)])
    assert followed.tube.last == last
    assert followed.lost.tolist() == list(range(last + 1, 40))


def test_a_trimmed_class_has_a_usual_length_but_not_from_guessed_ends():
    def usual(*tubes, guessed=(), duration="auto"):
        verdicts = {str(video): Verdict((Instance("a", tube, 1),)) for video, tube in enumerate([*guessed, *tubes])}
        pins = {str(video): Pin((PinnedTube(tube, followed=True),)) for video, tube in enumerate(guessed)}
        return usual_seconds(duration, verdicts, pins, lambda video: record(FIGURE), ())

    brief = FIGURE.spanning(10, 19)
    assert [usual(), usual(FIGURE), usual(brief), usual(FIGURE, guessed=[brief] * 3)] == [None, None, 0.4, None]
    assert [usual(brief, duration=duration) for duration in ("whole", 2.0)] == [None, 2.0]


def test_a_video_that_has_become_shorter_is_refused(walk):
    with pytest.raises(UnreadableVideo, match="shorter"):
        follow(walk, VideoInfo(50, 160, 120), box_of(FIGURE, 38))


def sides(size):
    return st.lists(st.integers(0, size), min_size=2, max_size=2, unique=True).map(sorted)


@settings(max_examples=20)
@given(
    st.dictionaries(st.integers(10, 19), st.tuples(sides(160), sides(120)), min_size=1, max_size=3),
    st.none() | st.tuples(st.integers(5, 10), st.integers(19, 24)),
    st.booleans(),
)
def test_any_boxes_come_out_as_drawn_in_a_tube_that_is_whole_and_inside_the_picture(walk, drawn, span, hinted):
    boxes = Tube.from_rows([[frame, x[0], y[0], x[1], y[1]] for frame, (x, y) in drawn.items()])
    followed = follow(walk, INFO, boxes, span, [FIGURE] * hinted, within=(5, 24))
    tube = followed.tube
    assert np.array_equal(tube.at(boxes.frames), boxes.boxes)
    assert len(tube.segments()) == 1
    assert span in (None, (tube.first, tube.last))
    assert 5 <= tube.first <= tube.last <= 24
    assert (geometry.extent(tube.boxes) > 0).all()
    assert ((tube.boxes >= 0) & (tube.boxes <= [160, 120, 160, 120])).all()
    assert not np.isin(boxes.frames, followed.lost).any()
