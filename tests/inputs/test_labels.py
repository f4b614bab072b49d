import csv
import json

import pytest
from file_trees import found, tree
from hypothesis import given
from hypothesis import strategies as st

from tubegraph.core.errors import UsageError
from tubegraph.core.records import Stretch, VideoInfo
from tubegraph.ingest.sources import find_sources

VIDEOS = "run/a.mp4", "run/b, c.mp4", "jump/d e.avi", "jump/unlisted.mp4"
RECORDS = [{"file_name": name, "label": label} for name, label in zip(VIDEOS, ["007", "NA", "high jump"], strict=False)]
LISTS = {
    "csv": 'path,label\nrun/a.mp4,007\n"run/b, c.mp4",NA\njump/d e.avi,high jump\n',
    "excel": '\ufeffFile Name,Class,,\r\nrun\\a.mp4,007,,\r\n,,\r\n"run\\b, c.mp4", NA ,,\r\njump\\d e.avi,high jump,,',
    "semicolons": "sep=;\nMine\n\nlabel;notes;video\n007;x, y;run/a.mp4\nNA;;run/b, c.mp4\nhigh jump;;jump/d e.avi\n",
    "pandas": ',id,path,class_id,label\n0,x,run/a.mp4,1,007\n1,y,"run/b, c.mp4",2,NA\n2,z,jump/d e.avi,3,high jump\n',
    "no_header": 'run/a.mp4,007\r"run/b, c.mp4",NA\rjump/d e.avi,high jump\r',
    "boris": "Media file;Subject;Behavior\nrun/a.mp4;x;007\nrun/b, c.mp4;y;NA\njump/d e.avi;z;high jump\n",
    "tag": 'video,tag,notes\nrun/a.mp4,007,too dark\n"run/b, c.mp4",NA,\njump/d e.avi,high jump,\n',
    "bars": "run/a.mp4 | 007\nrun/b, c.mp4 | NA\njump/d e.avi | high\u00a0 jump\u200b\n",
    "some_suffixes": 'a,007\n"b, c",NA\nd e.avi,high jump\n',
    "spaces_no_suffixes": 'run/a 007\nrun/b, c NA\n"jump/d e" high jump\n',
    "json": json.dumps(RECORDS, indent=1),
    "json_lines": "\ufeff" + "\r\n\r\n".join(map(json.dumps, RECORDS)),
    "json_wrapped": json.dumps({"version": 1, "videos": RECORDS}),
    "json_pairs": json.dumps([list(record.values()) for record in RECORDS]),
    "json_by_video": json.dumps({record["file_name"]: record["label"] for record in RECORDS}),
    "class_first": "007\trun/a.mp4\nNA\trun/b, c.mp4\nhigh jump\tjump/d e.avi\n",
    "spaces": '# my list\n./run/a.mp4   007\n\n"run/b, c.mp4" NA\njump/d e.avi high jump\n',
    "bare_names": "video\tlabel\nA\t007\nb, c.mp4\tNA\njump/d e\thigh jump\n",
    "other_roots": "videos/run/a.mp4\t007\nC:\\data\\run\\b, c.mp4\tNA\n/mnt/data/jump/d e.avi\thigh jump\n",
}


@pytest.fixture
def listed(tmp_path):
    def read(text, *names, columns=None, file="list.csv"):
        (tmp_path / file).write_bytes(text.encode() if isinstance(text, str) else text)
        return found(tree(tmp_path / "videos", *(names or VIDEOS)), labels_file=tmp_path / file, columns=columns)

    return read


@pytest.mark.parametrize("form", LISTS)
def test_lists_as_people_save_them(form, listed):
    assert listed(LISTS[form]) == ({"run/a.mp4": ("007",), "run/b, c.mp4": ("NA",), "jump/d e.avi": ("high jump",)}, {})


