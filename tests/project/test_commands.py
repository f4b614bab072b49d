import csv
import json
import re
import subprocess
import sys
from dataclasses import fields

import pytest
from projects import IDS, written
from quick_method import Quick

from tubegraph.cli import app
from tubegraph.cli.options import SETTINGS
from tubegraph.core.settings import Settings


def imported_by(*arguments):
    script = "import atexit, sys, tubegraph.cli; atexit.register(lambda: print(*sys.modules)); tubegraph.cli.main()"
    done = subprocess.run([sys.executable, "-c", script, *map(str, arguments)], capture_output=True, text=True)
    return done, set(done.stdout.splitlines()[-1].split())


def test_help_imports_nothing_heavy_and_status_no_model_or_database(undisturbed):
    done, modules = imported_by("--help")
    assert done.returncode == 0 and not modules & {"numpy", "h5py", "av", "cv2", "rich.console"}
    done, modules = imported_by("status", "--project", undisturbed.folder)
    heavy = {"torch", "openvino", "ladybug", "neo4j", "h5py", "cv2", "numba", "scipy", "sklearn", "faiss"}
    assert done.returncode == 0 and not modules & heavy


def test_an_unreadable_file_is_listed_again_without_starting_a_worker(project, videos, cli):
    (videos / "Run/bad.mp4").write_text("no video")
    status, out, errors = cli("annotate", videos)
    assert status == 3 and "annotations.json" in out
    counts, errors = errors.split("\n", 1)
    assert counts == "Videos in each class: 'Run' 4, 'Walk' 2"
    assert errors.startswith("Skipped Run/bad.mp4: ") and errors.count("\n") == 1
    assert errors in cli("status")[1]

    again, modules = imported_by("annotate", videos, "--project", project.folder)
    assert (again.returncode, again.stderr) == (3, errors)
    assert not modules & {"joblib", "torch", "openvino"}
    (videos / "Run/bad.mp4").unlink()
    assert cli("annotate", videos)[0] == 0 and not project.status().skipped


def test_every_setting_has_an_option():
    assert SETTINGS.keys() == {field.name for field in fields(Settings)} - {"classes"}


def test_settings_are_remembered_and_have_a_way_back(project, cli):
    assert cli("solve", "--margin", "0.1", "--instances", "2", "--duration", "whole", "--frame-rate", "30")[0] == 0
    assert cli("solve")[1].startswith("No class was out of date")
    assert project.settings == Settings("paper", 0.1, instances=2, duration="whole", frame_rate=30)
    back = "--margin 0 --instances auto --duration auto --frame-rate 25 --graph embedded --detector default --no-fast"
    assert cli("solve", *back.split(), "--proposals", "none", "--descriptor", "none")[0] == 0
    assert project.settings == Settings("paper")


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("--margin=-1", "margin must be a number from 0 up"),
        ("--margin=nan", "margin must be"),
        ("--margin=0,15", "margin must be"),
        ("--method=magic", "people or paper"),
        ("--instances=0", "instances must be"),
        ("--duration=long", "duration must be"),
        ("--frame-rate=0", "frame rate must be"),
        ("--graph=localhost", "bolt://"),
        ("--graph=bolt://neo4j:secret@127.0.0.1:7687", "NEO4J_PASSWORD"),
    ],
)
def test_a_wrong_setting_is_refused_before_anything_is_made(clips, cli, tmp_path, option, message):
    status, out, errors = cli("annotate", clips, option)
    assert (status, out, errors.count("\n")) == (2, "", 1)
    assert message in errors and "secret" not in errors
    assert not (tmp_path / "project").exists()


def test_missing_things_are_named(cli, tmp_path):
    (tmp_path / "bare").mkdir()
    for arguments, message in [
        (["annotate", tmp_path / "absent"], "absent"),
        (["annotate", tmp_path / "bare"], "bare"),
        (["solve"], "no project"),
        (["status"], "no project"),
        (["query", "MATCH (n) RETURN n"], "no project"),
    ]:
        status, _, errors = cli(*arguments)
        assert (status, errors.count("\n")) == (2, 1) and message in errors
    assert not (tmp_path / "project").exists()


