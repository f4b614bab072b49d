"""Reading our own exports back, and files shaped as the editors and trackers really write them."""

import json
import shutil
import zipfile
from fractions import Fraction

import numpy as np
import pytest

from tubegraph.core.errors import TubegraphError
from tubegraph.core.records import VideoInfo
from tubegraph.exchange.importing import is_foreign, read_tubes

VIDEOS = {
    "Dive/a.avi": VideoInfo(100, 200, 100, Fraction(30)),
    "Run/a.avi": VideoInfo(40, 200, 100, Fraction(30)),
    "Run/my clip (1).mp4": VideoInfo(10, 200, 100, Fraction(30)),
    "Run/phone.mov": VideoInfo(10, 200, 100, Fraction(30), variable_rate=True),
}
CLIP = "Run/my clip (1).mp4"


def save(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())
    return path


def rows(path):
    return {video: [(label, tube.rows()) for label, tube in tubes] for video, tubes in read_tubes(path, VIDEOS).items()}


def refusal(path):
    with pytest.raises(TubegraphError) as caught:
        read_tubes(path, VIDEOS)
    assert "\n" not in str(caught.value)
    return str(caught.value)


@pytest.mark.parametrize("zipped", [False, True])
@pytest.mark.parametrize(("format", "least"), [("cvat", 0.999), ("label-studio", 0.95), ("mot", 0.999), ("ava", 0.999)])
def test_exports_come_back(library, tmp_path, format, least, zipped):
    library.export(format, tmp_path / "out", media=False)
    path = tmp_path / shutil.make_archive(tmp_path / "all", "zip", tmp_path, "out") if zipped else tmp_path / "out"
    found = read_tubes(path, library.infos)
    assert found.keys() == library.annotations.keys()
    for video, annotation in library.annotations.items():
        tubes = sorted(found[video], key=lambda pair: pair[1].first)
        for (label, tube), instance in zip(tubes, annotation.instances, strict=True):
            assert (label, tube.frames.tolist()) == (instance.label, instance.tube.frames.tolist())
            assert tube.overlap(instance.tube) > least


def test_own_files_are_not_foreign(tmp_path):
    assert not is_foreign(save(tmp_path / "truth.json", '\ufeff {"a.avi": {}}'))
    assert not is_foreign(save(tmp_path / "broken.json", ""))
    assert is_foreign(save(tmp_path / "tasks.json", "\ufeff\r\n[]"))
    assert is_foreign(save(tmp_path / "a.txt", "1,1,0,0,5,5"))
    assert is_foreign(tmp_path)


def box(frame, x, outside=0, more=""):
    corners = f'xtl="{x}" ytl="10" xbr="{x + 20}" ybr="50"'
    return f'<box frame="{frame}" keyframe="1" outside="{outside}" occluded="0" {corners} z_order="0" {more}></box>'


def track(*boxes, more=""):
    return f'<track id="0" label="person" source="manual" {more}>{"".join(boxes)}</track>'


def cvat(meta, *tracks):
    head = '<?xml version="1.0" encoding="utf-8"?>\n<annotations><version>1.1</version>'
    return f"{head}<meta>{meta}</meta>{''.join(tracks)}</annotations>"


TASK = "<task><name>Monday</name><labels><label><name>person</name></label></labels></task>"
SOURCE = "<source>my clip (1).mp4</source>"


def test_cvat_task_zip_is_interpolated_up_to_outside_and_held_to_the_end(tmp_path):
    with zipfile.ZipFile(tmp_path / "download.zip", "w") as archive:
        tracks = track(box(1, 0), box(3, 10, outside=1), box(8, 40))
        archive.writestr("annotations.xml", cvat(TASK + SOURCE, tracks))
        archive.writestr("__MACOSX/._annotations.xml", "\0")
    expected = [[1, 0, 10, 20, 50], [2, 5, 10, 25, 50], [8, 40, 10, 60, 50], [9, 40, 10, 60, 50]]
    assert rows(tmp_path / "download.zip") == {CLIP: [("person", expected)]}


def test_cvat_job_is_named_by_its_file_and_ends_with_the_job(tmp_path):
    text = cvat("<job><start_frame>0</start_frame><stop_frame>5</stop_frame></job>", track(box(4, 0)))
    assert read_tubes(save(tmp_path / "my clip (1).xml", text), VIDEOS)[CLIP][0][1].frames.tolist() == [4, 5]
    assert "no video" in refusal(save(tmp_path / "annotations.xml", text))


def test_cvat_project_numbers_frames_through_its_tasks(tmp_path):
    tasks = "".join(
        f"<task><id>{id}</id><name>{name}</name><size>{size}</size><subset>default</subset></task>"
        for id, name, size in [(7, "Run/a.avi", 40), (8, "phone.mov", 10), (9, CLIP, 10)]
    )
    tracks = track(box(39, 0), more='task_id="7"'), track(box(59, 30), more='task_id="9"')
    path = save(tmp_path / "annotations.xml", cvat(f"<project><tasks>{tasks}</tasks></project>", *tracks))
    assert rows(path) == {"Run/a.avi": [("person", [[39, 0, 10, 20, 50]])], CLIP: [("person", [[9, 30, 10, 50, 50]])]}


