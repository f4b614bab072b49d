"""From sightings to tracks, on made-up keyframes."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tubegraph.core import geometry
from tubegraph.core.tube import Tube
from tubegraph.methods.people import shaping
from tubegraph.methods.people.actors import Actor
from tubegraph.methods.people.chains import link
from tubegraph.methods.people.motion import STILL
from tubegraph.methods.people.parameters import MODEL, USUAL
from tubegraph.methods.people.sightings import Sightings, Spotter
from tubegraph.methods.people.survey import Stretch

KEYS, APART = 40, 4


def body(x, y=0.5, height=0.4, chance=1.0, lively=0.5, colour=0.5):
    return [x - height / 6, y - height / 2, x + height / 6, y + height / 2, chance, lively, colour]


def empty_stretch():
    return Stretch(0, (KEYS - 1) * APART, step=2, rate=30, aspect=4 / 3, starts_shot=True)


def tracks(bodies_at):
    stretch = empty_stretch()
    for key in range(KEYS):
        rows = np.array([*bodies_at(key), body(0.02, 0.05, 0.05, chance=0, lively=0)])
        still, colours = np.zeros((len(rows), 2)), np.tile(rows[:, 6:], 12)
        seen = Sightings(
            key * APART, rows[:, :4], rows[:, 4], rows[:, 5], still, still, colours, colours, *np.zeros((3, 1))
        )
        stretch.keyframes.append(seen)
    return [chain.tube for chain in link(stretch, Spotter(Actor((0,), upright=True), USUAL.sightings), USUAL.tracks)]


def test_neighbours_who_take_turns_to_move_keep_their_own_tracks():
    def pair(key):
        early = 0.6 if key < 25 else 0.2
        return [body(0.43, lively=early, colour=0.3), body(0.57, lively=0.8 - early, colour=0.5)]

    left, right = (geometry.centre(tube.boxes)[:, 0] for tube in tracks(pair))
    assert left == pytest.approx(np.full((KEYS - 1) * APART + 1, 0.43))
    assert right == pytest.approx(np.full((KEYS - 1) * APART + 1, 0.57))


@pytest.mark.parametrize(("lively", "height", "last_key"), [(0.8, 0.3, 29), (0.3, 0.3, 19), (0.8, 0.08, 19)])
def test_a_lost_actor_is_followed_only_by_strong_motion_of_a_body_s_size(lively, height, last_key):
    def leap(key):
        if key < 20:
            return [body(0.3)]
        return [body(0.62, height=height, chance=0, lively=lively)] if key < 30 else []

    assert tracks(leap)[0].last == pytest.approx(last_key * APART, abs=APART / 2)


def test_a_box_fits_a_body_that_tucks_and_only_a_margin_loosens_it():
    [track] = tracks(lambda key: [body(0.5, height=0.2 if 15 <= key < 25 else 0.4)])
    heights = [
        geometry.extent(shaping.loosened(track, np.ones(2 * KEYS), 2, 30, margin, MODEL.looseness).boxes)[:, 1]
        for margin in (0, 0.15)
    ]
    assert (heights[0][0], heights[0].min()) == pytest.approx((0.4, 0.2), abs=0.005)
    assert heights[1].min() > 0.25


@given(st.floats(0, 1), st.integers(1, 9))
def test_a_steady_box_stays_as_it_is_however_unsure(chance, count):
    boxes = np.tile(body(0.5)[:4], (count, 1))
    seen = Tube(np.arange(count) * APART, boxes)
    steady = shaping.steadied(seen, np.full(count, chance), 0, seen.last, empty_stretch(), USUAL.tracks)
    assert steady.boxes == pytest.approx(np.tile(boxes[0], (seen.last + 1, 1)))


def test_motion_carries_a_box_through_a_leap_that_the_detector_misses():
    stretch, rises = empty_stretch(), [-6] * 4 + [6] * 4  # cells of the motion's grid in each step
    stretch.motions = [replace(STILL, flow=STILL.flow + np.float32([0, rise])) for rise in rises]
    seen = Tube(np.array([0, 16]), np.tile(body(0.5)[:4], (2, 1)))
    heights = geometry.centre(shaping.steadied(seen, np.ones(2), 0, 16, stretch, USUAL.tracks).boxes)[:, 1]
    assert heights[::4] == pytest.approx([0.5, 0.4, 0.3, 0.4, 0.5], abs=0.005)


def test_a_sighting_that_misses_the_legs_counts_for_less_than_whole_ones():
    [track] = tracks(lambda key: [body(0.5, height=0.4 if key % 2 else 0.25)])
    assert geometry.extent(track.boxes)[:, 1].mean() > 0.35


def test_the_second_person_is_followed_in_flight_too():
    def scene(key):
        leaping = body(0.6, height=0.3, chance=0, lively=0.8)
        return [body(0.12, height=0.7, lively=0.9, colour=0.1), *[body(0.9) if key < 20 else leaping][: key < 30]]

    assert tracks(scene)[1].last == pytest.approx(29 * APART, abs=APART / 2)


@pytest.mark.parametrize(("height", "lively", "x"), [(0.1, 0.02, 0.3), (0.4, 0.5, 0.8)])
def test_strong_motion_comes_before_a_small_still_spectator_but_not_before_an_actor(height, lively, x):
    def scene(key):
        tumbling = body(0.3 + 0.22 * np.cos(key), 0.5 + 0.3 * np.sin(key), height=0.25, chance=0, lively=0.9)
        return [body(0.8, height=height, lively=lively), tumbling]

    assert geometry.centre(tracks(scene)[0].boxes)[:, 0].mean() == pytest.approx(x, abs=0.02)
