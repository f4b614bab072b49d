import csv
import os
import subprocess
import sys
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tubegraph.core.errors import UsageError
from tubegraph.core.names import safe_names
from tubegraph.ingest.folders import IGNORE_MARK
from tubegraph.ingest.sources import find_sources, fingerprint, stamp


def tree(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(os.fsencode(name))
    return root


def found(path, **how):
    sources, skipped = find_sources(path, **how)
    return {source.id: source.labels for source in sources}, skipped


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


VIDEOS = "run/a.mp4", "run/b, c.mp4", "jump/d e.avi", "jump/unlisted.mp4"
LISTS = {
    "csv": 'path,label\nrun/a.mp4,007\n"run/b, c.mp4",NA\njump/d e.avi,high jump\n',
    "excel": '\ufeffFile Name,Class,,\r\nrun\\a.mp4,007,,\r\n,,\r\n"run\\b, c.mp4", NA ,,\r\njump\\d e.avi,high jump,,',
    "semicolons": "sep=;\nMine\n\nlabel;notes;video\n007;x, y;run/a.mp4\nNA;;run/b, c.mp4\nhigh jump;;jump/d e.avi\n",
    "pandas": ',id,path,class_id,label\n0,x,run/a.mp4,1,007\n1,y,"run/b, c.mp4",2,NA\n2,z,jump/d e.avi,3,high jump\n',
    "no_header": 'run/a.mp4,007\r"run/b, c.mp4",NA\rjump/d e.avi,high jump\r',
    "other_header": "Datei;Klasse\nrun/a.mp4;007\nrun/b, c.mp4;NA\njump/d e.avi;high jump\n",
    "class_first": "007\trun/a.mp4\nNA\trun/b, c.mp4\nhigh jump\tjump/d e.avi\n",
    "spaces": '# my list\n./run/a.mp4   007\n\n"run/b, c.mp4" NA\njump/d e.avi high jump\n',
    "bare_names": "video\tlabel\nA\t007\nb, c.mp4\tNA\njump/d e\thigh jump\n",
    "other_roots": "videos/run/a.mp4\t007\nC:\\data\\run\\b, c.mp4\tNA\n/mnt/data/jump/d e.avi\thigh jump\n",
}


@pytest.fixture
def listed(tmp_path):
    def read(text, *names):
        (tmp_path / "list.csv").write_bytes(text.encode() if isinstance(text, str) else text)
        return found(tree(tmp_path / "videos", *(names or VIDEOS)), labels_file=tmp_path / "list.csv")

    return read


@pytest.mark.parametrize("form", LISTS)
def test_lists_as_people_save_them(form, listed):
    assert listed(LISTS[form]) == ({"run/a.mp4": ("007",), "run/b, c.mp4": ("NA",), "jump/d e.avi": ("high jump",)}, {})


def test_a_list_may_label_a_single_file(tmp_path):
    tree(tmp_path, *(f"videos/{name}" for name in VIDEOS))
    (tmp_path / "list.csv").write_text(LISTS["csv"])
    assert found(tmp_path / "videos/run/a.mp4", labels_file=tmp_path / "list.csv") == ({"a.mp4": ("007",)}, {})


def test_ucf101_lists(listed, tmp_path):
    names = "Diving/v_Diving_g08_c01.avi", "Biking/v_Biking_g08_c01.avi"
    by_name = {names[0]: ("Diving",), names[1]: ("Biking",)}, {}
    train = f"{names[0]} 2\r\n{names[1]} 1\r\n"
    assert listed("\r\n".join(names), *names) == by_name
    assert listed(train, *names) == ({names[0]: ("2",), names[1]: ("1",)}, {})
    (tmp_path / "classInd.txt").write_bytes(b"1 Biking\r\n2 Diving\r\n")
    assert listed(train, *names) == by_name


def test_kinetics_lists(listed):
    text = (
        "label,youtube_id,time_start,time_end,split,is_cc\n"
        'abseiling,-3B32lodo2M,59,69,train,0\n"air drumming",-3B32lodo2M,100,110,train,0\nzumba,007,0,10,train,1\n'
        "zumba,-3b32LODO2m,59,69,train,0\n"
    )
    names = "train/-3B32lodo2M_000059_000069.mp4", "train/-3B32lodo2M_000100_000110.mp4", "007.mp4"
    labels, skipped = listed(text, *names, "train/-3b32LODO2m_000059_000069.mp4")
    assert [labels[name] for name in names] == [("abseiling",), ("air drumming",), ("zumba",)]
    assert (len(labels), skipped) == (4, {})


@pytest.mark.parametrize(
    "text",
    [
        "a.mp4,run\nb.mp4,run\na.mp4,jump\na.mp4,run\n",
        "a.mp4,run,jump\nb.mp4,run,\n",
        "path,label 1,label 2\na.mp4,run,jump\nb.mp4,run,\n",
        "path,labels\na.mp4,run; jump\nb.mp4,run\n",
        'path,classes\na.mp4,"run,jump"\nb.mp4,run\n',
    ],
)
def test_a_video_may_have_several_classes(text, listed):
    assert listed(text, "a.mp4", "b.mp4") == ({"a.mp4": ("jump", "run"), "b.mp4": ("run",)}, {})


def test_bad_lines_are_reported_by_number(listed, tmp_path):
    tree(tmp_path, "outside.mp4")
    text = "path,label\nrun/a.mp4,x\n\ngone.mp4,x\na.mp4,x\nb.mp4,\n,x\n../outside.mp4,x\n"
    assert listed(text, "run/a.mp4", "jump/a.mp4", "b.mp4") == (
        {"run/a.mp4": ("x",)},
        {
            "gone.mp4": "list.csv, line 4: there is no such video",
            "a.mp4": "list.csv, line 5: it could be jump/a.mp4 or run/a.mp4; give the whole path",
            "b.mp4": "list.csv, line 6: no class is given",
            "list.csv, line 7": "it names no video",
            "../outside.mp4": "list.csv, line 8: there is no such video",
        },
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "lists no videos"),
        ("path,label\n", "lists no videos"),
        ("gone.mp4,x\n", "gives a class to no video.*line 1"),
        ("run/a.mp4,x,train\n", "line 1: cannot tell which column"),
        ("run/a.mp4 120 3\n", "line 1: cannot tell which column"),
        ("run/a.mp4,Run\njump/d e.avi,run\n", "lines 1 and 2.*differ only in case"),
        ("run/a.mp4,run\0\n", "line 1.*control character"),
        ("path,label\nrun/a.mp4,x,y\n", "line 2: more cells"),
        ('path,label\nrun/a.mp4,"x\njump/d e.avi,y\n', "line 2.*quote"),
        ("run/a.mp4,plongée".encode("cp1252"), "not UTF-8"),
        ("run/a.mp4,x".encode("utf-16"), "not UTF-8"),
    ],
)
def test_an_unclear_list_is_refused(text, message, listed):
    with pytest.raises(UsageError, match=message):
        listed(text)


@given(
    label=st.text(
        st.characters(categories=["L", "N", "P", "S"], max_codepoint=0x24F) | st.sampled_from(" ,;\"'"), min_size=1
    ),
    delimiter=st.sampled_from(",;\t"),
)
def test_any_class_name_survives_a_list(label, delimiter, tmp_path_factory):
    label = f"a{label}z"
    folder = tree(tmp_path_factory.mktemp("list"), "a.mp4")
    with (folder / "list.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter=delimiter).writerows([("path", "label"), ("a.mp4", label)])
    assert found(folder, labels_file=folder / "list.csv") == ({"a.mp4": (label,)}, {})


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
