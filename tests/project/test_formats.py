import json
import shutil
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import h5py
import numpy as np
import pytest
import synthetic
from projects import graph_videos, written

from tubegraph import Project, TubegraphError
from tubegraph.core.annotations import read_annotations, write_annotations
from tubegraph.core.records import VideoInfo
from tubegraph.ingest.hdf5 import DamagedRecord, read_record, write_record

STORED = Path(__file__).parent / "format-1.zip"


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


def test_a_record_is_plain_hdf5_and_an_edit_of_it_counts(tmp_path):
    record = synthetic.record("a")
    write_record(tmp_path / "a.h5", record, {})
    with h5py.File(tmp_path / "a.h5", "r+") as file:
        np.testing.assert_array_equal(file["descriptors/motion"], record.proposals.descriptors["motion"])
        del file["scores"]
        file["descriptors/step"], file["scores"] = 2, np.arange(12.0)
    found = read_record(tmp_path / "a.h5").proposals
    assert found.scores.tolist() == list(range(12)) and found.descriptors["step"] == 2
    assert found.tubes == record.proposals.tubes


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
