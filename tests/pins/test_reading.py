"""Limits of pin and truth files, the rules for a tube, and the names of videos."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pinned import ROWS, TUBE, A, pin

from tubegraph.core import pinfile
from tubegraph.core.errors import UsageError
from tubegraph.core.tube_checks import checked_tube
from tubegraph.core.video_ids import VideoIds
from tubegraph.evaluation.truth import read_truth
from tubegraph.storage import given_pins

IDS = ["Walk/a.mp4", "Walk/A.avi", "Run/a.mp4", "Run/é.mp4", "Run/b.mp4", "Run/b.mp4.avi", "b.mp4/c.mp4"]


@pytest.mark.parametrize(
    ("unit", "times", "cause"),
    [
        (" ", 128_000_001, "128 MB"),
        ("[],", 3_000_001, "3,000,000 boxes"),
        ("0,", 15_000_001, "15,000,000 values"),
        ('{"a":', 100_000, "32 levels"),
        ("[", 100_000, "32 levels"),
        ("[" * 30 + "]" * 30, 1, "32 levels"),
        ("0,", 200_000, "200,000 tubes"),
        ("[ [0]],", 200_001, "200,000 tubes"),
    ],
)
def test_a_file_past_a_limit_is_refused_in_one_line(solved, tmp_path, unit, times, cause):
    path = tmp_path / "large.json"
    path.write_text('{"a": {"tubes": [' + unit * times + ("]}}" if times == 1 else "0]}}"))
    for read in (read_truth, solved.pin):
        with pytest.raises(UsageError, match=f"^.*large.json: .* the limit of {cause}.*$"):
            read(path)
    path.unlink()


def test_boxes_between_keyframes_count_but_stored_pins_have_no_limit(project, monkeypatch):
    monkeypatch.setattr(given_pins, "MOST_PARTS", 10)
    with pytest.raises(UsageError, match="with those between keyframes"):
        pin(project, {A: [{"keyframes": ROWS, "span": [0, 10]}]})
    pin(project, {A: [ROWS]})
    monkeypatch.setattr(pinfile, "MOST_PARTS", 1)
    assert project.pins()[A].tubes[0].tube == TUBE


@given(st.permutations(ROWS), st.sampled_from([list, np.array, np.float32]))
def test_rows_are_taken_in_any_order_and_as_arrays(rows, kind):
    assert checked_tube(kind(rows)) == TUBE


@pytest.mark.parametrize(
    ("name", "meant"),
    [
        ("Walk/a.mp4", ["Walk/a.mp4"]),
        (".\\Walk\\a.mp4", ["Walk/a.mp4"]),
        ("a.mp4", ["Run/a.mp4", "Walk/a.mp4"]),
        ("Walk/a", ["Walk/a.mp4"]),
        ("A", ["Walk/A.avi"]),
        ("run/E\u0301.MP4", ["Run/é.mp4"]),
        ("b.mp4", ["Run/b.mp4"]),
        ("D:\\clips\\Run\\a.mp4", ["Run/a.mp4"]),
        ("/clips/Jump/a.mp4", []),
        ("alk/a.mp4", []),
        ("", []),
    ],
)
def test_what_a_name_means(name, meant):
    assert VideoIds(IDS).matches(name) == meant


@given(st.sets(st.text("aAé./\\", min_size=1, max_size=6), min_size=1))
def test_an_id_always_means_itself(ids):
    assert all(VideoIds(ids).matches(video) == [video] for video in ids)
