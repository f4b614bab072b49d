import json
import shutil
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import h5py
import numpy as np
import pytest
import synthetic
from projects import IDS, graph_videos, written

from tubegraph import Project, TubegraphError
from tubegraph.core.annotations import read_annotations, write_annotations
from tubegraph.core.records import VideoInfo
from tubegraph.ingest.hdf5 import DamagedRecord, read_record, write_record
from tubegraph.methods.people.method import PeopleMethod

STORED = Path(__file__).parent / "format-1.zip"
STORED_PEOPLE = STORED.with_name("format-1-people.zip")


@pytest.mark.parametrize("proposals", [0, 5])
def test_a_record_comes_back_as_it_was(tmp_path, proposals):
    info = VideoInfo(96, 320, 240, Fraction(30000, 1001), Fraction(4, 3), True, ("cut short é",))
    record = replace(synthetic.record("a", proposals), info=info)
    write_record(tmp_path / "a.h5", record, {"method": "people"})
    found = read_record(tmp_path / "a.h5")
    assert (found.fingerprint, found.info, found.proposals.tubes) == (record.fingerprint, info, record.proposals.tubes)
    np.testing.assert_array_equal(found.look, record.look, strict=True)
    np.testing.assert_array_equal(found.proposals.scores, record.proposals.scores, strict=True)
    np.testing.assert_equal(found.proposals.descriptors, record.proposals.descriptors)


@pytest.fixture(params=["new", "first release"])
def record_file(request, tmp_path):
    if request.param == "new":
        write_record(tmp_path / "a.h5", synthetic.record("a"), {})
        return tmp_path / "a.h5"
    shutil.unpack_archive(STORED_PEOPLE, tmp_path)
    return min(tmp_path.glob("records/*/*.h5"))


@pytest.mark.parametrize("user_block", [False, True])
def test_a_record_is_plain_hdf5_and_may_be_compressed(record_file, user_block):
    record, packed = read_record(record_file), record_file.with_name("packed.h5")
    with h5py.File(record_file) as file:
        size = file.userblock_size * user_block
        with h5py.File(packed, "w", userblock_size=size) as copy:
            copy.attrs.update(file.attrs)
            for name in [*file.keys() - {"descriptors"}, *(f"descriptors/{name}" for name in file["descriptors"])]:
                copy.create_dataset(name, data=file[name][()], compression="gzip" if file[name].shape else None)
    packed.write_bytes(record_file.read_bytes()[:size] + packed.read_bytes()[size:])
    found = read_record(packed).proposals
    assert found.tubes == record.proposals.tubes
    np.testing.assert_equal(found.descriptors, record.proposals.descriptors)


def test_no_flipped_bit_changes_what_a_record_says(record_file):
    content, record, random = record_file.read_bytes(), read_record(record_file), np.random.default_rng(0)
    in_boxes = content.index(record.proposals.tubes[0].boxes.tobytes())
    noticed = []
    for place in [in_boxes, *random.integers(len(content), size=100)]:
        bent = bytearray(content)
        bent[place] ^= 1 << random.integers(8)
        record_file.write_bytes(bent)
        try:
            found = read_record(record_file)
        except DamagedRecord:
            noticed.append(place)
        else:
            assert (found.info, found.proposals.tubes) == (record.info, record.proposals.tubes)
            np.testing.assert_equal(found.proposals.descriptors, record.proposals.descriptors)
    assert in_boxes in noticed


@pytest.mark.parametrize("kept", [0, 8, 300, 2000, -1])
def test_a_record_that_is_cut_short_is_damaged(tmp_path, kept):
    path = tmp_path / "a.h5"
    write_record(path, synthetic.record("a"), {})
    path.write_bytes(path.read_bytes()[:kept])
    with pytest.raises(DamagedRecord):
        read_record(path)


def test_a_newer_record_is_refused_and_not_taken_for_damaged(tmp_path):
    write_record(tmp_path / "a.h5", synthetic.record("a"), {"method": "people"})
    with h5py.File(tmp_path / "a.h5", "r+") as file:
        header = json.loads(file.attrs["header"])
        assert header["settings"] == {"method": "people"}
        file.attrs["header"] = json.dumps(header | {"format": 2})
    with pytest.raises(TubegraphError, match="newer") as refusal:
        read_record(tmp_path / "a.h5")
    assert not isinstance(refusal.value, DamagedRecord)


