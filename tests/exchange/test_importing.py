"""Reading our own exports back, and files shaped as the editors and trackers really write them."""

import json
import shutil
import zipfile
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
from annotated import Library, annotation, swaying

from tubegraph.core.errors import TubegraphError
from tubegraph.core.records import VideoInfo
from tubegraph.core.tube import Tube
from tubegraph.exchange.importing import is_foreign, read_tubes

VIDEOS = {
    "Dive/a.avi": VideoInfo(100, 200, 100, Fraction(30)),
    "Run/a.avi": VideoInfo(40, 200, 100, Fraction(30)),
    "Run/my clip (1).mp4": VideoInfo(10, 200, 100, Fraction(30)),
    "Run/phone.mov": VideoInfo(10, 200, 100, Fraction(30), variable_rate=True),
    "Run/12.avi": VideoInfo(100, 200, 100, Fraction(30)),
}
LABELS = {video: video.split("/")[:1] for video in VIDEOS}
CLIP = "Run/my clip (1).mp4"


def save(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())
    return path


def rows(path):
    return {video: [(label, tube.rows()) for label, tube in tubes] for video, tubes in read_tubes(path, VIDEOS).items()}


def spans(path, **options):
    """As `pin` and `evaluate` read it."""
    found = read_tubes(path, VIDEOS, LABELS, **options)
    return {video: [(label, tube.first, tube.last) for label, tube in tubes] for video, tubes in found.items()}


