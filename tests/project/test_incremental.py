import json
import shutil

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from projects import IDS, TUBE, graph_videos, pin, primed, selected, write_video, written

from tubegraph import Project, TubegraphError, UsageError
from tubegraph.storage.catalog import open_catalog
from tubegraph.storage.manifest import record_path


def records(project):
    return sorted(project.folder.glob("records/*/*.h5"))


def test_a_second_run_does_nothing(project, videos, undisturbed):
    (videos / IDS[0]).touch()
    report = project.annotate(videos)
    assert (report.added, report.decoded, report.solved, report.changed) == ([], [], [], [])
    assert written(project) == written(undisturbed)


@settings(max_examples=5)
@given(order=st.permutations(IDS), cuts=st.sets(st.integers(1, 4), min_size=1, max_size=2), solving=st.booleans())
def test_any_order_and_batches_give_the_same_annotations(undisturbed, clips, tmp_path_factory, order, cuts, solving):
    folder = tmp_path_factory.mktemp("batches")
    project = primed(folder / "project", undisturbed)
    for start, end in zip([0, *sorted(cuts)], [*sorted(cuts), None], strict=True):
        for video in order[start:end]:
            (folder / str(start) / video).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(clips / video, folder / str(start) / video)
        (project.annotate if solving else project.add)(folder / str(start))
    project.solve()
    assert written(project) == written(undisturbed)
    assert selected(project) == selected(undisturbed)


def test_only_new_content_is_decoded_and_only_its_class_solved(project, videos):
    before = records(project)
    write_video(videos / "Run/a.mp4", seed=11)
    shutil.copy(write_video(videos / "Run/new.mp4", seed=12), videos / "Run/twin.mp4")
    (videos / "Run/bad.mp4").write_text("no video")
    report = project.add(videos)
    assert report.added == ["Run/a.mp4", "Run/new.mp4", "Run/twin.mp4"]
    assert report.decoded == ["Run/a.mp4", "Run/new.mp4"]
    assert len(set(before) - set(records(project))) == 1
    assert project.status().out_of_date == ["Run"]
    assert list(project.status().skipped) == list(report.skipped) == ["Run/bad.mp4"]

    report = project.solve()
    assert report.solved == ["Run"] and not report.skipped
    assert {"Run/a.mp4", "Run/new.mp4", "Run/twin.mp4"} <= set(report.changed)
    assert project.status().out_of_date == []


def test_a_moved_file_keeps_its_record_and_its_pin(project, videos):
    pin(project, "Run/a.mp4")
    (videos / "Run/a.mp4").rename(videos / "Run/z.mp4")
    report = project.annotate(videos)
    assert report.moved == {"Run/a.mp4": "Run/z.mp4"} and not report.decoded
    assert list(project.annotations()) == graph_videos(project) == sorted([*IDS[1:], "Run/z.mp4"])
    assert project.annotations()["Run/z.mp4"].instances[0].tube.rows() == TUBE["boxes"]
    assert list(project.pins()) == ["Run/z.mp4"]


def test_pins_follow_their_videos_when_names_shift(project, videos):
    pin(project, "Run/a.mp4")
    (videos / "Run/b.mp4").rename(videos / "Run/x.mp4")
    (videos / "Run/a.mp4").rename(videos / "Run/b.mp4")
    assert not project.add(videos).decoded
    assert list(project.pins()) == ["Run/b.mp4"]
    assert project.classes()["Run"] == ["Run/b.mp4", "Run/c.mp4", "Run/x.mp4"]


def test_a_renamed_class_leaves_nothing_behind(project, videos):
    (videos / "Walk").rename(videos / "Stroll")
    assert not project.annotate(videos).decoded
    assert list(project.status().classes) == ["Run", "Stroll"]
    assert project.query("MATCH (a:Action) RETURN a.name AS n ORDER BY n") == [{"n": "Run"}, {"n": "Stroll"}]


def test_a_vanished_file_is_kept_until_it_is_removed(project, videos, undisturbed):
    (videos / IDS[0]).unlink()
    report = project.annotate(videos)
    assert IDS[0] in report.warnings[0] and "remove --missing" in report.warnings[0]
    assert written(project) == written(undisturbed)
    assert project.remove(missing=True).removed == [IDS[0]]


def test_remove_takes_a_video_out_everywhere(project, videos):
    with pytest.raises(UsageError, match="no video Run/nothing"):
        project.remove("Run/a.mp4", "Run/nothing")
    project.remove("a", videos / "Walk/d.mp4", "Walk\\e.mp4")
    assert list(json.loads(written(project))["videos"]) == graph_videos(project) == IDS[1:3]
    assert len(records(project)) == 2
    assert project.status().out_of_date == ["Run"] == list(project.status().classes)
    assert all((videos / video).exists() for video in IDS)


