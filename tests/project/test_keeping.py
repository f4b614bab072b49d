"""No video, tube or setting is lost because something is absent or damaged."""

import json
import os
import shutil

import numpy as np
import pytest
from projects import IDS, graph_videos, pin, write_video, written
from quick_method import Quick

from tubegraph import Project, TubegraphError
from tubegraph.exchange.options import ExportOptions
from tubegraph.graphstore.embedded import EmbeddedStore
from tubegraph.storage.catalog import open_catalog
from tubegraph.storage.manifest import BACKUP, record_path


def published(project):
    return json.loads(written(project))["videos"]


def boxes(project):
    return {video: [tube["boxes"] for tube in entry["tubes"]] for video, entry in published(project).items()}


def marked(project):
    return [video for video, entry in published(project).items() if entry.get("out_of_date")]


def record_of(project, video):
    with open_catalog(project.folder) as catalog:
        return record_path(project.folder, catalog.entry(video).record)


def flip(path, content):
    data = bytearray(path.read_bytes())
    data[data.index(content)] ^= 1
    path.write_bytes(data)


@pytest.mark.parametrize("absent", [IDS, IDS[1:], IDS[:1]])
@pytest.mark.parametrize("job", [Project.solve, Project.rebuild])
def test_absent_videos_keep_their_tubes_under_new_code_until_they_are_back(small, videos, tmp_path, absent, job):
    before = boxes(small)
    for place, video in enumerate(absent):
        (videos / video).rename(tmp_path / str(place))
    Quick.version = 2
    assert small.status().out_of_date == ["Run", "Walk"]
    report = job(small)
    assert list(published(small)) == list(small.annotations()) == IDS
    assert marked(small) == list(report.skipped) == list(small.status().waiting) == absent
    assert all("cannot open" in why and "keeps its last tubes" in why for why in report.skipped.values())
    assert all(boxes(small)[video] == before[video] for video in absent)
    assert graph_videos(small) == [video for video in IDS if video not in absent]
    assert small.status().out_of_date == [] == small.solve().solved

    for place, video in enumerate(absent):
        (tmp_path / str(place)).rename(videos / video)
    assert "Run" in small.status().out_of_date
    assert small.solve().decoded == absent
    assert boxes(small) == before and not marked(small) and not small.status().waiting


def test_absent_videos_keep_their_tubes_under_new_settings_and_going_back_needs_no_file(small, videos, cli):
    before = written(small)
    for video in IDS[1:]:
        (videos / video).unlink()
    status, _, errors = cli("solve", "--fast")
    assert status == 3 and errors.count("marked as out of date") == 4 and marked(small) == IDS[1:]
    assert f"{IDS[1]} keeps its last tubes" in cli("status")[1]
    assert cli("solve", "--no-fast")[0] == 0 and written(small) == before


def test_a_waiting_video_obeys_its_pin_and_its_new_class(small, videos):
    before = boxes(small)
    shutil.rmtree(videos)
    Quick.version = 2
    small.solve()
    pin(small, IDS[0], [])
    pin(small, IDS[1])
    small.relabel(IDS[2], "Walk")
    small.solve()
    found = small.annotations()
    assert (found[IDS[0]].instances, found[IDS[0]].reviewed) == ((), True)
    assert found[IDS[1]].instances[0].pinned and len(found[IDS[1]].instances[0].tube) == 2
    assert found[IDS[2]].labels == ("Walk",) == tuple({one.label for one in found[IDS[2]].instances})
    assert boxes(small)[IDS[2]] == before[IDS[2]]
    small.unpin(IDS[0])
    small.remove(IDS[4])
    small.solve()
    assert list(published(small)) == IDS[:4] and not small.annotations()[IDS[0]].reviewed


def test_outputs_and_the_graph_keep_a_video_whose_file_and_record_are_both_gone(small, videos, tmp_path, cli):
    truth = shutil.copy(small.folder / "annotations.json", tmp_path / "truth.json")
    instances = "MATCH (i:Instance) RETURN i.video AS video, i.first_frame, i.confidence ORDER BY video, i.rank"
    (videos / IDS[0]).unlink()
    record_of(small, IDS[0]).unlink()
    for _ in range(2):
        assert small.explain(IDS[0]).classes[0].tubes and "proposals are lost" in cli("explain", IDS[0])[1]
        assert small.evaluate(truth).rows()
        small.export("mot", tmp_path / "mot", ExportOptions(test_share=0.4, media=False))
        small.solve()
    assert marked(small) == IDS[:1]
    tubes = [video for video, its in small.annotations().items() for _ in its.instances]
    assert [row["video"] for row in small.query(instances)] == tubes
    small.remove(IDS[0])
    small.solve()
    assert {row["video"] for row in small.query(instances)} == {*IDS[1:]}


def test_a_pinned_span_that_gave_no_tube_is_not_reviewed(small, monkeypatch):
    monkeypatch.setattr("tubegraph.solver.guides.Guide.allows", lambda *_: np.zeros(2, bool))
    pin(small, IDS[0], [{"span": [2, 9]}])
    small.solve()
    entry = published(small)[IDS[0]]
    assert (entry["tubes"], entry["flagged"], entry["reviewed"]) == ([], True, False)


