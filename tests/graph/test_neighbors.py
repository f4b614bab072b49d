import json

from clips import figure_boxes, moving_figure, write_clip
from PIL import Image
from typer.testing import CliRunner

from tubegraph import Project
from tubegraph.cli import app
from tubegraph.exchange import sheets


def test_the_closest_matches_as_a_table_and_a_picture(tmp_path):
    (tmp_path / "tracks" / "Walk").mkdir(parents=True)
    track = "".join(f"{n},1,{x},{y},{u - x},{v - y},1\n" for n, (x, y, u, v) in enumerate(figure_boxes(24), 1))
    for seed in range(4):
        write_clip(tmp_path / "videos" / "Walk" / f"{seed}.mp4", moving_figure(24, seed=seed))
        (tmp_path / "tracks" / "Walk" / f"{seed}.mp4.txt").write_text(track)
    project = Project(tmp_path / "project", workers=1)
    project.annotate(tmp_path / "videos", method="paper", proposals=str(tmp_path / "tracks"))

    arguments = ["neighbors", "0.mp4", "--limit=2", "--format=json", f"--project={project.folder}"]
    rows = json.loads(CliRunner().invoke(app, arguments, catch_exceptions=False).stdout)
    edges = project.to_networkx()["Walk/0.mp4#0@Walk"]
    closest = sorted(edges, key=lambda node: -edges[node]["weight"])[:2]
    assert [f"{row['video']}#0@Walk" for row in rows] == closest
    with Image.open(project.folder / "neighbors.png") as picture:
        assert picture.size == sheets.sheet("", [Image.new("RGB", (1, 1))] * 3).size
