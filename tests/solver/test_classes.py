from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
from performers import INFO, STEP, STEPS, Class, person, video

from tubegraph.core.pins import Pin, PinnedTube
from tubegraph.core.tube import Tube

MIDDLES = [12, 20, 27, 35, 44, 52, 60, 66]


def spans(verdict):
    return sorted((instance.tube.first, instance.tube.last) for instance in verdict.instances)


def middles(verdict):
    return [(first + last + 1) / 2 / STEP for first, last in spans(verdict)]


def lefts(verdict):
    return [instance.tube.boxes[0, 0] for instance in verdict.instances]


def drawn(first, last, box=(100, 100, 150, 300)):
    return Tube.from_rows([[frame, *box] for frame in range(first, last + 1)])


def pin(tube=None, **known):
    return Pin((PinnedTube(tube, **known),))


def strokes(**options):
    return [video(seed, person(seed, [middle], **options)) for seed, middle in enumerate(MIDDLES)]


@pytest.fixture(scope="module")
def brief(tmp_path_factory):
    """Eight single strokes; then three in a row; then a stroke beside a bystander who is more prominent."""
    others = [video(8, person(8, [12, 40, 68])), video(9, person(9, [30], gain=0.8), person(10, x=400))]
    return Class(tmp_path_factory.mktemp("brief"), strokes() + others)


@pytest.fixture(scope="module")
def lasting(tmp_path_factory):
    """Eight walkers; two side by side; one with a spectator; one hidden midway; another scene; nobody."""
    others = [
        video(8, person(8), person(9, x=400, gain=0.7)),
        video(9, person(10), person(11, x=400, gain=0.2)),
        video(10, person(12, steps=range(45)), person(13, steps=range(55, 80))),
        video(11, person(14), scene=1),
        video(12),
    ]
    return Class(tmp_path_factory.mktemp("lasting"), [video(seed, person(seed)) for seed in range(8)] + others)


def test_a_brief_action_is_found_where_it_happens(brief):
    for verdict, middle in zip(brief.solve(), MIDDLES, strict=False):
        assert middles(verdict) == [pytest.approx(middle, abs=2)]
        assert 24 <= len(verdict.instances[0].tube) <= 44


def test_each_stroke_is_an_instance(brief):
    assert middles(brief.solve()[8]) == pytest.approx([12, 40, 68], abs=2)


def test_matching_tells_the_actor_from_a_more_prominent_bystander(brief):
    assert lefts(brief.solve()[9]) == [100]
    assert lefts(brief.solve(matching=False)[9])[0] == 400


@pytest.mark.parametrize("options", [{"matching": False}, {"duration": "whole"}])
def test_whole_tracks_on_request(brief, options):
    assert spans(brief.solve(**options)[0]) == [(0, INFO.frames - 1)]


def test_a_stated_duration_and_count_are_kept(brief):
    verdicts = brief.solve(duration=0.8, instances=2)
    assert {len(verdict.instances) for verdict in verdicts} == {2}
    assert len(verdicts[3].instances[0].tube) == pytest.approx(0.8 * INFO.rate, abs=1)


@pytest.mark.parametrize(
    "records",
    [
        strokes(roaming=8.0),
        [replace(each, look=strokes()[0].look) for each in strokes()],
        strokes()[:1],
        [video(seed, person(seed, range(6 + seed % 3, STEPS - 6, 12))) for seed in range(8)],
    ],
    ids=["racing", "one piece of footage", "one video", "repeating"],
)
def test_without_enough_signs_of_a_brief_action_nothing_is_trimmed(tmp_path, records):
    assert [spans(verdict) for verdict in Class(tmp_path, records).solve()] == [[(0, INFO.frames - 1)]] * len(records)


def test_companions_and_reappearances_are_instances_but_spectators_are_not(lasting):
    verdicts = lasting.solve()
    assert spans(verdicts[0]) == [(0, INFO.frames - 1)]
    assert (lefts(verdicts[8]), lefts(verdicts[9])) == ([100, 400], [100])
    assert [runner.tube.boxes[0, 0] for runner in verdicts[9].runners_up] == [400]
    assert spans(verdicts[10]) == [(0, 89), (110, 159)]


def test_videos_that_do_not_fit_are_flagged_and_least_trusted(lasting):
    verdicts = lasting.solve()
    assert [number for number, verdict in enumerate(verdicts) if verdict.flagged] == [11, 12]
    assert not verdicts[12].instances
    sure = [verdict.instances[0].confidence for verdict in verdicts[:12]]
    assert np.argmin(sure) == 11
    assert 0 < min(sure) <= max(sure) < 1


def test_the_margin_grows_found_tubes_and_leaves_pinned_ones(lasting):
    assert lasting.solve(margin=0.1)[0].instances[0].tube.boxes[0].tolist() == [90, 90, 160, 310]
    tube = drawn(0, 159, (90.123, 90, 160, 310))
    (instance,) = lasting.solve({0: pin(tube=tube)}, margin=0.3)[0].instances
    assert (instance.tube, instance.pinned, instance.confidence) == (tube, True, 1)