def zip_of(path, members, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(path, "w", method) as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    return path


def refusal(path):
    with pytest.raises(TubegraphError) as caught:
        read_tubes(path, VIDEOS, LABELS, own_classes=True)
    assert "\n" not in str(caught.value)
    return str(caught.value)


@pytest.mark.parametrize("zipped", [False, True])
@pytest.mark.parametrize(("format", "least"), [("cvat", 0.999), ("label-studio", 0.95), ("mot", 0.999), ("ava", 0.999)])
def test_exports_come_back(library, tmp_path, format, least, zipped):
    library.export(format, tmp_path / "out", media=False)
    path = tmp_path / shutil.make_archive(tmp_path / "all", "zip", tmp_path, "out") if zipped else tmp_path / "out"
    found = read_tubes(path, library.infos)
    assert found.keys() == library.annotations.keys()
    for video, each in library.annotations.items():
        tubes = sorted(found[video], key=lambda pair: pair[1].first)
        for (label, tube), instance in zip(tubes, each.instances, strict=True):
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


def track(*boxes, more="", label="person"):
    return f'<track id="0" label="{label}" source="manual" {more}>{"".join(boxes)}</track>'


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


def job(first, last, more=""):
    return f"<job><id>12</id><start_frame>{first}</start_frame><stop_frame>{last}</stop_frame>{more}</job>"


def test_cvat_job_is_named_by_its_file_or_refused_with_the_way_out(tmp_path):
    text = cvat(job(0, 99), track(box(90, 0)))
    assert spans(save(tmp_path / "12.xml", text)) == {"Run/12.avi": [(None, 90, 99)]}
    download = zip_of(
        tmp_path / "job_12_annotations_2026_01_02_10_11_12_cvat for video 1.1.zip", {"annotations.xml": text}
    )
    assert "Export the task, which names its video as a job does not, or name the file" in refusal(download)


@pytest.mark.parametrize("tracks", [[], [track(box(50, 0), box(51, 0, outside=1))]])
@pytest.mark.parametrize(("first", "last"), [(50, 99), (0, 59), (0, 299)])
def test_cvat_file_of_other_frames_says_nothing_of_the_video(tmp_path, caplog, first, last, tracks):
    cause = f"it covers frames {first} to {last}, but the video's are 0 to 99; export the whole video"
    assert cause in refusal(save(tmp_path / "12.xml", cvat(job(first, last), *tracks)))
    save(tmp_path / "x.xml", cvat(SOURCE))
    assert spans(tmp_path) == {CLIP: []} and cause in caplog.text


@pytest.mark.parametrize(("meta", "cause"), [("<size>50</size>", "frames 0 to 49"), ("", "does not say which frames")])
def test_an_empty_cvat_job_without_its_ends_is_not_no_action(tmp_path, meta, cause):
    assert cause in refusal(save(tmp_path / "12.xml", cvat(f"<job><id>3</id>{meta}</job>")))


def test_a_cvat_tasks_number_does_not_overrule_the_name_of_its_file(tmp_path):
    text = cvat("<task><name>12</name></task>", track(box(2, 0)))
    assert spans(save(tmp_path / "phone.xml", text)) == {"Run/phone.mov": [(None, 2, 9)]}


def test_cvat_task_of_every_fifth_frame(tmp_path):
    text = cvat(job(0, 95, "<frame_filter>step=5</frame_filter>"), track(box(10, 0), box(15, 0), box(20, 0, outside=1)))
    assert spans(save(tmp_path / "12.xml", text)) == {"Run/12.avi": [(None, 10, 19)]}


def test_cvat_skeletons_are_passed_over_and_never_mean_no_action(tmp_path, caplog):
    skeleton = track('<skeleton frame="0"><points label="1" points="5,5"/></skeleton>', label="pose")
    assert spans(save(tmp_path / "x.xml", cvat(SOURCE, skeleton, track(box(2, 0))))) == {CLIP: [(None, 2, 9)]}
    assert "passed over skeleton tracks" in caplog.text
    assert "it has only skeleton tracks" in refusal(save(tmp_path / "x.xml", cvat(SOURCE, skeleton)))


def shapes(*places):
    """As CVAT writes them: without an end on the last two frames."""
    return cvat(job(0, 99), *(track(box(n, x), box(n + 1, x, outside=1) * (n < 98)) for n, x in places))


@pytest.mark.parametrize("frames", [(3, 4, 5, 6), (40, 10, 30, 20), (95, 96, 97, 98), (96, 97, 98, 99)])
def test_cvat_shapes_on_one_person_are_one_tube(tmp_path, frames):
    path = save(tmp_path / "12.xml", shapes(*((frame, frame) for frame in frames)))
    expected = [[frame, frame, 10, frame + 20, 50] for frame in range(min(frames), max(frames) + 1)]
    assert rows(path) == {"Run/12.avi": [("person", expected)]}


@pytest.mark.parametrize("places", [[(3, 0), (4, 100)], [(3, 0), (3, 5), (4, 0), (4, 5)], [(3, 0), (90, 0)]])
def test_cvat_shapes_that_may_be_several_people_are_refused(tmp_path, places):
    assert "Merge each actor's into a track" in refusal(save(tmp_path / "12.xml", shapes(*places)))


def test_labels_that_name_classes_count_and_others_are_other_things(tmp_path, caplog):
    def file(*labels, offered=""):
        tracks = (track(box(place, 0), label=label) for place, label in enumerate(labels))
        return save(tmp_path / "x.xml", cvat(f"{SOURCE}<task><labels>{offered}</labels></task>", *tracks))

    assert spans(file("ball", "run", "Dive")) == {CLIP: [("Run", 1, 9), ("Dive", 2, 9)]}
    assert spans(file("ball", "run", "Dive"), own_classes=True) == {CLIP: [("Run", 1, 9)]}
    assert "tubes of 'ball' (the class is 'Run')" in caplog.text
    assert spans(file("person", "person")) == {CLIP: [(None, 0, 9), (None, 1, 9)]}
    assert "both 'person' and 'ball', and neither is a class. Name the actor's" in refusal(file("person", "ball"))
    assert "only tubes of 'ball'" in refusal(file("ball", offered="<label><name>Run</name></label>"))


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
        (cvat(SOURCE, track(box(10, 0))), "frame 10 is outside the video, whose frames are 0 to 9"),
        (cvat(SOURCE, track(box(1, 0), box(1, 5))), "two boxes on frame 1"),
        (cvat(SOURCE, track(box(1, 500))), "outside the 200×100 picture"),
        (cvat(SOURCE, track('<polygon frame="0"/>')), "only polygon tracks"),
        (cvat(SOURCE, '<image id="0"/>'), "CVAT for video 1.1"),
        (cvat(SOURCE + "<original_size><width>100</width><height>200</height></original_size>"), "100×200"),
        (cvat("<source>other.mp4</source><task><name>12</name></task>"), "no video 'other.mp4'"),
        (cvat("<source>1_2.avi</source>"), "no video '1_2.avi'"),
        ('<!DOCTYPE a [<!ENTITY b "c">]><annotations>&b;</annotations>', "declares XML entities"),
        (cvat(SOURCE)[:-5], "not well-formed"),
    ],
)
def test_cvat_refusals(tmp_path, text, cause):
    assert cause in refusal(save(tmp_path / "x.xml", text))


