import shutil

import pytest
from pinned import VIDEOS, annotate, film

from tubegraph import Project


@pytest.fixture(scope="session")
def solved(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("pins") / "project", workers=1)
    for seed, video in enumerate(VIDEOS):
        film(project, video, seed)
    assert not annotate(project).skipped
    return project


@pytest.fixture
def project(solved, tmp_path):
    return Project(shutil.copytree(solved.folder, tmp_path / "project"), workers=1)
