"""The real detector."""

import json
import os
import subprocess
import sys
from itertools import islice

import cv2
import numpy as np
import pytest
from clips import moving_figure, write_clip
from projects import command
from sklearn.datasets import load_sample_images
from tools import tool

from tubegraph import Project, TubegraphError
from tubegraph.core import geometry
from tubegraph.core.settings import Settings
from tubegraph.evaluation.truth import read_truth
from tubegraph.ingest.video import Video
from tubegraph.methods.people import conversion, detector, devices, models

pytestmark = pytest.mark.model


def test_real_videos_get_their_actors_and_a_second_run_loads_no_model(data, tmp_path):
    videos = tmp_path / "videos" / "catch"
    videos.mkdir(parents=True)
    for path in sorted((data / "jhmdb/videos/catch").iterdir())[-3:]:
        (videos / path.name).symlink_to(path)
    project, truth = Project(tmp_path / "project", workers=1), read_truth(data / "jhmdb/truth.json")
    project.annotate(videos.parent)
    found = [one.instances[0].tube.overlap(truth[video][0]) for video, one in project.annotations().items()]
    assert len(found) == 3
    assert min(found) > 0.6

    again = f"""
import json, sys, tubegraph
report = tubegraph.Project({str(project.folder)!r}).annotate({str(videos.parent)!r})
print(json.dumps([report.decoded, [name for name in ("torch", "openvino") if name in sys.modules]]))"""
    assert json.loads(subprocess.check_output([sys.executable, "-c", again])) == [[], []]


def test_eight_bits_see_the_same_person(data):
    name = Settings().detector
    exact, quick = detector.CoreDetector(name, "f32"), detector.CoreDetector(name, "auto")
    video = Video(min((data / "jhmdb/videos/golf").iterdir()))
    pictures = [frame.rgb(*exact.size) for frame in islice(video, 0, 20, 10)]
    person = exact.classes.index("person")
    for one, other in zip(exact(pictures), quick(pictures), strict=True):
        chances, other_chances = one.chances[:, person], other.chances[:, person]
        assert min(chances.max(), other_chances.max()) > 0.9
        assert geometry.iou(one.boxes[chances.argmax()], other.boxes[other_chances > 0.5]).max() > 0.85
        assert 0.9 < np.corrcoef(one.gist.ravel(), other.gist.ravel())[0, 1] < 0.9999


def test_the_detector_built_from_its_weights_gives_what_transformers_does():
    tool("torch", "--extra torch")
    name = Settings().detector
    original, built = detector.TorchDetector(name, "f32", "cpu"), detector.CoreDetector(name, "f32")
    assert (built.size, built.classes) == (original.size, list(original.classes))
    pictures = [cv2.resize(photograph, built.size) for photograph in load_sample_images().images]
    for one, other in zip(original(pictures), built(pictures), strict=True):
        for expected, found in zip(one, other, strict=True):
            np.testing.assert_allclose(found, expected, atol=5e-3)


def test_only_other_detectors_need_torch(tmp_path, monkeypatch):
    monkeypatch.setattr(devices, "has_torch", lambda: False)
    conversion.convert(Settings().detector, tmp_path, integers=False)
    assert "person" in json.loads((tmp_path / models.CLASSES).read_bytes())
    (tmp_path / "config.json").write_text('{"model_type": "yolos"}')
    with pytest.raises(TubegraphError, match="--extra torch"):
        conversion.convert(str(tmp_path), tmp_path, integers=False)


def test_without_a_network_the_message_says_what_to_do(tmp_path):
    write_clip(tmp_path / "videos/Walk/a.mp4", moving_figure(4))
    offline = os.environ | {"HF_HUB_OFFLINE": "1"}
    result = command("annotate", "videos", "--detector", "not/downloaded", cwd=tmp_path, env=offline)
    assert result.returncode == 1
    assert "--detector FOLDER" in result.stderr.splitlines()[-1]
    assert "Traceback" not in result.stderr


def test_no_telemetry_package_is_loaded():
    check = """
from tubegraph.methods.people.runtime import openvino
import nncf, sys
print([name for name, module in sys.modules.items() if name.startswith("openvino_telemetry") and module])"""
    assert subprocess.check_output([sys.executable, "-c", check], text=True).splitlines()[-1] == "[]"