def test_pins_teach_how_loose_boxes_are(lasting):
    pins = {number: pin(tube=drawn(0, 159, (80, 80, 170, 320))) for number in range(3)}
    assert lasting.solve(pins)[5].instances[0].tube.boxes[0] == pytest.approx([80, 80, 170, 320], abs=3)


def test_pins_teach_when_and_how_long(brief):
    pins = {number: pin(drawn(STEP * MIDDLES[number] - 10, STEP * MIDDLES[number] + 49)) for number in (1, 2, 3)}
    verdicts = brief.solve(pins)
    assert verdicts[1].instances[0].tube == pins[1].tubes[0].tube
    assert spans(verdicts[4])[0] == pytest.approx((STEP * MIDDLES[4] - 10, STEP * MIDDLES[4] + 49), abs=6)


def test_one_pin_settles_how_a_class_is_cut(brief, lasting):
    assert spans(brief.solve({0: pin(tube=drawn(0, 159))})[4]) == [(0, 159)]
    cut = lasting.solve({0: pin(span=(30, 79))})[1:8]
    assert np.median([len(verdict.instances[0].tube) for verdict in cut]) == pytest.approx(50, abs=2)


@pytest.mark.parametrize("reach", [45, 200])
def test_spans_far_looser_than_a_clear_action_stretch_no_other_tube(brief, reach):
    around = {number: STEP * MIDDLES[number] for number in (3, 4, 5)}
    pins = {number: pin(span=(max(frame - reach, 0), min(frame + reach, 159))) for number, frame in around.items()}
    assert spans(brief.solve(pins)[1])[0] == pytest.approx(spans(brief.solve()[1])[0], abs=4)


@pytest.mark.parametrize(
    "tubes",
    [
        [PinnedTube(span=(first, first + 28)) for first in (0, 40, 80, 120)],
        [PinnedTube(drawn(52, 108, (x, 100, x + 50, 300))) for x in (100, 200, 300)],
        [PinnedTube(keyframes=drawn(40, 40))],
    ],
    ids=["in turn", "side by side", "one frame"],
)
def test_pins_that_are_each_brief_leave_a_brief_class_so(brief, tubes):
    assert 24 <= len(brief.solve({3: Pin(tuple(tubes))})[4].instances[0].tube) <= 60


def test_a_pin_that_fills_a_broken_track_leaves_a_brief_class_so(tmp_path):
    broken = Class(tmp_path, [*strokes(), video(8, person(8, [11], steps=range(20, 42)))])
    assert len(broken.solve({8: pin(drawn(44, 79))})[4].instances[0].tube) <= 44


def test_a_class_lasts_as_many_seconds_at_any_frame_rate(tmp_path):
    rates = [Fraction(rate) for rate in (30, 15) * 4]
    records = [replace(each, info=replace(INFO, rate=rate)) for each, rate in zip(strokes(), rates, strict=True)]
    verdicts = Class(tmp_path, records).solve()
    assert len(verdicts[4].instances[0].tube) / 30 == pytest.approx(len(verdicts[3].instances[0].tube) / 15, abs=0.15)


def test_people_who_come_one_after_another_are_no_crowd(tmp_path):
    in_turn = video(0, *(person(number, steps=range(20 * number, 20 * number + 20)) for number in range(4)))
    [verdict] = Class(tmp_path, [in_turn]).solve()
    assert [instance.confidence > 0.9 for instance in verdict.instances] == [True] * 4


def test_an_actor_who_travels_is_cut_to_a_clear_moment(tmp_path):
    verdicts = Class(tmp_path, strokes(roaming=2.0)).solve()
    assert [middles(verdict) for verdict in verdicts] == [[pytest.approx(middle, abs=2)] for middle in MIDDLES]


def test_motion_in_which_the_detector_saw_nobody_is_flagged_and_not_trusted(tmp_path):
    blob = replace(person(0), chances=np.full(STEPS, 0.02))
    [verdict] = Class(tmp_path, [video(0, blob)]).solve()
    assert verdict.flagged
    assert verdict.instances[0].confidence < 0.25


def test_one_box_picks_the_person(lasting):
    verdict = lasting.solve({9: pin(person=drawn(30, 30, (395, 105, 455, 290)))})[9]
    assert (lefts(verdict), spans(verdict)) == ([400], [(0, 159)])


def test_a_box_on_nobody_known_is_kept_as_given(lasting):
    box = (10, 10, 40, 60)
    for number in (0, 12):
        verdict = lasting.solve({number: pin(person=drawn(30, 30, box), span=(20, 40))})[number]
        assert verdict.instances[0].tube == drawn(20, 40, box)


def test_no_action_here(brief):
    verdicts = brief.solve({0: Pin(())})
    assert (verdicts[0].instances, verdicts[0].flagged) == ((), False)
    assert middles(verdicts[1]) == [pytest.approx(MIDDLES[1], abs=2)]


def test_two_spans_in_turn_stay_on_the_actor_and_two_at_once_do_not(lasting):
    for second, expected in [((100, 140), [100, 100]), ((30, 70), [100, 400])]:
        assert lefts(lasting.solve({9: Pin((PinnedTube(span=(10, 50)), PinnedTube(span=second)))})[9]) == expected