def key(frame, x, enabled=True, rate=30):
    return {"frame": frame, "time": frame / rate, "x": x, "y": 10, "width": 10, "height": 40, "enabled": enabled}


def answer(*keys, seconds=None, **fields):
    value = {"framesCount": 10, "duration": seconds, "sequence": list(keys), "labels": ["Run"]}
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


def test_label_studio_links_single_boxes_and_passes_over_other_answers(tmp_path):
    results = [answer(key(frame, frame, enabled=False))["result"][0] for frame in (2, 3, 4, 5)]
    choice = {"id": "y", "type": "choices", "value": {"choices": ["blurred"]}}
    path = tasks_file(
        tmp_path,
        {"data": {"video": "/Run/a.avi"}, "annotations": [{"result": [*results, choice]}]},
        {"data": {"video": "/Dive/a.avi"}, "annotations": [{"result": [choice]}]},
    )
    assert spans(path) == {"Run/a.avi": [("Run", 1, 4)]}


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
        ({"data": {"video": "/Run/a.avi"}, "annotations": [{"result": [{"type": "choices"}]}]}, "only results of type"),
        ({"video": "/Run/a.avi", "annotation_id": 4, "choice": "blurred"}, "only results of type"),
        ({"data": {"video": "/12.avi"}, "annotations": [answer(key(1, 0), seconds=1)]}, "covers frames 0 to 29"),
        (7, "not a Label Studio export"),
    ],
)
def test_label_studio_refusals(tmp_path, task, cause):
    assert cause in refusal(tasks_file(tmp_path, task))


@pytest.mark.parametrize(
    "text",
    [
        "1,4,-2,10,22,40\n2,4,5.5,10,20,40",
        "My tracks\n\nFrame,Track ID,X,Y,Width (px),Height (px)\n1,4,-2,10,22,40\n2,4,5.5,10,20,40\n3,4,0,0,0,0",
        "\ufeff2,4,5.5,10,20,40,0.31,-1,-1,-1\r\n1,4,-2,10,22,40,0.9,-1,-1,-1\r\n\r\n",
        "1,4,-2,10,22,40,0.9,0.5\n2,4,5.5,10,20,40,0.9,1\n",
        "1.000000e+00 4.0 -2 10 22 40 1\n2.000000e+00 4.0 5.5 10 20 40 1\n",
        "frame;id;bb_left;bb_top;bb_width;bb_height\n1;4;-2;10;22;40\n2;4;5,5;10;20;40\n;;;;;\n",
        '"1", "4", "-2", "10", "22", "40", 1, 1, 1\n2, 4, 5.5, 10, 20, 40, 1, 1, 1\n2, 9, 0, 0, 9, 9, 0, 8, 1\n',
    ],
)
def test_mot_as_trackers_write_it(tmp_path, text):
    save(tmp_path / "Dive" / "a.txt", text)
    expected = {"Dive/a.avi": [(None, Tube.from_rows([[0, 0, 10, 20, 50], [1, 5.5, 10, 25.5, 50]]))]}
    assert read_tubes(tmp_path, VIDEOS, LABELS) == read_tubes(tmp_path / "Dive" / "a.txt", VIDEOS, LABELS) == expected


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
        ("1,1,5,5,9,9\n2,1,5,x,9,9", 'line 2: "x" is not a number'),
        ("1;1;1,234;5;9;9", '"1,234" is not a number'),
        ("1,1,5,5,9,nan", '"nan" is not a number'),
        ("1,1,5,5,-9,9", "empty or inverted"),
        ("1,1,0.1,0.1,0.5,0.5", "MOT needs pixels"),
        ("frame,id,x1,y1,x2,y2\n1,1,5,5,9,9", "the columns are not"),
        ("frame,id,cx,cy,w,h\n1,1,5,5,9,9", "the columns are not"),
        ("1,1,5,5,9,9,0.9,0,-1\n1,2,5,5,9,9,0.9,32,-1", "both 'class 0' and 'class 32'"),
        ("1,1,5,5,9,9,0.9,0.0,-1\n1,2,5,5,9,9,0.9,3.200000e+01,-1", "both 'class 0' and 'class 32'"),
        ("", "holds no boxes"),
        ("1,1,5,5", "MOT needs the columns"),
    ],
)
def test_mot_refusals(tmp_path, text, cause):
    assert cause in refusal(save(tmp_path / "phone.txt", text))


