"""The commands and the Python API on a real project, whose proposals are a user's own tracks."""

import json
import runpy
import shutil
import sys
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
from clips import figure_boxes, moving_figure, write_clip
from PIL import Image
from typer.testing import CliRunner

from tubegraph import Project, TubegraphError, UsageError
from tubegraph.cli import app
from tubegraph.core.tube import Tube
from tubegraph.exchange.options import ExportOptions
from tubegraph.ingest.video import Video

FRAMES = 20
VIDEOS = [f"{label}/{number}.mp4" for label in ("Walk & talk", "Stroll") for number in range(2)]
ACTOR = Tube(np.arange(FRAMES), figure_boxes(FRAMES).round(1))
CORNER = Tube.from_rows([[frame, 2, 2, 22, 22] for frame in range(FRAMES)])


def write_tracks(path, *tubes):
    lines = [
        f"{frame + 1},{track},{x1},{y1},{x2 - x1},{y2 - y1},0.9,-1,-1,-1\n"
        for track, tube in enumerate(tubes)
        for frame, x1, y1, x2, y2 in tube.rows()
    ]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(lines))


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("work") / "tubegraph-project"
    project = Project(folder, workers=1)
    project.configure(method="paper")
    for seed, video in enumerate(VIDEOS):
        write_clip(folder / "videos" / video, moving_figure(FRAMES, seed=seed))
        write_tracks((folder.parent / "tracks" / video).with_suffix(".txt"), CORNER, ACTOR)
    assert not project.annotate(folder / "videos", proposals=folder.parent / "tracks").skipped
    return folder