@pytest.mark.parametrize("header", ["File Name,Action Label", "filename,class_label", "Video File,Activity Type"])
def test_a_title_may_have_two_words(header, listed):
    assert listed(f"{header}\nrun/a.mp4,golf\n") == ({"run/a.mp4": ("golf",)}, {})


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
        'abseiling,-3B32lodo2M,59.0,69.0,train,0\n"air drumming",-3B32lodo2M,100,110,train,0\nzumba,007,0,10,train,1\n'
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
        '[{"video": "a.mp4", "label": ["run", "jump"]}, {"video": "b.mp4", "label": "run"}]',
        """path,label\na.mp4,"['run', 'jump']"\nb.mp4,['run']\n""",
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
        ("run/a.mp4,Run\njump/d e.avi,run\n", "line 1 and line 2.*differ only in case"),
        ("run/a.mp4,run\0\n", "line 1.*control character"),
        ("path,label\nrun/a.mp4,x,y\n", "line 2: more cells"),
        ('path,label\nrun/a.mp4,"x\njump/d e.avi,y\n', "line 2.*quote"),
        ("run/a.mp4,high jump\njump/d e.avi,high_jump\n", "differ only in case or punctuation"),
        ("path,label\nrun/a.mp4,1\njump/d e.avi,1.0\n", "differ only in case or punctuation"),
        ("run/a.mp4,golf,too dark\njump/d e.avi,golf,\n", "line 1: cannot tell which column"),
        ("video,kind,notes\nrun/a.mp4,golf,too dark\njump/d e.avi,golf,\n", "line 1: cannot tell which column"),
        ("path,split\nrun/a.mp4,train\njump/d e.avi,train\n", "line 1.*no header of known titles.*--columns"),
        ("Datei;Notiz\nrun/a.mp4;zu dunkel\n", "line 1.*no header of known titles"),
        ('[{"file": "run/a.mp4", "caption": "a man runs"}]', "no header of known titles"),
        ("run/a.mp4,train\njump/d e.avi,val\n", "a split and no class"),
        ("path,action,label\nrun/a.mp4,run,1\n", "could be in 'action' or 'label'"),
        ("id,Datei,label\na,jump/d e.avi,x\n", "could be in 'id' or 'Datei'"),
        ("run/a.mp4 golf 10 30\n", "'golf 10 30' seems to be more"),
        ("run/a.mp4 10 30 golf\n", "seems to be more"),
        ("run/a.mp4 golf 0:10\n", "seems to be more"),
        ("run/a.mp4 - surfing\n", "seems to be more"),
        ("run/a.mp4 -> surfing\n", "seems to be more"),
        ("run/a.mp4 golf train\n", "seems to be more"),
        ("run/a.mp4 golf\njump/d e.avi golf too dark\n", "line 2.*seems to be more"),
        ("run/a.mp4,golf;walk\n", "seems to be more"),
        ("run/a.mp4,12.5\n", "seems to be more"),
        ("run/a.mp4,640x480\n", "seems to be more"),
        ("run/a.mp4,boxes/a.json\n", "seems to be more"),
        ("run/a.mp4,https://example.org/a\n", "seems to be more"),
        ("run/a.mp4,'golf'\n", "seems to be more"),
        ("run/a.mp4,train\njump/d e.avi,test\nrun/a.mp4,unlabeled\n", "train, test seems to be a split"),
        ("path,label\nrun/a.mp4,golf\njump/d e.avi,golf;walk\n", "line 3.*seems to be more"),
        ("id,actions\na,c092 11.9 21.2;c147 0.0 12.6\n", "seems to be more"),
        ('[{"file": "run/a.mp4", "label": {"name": "x"}}]', "record 1.*seems to be more"),
        ("run/a.mp4 120 3\njump/d e.avi 95 2 4\n", "cannot tell which column"),
        ("run/a.mp4 120\nrun/b, c.mp4 95\n", "line 2.*cuts across the folders"),
        ("run/a.mp4,True\njump/d e.avi,FALSE\n", "True, FALSE seems to be a flag.*--columns"),
        ("run/a.mp4 yes\n", "seems to be a flag"),
        ("path,label_0,label_1,label_2\nrun/a.mp4,0,1,0\n", "a flag for each class"),
        ("jump/d e.avi,x\npath,label\nrun/a.mp4,x\n", "line 1.*above the header"),
        ("path,label,by\nrun/a.mp4,x,me\npath,by,label\njump/d e.avi,me,x\n", "line 3: a second header"),
        ('path,label,notes\nrun/a.mp4,x,"dark\njump/d e.avi,y,\n', "line 2.*quote"),
        ('{"run/a.mp4": "x", "run/a.mp4": "y"}', '"run/a.mp4" stands twice'),
        ('{"file": "run/a.mp4", "label": "x"}\n{"file": ', "line 2: not valid JSON"),
        ("path,label,start\nrun/a.mp4,x,1\n", "one for the end"),
        ("path,label,start_frame,end_frame\nrun/a.mp4,x,1,9\n", "must be in seconds"),
        ("path,label,start,end\nrun/a.mp4,x,9,1\n", "line 2.*before the start"),
        ("path,label,start,end\nrun/a.mp4,x,1,\n", "line 2: the time ''"),
        ('path,label,start,end\nrun/a.mp4,x,1,"1,234"\n', "line 2: the time '1,234'"),
        ("run/a.mp4,plongée".encode("cp1252"), "not UTF-8"),
        ("run/a.mp4,x".encode("utf-16"), "not UTF-8"),
    ],
)
def test_an_unclear_list_is_refused(text, message, listed):
    with pytest.raises(UsageError, match=rf"\A.*{message}.*\Z"):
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


