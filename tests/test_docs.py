"""The docs' commands and examples run, and their links lead somewhere."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from projects import write_videos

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
