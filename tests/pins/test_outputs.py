"""Exports, pictures, scores and the data frame honour the saved pins, whether or not the project can be solved."""

import json
import os
import shutil

import networkx as nx
import pytest
from filelock import FileLock
from pinned import ROWS, SEEN, A, B, C, D, exported, pin
from typer.testing import CliRunner

from tubegraph.cli import app
from tubegraph.pipeline import run


@pytest.fixture
def lock(project, monkeypatch):
    """As another command holds it."""
    monkeypatch.setattr(run, "LOCK_SECONDS", 0)
    return FileLock(project.folder / run.LOCK)


@pytest.fixture
def truth(tmp_path):
    path = tmp_path / "truth.json"
    path.write_text(json.dumps({A: {"tubes": [ROWS]}, B.replace("/", "\\"): {"tubes": [ROWS]}}))
    return path


def test_an_export_solves_the_classes_whose_pins_are_newer_and_no_others(project):
    pin(project, {A: [ROWS], B: [], C: []})
    assert exported(project, "golf", reviewed=True) == {A: 3, B: 0}
    assert project.status().out_of_date == ["swing"]
    project.unpin(A, B, C)
    project.configure(margin=0.1)
    assert exported(project) == dict.fromkeys([A, B, C, D], SEEN)
    assert project.status().out_of_date == ["swing"]


def test_each_output_takes_in_a_new_pin(project, truth):
    pin(project, {A: [ROWS], B: []})
    assert project.evaluate(truth).mean["iou"] == 50
    pin(project, {C: []})
    assert set(project.to_dataframe().video) == {A, D}
    pin(project, {D: [{"span": [2, 8]}]})
    project.render(sheets_only=True)
    assert project.annotations()[D].instances[0].pinned


def test_pins_prevail_in_a_project_that_cannot_be_solved(project, lock, truth, tmp_path):
    pin(project, {C: [ROWS], D: [{"span": [2, 8]}]})
    project.solve()
    project.unpin(C)
    pin(project, {A: [ROWS], B: []})
    with lock:
        assert exported(project) == {A: 3, B: 0, D: 7}
        assert project.evaluate(truth).mean["iou"] == 50
        pin(project, {D: [{"span": [1, 8]}]})
        assert project.to_dataframe().video.tolist() == [A] * 3
        notes = project.export("graphml", tmp_path / "graph").notes
    assert not any(dict(nx.read_graphml(tmp_path / "graph/graph.graphml").nodes(data="selected")).values())
    assert "Could not solve golf, swing first (Another command" in " ".join(notes)
    assert "as their pins have changed: 2." in " ".join(notes)


def test_a_rejection_that_was_taken_back_is_not_background(project, lock):
    pin(project, {B: []})
    project.solve()
    project.unpin(B)
    with lock:
        assert exported(project, "golf") == {A: SEEN}


def test_the_default_pictures_are_left_out_where_they_cannot_be_written(project, truth, monkeypatch):
    # Permissions do not bind the superuser, who may be running the tests.
    access, denied = os.access, (project.folder, os.W_OK)
    monkeypatch.setattr(os, "access", lambda path, mode, **how: (path, mode) != denied and access(path, mode, **how))
    for arguments, option in [(["evaluate", str(truth)], "--plot"), (["neighbors", A], "--picture")]:
        result = CliRunner().invoke(app, [*arguments, "--project", str(project.folder)], catch_exceptions=False)
        assert result.exit_code == 0 and "golf" in result.stdout and option in result.stderr
    assert not list(project.folder.glob("*.png"))


def test_pins_and_scores_hold_when_only_the_annotations_are_left(project, truth):
    pin(project, {A: [ROWS], B: []})
    project.solve()
    for path in project.folder.iterdir():
        if path.name not in ("tubegraph.json", "annotations.json", "pins.json"):
            shutil.rmtree(path) if path.is_dir() else path.unlink()
    project.solve()
    assert exported(project, reviewed=True) == {A: 3, B: 0}
    assert project.evaluate(truth).mean["iou"] == 50
