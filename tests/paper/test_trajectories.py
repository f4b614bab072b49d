"""Flow, tracks and descriptors, on motion that is known because it was drawn."""

import cv2
import numpy as np
import pytest

from tubegraph.methods.paper import histograms
from tubegraph.methods.paper.flow import FlowMeter
from tubegraph.methods.paper.tracks import DESCRIPTORS, STEPS
from tubegraph.methods.paper.trajectories import Tracker

WIDTH, HEIGHT = 192, 144


def texture(width, height, seed):
    noise = np.random.default_rng(seed).integers(0, 256, (height // 6, width // 6), np.uint8)
    return cv2.resize(noise, (width, height), interpolation=cv2.INTER_CUBIC)


def sliding_square(frames, pan=0, speed=2):
    """A 48 px square that starts at (60, 30) and moves down, while the camera pans right."""
    wall, square = texture(2 * WIDTH, HEIGHT, 0), texture(48, 48, 1)
    for time in range(frames):
        world = wall.copy()
        world[30 + speed * time :][:48, 60:108] = square
        yield world[:, pan * time :][:, :WIDTH].copy()


def track(pictures, first_frame=0):
    tracker = Tracker(WIDTH, HEIGHT, first_frame)
    for picture in pictures:
        tracker.see(picture)
    return tracker.finish()


def on_square(tracks):
    return (tracks.first == 0) & (np.abs(tracks.points[:, 0] - (84, 54)) < 12).all(axis=1)


@pytest.mark.parametrize("pan", [0, 3])
def test_positions_follow_the_picture_and_descriptors_the_world(pan):
    tracks = track(sliding_square(STEPS + 1, pan))
    inner = on_square(tracks)
    assert inner.sum() >= 30
    assert (tracks.steps[inner] == STEPS).all()
    travelled = tracks.points[inner, -1] - tracks.points[inner, 0]
    assert np.median(travelled, axis=0) == pytest.approx((-pan * STEPS, 2 * STEPS), abs=1)
    straight_down = np.tile([0, 1], STEPS) / STEPS**0.5
    assert np.median(tracks.descriptors[inner, DESCRIPTORS["traj"]] @ straight_down) > 0.99
    flow_bins = tracks.descriptors[inner, DESCRIPTORS["hof"]].reshape(-1, 9).mean(axis=0)
    assert flow_bins.argmax() == 2  # 90°


def test_the_wall_leaves_no_track_when_only_the_camera_moves():
    assert len(track(sliding_square(STEPS + 1, pan=2, speed=0))) < 0.03 * WIDTH * HEIGHT / 16


def test_zoom_and_roll_are_compensated():
    earlier = texture(WIDTH, HEIGHT, 0)
    camera = cv2.getRotationMatrix2D((WIDTH / 2, HEIGHT / 2), 1.5, 1.02)
    later = cv2.warpAffine(earlier, camera, (WIDTH, HEIGHT), borderMode=cv2.BORDER_REFLECT)
    motion = FlowMeter(WIDTH, HEIGHT).between(earlier, later, np.ones((HEIGHT, WIDTH)))
    assert np.median(np.linalg.norm(motion.raw, axis=2)) > 1.5
    assert np.median(np.linalg.norm(motion.stabilised, axis=2)) < 0.25


def test_a_short_shot_gives_short_tracks_that_compare_with_long_ones():
    short, full = track(sliding_square(8)), track(sliding_square(STEPS + 1))
    assert (short.first + short.steps).max() == 7
    assert np.array_equal(short.points[:, 7], short.points[:, -1])
    for columns in DESCRIPTORS.values():
        a, b = (tracks.descriptors[on_square(tracks), columns].mean(axis=0) for tracks in (short, full))
        assert a @ b / np.linalg.norm(a) / np.linalg.norm(b) > 0.97
        assert np.linalg.norm(short.descriptors[:, columns], axis=1) == pytest.approx(1, abs=1e-5)


def test_a_later_shot_differs_in_frame_numbers_alone():
    early, late = track(sliding_square(20)), track(sliding_square(20), first_frame=107)
    assert np.array_equal(early.first + 107, late.first)
    assert np.array_equal(early.descriptors, late.descriptors)


def slow_patch(dx, dy, left, top, side, weight, still=None):
    """One frame's 2×2 histograms, pixel by pixel."""
    cells = np.zeros((2, 2, 8 if still is None else 9))
    for y in range(side):
        for x in range(side):
            u, v = dx[top + y, left + x], dy[top + y, left + x]
            cell, magnitude = cells[2 * x // side, 2 * y // side], np.hypot(u, v)
            if still is not None and magnitude <= still:
                cell[8] += weight
                continue
            place = np.arctan2(v, u) % (2 * np.pi) / (np.pi / 4)
            cell[int(place) % 8] += weight * magnitude * (1 - place % 1)
            cell[(int(place) + 1) % 8] += weight * magnitude * (place % 1)
    return np.sqrt((cells + 0.05) / (cells + 0.05).sum()).ravel()


def differences(picture):
    padded = np.pad(picture.astype(float), 1, "reflect")
    return padded[1:-1, 2:] - padded[1:-1, :-2], padded[2:, 1:-1] - padded[:-2, 1:-1]


@pytest.mark.parametrize(("point", "left", "top"), [((36, 24), 20, 8), ((1, 47), 0, 16)])
def test_histograms_equal_a_count_over_pixels(point, left, top):
    random = np.random.default_rng(0)
    greys = random.integers(0, 256, (3, 48, 64), np.uint8)
    flows = random.normal(0, 0.6, (3, 24, 32, 2)).astype(np.float32)
    history = np.array([histograms.quarter_histograms(*pair) for pair in zip(greys, flows, strict=True)])
    found = histograms.along_paths(history, np.arange(STEPS)[None] // 5, np.full((1, STEPS, 2), point, np.float32))

    half = left // 2, top // 2, 16
    expected = [slow_patch(*differences(grey), left, top, 32, 1) for grey in greys]
    expected += [slow_patch(flow[..., 0], flow[..., 1], *half, 4, still=0.4) for flow in flows]
    expected += [slow_patch(*differences(flow[..., axis]), *half, 2) for axis in (0, 1) for flow in flows]
    assert found[0] == pytest.approx(np.concatenate(expected), abs=2e-3)