def test_another_folder_never_overwrites_a_video(project, tmp_path, undisturbed):
    write_video(tmp_path / "other" / IDS[0], seed=20)
    report = project.annotate(tmp_path / "other")
    assert "another video of this id" in report.skipped[IDS[0]]
    assert project.status().skipped == report.skipped
    assert written(project) == written(undisturbed)


def test_a_video_may_have_two_classes(empty, videos, tmp_path):
    (tmp_path / "labels.csv").write_text("Run/a.mp4,Run\nRun/b.mp4,Run\nRun/a.mp4,Wave\n")
    report = empty.annotate(videos, labels=tmp_path / "labels.csv")
    annotation = empty.annotations()["Run/a.mp4"]
    assert annotation.labels == ("Run", "Wave") == tuple(sorted({one.label for one in annotation.instances}))
    assert "Wave has one video, so there is nothing to compare it with" in report.warnings


def test_a_margin_is_remembered_and_only_solves_again(project, undisturbed):
    project.configure(margin=0.2)
    assert project.status().out_of_date == ["Run", "Walk"]
    report = project.solve()
    assert not report.decoded and sorted(report.changed) == IDS and set(report.changes.values()) == {"looser boxes"}
    assert Project(project.folder).settings.margin == 0.2
    project.solve(margin=None)
    assert written(project) == written(undisturbed)


def test_a_frame_rate_leaves_files_alone(project):
    assert not project.solve(frame_rate=10).decoded


def test_no_matching_lasts_one_run(project, undisturbed):
    assert project.solve(matching=False).solved == ["Run", "Walk"]
    assert project.solve("Walk").solved == ["Walk"]
    assert project.status().out_of_date == ["Run"]
    assert project.solve().solved == ["Run"]
    assert written(project) == written(undisturbed)


def test_a_pin_puts_its_class_out_of_date(project):
    pin(project, "Walk/d.mp4")
    assert project.status().out_of_date == ["Walk"]
    assert "Walk/d.mp4" in project.solve().changed
    assert project.annotations()["Walk/d.mp4"].reviewed
    project.unpin("Walk/d.mp4")
    assert project.status().out_of_date == ["Walk"]


def test_settings_that_fail_every_video_are_not_kept(project, tmp_path, undisturbed):
    (tmp_path / "tracks").mkdir()
    with pytest.raises(TubegraphError, match="No video can be used with the new settings"):
        project.solve(proposals=tmp_path / "tracks")
    with pytest.raises(UsageError, match="no module"):
        project.solve(descriptor="absent_module:describe")
    assert project.settings == undisturbed.settings
    assert project.status().out_of_date == [] and not project.solve().decoded
    assert written(project) == written(undisturbed)


def test_a_lost_graph_is_made_again_without_the_videos(project, videos, undisturbed, caplog):
    shutil.rmtree(videos)
    (project.folder / "graph.lbug").unlink()
    assert selected(project) == [] and "lacks all or part of Run, Walk" in caplog.text
    assert project.solve().changed == []
    assert selected(project) == selected(undisturbed)
    (project.folder / "graph.lbug").write_bytes(b"rubbish" * 1000)
    project.rebuild()
    assert selected(project) == selected(undisturbed)


def test_a_damaged_record_is_decoded_again(project, undisturbed):
    with open_catalog(project.folder) as catalog:
        path = record_path(project.folder, catalog.entry(IDS[1]).record)
    path.write_bytes(path.read_bytes()[:2000])
    assert project.rebuild().decoded == [IDS[1]]
    assert written(project) == written(undisturbed)


@pytest.mark.parametrize("job", [lambda project: project.solve("Walk"), lambda project: project.remove(IDS[4])])
def test_a_video_that_was_decoded_anew_never_drops_out_of_the_annotations(project, videos, job):
    write_video(videos / IDS[0], seed=9)
    project.add(videos)
    job(project)
    assert set(IDS[:4]) <= json.loads(written(project))["videos"].keys()


def test_a_replaced_file_is_not_shown_under_the_old_boxes(project, videos):
    write_video(videos / IDS[0], seed=9)
    with pytest.raises(TubegraphError, match="has changed"):
        project.open_video(IDS[0])


def test_changing_the_graph_makes_the_classes_due(project):
    project.execute("MATCH (p:Proposal) SET p.score = 0.5")
    assert project.solve().solved == ["Run", "Walk"]


def test_a_pin_does_not_speak_for_a_class_that_its_video_gains(project, videos, tmp_path):
    pin(project, IDS[0])
    (tmp_path / "labels.csv").write_text("Run/a.mp4,Run\nRun/a.mp4,Wave\n")
    project.annotate(videos, labels=tmp_path / "labels.csv")
    assert [one.label for one in project.annotations()[IDS[0]].instances if one.pinned] == ["Run"]


def test_the_papers_method_refuses_a_duration(project):
    with pytest.raises(UsageError, match="duration"):
        project.solve(duration=2)
