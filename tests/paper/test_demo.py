"""The demo, from drawing to rendering."""

import pytest

from tubegraph import Project
from tubegraph.core.errors import UsageError
from tubegraph.demo import run_demo
from tubegraph.methods.paper.parameters import PAPER


def test_the_demo_finds_every_actor_and_stores_each_term(tmp_path):
    project = Project(tmp_path / "demo", workers=1)
    outcome = run_demo(project)
    assert len(outcome.overlaps) == 9 and min(outcome.overlaps.values()) > 0.4
    assert len([clip for folder in outcome.rendered for clip in folder.glob("*.mp4")]) == 9
    (edge,) = project.query(
        "MATCH ()-[e:SIMILAR]->() "
        "RETURN e.weight AS weight, e.eta * (e.global_similarity + e.fine_grain + e.shape) AS terms LIMIT 1"
    )
    assert edge["weight"] == pytest.approx(PAPER.similarity.weight_scale * edge["terms"], rel=1e-4)


def test_the_demo_leaves_a_users_project_alone(tmp_path):
    project = Project(tmp_path)
    project.configure(margin=0.1)
    with pytest.raises(UsageError, match="project of its own"):
        run_demo(project)
    assert project.settings.method == "people" and not list(tmp_path.rglob("*.mp4"))