def test_a_file_that_has_become_unreadable_keeps_its_tubes(small, videos):
    before, content = written(small), (videos / IDS[0]).read_bytes()
    tubes = boxes(small)[IDS[0]]
    (videos / IDS[0]).write_bytes(b"half a download")
    assert list(small.annotate(videos).skipped) == marked(small) == IDS[:1]
    assert boxes(small)[IDS[0]] == tubes
    (videos / IDS[0]).write_bytes(content)
    assert not small.annotate(videos).decoded and written(small) == before


@pytest.mark.parametrize("present", [True, False])
def test_a_flipped_bit_in_a_record_never_bends_a_box(small, videos, present):
    before = boxes(small)
    flip(record_of(small, IDS[0]), small.record(IDS[0]).proposals.tubes[0].boxes.tobytes())
    if not present:
        (videos / IDS[0]).unlink()
    report = small.rebuild()
    assert (report.decoded, marked(small)) == ((IDS[:1], []) if present else ([], IDS[:1]))
    assert boxes(small)[IDS[0]] == before[IDS[0]] and f"The HDF5 file of {IDS[0]} was damaged" in report.warnings


DAMAGE = {
    "deleted": lambda path: path.unlink(),
    "empty": lambda path: path.write_bytes(b""),
    "cut short": lambda path: os.truncate(path, path.stat().st_size // 2),
    "bit in a box": lambda path: flip(path, b"20.0"),
    "bit in a class": lambda path: flip(path, b'Walk"]'),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_lost_catalog_is_restored_whole(small, videos, tmp_path, damage):
    write_video(videos / "Run/late.mp4", 9)
    small.relabel(IDS[0], "Walk")
    pin(small, IDS[1])
    small.solve(margin=0.0)
    small.add(videos)
    twin = Project(shutil.copytree(small.folder, tmp_path / "twin"), workers=1)
    DAMAGE[damage](small.folder / "catalog.sqlite")
    if "bit" not in damage:
        with pytest.raises(TubegraphError, match="`tubegraph solve` restores it"):
            small.status()
    report = small.solve()
    assert "restored with 6 videos" in report.warnings[0] and not report.decoded and not report.skipped
    twin.solve()
    assert written(small) == written(twin)
    assert not small.annotate(videos).added and small.classes() == twin.classes()


@pytest.mark.parametrize("damage", ["deleted", "cut short"])
def test_a_lost_manifest_is_restored_with_the_settings(small, damage):
    settings = small.configure("Run", margin=0.3)
    DAMAGE[damage](small.folder / "tubegraph.json")
    with pytest.raises(TubegraphError, match="`tubegraph solve` restores it"):
        small.status()
    assert "restored" in small.solve().warnings[0] and small.settings == settings


@pytest.mark.parametrize("graph", [True, False])
def test_without_a_backup_the_catalog_is_restored_but_for_the_paths(small, videos, graph):
    before, tubes = written(small), boxes(small)
    for name in ("catalog.sqlite", BACKUP, *(() if graph else ["graph.lbug"])):
        (small.folder / name).unlink()
    assert "paths were lost" in small.solve().warnings[1]
    assert boxes(small) == tubes and marked(small) == ([] if graph else IDS)
    assert not small.remove(missing=True).removed
    assert not small.annotate(videos).decoded and written(small) == before
    assert len(list(small.open_video(IDS[0]))) == 18


def test_rebuild_keeps_a_graph_that_it_cannot_replace(small, monkeypatch):
    def refuse(store):
        raise TubegraphError("no room for a graph")

    with monkeypatch.context() as limited, pytest.raises(TubegraphError, match="no room"):
        limited.setattr(EmbeddedStore, "_connection", property(refuse))
        small.rebuild()
    assert graph_videos(small) == IDS and small.status().out_of_date == []


def test_status_knows_of_lost_files_what_solve_does(small):
    for path, classes in [
        (small.folder / "graph.lbug", ["Run", "Walk"]),
        (small.folder / "annotations.json", ["Run", "Walk"]),
        (record_of(small, IDS[4]), ["Walk"]),
    ]:
        path.unlink()
        assert small.status().out_of_date == classes
        small.solve()
        assert path.exists() and small.status().out_of_date == []


def test_status_runs_no_code_that_a_project_names(small, tmp_path, monkeypatch):
    (tmp_path / "theirs").mkdir()
    (tmp_path / "theirs/__init__.py").write_text("raise SystemExit('it ran')")
    monkeypatch.syspath_prepend(tmp_path)
    for name in ("theirs:describe", "theirs.inner:describe", "absent:describe"):
        small.configure(descriptor=name)
        assert small.status().out_of_date == ["Run", "Walk"]


def test_a_setting_that_was_edited_into_nonsense_is_refused_until_it_is_given_again(small):
    before, path = written(small), small.folder / "tubegraph.json"
    path.write_text(path.read_text().replace('"margin": 0.0', '"margin": NaN'))
    with pytest.raises(TubegraphError, match="margin must be"):
        small.solve()
    assert not small.solve(margin=0).solved and written(small) == before
