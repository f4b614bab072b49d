import os
import subprocess
import sys
import unicodedata

import pytest
from file_trees import found, tree
from hypothesis import given
from hypothesis import strategies as st

from tubegraph.core.errors import UsageError
from tubegraph.core.names import safe_names
from tubegraph.ingest.folders import IGNORE_MARK
from tubegraph.ingest.sources import find_sources, fingerprint, stamp


def test_the_first_folder_is_the_class(tmp_path):
    tree(tmp_path, "run/a.mp4", "run/a.AVI", "run/day 2/b.mov", "jump/a.mp4", "jump/c/1.jpg", "jump/c/2.jpg")
    run, jump = ("run",), ("jump",)
    assert found(tmp_path) == (
        {"run/a.mp4": run, "run/a.AVI": run, "run/day 2/b.mov": run, "jump/a.mp4": jump, "jump/c": jump},
        {},
    )


def test_litter_thumbnails_and_empty_classes_are_passed_over(tmp_path):
    tree(tmp_path, "run/a.mp4", "run/._a.mp4", "run/a.jpg", "run/Thumbs.db", "run/notes.txt", ".DS_Store", "logo.png")
    tree(tmp_path, "__MACOSX/run/a.mp4", ".Trash/b.mp4", "empty/.DS_Store")
    assert found(tmp_path) == ({"run/a.mp4": ("run",)}, {})


def test_projects_and_marked_folders_are_passed_over(tmp_path):
    tree(tmp_path, "run/a.mp4", "mine/tubegraph.json", "mine/renders/run/a.mp4", f"out/{IGNORE_MARK}", "out/run/a.mp4")
    assert found(tmp_path) == ({"run/a.mp4": ("run",)}, {})
    assert found(tmp_path / "out") == ({"run/a.mp4": ("run",)}, {})


def test_loose_files_need_a_label(tmp_path):
    tree(tmp_path, "run/a.mp4", "b.mp4")
    labels, skipped = found(tmp_path)
    assert list(labels) == ["run/a.mp4"]
    assert "--label" in skipped["b.mp4"]
    assert found(tmp_path, label="x") == ({"run/a.mp4": ("x",), "b.mp4": ("x",)}, {})


@pytest.mark.parametrize(("path", "name"), [("run", "a.mp4"), ("run/a.mp4", "a.mp4"), ("jump/c", "c")])
def test_one_class_or_one_video_needs_a_label(path, name, tmp_path):
    tree(tmp_path, "run/a.mp4", "jump/c/1.png")
    with pytest.raises(UsageError, match="--label NAME"):
        find_sources(tmp_path / path)
    assert found(tmp_path / path, label="007") == ({name: ("007",)}, {})


@pytest.mark.parametrize(
    "names", [("videos/run/a.mp4", "videos/jump/b.mp4"), ("train/run/a.mp4", "val/run/b.mp4")], ids=["parent", "splits"]
)
def test_a_folder_above_the_classes_is_not_taken_for_a_class(names, tmp_path):
    with pytest.raises(UsageError, match="holds only folders"):
        find_sources(tree(tmp_path, *names))


def test_wrong_requests(tmp_path):
    for path, how, message in [
        (tmp_path / "no", {}, "does not exist"),
        (tmp_path, {}, "no videos"),
        (tmp_path, {"label": " "}, "name of a class"),
        (tmp_path, {"label": "a", "labels_file": "b"}, "not both"),
    ]:
        with pytest.raises(UsageError, match=message):
            find_sources(path, **how)


def test_links_are_followed_but_not_in_circles(tmp_path):
    tree(tmp_path, "store/x.bin", "disk/b.mp4", "videos/run/c.mp4")
    videos = tmp_path / "videos"
    (videos / "run/a.mp4").symlink_to(tmp_path / "store/x.bin")
    (videos / "jump").symlink_to(tmp_path / "disk")
    (videos / "run/again").symlink_to(videos)
    (videos / "run/gone.mp4").symlink_to(tmp_path / "nothing")
    (videos / "unmounted").symlink_to(tmp_path / "nothing")
    os.mkfifo(videos / "run/pipe.mp4")
    labels, skipped = found(videos)
    assert list(labels) == ["jump/b.mp4", "run/a.mp4", "run/c.mp4"]
    nothing = "it is a link to nothing"
    assert skipped == {"run/gone.mp4": nothing, "unmounted": nothing, "run/pipe.mp4": "it is not an ordinary file"}


def test_ids_are_composed_but_paths_are_as_stored(tmp_path):
    stored = unicodedata.normalize("NFD", "plongée/été.mp4")
    (source,), _ = find_sources(tree(tmp_path, stored))
    assert (source.id, source.labels, source.path) == ("plongée/été.mp4", ("plongée",), tmp_path / stored)


@pytest.mark.skipif(sys.platform != "linux", reason="other file systems refuse these names")
def test_names_that_cannot_be_ids_have_a_reason(tmp_path):
    labels, skipped = found(tree(tmp_path, "a/é.mp4", "a/e\u0301.mp4", os.fsdecode(b"a/\xe9.mp4")))
    assert list(labels) == ["a/é.mp4"]
    assert "not UTF-8" in skipped.pop("a/\\xe9.mp4")
    assert ["rename one" in reason for reason in skipped.values()] == [True]


def test_fingerprints_follow_content_and_stamps_follow_changes(tmp_path):
    tree(tmp_path, "a.mp4", "b.mp4", "c/1.png", "c/2.png")
    (tmp_path / "copy.mp4").write_bytes((tmp_path / "a.mp4").read_bytes())
    assert fingerprint(tmp_path / "a.mp4") == fingerprint(tmp_path / "copy.mp4") != fingerprint(tmp_path / "b.mp4")
    before = fingerprint(tmp_path / "c"), stamp(tmp_path / "c")
    tree(tmp_path, "c/.DS_Store")
    assert (fingerprint(tmp_path / "c"), stamp(tmp_path / "c")) == before
    (tmp_path / "c/2.png").write_bytes(b"other")
    assert fingerprint(tmp_path / "c") != before[0]
    assert stamp(tmp_path / "c") != before[1]


def test_a_gap_in_the_numbers_changes_a_fingerprint(tmp_path):
    tree(tmp_path, "1.png", "2.png", "3.png")
    before = fingerprint(tmp_path)
    (tmp_path / "3.png").rename(tmp_path / "9.png")
    assert fingerprint(tmp_path) != before


def test_finding_sources_loads_no_decoder():
    code = "import sys, tubegraph.ingest.sources; print(*{'av', 'cv2', 'pandas'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stdout.strip() == b""


def test_plain_names_are_kept():
    names = ["Diving", "high jump", "跳水", "a_b", "v_1.avi", "a&b, 50%"]
    safe = safe_names(["a/b", *names, "diving"])
    assert [safe[name] for name in names] == names


@given(st.lists(st.text() | st.sampled_from(["..", "../x", "a", "A", "CON", "=1+1", "-rf", "é" * 200, "e\u0301", "é"])))
def test_safe_names_are_harmless_and_distinct(names):
    safe = safe_names(names)
    assert safe == safe_names(reversed(names))
    assert len({name.casefold() for name in safe.values()}) == len(set(names))
    for name in safe.values():
        assert name.isprintable() and 0 < len(name.encode()) < 200
        assert name[0] not in ".-=" and name != "CON" and not set(name) & set('/\\<>:"`')
