import shutil
import sys

import pytest
import quick_method
from projects import primed, write_videos

from tubegraph import Project
from tubegraph.cli import main


@pytest.fixture(scope="session")
def clips(tmp_path_factory):
    return write_videos(tmp_path_factory.mktemp("clips"))


@pytest.fixture(scope="session")
def undisturbed(clips, tmp_path_factory):
    """The clips annotated in one go. Tests leave it as it is."""
    project = Project(tmp_path_factory.mktemp("undisturbed"), workers=1)
    assert len(project.annotate(clips, method="paper").decoded) == 5
    return project


@pytest.fixture
def videos(clips, tmp_path):
    return shutil.copytree(clips, tmp_path / "videos")


@pytest.fixture
def empty(undisturbed, tmp_path):
    return primed(tmp_path / "project", undisturbed)


@pytest.fixture
def project(undisturbed, videos, tmp_path):
    project = Project(shutil.copytree(undisturbed.folder, tmp_path / "project"), workers=1)
    project.add(videos)
    return project


@pytest.fixture
def quickly():
    with quick_method.installed():
        yield


@pytest.fixture
def small(quickly, videos, tmp_path):
    """The clips annotated by the quick method."""
    project = Project(tmp_path / "project", workers=1)
    project.annotate(videos, method="quick")
    return project


@pytest.fixture
def cli(capsys, monkeypatch, tmp_path):
    """Runs a command in this process, on the test's project. Gives the exit status, the output and the errors."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["tubegraph", *map(str, arguments), "--project", str(tmp_path / "project")])
        with pytest.raises(SystemExit) as ended:
            main()
        return ended.value.code or 0, *capsys.readouterr()

    return run