@pytest.mark.parametrize("kind", ["task", "job", "project"])
def test_a_downloads_number_names_no_video(tmp_path, kind):
    members = {"gt/gt.txt": "3,1,1,2,3,4,1,1,1.0\n", "gt/labels.txt": "Run"}
    path = zip_of(tmp_path / f"{kind}_12_annotations_2026_01_02_10_11_12_mot 1.1.zip", members)
    assert "its zip after the video" in refusal(path) and "its zip after the video" in refusal(tmp_path)
    assert spans(path.rename(tmp_path / "12.avi.zip")) == {"Run/12.avi": [("Run", 2, 2)]}


def test_mot_sequence_must_cover_the_video_and_may_be_resized(tmp_path):
    def sequence(text, frames):
        save(tmp_path / "12" / "seqinfo.ini", f"[Sequence]\nseqLength={frames}\nimWidth=100\nimHeight=50")
        return save(tmp_path / "12" / "gt" / "gt.txt", text)

    assert "no seqinfo.ini says which frames" in refusal(save(tmp_path / "12" / "gt" / "gt.txt", ""))
    assert "covers frames 0 to 49" in refusal(sequence("", 50))
    assert rows(sequence("", 100)) == {"Run/12.avi": []}
    assert rows(sequence("1,1,5,5,10,10", 100)) == {"Run/12.avi": [(None, [[0, 10, 10, 30, 30]])]}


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
        ("Dive/a,1,0.1,0.1,0.5,0.5,1,0.93", '"0.93" is not a whole number'),
        ("Dive/a,1,0.1,0.1,0.5,0.5,1,0\nDive/a,1,0.1,0.1,0.5,0.5,2,0", "a .pbtxt label map"),
        ("Run/a,1,0.1,0.1,0.5,0.5,1,0\n12,1,0.1,0.1,0.5,0.5,2,0", "both 'action 1' and 'action 2'"),
        ("a,1,0.1,0.1,0.5,0.5,1,0", "could be Dive/a.avi or Run/a.avi"),
    ],
)
def test_ava_refusals(tmp_path, text, cause):
    assert cause in refusal(save(tmp_path / "train.csv", text))


def test_ava_gives_only_the_videos_own_action(tmp_path, caplog):
    save(tmp_path / "actions.pbtxt", LABEL_MAP)
    standing = "Dive/a,0902,0.70,0.20,0.90,0.90,12,1\nRun/a,0900,0.70,0.20,0.90,0.90,12,1\n"
    twice = "".join(f"Dive/a,{second},0.1,0.1,0.5,0.5,{action},0\n" for second in (901, 902) for action in (12, 14, 80))
    path = save(tmp_path / "train.csv", standing + twice)
    assert spans(path) == spans(path, own_classes=True) == {"Dive/a.avi": [("Dive", 30, 60)]}
    assert "is not used for Run/a.avi: it has only tubes of 'stand" in caplog.text
    assert "it has only tubes of 'stand" in refusal(save(path, standing))


@pytest.mark.parametrize("name", [r"\u8df3", r"C:\xyz", r"\N"])
def test_an_odd_escape_in_a_label_map_costs_only_that_action(tmp_path, name):
    save(tmp_path / "actions.pbtxt", f'{LABEL_MAP}item {{ name: "{name}" id: 15 }}')
    assert spans(save(tmp_path / "train.csv", "Dive/a,1,0.1,0.1,0.5,0.5,14,0")) == {"Dive/a.avi": [("Dive", 30, 30)]}


