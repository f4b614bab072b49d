"""What the user says of a class or of a video's classes, and what a solve says back."""

import json
from dataclasses import replace

import h5py
import pytest
from projects import IDS, write_video, written

from tubegraph import UsageError
from tubegraph.core.results import Instance
from tubegraph.core.tube import Tube
from tubegraph.pipeline import solving
from tubegraph.pipeline.changes import change_between
from tubegraph.storage.catalog import open_catalog


def test_a_setting_of_one_class_touches_no_other_and_can_be_undone(small, cli):
    before, old = written(small), small.annotations()
    status, out, _ = cli("configure", "--class", "Run", "--margin", "0.2", "--instances", "auto")
    assert status == 0 and "Settings of Run: margin 0.2, instances auto" in out and written(small) == before
    assert small.status().out_of_date == ["Run"]
    assert small.solve().changes == dict.fromkeys(IDS[:3], "looser boxes")
    assert small.annotations()[IDS[3]] == old[IDS[3]]
    small.configure(instances=2)
    assert small.status().out_of_date == ["Walk"]

    assert cli("configure", "--class", "Run", "--margin", "default")[0] == 0
    small.configure("Run", instances=None)
    assert small.configure(instances=None).classes == {}
    small.solve()
    assert written(small) == before


def test_a_class_takes_only_its_own_settings_and_an_unknown_one_is_named(small, caplog):
    with pytest.raises(UsageError, match="cannot have its own fast"):
        small.configure("Run", fast=True)
    with pytest.raises(UsageError, match="margin must be"):
        small.configure("Run", margin=-1)
    small.configure("Rnu", duration=2)
    assert "'Rnu' has settings of its own, but no video yet" in caplog.text
    with pytest.raises(UsageError, match="configure --class Rnu --duration auto"):
        small.configure(method="paper")


def test_a_video_is_decoded_for_the_actors_of_all_its_classes(small):
    small.configure("Walk", actor="dog")
    assert small.status().out_of_date == ["Walk"] and small.solve().decoded == IDS[3:]
    assert small.relabel(IDS[0], "Run", "Walk").decoded == IDS[:1]
    actors = []
    for path in small.folder.glob("records/*/*.h5"):
        with h5py.File(path) as file:
            actors.append(json.loads(file.attrs["header"])["settings"]["actor"])
    assert sorted(actors) == ["dog", "dog", "dog,person", *["person"] * 5]


def test_a_class_keeps_its_decision(small, cli, monkeypatch):
    def deciding(*arguments, solve=solving.solve_in_graph):
        return {label: replace(found, decision=f"Kept {label} whole.") for label, found in solve(*arguments).items()}

    monkeypatch.setattr(solving, "solve_in_graph", deciding)
    assert "Run: Kept Run whole.\n" in cli("solve", "Run")[1]
    assert "Run: Kept Run whole.\n" in cli("status")[1]
    assert small.status().classes["Run"].decision == "Kept Run whole."


def test_relabel_outlives_annotate_and_a_move_until_it_is_undone(small, videos, cli):
    content = (videos / IDS[0]).read_bytes()
    assert cli("relabel", "a", "Walk/")[1].startswith("Run/a.mp4 is in Walk.\n2 classes are out of date")
    assert not small.annotate(videos).added
    assert small.annotations()[IDS[0]].labels == ("Walk",) and (videos / IDS[0]).read_bytes() == content
    (videos / IDS[0]).rename(videos / "Run/z.mp4")
    small.annotate(videos)
    assert small.annotations()["Run/z.mp4"].labels == ("Walk",)
    assert small.relabel("z", "Hop", "Run").warnings[0] == "Hop is a new class"
    small.relabel("z", "Run")
    small.annotate(videos / "Run", label="Jog")
    assert small.annotations()["z.mp4"].labels == ("Jog",)
    assert cli("relabel", "b", " ")[0] == cli("relabel", "nothing", "Run")[0] == 2


def test_relabel_does_not_speak_for_other_footage(small, videos):
    small.relabel(IDS[0], "Walk")
    write_video(videos / IDS[0], 30)
    assert f"{IDS[0]}: now in Run, not Walk" in small.annotate(videos).warnings


def test_stretches_are_kept_and_put_only_their_class_out_of_date(small, videos, tmp_path, cli):
    (tmp_path / "list.csv").write_text("Clip,Kind,From,To\nRun/a.mp4,Run,0.1,0.5\n")
    columns = "video=Clip,label=Kind,start=From,end=To"
    assert cli("add", videos, "--labels", tmp_path / "list.csv", "--columns", columns)[0] == 0
    assert small.status().out_of_date == ["Run"]
    small.solve(fast=True)
    with open_catalog(small.folder) as catalog:
        assert [it.stretches_of("Run") for it in catalog.linked() if it.stretches] == [[(0.1, 0.5)]]
        small.relabel(IDS[0], "Walk")
        assert catalog.entry(IDS[0]).labels == ("Walk",) and catalog.entry(IDS[0]).stretches_of("Walk") == [(0.1, 0.5)]


def test_a_named_query_takes_any_name_of_a_video(small, videos):
    rows = small.query("proposals", video=IDS[0])
    assert rows and rows == small.query("proposals", video="a") == small.query("proposals", video=videos / IDS[0])
    with pytest.raises(UsageError, match="no video"):
        small.query("proposals", video="nothing")


def tubes(*shapes):
    rows = [[[frame, *box] for frame in range(first, last + 1)] for first, last, *box in shapes]
    return [Instance("Run", Tube.from_rows(own), 0.5) for own in rows]


@pytest.mark.parametrize(
    ("after", "words"),
    [
        ([(10, 49, 20.1, 20, 60.1, 100)], None),
        ([(11, 49, 20, 20, 60, 100)], None),
        ([(10, 49, 120, 20, 160, 100)], "another person"),
        ([(60, 90, 20, 20, 60, 100)], "another moment: frames 60-90 in place of 10-49"),
        ([(10, 29, 20, 20, 60, 100)], "shorter: frames 10-29 in place of 10-49"),
        ([(10, 49, 10, 10, 70, 110)], "looser boxes"),
        ([(10, 49, 25, 30, 55, 90)], "tighter boxes"),
        ([(10, 49, 120, 20, 160, 100), (10, 49, 20, 20, 60, 100)], "2 tubes in place of 1 tube"),
        ([], "no tube in place of 1 tube"),
    ],
)
def test_only_visible_changes_are_told(after, words):
    change = change_between(tubes((10, 49, 20, 20, 60, 100)), tubes(*after))
    assert (change and change.words) == words


def test_the_largest_change_comes_first(small):
    assert small.solve(margin=0.001).changed == []
    small.configure("Walk", margin=0.4)
    assert small.solve(margin=0.1).changed == [*IDS[3:], *IDS[:3]]