def test_a_foreign_annotations_file_is_not_overwritten(clips, cli, tmp_path):
    (tmp_path / "project").mkdir()
    (tmp_path / "project/annotations.json").write_text("mine")
    assert cli("annotate", clips)[0] == 2
    assert (tmp_path / "project/annotations.json").read_text() == "mine"


def test_remove_status_and_solve(project, cli, undisturbed, videos):
    assert cli("solve", "Swim")[0] == cli("remove")[0] == 2
    assert cli("remove", IDS[0])[1] == "Removed 1 video.\n1 class is out of date: run `tubegraph solve`.\n"
    assert [line.split(None, 3) for line in cli("status")[1].splitlines()[4:6]] == [
        ["Run", "2", "0", "out of date"],
        ["Walk", "2", "0", "solved"],
    ]
    listed = cli("solve", "Walk", "--margin", "0.2")[1].splitlines()[1:3]
    assert sorted(listed) == ["  Walk/d.mp4: looser boxes", "  Walk/e.mp4: looser boxes"]


def test_query_formats_parameters_and_writing(project, cli):
    cypher = "MATCH (v:Video) WHERE v.id = $id RETURN v.id AS id, $n + 1 AS n, '=1+1' AS text"
    arguments = ["query", cypher, "--param", f"id={IDS[0]}", "--param", "n=2", "--format"]
    assert json.loads(cli(*arguments, "json")[1]) == [{"id": IDS[0], "n": 3, "text": "=1+1"}]
    assert list(csv.reader(cli(*arguments, "csv")[1].splitlines())) == [["id", "n", "text"], [IDS[0], "3", "'=1+1"]]
    assert cli(*arguments, "table")[1].split() == ["id", "n", "text", IDS[0], "3", "=1+1"]
    assert "neighbors" in cli("query")[1]

    writing = "MATCH (p:Proposal) SET p.score = 0.0"
    assert cli("query", writing)[0] == cli("query", "not cypher")[0] == 2
    assert cli("query", writing, "--write")[0] == 0
    assert project.query("MATCH (p:Proposal) RETURN max(p.score) AS best") == [{"best": 0}]


def test_a_script_needs_no_main_guard(empty, videos, undisturbed, tmp_path):
    next(empty.folder.glob("records/*/*.h5")).unlink()
    script = tmp_path / "script.py"
    script.write_text("import tubegraph\nprint(len(tubegraph.Project('project').annotate('videos').decoded))")
    done = subprocess.run([sys.executable, script], cwd=tmp_path, capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("1\n", "")
    assert written(empty) == written(undisturbed)


def test_status_counts_one_video_and_one_class_in_the_singular(small, cli):
    assert cli("status")[1].splitlines()[0].endswith(": 5 videos, 2 classes")
    small.remove(*IDS[1:])
    assert cli("status")[1].splitlines()[0].endswith(": 1 video, 1 class")


def test_help_names_json_lists_which_labels_takes(small, videos, cli, tmp_path):
    assert all("JSON" in cli(name, "--help")[1] for name in ("annotate", "add"))
    (tmp_path / "list.json").write_text(json.dumps([{"path": video, "label": "Move"} for video in IDS]))
    assert cli("add", videos, "--labels", tmp_path / "list.json", "--workers", 1)[0] == 0
    assert small.classes() == {"Move": IDS}


def test_help_says_that_a_waiting_video_gives_exit_status_3(small, videos, cli):
    assert re.search(r"3 done.*waiting", app.info.epilog)
    (videos / IDS[0]).unlink()
    Quick.version = 2
    assert cli("solve", "--workers", 1)[0] == 3
    assert list(small.status().waiting) == IDS[:1]