def test_ava_of_a_whole_film_covers_only_a_part(tmp_path):
    path = save(tmp_path / "train.csv", "film,0902,0.1,0.1,0.5,0.5,1,0\nfilm,1798,0.1,0.1,0.5,0.5,1,1")
    with pytest.raises(TubegraphError, match="only minutes 15 to 30"):
        read_tubes(path, {"film.mkv": VideoInfo(25 * 5400, 200, 100)})
    assert [tube.first for _, tube in read_tubes(path, {"film.mkv": VideoInfo(25 * 901, 200, 100)})["film.mkv"]] == [
        50,
        25 * 898,
    ]


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("12.txt", lambda: "1,1,5,5,9,9\n" * 2_000_001, "limit of 2,000,000 rows"),
        ("12.txt", lambda: "1,1," * 5_000_001, "limit of 10,000,000 values"),
        ("12.txt", lambda: "".join(f"1,{n},5,5,9,9\n" for n in range(20_001)), "limit of 20,000 tracks in one video"),
        ("12.xml", lambda: "<a>" * 2_000_001, "limit of 2,000,000 XML tags"),
        ("12.xml", lambda: "<a>" * 100_000 + "</a>" * 100_000, "has no video tracks"),
        ("12.json", lambda: "[" + "[]," * 2_000_000, "limit of 2,000,000 JSON objects and lists"),
        ("12.json", lambda: "[" * 100_000 + "]" * 100_000, "nested over 200 deep"),
    ],
)
def test_limits_of_a_file(tmp_path, name, text, cause):
    assert cause in refusal(zip_of(tmp_path / "small.zip", {name: text()}))


def test_limits_of_a_zip_and_of_what_keys_stand_for(tmp_path):
    def zip_that_claims(megabytes, count):
        with zipfile.ZipFile(tmp_path / "small.zip", "w") as archive:
            for number in range(count):
                archive.writestr(f"{number}.txt", "")
                archive.getinfo(f"{number}.txt").file_size = megabytes * 2**20
        return tmp_path / "small.zip"

    assert "limit of 128 MB" in refusal(zip_that_claims(900, 1))
    assert "limit of 512 MB of annotations" in refusal(zip_that_claims(1, 900))
    assert "Unpack it first" in refusal(zip_of(tmp_path / "small.zip", {"12.txt": ""}, zipfile.ZIP_BZIP2))
    with pytest.raises(TubegraphError, match="limit of 10,000,000 boxes"):
        path = save(tmp_path / "x.xml", cvat(SOURCE, *[track(box(0, 0))] * 500))
        read_tubes(path, {CLIP: VideoInfo(4_000_000, 200, 100)})


def test_a_folder_that_links_to_itself(tmp_path):
    save(tmp_path / "12.txt", "1,1,5,5,9,9")
    (tmp_path / "again").symlink_to(tmp_path)
    assert spans(tmp_path) == {"Run/12.avi": [(None, 0, 0)]}


@pytest.mark.parametrize("format", ["cvat", "label-studio", "mot"])
def test_only_a_stated_no_action_comes_back_from_an_export(tmp_path, format):
    both = replace(annotation("A", swaying(range(9)), swaying(range(5, 20))), labels=("A", "B"))
    both = replace(both, instances=(both.instances[0], replace(both.instances[1], label="B")))
    videos = {"unfound.mp4": annotation("A"), "rejected.mp4": annotation("A", reviewed=True), "both.mp4": both}
    library = Library(tmp_path, videos)
    library.export(format, tmp_path / "out", media=False)
    found = read_tubes(tmp_path / "out", library.infos, {video: each.labels for video, each in videos.items()})
    assert {video: [label for label, _ in tubes] for video, tubes in found.items()} == {
        "rejected.mp4": [],
        "both.mp4": ["A", "B"],
    }


def test_what_is_no_annotation_is_refused(tmp_path):
    assert "holds no CVAT" in refusal(save(tmp_path / "proposals.pkl", "cos\nsystem\n"))
    assert "Cannot read" in refusal(save(tmp_path / "z" / "broken.zip", "PK"))
    (tmp_path / "z" / "wide.txt").write_text("1,1,5,5,9,9", encoding="utf-16")
    assert "not UTF-8" in refusal(tmp_path / "z" / "wide.txt")
    save(tmp_path / "m" / "phone.txt", "1,1,5,5,9,9")
    save(tmp_path / "m" / "x.xml", cvat(SOURCE))
    assert "mixes MOT" in refusal(tmp_path / "m")
