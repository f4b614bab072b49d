"""Tiny real projects, and the command line as a user runs it."""

import json
import shutil
import subprocess
import sys
import time

import psutil
from clips import moving_figure, write_clip

from tubegraph import Project

IDS = ["Run/a.mp4", "Run/b.mp4", "Run/c.mp4", "Walk/d.mp4", "Walk/e.mp4"]
TUBE = {"boxes": [[0, 10, 10, 40, 60], [1, 12, 10, 42, 60]]}
TUBEGRAPH = [sys.executable, "-m", "tubegraph"]


def write_video(path, seed):
    return write_clip(path, moving_figure(18, 96, 72, seed))


def write_videos(folder, ids=IDS):
    for seed, video in enumerate(ids):
        write_video(folder / video, seed)
    return folder


def primed(folder, source, **options):
    """A project without videos that has the HDF5 files of `source`, and so need not decode those videos."""
    project = Project(folder, **{"workers": 1} | options)
    project.configure(method="paper")
    shutil.copytree(source.folder / "records", folder / "records")
    return project


def pin(project, video, tubes=(TUBE,)):
    file = project.folder.parent / "corrections.json"
    file.write_text(json.dumps({"videos": {video: {"tubes": tubes}}}))
    project.pin(file)


def written(project):
    return (project.folder / "annotations.json").read_text()


def selected(project):
    return project.query("MATCH (p:Proposal) WHERE p.selected RETURN p.id AS id ORDER BY id")


def graph_videos(project):
    return [row["id"] for row in project.query("MATCH (v:Video) RETURN v.id AS id ORDER BY id")]


def command(*arguments, **options):
    return subprocess.run([*TUBEGRAPH, *map(str, arguments)], capture_output=True, text=True, **options)


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return result


def alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
