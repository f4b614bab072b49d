"""The real detector."""

import json
import os
import subprocess
import sys
from itertools import islice

import numpy as np
import pytest
from clips import moving_figure, write_clip
from projects import command

from tubegraph import Project
from tubegraph.core import geometry
from tubegraph.core.settings import Settings
from tubegraph.evaluation.truth import read_truth
from tubegraph.ingest.video import Video
from tubegraph.methods.people import detector, models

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


def test_torch_and_openvino_see_the_same_person(data):
    video = Video(min((data / "jhmdb/videos/golf").iterdir()))
    pictures = [frame.rgb(models.WIDTH, models.HEIGHT) for frame in islice(video, 0, 20, 10)]
    name = Settings().detector
    batched, converted = detector.TorchDetector(name, "f32", "cpu"), detector.CoreDetector(name, "auto")
    for exact, quick in zip(batched(pictures), converted(pictures), strict=True):
        sure, nearly = (each.chances[:, converted.classes.index("person")] for each in (exact, quick))
        assert min(sure.max(), nearly.max()) > 0.9
        assert geometry.iou(exact.boxes[sure.argmax()], quick.boxes[nearly > 0.5]).max() > 0.85
        for name in ("parts", "gist"):
            assert np.corrcoef(getattr(exact, name).ravel(), getattr(quick, name).ravel())[0, 1] > 0.8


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