def test_cvat_resized_copy_and_turned_box(tmp_path):
    size = "<original_size><width>100</width><height>50</height></original_size>"
    path = save(tmp_path / "x.xml", cvat(SOURCE + size, track(box(9, 40, more='rotation="90"'))))
    assert rows(path) == {CLIP: [("person", [[9, 60, 40, 140, 80]])]}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (cvat("<source>a.avi</source>"), "'a.avi' could be Dive/a.avi or Run/a.avi"),
        (cvat("<source>Walk/phone.mov</source>"), "no video 'Walk/phone.mov'"),
        (cvat(SOURCE, track(box(10, 0))), "frame 10 (from 0), but the video has 10 frames"),
        (cvat(SOURCE, track(box(1, 0), box(1, 5))), "two boxes on frame 1"),
        (cvat(SOURCE, track(box(1, 500))), "outside its 200×100 picture"),
        (cvat(SOURCE, track('<polygon frame="0"/>')), "not made of rectangles"),
        (cvat(SOURCE, '<image id="0"/>'), "CVAT for video 1.1"),
        (cvat(SOURCE + "<original_size><width>100</width><height>200</height></original_size>"), "100×200"),
        (cvat(SOURCE)[:-5], "not well-formed"),
    ],
)
def test_cvat_refusals(tmp_path, text, cause):
    assert cause in refusal(save(tmp_path / "x.xml", text))


def key(frame, x, enabled=True, rate=30):
    return {"frame": frame, "time": frame / rate, "x": x, "y": 10, "width": 10, "height": 40, "enabled": enabled}


def answer(*keys, **fields):
    value = {"framesCount": 10, "sequence": list(keys), "labels": ["Run"]}
    return {"result": [{"id": "x", "type": "videorectangle", "value": value}]} | fields


def tasks_file(folder, *tasks):
    return save(folder / "project-1-at-2026.json", json.dumps(tasks))


@pytest.mark.parametrize(
    "url",
    [
        "/data/upload/3/9f86d081-my_clip_1.mp4",
        "/data/local-files/?d=footage/Run/my%20clip%20(1).mp4",
        "s3://bucket/clips/my clip (1).mp4",
        "https://example.org/my%20clip%20%281%29.mp4?signature=a/b",
    ],
)
def test_label_studio_takes_annotations_and_not_predictions(tmp_path, url):
    mine = answer(key(9, 20), key(1, 0), key(3, 10, enabled=False))
    path = tasks_file(
        tmp_path,
        {"data": {"video": url}, "annotations": [answer(was_cancelled=True), mine], "predictions": [12]},
        {"data": {"video": "/Dive/a.avi"}, "annotations": [], "predictions": [answer(key(1, 0))]},
        {"data": {"video": "/Run/a.avi"}, "annotations": [{"result": []}]},
    )
    expected = [[frame, x, 10, x + 20, 50] for frame, x in [(0, 0), (1, 10), (2, 20), (8, 40), (9, 40)]]
    assert rows(path) == {CLIP: [("Run", expected)], "Run/a.avi": []}


def test_label_studio_at_its_default_24_frames_a_second(tmp_path):
    mine = answer(key(25, 0, rate=24), key(49, 30, enabled=False, rate=24))
    path = tasks_file(tmp_path, {"data": {"clip": "/x/Dive/a.avi"}, "annotations": [mine]})
    ((_, tube),) = read_tubes(path, VIDEOS)["Dive/a.avi"]
    assert (tube.first, tube.last, len(tube), tube.boxes[15, 0]) == (30, 60, 31, 30)


def test_label_studio_short_json_and_turned_box(tmp_path):
    turned = key(2, 50, enabled=False) | {"rotation": 90}
    path = tasks_file(tmp_path, {"video": "/Run/a.avi", "annotation_id": 4, "box": [{"sequence": [turned]}]})
    assert rows(path) == {"Run/a.avi": [(None, [[1, 60, 10, 100, 30]])]}


@pytest.mark.parametrize(
    ("task", "cause"),
    [
        ({"data": {"video": "/Run/a.avi"}, "annotations": [answer(), answer()]}, "Run/a.avi more than once"),
        ({"data": {"video": "/data/upload/1/9f86d081-a.avi"}, "annotations": [answer()]}, "could be Dive/a.avi or"),
        ({"data": {"video": "/Dive/phone.mov"}, "annotations": [answer()]}, "no video '/Dive/phone.mov'"),
        ({"data": {"video": "/phone.mov"}, "annotations": [answer()]}, "variable frame rate"),
        ({"data": {"video": "/Run/a.avi"}, "annotations": []}, "no finished annotation"),
        ({"data": {"video": "/Run/a.avi"}, "annotations": [answer({"frame": 1})]}, "lacks 'x'"),
        ({"data": {"video": "/Run/a.avi"}, "annotations": [{"result": [{"type": "choices"}]}]}, "no video rectangle"),
        (7, "not a Label Studio export"),
    ],
)
def test_label_studio_refusals(tmp_path, task, cause):
    assert cause in refusal(tasks_file(tmp_path, task))


