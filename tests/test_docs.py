"""The docs' commands and examples run, and their links lead somewhere."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import quick_method
import typer
from projects import write_videos

from tubegraph import Project
from tubegraph.cli import app

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text(encoding="utf-8"), re.M | re.S)


def test_the_tutorial_ends_with_a_training_set(tmp_path):
    installed = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    subprocess.run(["bash", "-ec", "".join(blocks("docs/tutorial.md", "sh"))], cwd=tmp_path, env=installed, check=True)
    videos = json.loads((tmp_path / "tubegraph-project/annotations.json").read_bytes())["videos"]
    assert len(videos) == 9
    assert [box[0] for box in videos["cartwheel/take_2.mp4"]["tubes"][0]["boxes"]] == list(range(5, 31))
    assert len(list((tmp_path / "training-set/images").rglob("*.jpg"))) > 100


@pytest.mark.model
def test_the_python_example_prints_tubes(tmp_path):
    write_videos(tmp_path / "videos", ["Run/a.mp4"])
    example = blocks("docs/python.md", "python")[0]
    assert subprocess.check_output([sys.executable, "-c", example], cwd=tmp_path, text=True).startswith("Run/a.mp4 Run")


def test_the_plugin_example_gives_the_tubes_and_a_term_of_their_edges(tmp_path, monkeypatch):
    (tmp_path / "mine.py").write_text(blocks("docs/python.md", "python")[1], encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    videos, project = write_videos(tmp_path / "videos", ["Run/a.mp4", "Run/b.mp4"]), Project(workers=1)
    project.annotate(videos, method="paper", proposals="mine:propose", descriptor="mine:describe")
    tube = project.annotations()["Run/a.mp4"].instances[0].tube
    assert tube.boxes[0].tolist() in ([0, 0, 48, 72], [48, 0, 96, 72])
    assert project.explain("a").classes[0].tubes[0].terms["custom"] == pytest.approx(1)


@pytest.mark.parametrize("store", ["embedded", pytest.param("neo4j", marks=pytest.mark.neo4j)])
def test_the_cypher_recipes_answer(store, request, tmp_path):
    graph = request.getfixturevalue("neo4j_address") if store == "neo4j" else store
    project = Project(tmp_path / "project", workers=1)
    with quick_method.installed():
        project.annotate(write_videos(tmp_path / "videos"), method="quick", graph=graph, instances=1)
    unsure, lengths, pairs = blocks("docs/neo4j.md", "cypher")
    confidences = sorted(each.instances[0].confidence for each in project.annotations().values())
    assert [row["confidence"] for row in project.query(unsure)] == confidences
    assert {row["label"]: row["frames"] for row in project.query(lengths)} == {"Run": 18, "Walk": 18}
    [pair] = project.query(pairs, label="Walk")
    assert {pair["video"], pair["other"]} == {"Walk/d.mp4", "Walk/e.mp4"}


def test_the_manual_has_every_command_and_option_and_shows_no_other():
    manual = "\n".join(page.read_text(encoding="utf-8") for page in PAGES if page.name != "CHANGELOG.md")
    commands = typer.main.get_command(app).commands
    for name, command in commands.items():
        assert re.search(rf"(`|tubegraph ){name}\b", manual), name
        spellings = [{*each.opts, *each.secondary_opts} for each in command.params if each.param_type_name == "option"]
        assert all(any(option in manual for option in each) for each in spellings), name
        for line in re.findall(rf"tubegraph {name}\b([^`#&\n]*)", manual):
            assert set(re.findall(r"--[\w-]+", line)) <= set().union(*spellings), (name, line)
    assert set(re.findall(r"(?:^|`|run )tubegraph ([a-z]+)", manual, re.M)) <= commands.keys()


def test_the_solver_example_gives_what_it_says():
    names = {}
    exec(blocks("docs/solver.md", "python")[0], names)
    assert [names[search](names["problem"]).tolist() for search in ("single_swaps", "best_clique")] == [[0, 2], [1, 3]]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    for path, heading in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if heading:
            titles = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.M)
            assert heading in [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles]
