from itertools import islice

import cv2
import numpy as np
import pytest
from clips import backdrop, moving_figure, write_clip
from hypothesis import given
from hypothesis import strategies as st

from tubegraph.core.looks import same_footage
from tubegraph.ingest.bars import Window
from tubegraph.ingest.footage import Footage
from tubegraph.ingest.video import Video


@pytest.fixture
def seen(tmp_path):
    """Encode frames or take a file, and return its footage after a full pass, with `starts` of its shots."""

    def see(clip, **how):
        footage = Footage(Video(write_clip(tmp_path / "clip.mp4", clip, **how) if isinstance(clip, list) else clip))
        footage.starts = [picture.index for picture in footage if picture.starts_shot]
        return footage

    return see


def barred(frames):
    return [np.pad(frame, [(30, 30), (0, 0), (0, 0)]) for frame in frames]


@pytest.mark.parametrize("lengths", [(10, 10), (1, 10), (10, 1), (10, 5, 10)])
def test_cuts_start_shots(lengths, seen):
    frames = [frame for seed, length in enumerate(lengths) for frame in moving_figure(length, seed=seed)]
    assert seen(frames).starts == [0, *np.cumsum(lengths[:-1])]


@pytest.mark.parametrize(("length", "gain"), [(1, 90), (1, 255), (3, 255), (2, -255), (12, 50)])
def test_a_flash_or_a_change_of_light_is_no_cut(length, gain, seen):
    frames = moving_figure(20)
    frames[8 : 8 + length] = [np.clip(frame + np.int16(gain), 0, 255).astype(np.uint8) for frame in frames[8:][:length]]
    assert seen(frames).starts == [0]


@pytest.mark.parametrize("repeats", [1, 6])
def test_a_fast_pan_is_no_cut_even_with_repeated_frames(repeats, seen):
    scene = np.hstack([backdrop(seed=seed) for seed in range(3)])
    assert seen([scene[:, x : x + 160] for x in range(0, 300, 25) for _ in range(repeats)]).starts == [0]


@pytest.mark.parametrize(
    ("name", "starts"),
    [
        ("WalkingWithDog/v_WalkingWithDog_g13_c04.avi", [0, 110]),
        ("Surfing/v_Surfing_g09_c03.avi", [0, 63]),
        ("Biking/v_Biking_g09_c01.avi", [0]),  # a fast pan in which each picture is shown six times
        ("BasketballDunk/v_BasketballDunk_g23_c01.avi", [0]),
    ],
)
def test_shots_of_real_clips(name, starts, seen, data):
    assert seen(data / "ucf24" / "videos" / name).starts == starts


def test_bars_are_found_although_the_video_fades_in(seen):
    frames = barred(moving_figure(20))
    footage = seen([frames[0] * 0] * 6 + frames, options={"g": "5"})
    assert footage.size == (160, 120)


def test_bars_that_only_the_opening_has_are_kept(seen):
    assert seen(barred(moving_figure(100)) + moving_figure(30, 160, 180), options={"g": "25"}).size == (160, 180)


def test_darkness_is_no_bar(seen):
    spotlight = cv2.circle(np.zeros((120, 160, 1), np.uint8), (80, 60), 35, 1, -1)
    night_sky = (np.arange(120) > 40).astype(np.uint8)[:, None, None]
    for light in (spotlight, night_sky, np.uint8(0)):
        footage = seen([frame * light for frame in moving_figure(5)])
        assert footage.size == (160, 120)
        assert np.isfinite(footage.look).all()


def test_boxes_go_to_pixels_and_back(seen):
    footage = seen(barred(moving_figure(2)))
    boxes = np.array([[0.25, 0.5, 0.5, 1.0]])
    assert footage.to_pixels(boxes).tolist() == [[40, 90, 80, 150]]
    assert footage.to_unit(footage.to_pixels(boxes)) == pytest.approx(boxes)


@given(*[st.integers(0, 300)] * 2, *[st.integers(1, 500)] * 4)
def test_a_window_gives_exactly_the_size_asked_for(left, top, width, height, asked_width, asked_height):
    window = Window(left, top, width, height, width + 2 * left, height + 2 * top)
    cut = window.cut(lambda w, h: np.broadcast_to(np.uint8(0), (h, w)), asked_width, asked_height)
    assert cut.shape == (asked_height, asked_width)


def test_looks_tell_the_same_scene_from_others(seen):
    looks = np.array([seen(moving_figure(10, seed=seed)).look for seed in range(4)])
    later = np.array([seen(moving_figure(90, 96, 72, seed=seed)[20:]).look for seed in range(4)])
    assert np.array_equal(same_footage(looks, later), np.eye(4, dtype=bool))


def test_a_poor_copy_of_a_real_clip_is_the_same_footage(seen, data):
    paths = [sorted(folder.iterdir())[0] for folder in sorted((data / "jhmdb" / "videos").iterdir())[:6]]
    looks = np.array([seen(path).look for path in paths])
    copies = [barred([frame.rgb(160, 120) for frame in islice(Video(path), 60)]) for path in paths]
    copied = np.array([seen(copy, options={"crf": "35", "preset": "veryfast"}).look for copy in copies])
    assert np.array_equal(same_footage(looks, copied), np.eye(6, dtype=bool))


def test_a_crop_shows_its_box_and_is_black_outside_the_picture(seen):
    first, _, last = seen(barred(moving_figure(3)))
    for picture in (first, last, first):
        whole = picture.rgb(160, 120)
        assert np.array_equal(picture.rgb_of([0.25, 0.5, 0.5, 1], 40, 60), whole[60:, 40:80])
        assert np.array_equal(
            picture.rgb_of([-0.25, 0.5, 0.25, 1.5], 80, 120), np.pad(whole[60:, :40], [(0, 60), (40, 0), (0, 0)])
        )
    assert np.abs(first.rgb_of([0, 0, 1, 1], 80, 60) - first.rgb(80, 60).astype(int)).mean() < 3
    assert not first.rgb_of([1.5, 0, 2, 1], 8, 8).any()
    assert first.rgb_of([0.5, 0.5, 0.5, 0.5], 8, 8).all()


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("Basketball/v_Basketball_g01_c07.avi", "TennisSwing/v_TennisSwing_g04_c06.avi"),  # calm, and of one layout
        ("Biking/v_Biking_g09_c01.avi", "Diving/v_Diving_g06_c03.avi"),  # out of a fast pan
    ],
)
def test_hard_cuts_between_real_clips(before, after, seen, data):
    first, second = (Video(next(data.glob(f"ucf24*/videos/{name}"))) for name in (before, after))
    assert seen([frame.rgb() for frame in [*list(first)[-12:], *islice(second, 12)]]).starts == [0, 12]