def test_numbers_must_fit_the_class_index(listed, tmp_path):
    (tmp_path / "classInd.txt").write_text("1 Golf\n2 Walk\n")
    names = "Golf/a.mp4", "Walk/b.mp4"
    for text in ("Golf/a.mp4 0\nWalk/b.mp4 1\n", "b.mp4 1\n"):
        with pytest.raises(UsageError, match=r"line 1.*does not fit classInd.txt"):
            listed(text, *names)
    assert listed("Golf/a.mp4 0\nWalk/b.mp4 1\n", *names, columns="video,-")[0] == {
        "Golf/a.mp4": ("Golf",),
        "Walk/b.mp4": ("Walk",),
    }


@pytest.mark.parametrize("folder", ["walk/", ""])
def test_numbers_of_a_split_are_no_classes(folder, listed):
    names = [f"{folder}{name}.avi" for name in "abc"]
    with pytest.raises(UsageError, match="--columns"):
        listed("a.avi 1 \nb.avi 2 \nc.avi 0 \n", *names, file="walk_test_split1.txt")
    assert listed("a.avi 1 \nb.avi 2 \n", *names, columns="video,label")[0] == {names[0]: ("1",), names[1]: ("2",)}


@pytest.mark.parametrize("folder", ["clips/", ""])
@pytest.mark.parametrize("numbers", [(120, 95, 301), (300, 300, 250), (300, 300, 300), (0, 1, 2), (1, 2, 3)])
def test_lengths_and_row_numbers_are_no_classes(folder, numbers, listed):
    names = [f"{folder}{name}.mp4" for name in "abc"]
    text = "".join(f"{name},{number}\n" for name, number in zip(names, numbers, strict=True))
    with pytest.raises(UsageError, match=r"may be (lengths or row numbers|no class); name the columns"):
        listed(text, *names)
    expected = {name: (str(number),) for name, number in zip(names, numbers, strict=True)}, {}
    assert listed(text, *names, columns="video,label") == listed(f"video,label\n{text}", *names) == expected


@pytest.mark.parametrize("labels", ["010", "212", ("yes", "no", "wave")])
def test_counted_classes_and_words_beside_others_are_classes(labels, listed):
    expected = {f"{name}.mp4": (label,) for name, label in zip("abc", labels, strict=True)}
    assert listed("".join(f"{name} {label}\n" for name, (label,) in expected.items()), *expected) == (expected, {})


def test_several_numbers_are_several_classes(listed):
    expected = {"a.mp4": ("0", "3"), "b.mp4": ("0", "2", "4")}, {}
    assert listed("a.mp4 0 3\nb.mp4 0 2 4\n", "a.mp4", "b.mp4") == expected
    assert listed("a.mp4 0 3\nb.mp4 7\n", "a.mp4", "b.mp4")[0] == {"a.mp4": ("0", "3"), "b.mp4": ("7",)}


def test_no_row_of_a_list_without_a_header_vanishes(listed):
    labels, skipped = listed(
        "g0,golf\ng1,golf\ng2,golf\ng3.avi,golf\ng4,#N/A\n", "g1.avi", "g2.avi", "g3.avi", "g4.avi"
    )
    assert labels == dict.fromkeys(["g1.avi", "g2.avi", "g3.avi"], ("golf",))
    assert list(skipped) == ["g0", "g4.avi"]


def test_a_path_alone_must_show_one_class(listed):
    assert listed("path\ntrain/run/a.mp4\n", "train/run/a.mp4")[0] == {"train/run/a.mp4": ("run",)}
    with pytest.raises(UsageError, match="could be run or day 2"):
        listed("run/day 2/a.mp4\n", "run/day 2/a.mp4")