@pytest.fixture
def project(original, tmp_path, monkeypatch):
    """A copy, as the default project of the current folder, with its videos inside it."""
    shutil.copytree(original.parent, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    return Project(workers=1)


def run(*arguments):
    result = CliRunner().invoke(app, arguments, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result


def test_own_tracks_are_the_proposals(project):
    assert list(project.annotations()) == sorted(VIDEOS)
    for video, annotation in project.annotations().items():
        assert sorted(round(tube.overlap(ACTOR), 3) for tube in project.record(video).proposals.tubes) == [0, 1]
        assert annotation.instances[0].tube.overlap(ACTOR) > 0.99


def test_changed_and_missing_tracks_touch_only_their_video(project):
    Path("tracks/Stroll/0.txt").unlink()
    write_tracks(Path("tracks/Stroll/1.txt"))
    report = project.annotate(project.folder / "videos", proposals="tracks")
    assert report.skipped.keys() == {"Stroll/0.mp4"} and "no tracks at" in report.skipped["Stroll/0.mp4"]
    assert report.decoded == ["Stroll/1.mp4"]
    assert project.annotations()["Stroll/1.mp4"].instances == ()


PLUGIN = """
from tubegraph.core.tube import Tube

def propose(video):
    yield Tube.from_rows([[frame.index, 30, 20, 110, 500] for frame in video])

def describe(video, tubes):
    return [[3, 4] for tube in tubes]
"""


def test_own_functions(project):
    Path("own_functions.py").write_text(PLUGIN)
    project.annotate(project.folder / "videos", proposals="own_functions:propose", descriptor="own_functions:describe")
    assert project.record(VIDEOS[0]).proposals.tubes == [Tube.from_rows([[n, 30, 20, 110, 120] for n in range(FRAMES)])]
    edges = project.query("MATCH ()-[e:SIMILAR]->() RETURN e.custom AS custom")
    assert [edge["custom"] for edge in edges] == pytest.approx([1, 1])


def test_graphml(project):
    run("export", "graphml", "out", "--class", "Walk & talk")
    read, graph = nx.read_graphml("out/graph.graphml"), project.to_networkx("Walk & talk")
    assert len(read) == 4 and set(read) == set(graph)
    assert sorted(video for node, video in read.nodes(data="video") if read.nodes[node]["selected"]) == VIDEOS[:2]
    weights = nx.get_edge_attributes(graph, "weight")
    assert weights and weights == {edge: read.edges[edge]["weight"] for edge in weights}


@pytest.mark.parametrize("format", ["cvat", "label-studio"])
def test_export_then_pin(project, format):
    before = project.annotations()
    assert "in 4 video(s)" in run("export", format, "out").stdout
    run("pin", "out")
    project.solve()
    for video, annotation in project.annotations().items():
        for instance, earlier in zip(annotation.instances, before[video].instances, strict=True):
            assert instance.pinned and instance.tube.overlap(earlier.tube) > 0.95


def test_export_tells_of_stale_classes_and_refuses_other_footage(project):
    project.configure(margin=0.1)
    assert "out of date" in run("export", "coco", "out", "--no-media").stderr
    write_clip(project.folder / "videos" / VIDEOS[0], moving_figure(FRAMES, seed=9))
    with pytest.raises(TubegraphError, match="has changed since it was annotated"):
        project.export("coco", "out", ExportOptions(every=4))
    with pytest.raises(UsageError, match="current folder"):
        project.export("coco", ".")


def test_evaluate(project):
    short = ACTOR.spanning(0, 7)
    truth = {video: {"tubes": [(short if video == VIDEOS[0] else ACTOR).rows()]} for video in VIDEOS}
    Path("truth.json").write_text(json.dumps(truth))
    rows = json.loads(run("evaluate", "truth.json", "--format", "json").stdout)
    assert [(row["class"], row["loc@0.2"], row["loc@0.5"], row["mabo"]) for row in rows] == [
        ("Stroll", 100, 100, 100),
        ("Walk & talk", 100, 50, 70),
        ("mean", 100, 75, 85),
    ]
    assert Image.open(project.folder / "localisation.png").format == "PNG"
    Path("pin.json").write_text(json.dumps({"videos": {VIDEOS[0]: {"tubes": [{"boxes": short.rows()}]}}}))
    project.pin("pin.json")
    project.solve()
    assert "pinned (see --without-pinned): 1." in run("evaluate", "truth.json").stderr
    assert json.loads(run("evaluate", "truth.json", "--without-pinned", "--format", "json").stdout)[-1]["videos"] == 3
    write_tracks(Path("true/Stroll/0.txt"), short)
    assert project.evaluate("true").mean["iou"] == pytest.approx(40, abs=1)


def test_render(project):
    (sheet,) = run("render", "--sheets-only", "--class", "Stroll").stdout.splitlines()
    assert Path(sheet) == project.folder / "render" / "sheets" / "Stroll" / "Stroll-1.png"
    assert not (project.folder / "render" / "videos").exists()
    *_, folder = project.render()
    frames = [frame.rgb().astype(int) for frame in Video(folder / "Walk_talk_0.mp4")]
    for pixels, (x1, y1, _, y2) in zip(frames, ACTOR.boxes.astype(int), strict=True):
        red, green, blue = pixels[y1 + 5 : y2 - 5, : x1 + 6].mean(axis=0).T
        yellowness = np.minimum(red, green) - blue
        assert abs(yellowness.argmax() - x1) <= 2 and yellowness.max() > 80


def test_dataframe(project):
    table = project.to_dataframe()
    for (video, place), rows in table.groupby(["video", "tube"]):
        instance = project.annotations()[video].instances[place]
        assert rows[["frame", "x1", "y1", "x2", "y2"]].to_numpy().tolist() == instance.tube.rows()
        assert set(zip(rows.label, rows.confidence, strict=True)) == {(instance.label, instance.confidence)}
    assert set(table.video) == set(VIDEOS)
    empty = Project("empty")
    empty.configure()
    assert empty.to_dataframe().dtypes.equals(table.dtypes)


def test_example(project, monkeypatch):
    monkeypatch.setattr(sys, "argv", ["training_set.py", str(project.folder / "videos"), "out"])
    runpy.run_path(str(Path(__file__).parents[2] / "examples" / "training_set.py"))
    for subset in ("train", "val"):
        images, labels = ({path.stem for path in Path("out", kind, subset).iterdir()} for kind in ("images", "labels"))
        assert images and images == labels
