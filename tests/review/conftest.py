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


@pytest.fixture(scope="module")
def stage():
    """A browser's tab and a server. Playwright keeps an event loop running, so they end with the module."""
    from browser import chromium, find_chromium, site
    from playwright.sync_api import expect

    if not find_chromium():
        pytest.skip("Chromium is not on the PATH")
    expect.set_options(timeout=60_000)
    with site() as served, chromium() as browser:
        yield served, browser.new_page(viewport={"width": 1280, "height": 800})


@pytest.fixture
def user(stage, project):
    """At the grid of Walk. The page must raise no error, and ask nothing of any other address."""
    from browser import User

    served, page = stage
    faults = []
    listeners = {
        "pageerror": lambda error: faults.append(error),
        "request": lambda request: request.url.startswith(served.address) or faults.append(request.url),
    }
    for event, listener in listeners.items():
        page.on(event, listener)
    served.show(project)
    page.goto(served.address)
    user = User(page)
    user.settle()
    yield user
    for event, listener in listeners.items():
        page.remove_listener(event, listener)
    page.unroute_all()
    page.goto("about:blank")
    assert faults == []