@pytest.mark.parametrize(
    ("columns", "text"),
    [
        ("video=Datei, label=Art, grob", 'Notiz,"Art, grob",Datei\nx,train,a.mp4\n'),
        ("video=f,label=what", '{"f": "a.mp4", "what": "train", "label": 3}'),
        ("video,-,label", "a.mp4 120 train\n"),
        ("video,label", "path,split\na.mp4,train\n"),
        ("-,label,video", "7;train;a\n"),
    ],
)
def test_columns_can_be_named(columns, text, listed):
    assert listed(text, "a.mp4", columns=columns) == ({"a.mp4": ("train",)}, {})


@pytest.mark.parametrize("columns", ["", "label", "video,class", "video,label,start", "video=a", "video=a,label=b"])
def test_wrong_columns_are_refused(columns, listed):
    with pytest.raises(UsageError, match=r"should be like|no header with the titles"):
        listed("path,label\nrun/a.mp4,x\n", columns=columns)


SEGMENTS = [{"segment": [1.5, 4], "label": "run"}, {"segment": [62, 70], "label": "jump"}]


@pytest.mark.parametrize(
    ("text", "columns"),
    [
        ("video,label,start,end\nv_a.mp4,run,1.5,4\nv_a.mp4,jump,62,70\nb.mp4,run,,\n", None),
        ("Media file;Behavior;Start (s);Stop (s)\nv_a.mp4;run;1,5;4\nv_a.mp4;jump;1:02;00:01:10\nb.mp4;run\n", None),
        ("label,youtube_id,time_start,time_end\nrun,v_a,1.5,4\njump,v_a,62,70\nrun,c,10,20\n", None),
        ("v_a.mp4 run 1.5 4\nv_a.mp4 jump 62 70\nb.mp4 run 1 2\nb.mp4 run\n", "video,label,start,end"),
        (json.dumps({"taxonomy": [], "database": {"a": {"annotations": SEGMENTS}, "b": {"label": "run"}}}), None),
    ],
)
def test_times_become_stretches(text, columns, tmp_path):
    tree(tmp_path, "v_a.mp4", "b.mp4", "c_000010_000020.mp4").joinpath("list.txt").write_text(text)
    (whole, timed), skipped = find_sources(tmp_path, tmp_path / "list.txt", columns=columns)
    assert (timed.labels, timed.stretches) == (("jump", "run"), (("jump", 62, 70), ("run", 1.5, 4)))
    assert (whole.labels, whole.stretches, skipped) == (("run",), (), {})


def test_a_stretch_as_long_as_its_video_is_all_of_it():
    assert Stretch("x", 3, 13).frames(VideoInfo(252, 8, 8)) == range(252)
    assert Stretch("x", 3, 13).frames(VideoInfo(1000, 8, 8)) == range(75, 326)
    assert not Stretch("x", 50, 51).frames(VideoInfo(1000, 8, 8))


@pytest.mark.parametrize(
    ("part", "count", "limit"),
    [
        ("run/a.mp4,x\n", 1_100_000, "1,000,000 lines"),
        ("x,", 11_000_000, "10,000,000 cells"),
        ("x,", 3_000, "2,000 columns"),
        ("[],", 6_000_000, "10,000,000 cells"),
        ("[", 100_000, "about 1,000 levels"),
        ('{"a":', 100_000, "about 1,000 levels"),
    ],
    ids=["lines", "cells", "columns", "values", "lists", "objects"],
)
def test_a_list_past_a_limit_is_refused(part, count, limit, listed):
    with pytest.raises(UsageError, match=f"past the limit of {limit}"):
        listed(part * count)


def test_a_huge_list_is_refused(tmp_path):
    with tree(tmp_path, "a.mp4").joinpath("list.csv").open("wb") as file:
        file.truncate(5 * 10**9)
    with pytest.raises(UsageError, match="past the limit of 100 MB"):
        find_sources(tmp_path, tmp_path / "list.csv")


WORDS = ["a.mp4", "path", "label", "start", "end", "1", "x", "²", *',;| \t\n"#[]{}:/']


@given(words=st.lists(st.sampled_from(WORDS), max_size=20), columns=st.sampled_from([None, "video,label", "video,-"]))
def test_any_text_gives_classes_or_one_line(words, columns, tmp_path_factory):
    folder = tree(tmp_path_factory.mktemp("list"), "a.mp4")
    (folder / "list.csv").write_text("".join(words), encoding="utf-8")
    try:
        assert all(found(folder, labels_file=folder / "list.csv", columns=columns)[0]["a.mp4"])
    except UsageError as refusal:
        assert "\n" not in str(refusal)