@pytest.mark.parametrize(
    "text",
    [
        "1,4,-2,10,22,40\n2,4,5.5,10,20,40",
        "\ufeff2,4,5.5,10,20,40,0.31,-1,-1,-1\r\n1,4,-2,10,22,40,0.9,-1,-1,-1\r\n\r\n",
        "1.000000e+00 4.0 -2 10 22 40 1\n2.000000e+00 4.0 5.5 10 20 40 1\n",
        "frame;id;bb_left;bb_top;bb_width;bb_height\n1;4;-2;10;22;40\n2;4;5.5;10;20;40\n;;;;;\n",
        '"1", "4", "-2", "10", "22", "40", 1, 1, 1\n2, 4, 5.5, 10, 20, 40, 1, 1, 1\n2, 9, 0, 0, 9, 9, 0, 8, 1\n',
    ],
)
def test_mot_as_trackers_write_it(tmp_path, text):
    save(tmp_path / "Dive" / "a.txt", text)
    expected = {"Dive/a.avi": [(None, [[0, 0, 10, 20, 50], [1, 5.5, 10, 25.5, 50]])]}
    assert rows(tmp_path) == rows(tmp_path / "Dive" / "a.txt") == expected


def test_mot_as_cvat_exports_it(tmp_path):
    path = tmp_path / "task_phone.mov_annotations_2026_01_02_10_11_12_mot 1.1.zip"
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("gt/gt.txt", "3,1,1,2,3,4,1,2,1.0\n")
        archive.writestr("gt/labels.txt", "Dive\r\nRun")
    assert rows(path) == {"Run/phone.mov": [("Run", [[2, 1, 2, 4, 6]])]}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("0,1,5,5,9,9", "line 1: frame 0, but MOT counts frames from 1"),
        ("1,-1,5,5,9,9,0.9", "single detection"),
        ("1,1,5,5,9,9\n2,1,5,x,9,9", "line 2: 'x' is not a number"),
        ("1;1;5,5;5;9;9", "'5,5' is not a number"),
        ("1,1,5,5,9,nan", "'nan' is not a number"),
        ("1,1,5,5,-9,9", "negative width"),
        ("1,1,0.1,0.1,0.5,0.5", "MOT needs pixels"),
        ("frame,id,x1,y1,x2,y2\n1,1,5,5,9,9", "the columns are not"),
        ("", "holds no boxes"),
        ("1,1,5,5", "MOT needs the columns"),
    ],
)
def test_mot_refusals(tmp_path, text, cause):
    assert cause in refusal(save(tmp_path / "phone.txt", text))


LABEL_MAP = 'item {\n  name: "stand (id: 3)"\n  id: 12\n}\nitem {\n  name: "Dive"\n  id: 14\n}\n'


@pytest.mark.parametrize("start", [0, 900])
def test_ava_in_seconds(tmp_path, start):
    lines = [f"Dive/a,{start + second:04},0.{second},0.1,0.5,0.5,14,0" for second in (0, 1, 3)]
    save(tmp_path / "train.csv", "\n".join([*lines, f"Dive/a,{start + 1},0.1,0.1,0.5,0.5,12,0"]))
    save(tmp_path / "actions.pbtxt", LABEL_MAP)
    save(tmp_path / "ava_train_excluded_timestamps_v2.2.csv", "other,0902\n")
    (label, tube), (other, _) = read_tubes(tmp_path, VIDEOS)["Dive/a.avi"]
    assert (label, other, tube.frames.tolist()) == ("Dive", "stand (id: 3)", [*range(31), 90])
    assert np.array_equal(tube.boxes[15], [10, 10, 100, 50])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Dive/a,50,0.1,0.1,0.5,0.5,1,0", "lasts 3.3 seconds"),
        ("Dive/a,1,10,10,50,50,1,0", "not pixels"),
        ("Dive/a,1,0.1,0.1,0.5,0.5,1,0.93", "'0.93' is not a whole number"),
        ("Dive/a,1,0.1,0.1,0.5,0.5,1,0\nDive/a,1,0.1,0.1,0.5,0.5,2,0", "no .pbtxt label map"),
        ("a,1,0.1,0.1,0.5,0.5,1,0", "could be Dive/a.avi or Run/a.avi"),
    ],
)
def test_ava_refusals(tmp_path, text, cause):
    assert cause in refusal(save(tmp_path / "train.csv", text))


def test_what_is_no_annotation_is_refused(tmp_path):
    assert "holds no CVAT" in refusal(save(tmp_path / "proposals.pkl", "cos\nsystem\n"))
    assert "Cannot read" in refusal(save(tmp_path / "z" / "broken.zip", "PK"))
    (tmp_path / "z" / "wide.txt").write_text("1,1,5,5,9,9", encoding="utf-16")
    assert "not UTF-8" in refusal(tmp_path / "z" / "wide.txt")
    save(tmp_path / "m" / "phone.txt", "1,1,5,5,9,9")
    save(tmp_path / "m" / "x.xml", cvat(SOURCE))
    assert "mixes MOT" in refusal(tmp_path / "m")
