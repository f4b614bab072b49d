"""Users' names and folders through a whole project. The tubes are given, so no detector runs."""

import csv
import json
import subprocess
import sys
import zipfile
from types import SimpleNamespace
from xml.etree import ElementTree

import networkx
import pytest
from clips import figure_boxes, moving_figure, write_clip

from tubegraph import Project
from tubegraph.exchange.exporting import LAYOUTS

COUNT = 6
CLASSES = ["it's \"`}) DETACH DELETE n //", "<script>alert(1)</script>", "=1+1", "../../up", "[red]跳水 é[/red]"]
FILES = ['it\'s "`x`" $(y)', "<script>&amp;", "=1+1", "-rf ..x", "[red]跳水, é 100%d"]


def write_video(folder, name, seed):
    """A clip in `videos`, and its figure's track in `tracks`."""
    write_clip(folder / "videos" / name, moving_figure(COUNT, seed=seed))
    rows = [
        f"{n},1,{x1 + 1},{y1 + 1},{x2 - x1},{y2 - y1},1\n" for n, (x1, y1, x2, y2) in enumerate(figure_boxes(COUNT), 1)
    ]
    track = folder / "tracks" / f"{name}.txt"
    track.parent.mkdir(parents=True, exist_ok=True)
    track.write_text("".join(rows))


def command(*arguments):
    return subprocess.run([sys.executable, "-m", "tubegraph", *arguments], capture_output=True, encoding="utf-8")


@pytest.fixture(scope="module")
def hostile(tmp_path_factory):
    top = tmp_path_factory.mktemp("names")
    folder = top / "a" / "b"
    labels = {f"{file}{copy}.mp4": label for file, label in zip(FILES, CLASSES, strict=True) for copy in "12"}
    for seed, name in enumerate(labels):
        write_video(folder, name, seed)
    with (folder / "list.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("path", "label"), *labels.items()])
    project = Project(folder / "project", workers=1)
    report = project.annotate(folder / "videos", labels=folder / "list.csv", proposals=str(folder / "tracks"))
    assert report.skipped == {}
    return SimpleNamespace(top=top, folder=folder, project=project, labels=labels)


def outside(hostile, out):
    """Every file that belongs neither to the output nor to the project."""
    return {path for path in hostile.top.rglob("*") if not {out, hostile.project.folder} & {path, *path.parents}}


def test_annotations_and_the_graph_hold_the_names_as_given(hostile):
    videos = json.loads((hostile.project.folder / "annotations.json").read_bytes())["videos"]
    assert {name: video["label"] for name, video in videos.items()} == hostile.labels
    assert all(video["tubes"] for video in videos.values())
    rows = hostile.project.query("MATCH (v:Video)-[:SHOWS]->(a:Action) RETURN v.id AS video, a.name AS name")
    assert {row["video"]: row["name"] for row in rows} == hostile.labels


def test_the_terminal_shows_the_names_as_given(hostile):
    shown = command("status", "--project", hostile.project.folder).stdout
    assert all(label in shown for label in CLASSES)


@pytest.mark.parametrize("format", [*LAYOUTS, "graphml", "render"])
def test_output_stays_in_its_folder_and_names_stay_text(format, hostile):
    out = hostile.folder / format
    before = outside(hostile, out)
    if format == "render":
        hostile.project.render(out)
        assert len(list(out.rglob("*.mp4"))) == len(hostile.labels)
    else:
        hostile.project.export(format, out)
    assert outside(hostile, out) == before
    files = [path for path in out.rglob("*") if path.is_file()]
    assert files
    assert not any(set('<>"`$') & set(str(path.relative_to(out))) for path in files)

    texts = {path.name: path.read_bytes() for path in files}
    for archive in (zipfile.ZipFile(path) for path in files if path.suffix == ".zip"):
        with archive:
            texts |= {f"{archive.filename}/{name}": archive.read(name) for name in archive.namelist()}
    for name, content in texts.items():
        if name.endswith(".xml"):
            assert ElementTree.fromstring(content).find(".//script") is None
        elif name.endswith(".json"):
            json.loads(content)
        elif name.endswith((".csv", ".tsv")):
            rows = csv.reader(
                content.decode("utf-8-sig").splitlines(), delimiter="\t" if name.endswith(".tsv") else ","
            )
            assert not any(cell.startswith("=") for row in rows for cell in row)
    if format == "graphml":
        graph = networkx.read_graphml(next(out.glob("*.graphml")))
        assert {node["label"] for _, node in graph.nodes(data=True) if "label" in node} == set(CLASSES)


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    """A project inside its folder of videos."""
    folder = tmp_path_factory.mktemp("plain")
    for name, seed in [("a", 0), ("copy", 0), ("other", 1)]:
        write_video(folder, f"run/{name}.mp4", seed)
    project = Project(folder / "videos" / "project", workers=1)
    project.annotate(folder / "videos", proposals=str(folder / "tracks"))
    return project


def test_a_project_and_its_output_are_not_taken_for_videos(plain):
    videos, before = plain.folder.parent, plain.classes()
    plain.render()
    plain.render(videos / "drawn")
    plain.export("yolo", videos / "yolo")
    report = plain.add(videos)
    assert (report.added, report.skipped, plain.classes()) == ([], {}, before)


def test_a_second_folder_does_not_overwrite_the_same_id(plain, tmp_path):
    before = plain.record("run/a.mp4").fingerprint
    write_video(tmp_path, "run/a.mp4", 2)
    assert "another video of this id" in plain.add(tmp_path / "videos").skipped["run/a.mp4"]
    assert plain.record("run/a.mp4").fingerprint == before


def test_a_copy_does_not_vouch_for_its_twin(plain):
    rows = plain.query("MATCH (a:Proposal)-[:SIMILAR]->(b:Proposal) RETURN a.video AS one, b.video AS other")
    pairs = {tuple(sorted(row.values())) for row in rows}
    assert pairs == {("run/a.mp4", "run/other.mp4"), ("run/copy.mp4", "run/other.mp4")}


def test_a_bad_file_is_named_and_the_exit_status_is_3(plain, tmp_path):
    (tmp_path / "[red]empty.mp4").touch()
    done = command("add", tmp_path, "--label", "run", "--project", plain.folder, "--workers", "1")
    assert done.returncode == 3
    assert "[red]empty.mp4: the file is empty" in done.stderr
    assert "[red]empty.mp4" in command("status", "--project", plain.folder).stdout