def test_annotations_have_the_documented_shape_and_come_back(undisturbed, tmp_path):
    document = json.loads(written(undisturbed))
    video = document["videos"]["Run/a.mp4"]
    assert (document["format"], video["label"], video["frames"], video["width"], video["height"]) == (
        1, "Run", 18, 96, 72,
    )  # fmt: skip
    frames = [row[0] for row in video["tubes"][0]["boxes"]]
    assert frames == list(range(frames[0], frames[-1] + 1)) and 0 <= video["tubes"][0]["confidence"] <= 1

    annotations = {f'"é{video}': annotation for video, annotation in undisturbed.annotations().items()}
    for some in (annotations, {}):
        write_annotations(tmp_path / "a.json", some.items())
        assert read_annotations(tmp_path / "a.json") == some


def test_a_project_of_format_1_opens(tmp_path):
    shutil.unpack_archive(STORED, tmp_path)
    project = Project(tmp_path, workers=1)
    stored = read_annotations(project.folder / "annotations.json")
    assert project.annotations() == stored and len(stored) == 2
    assert (project.settings.margin, project.status().classes["Walk"].pinned) == (0.1, 1)
    assert project.record("Walk/a.mp4").proposals.tubes and len(list(project.open_video("Walk/a.mp4"))) == 18

    assert not project.rebuild().skipped
    assert graph_videos(project) == list(stored)
    assert project.annotations()["Walk/b.mp4"].instances[0].tube == stored["Walk/b.mp4"].instances[0].tube


@pytest.fixture
def released(tmp_path):
    """A project of the default method as the first release left it, with its annotations."""
    shutil.unpack_archive(STORED_PEOPLE, tmp_path / "project")
    return Project(tmp_path / "project", workers=1), read_annotations(tmp_path / "project/annotations.json")


def tubes(annotations):
    return {video: [one.tube for one in found.instances] for video, found in annotations.items()}


def test_a_released_project_opens_whole_and_reading_leaves_its_catalog_alone(released):
    project, stored = released
    before = [(project.folder / name).read_bytes() for name in ("catalog.sqlite", "tubegraph.json")]
    assert project.annotations() == stored and graph_videos(project) == list(stored) == IDS
    assert (project.settings.method, project.settings.margin) == ("people", 0.1)
    assert [it.pinned for it in project.status().classes.values()] == [2, 1]
    assert project.record(IDS[0]).proposals.tubes and len(list(project.open_video(IDS[0]))) == 12
    assert before == [(project.folder / name).read_bytes() for name in ("catalog.sqlite", "tubegraph.json")]


@pytest.mark.parametrize("lost", [[], ["catalog.sqlite"], ["catalog.sqlite", "graph.lbug"]])
def test_a_released_project_keeps_all_without_its_videos_under_new_code(released, lost, monkeypatch, tmp_path, quickly):
    project, stored = released
    monkeypatch.setattr(PeopleMethod, "key", "another")
    videos = (project.folder / "videos").rename(tmp_path / "videos")
    for name in lost:
        (project.folder / name).unlink()
    assert list(project.solve().skipped) == IDS
    found = read_annotations(project.folder / "annotations.json")
    assert tubes(found) == tubes(stored) and all(annotation.out_of_date for annotation in found.values())
    assert [(it.labels, it.reviewed) for it in found.values()] == [(it.labels, it.reviewed) for it in stored.values()]
    assert project.settings.margin == 0.1 and list(project.pins()) == [IDS[1], IDS[2], IDS[4]]

    assert project.annotate(videos, method="quick").decoded == IDS
    found = project.annotations()
    assert [(it.reviewed, it.out_of_date) for it in found.values()] == [(it.reviewed, False) for it in stored.values()]
    assert all(tubes(found)[video] == tubes(stored)[video] for video in IDS[1:3])
