import shutil

import pytest
from clips import moving_figure, write_clip

from tubegraph import Project

FRAMES = 30
VIDEOS = ["Walk/a.mp4", "Walk/b.mp4", "Walk/c.avi", "Walk/<img src=x> & é#1.mp4", "Wave/d.mp4", "Wave/e.mp4"]


@pytest.fixture(scope="session")
def solved(tmp_path_factory):
    """A solved project with its videos inside it, so that a copy stands alone."""
    root = tmp_path_factory.mktemp("review")
    for seed, video in enumerate(VIDEOS):
        codec = "mpeg4" if video.endswith(".avi") else "libx264"
        write_clip(root / "project" / "videos" / video, moving_figure(FRAMES, seed=seed), codec=codec)
    project = Project(root / "project", workers=1)
    report = project.annotate(project.folder / "videos", method="paper", proposals="bystanders:propose", instances=1)
    assert not report.skipped
    return project.folder


@pytest.fixture
def project(solved, tmp_path):
    return Project(shutil.copytree(solved, tmp_path / "project"), workers=1)
