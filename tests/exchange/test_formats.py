"""Each format, read by another project's reader where there is one."""

import csv
import json
import pickle
import pickletools
import runpy
from collections import defaultdict
from dataclasses import replace
from fractions import Fraction
from pathlib import Path
from urllib.parse import unquote

import cv2
import numpy as np
import pytest
import yaml
from annotated import FRAMES, Library, annotation, number_of, numbered_frames, swaying
from tools import tool

from tubegraph.core import geometry
from tubegraph.core.records import VideoInfo
from tubegraph.core.tube import Tube
from tubegraph.exchange.importing import read_tubes
from tubegraph.ingest.encode import VideoWriter
from tubegraph.ingest.video import Video


def ids_by_name(out):
    with (out / "videos.tsv").open(encoding="utf-8", newline="") as file:
        return {row["name"]: row["video"] for row in csv.DictReader(file, dialect="excel-tab")}


def assert_same_boxes(found, library, pixels=0.05, overlap=None):
    """`found` has rows of video, frame, class and box."""
    expected, actual = defaultdict(list), defaultdict(list)
    for video, each in library.annotations.items():
        for instance in each.instances:
            for frame, *box in instance.tube.rows():
                expected[video, frame, instance.label].append(box)
    for video, frame, label, box in found:
        actual[video, frame, label].append([float(side) for side in box])
    assert actual.keys() == expected.keys()
    for key, boxes in expected.items():
        true, read = np.array(sorted(boxes)), np.array(sorted(actual[key]))
        assert read.shape == true.shape, key
        if overlap:
            assert geometry.iou(true, read).min() >= overlap - 1e-4, key
        else:
            assert abs(read - true).max() <= pixels, key


def assert_shows(path, frame, info):
    pixels = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_COLOR)
    assert pixels.shape == (info.height, info.width, 3)
    assert number_of(pixels) == frame


def assert_is_copy(path, info):
    copy = Video(path)
    assert [number_of(frame.rgb()) for frame in copy] == list(range(FRAMES))
    assert (copy.info.rate, copy.info.variable_rate) == (info.rate, False)
    assert (copy.width, copy.height) == (info.width + info.width % 2, info.height + info.height % 2)


def datumaro_items(path, format):
    datumaro = tool("datumaro")
    dataset = datumaro.Dataset.import_from(str(path), format)
    return list(dataset), [label.name for label in dataset.categories()[datumaro.AnnotationType.label]]


def test_cvat(library, tmp_path):
    library.export("cvat", tmp_path)
    every, interpolated, keys = [], [], 0
    for name, video in ids_by_name(tmp_path).items():
        items, labels = datumaro_items(tmp_path / "labels" / f"{name}.xml", "cvat")
        tracks = defaultdict(dict)
        for item in items:
            frame = int(item.attributes["frame"])
            for box in item.annotations:
                tracks[box.attributes["track_id"], labels[box.label]][frame] = box
                if not box.attributes["outside"]:
                    every.append((video, frame, labels[box.label], box.points))
        # CVAT itself keeps only keyframes, and shows a track until one of them is outside.
        for (_, label), boxes in tracks.items():
            kept = {frame: box for frame, box in boxes.items() if box.attributes["keyframe"]}
            handles, keys = Tube.from_rows([[frame, *box.points] for frame, box in kept.items()]), keys + len(kept)
            for frame in range(handles.first, FRAMES):
                if not kept[max(key for key in kept if key <= frame)].attributes["outside"]:
                    interpolated.append((video, frame, label, handles.at(frame)))
            assert handles.last < FRAMES
        assert_is_copy(tmp_path / "data" / f"{name}.mp4", library.infos[video])
    assert_same_boxes(every, library)
    assert_same_boxes(interpolated, library, overlap=0.95)
    assert keys < len(every) / 2
    assert [label["name"] for label in json.loads((tmp_path / "labels.json").read_bytes())] == labels


def test_label_studio(library, tmp_path):
    tool("label_studio_sdk")
    from label_studio_sdk._extensions.label_studio_tools.postprocessing.video import extract_key_frames
    from label_studio_sdk.label_interface import LabelInterface

    library.export("label-studio", tmp_path)
    config = (tmp_path / "config.xml").read_text(encoding="utf-8")
    interface = LabelInterface(config)
    interface.validate()
    assert 'frameRate="$fps"' in config
    found = []
    for task in json.loads((tmp_path / "tasks.json").read_bytes()):
        video, (prediction,) = task["data"]["tubegraph_id"], task["predictions"]
        copy = tmp_path / unquote(task["data"]["video"].removeprefix("/data/local-files/?d="))
        assert_is_copy(copy, library.infos[video])
        assert task["data"]["fps"] == float(library.infos[video].rate)
        assert interface.validate_prediction(prediction)
        size = np.array([Video(copy).width, Video(copy).height] * 2) / 100
        for result in extract_key_frames(prediction["result"]):
            for key in result["value"]["sequence"]:
                box = np.array([key["x"], key["y"], key["x"] + key["width"], key["y"] + key["height"]]) * size
                found.append((video, key["frame"] - 1, result["value"]["labels"][0], box))
                assert key["time"] == pytest.approx(key["frame"] / task["data"]["fps"], abs=0.006)
    assert_same_boxes(found, library, overlap=0.95)
    assert library.infos["Jump & <run>/a b,c.mp4"].rate == Fraction(30000, 1001)


def test_ava(library, tmp_path):
    library.export("ava", tmp_path, test_share=0.5)
    items, labels = datumaro_items(tmp_path, "ava")
    videos, found = ids_by_name(tmp_path), []
    for item in items:
        name, stamp = item.id.split("/")
        info = library.infos[videos[name]]
        for box in item.annotations:
            # Datumaro rounds corners to two decimals, so the next test checks their precision.
            corners = np.multiply(box.points, [info.width, info.height] * 2)
            found.append((videos[name], int(stamp), labels[box.label], corners))
    assert_same_boxes(found, library, pixels=1)
    assert {item.subset for item in items} == {"train", "val"}


def test_ava_by_the_rules_of_mmaction2(library, tmp_path):
    longer = VideoInfo(80, 96, 64)
    mixed = Library(library.folder, library.annotations | {"no/long.mp4": annotation("no", info=longer, reviewed=True)})
    mixed.export("ava", tmp_path)
    config = runpy.run_path(str(tmp_path / "annotations" / "mmaction2.py"))["train_dataset"]
    lines = (tmp_path / config["label_file"]).read_text(encoding="utf-8").splitlines()
    names = [line.split('"')[1].replace(r"\042", '"') for line in lines if line.startswith("  name:")]
    numbers = [int(line.strip().split(" ")[-1]) for line in lines if line.startswith("  label_id:")]
    assert numbers == list(range(1, config["num_classes"]))
    proposals = pickle.loads((tmp_path / config["proposal_file"]).read_bytes())
    videos, found = ids_by_name(tmp_path), []
    for line in (tmp_path / config["ann_file"]).read_text(encoding="utf-8").splitlines():
        name, stamp, *corners, action, _ = line.split(",")
        info, corners = library.infos[videos[name]], np.array(corners, float)
        assert np.isclose(proposals[f"{name},{int(stamp):04d}"], [*corners, 1]).all(axis=1).any()
        centre = config["fps"] * (int(stamp) - config["timestamp_start"]) + config["start_index"]
        end = (config["timestamp_end"] - config["timestamp_start"]) * config["fps"]
        sampled = np.clip([centre - 32, centre, centre + 31], 0, end - 1) + config["start_index"]
        paths = [tmp_path / config["data_prefix"]["img"] / name / config["filename_tmpl"].format(n) for n in sampled]
        for path, frame in zip(paths, [0, int(stamp), FRAMES - 1], strict=True):
            assert_shows(path, frame, info)
        found.append((videos[name], int(stamp), names[int(action) - 1], corners * ([info.width, info.height] * 2)))
    assert_same_boxes(found, library)


def test_ucf24(library, tmp_path):
    library.export("ucf24", tmp_path, test_share=0.5)
    content = (tmp_path / "UCF101v2-GT.pkl").read_bytes()
    imported = {argument for code, argument, _ in pickletools.genops(content) if code.name == "GLOBAL"}
    assert imported == {"numpy array"}
    truth, videos = pickle.loads(content), ids_by_name(tmp_path)
    assert sorted(truth["train_videos"][0] + truth["test_videos"][0]) == sorted(truth["nframes"]) == sorted(videos)
    assert videos["no/turned"] == "no/turned.mp4"
    act, yowo = [], []
    for name, video in videos.items():
        info = library.infos[video]
        assert (truth["nframes"][name], truth["resolution"][name]) == (FRAMES, (info.height, info.width))
        images = sorted((tmp_path / "rgb-images" / name).iterdir())
        assert [image.name for image in images] == [f"{number:05}.jpg" for number in range(1, FRAMES + 1)]
        for frame, image in enumerate(images):
            assert_shows(image, frame, info)
        for number, tubes in truth["gttubes"][name].items():
            for tube in tubes:
                assert (np.diff(tube[:, 0]) == 1).all()
                act += [(video, int(row[0]) - 1, truth["labels"][number], row[1:]) for row in tube]
    for subset in ("train", "test"):
        for line in (tmp_path / f"{subset}list.txt").read_text(encoding="utf-8").splitlines():
            label, clip, file = line.split("/")
            assert f"{label}/{clip}" in truth[f"{subset}_videos"][0]
            video = videos[f"{label}/{clip}"]
            scale = [library.infos[video].width / 320, library.infos[video].height / 240] * 2
            for number, *box in np.loadtxt(tmp_path / "labels" / line, ndmin=2):
                yowo.append((video, int(file[:5]) - 1, truth["labels"][int(number) - 1], np.multiply(box, scale)))
    assert_same_boxes(act, library)
    assert_same_boxes(yowo, library)


def test_mot(library, tmp_path):
    library.export("mot", tmp_path)
    found = []
    for name, video in ids_by_name(tmp_path).items():
        items, labels = datumaro_items(tmp_path / "train" / name, "mot_seq")
        assert len(items) == FRAMES
        for item in items:
            assert_shows(item.media.path, int(item.id) - 1, library.infos[video])
            for box in item.annotations:
                assert not box.attributes["ignored"] and box.attributes["track_id"] >= 1
                found.append((video, int(item.id) - 1, labels[box.label], box.points))
    assert_same_boxes(found, library)


def test_mot_in_trackeval_keeps_the_boxes_of_every_class(library, tmp_path):
    trackeval = tool("trackeval")
    out, results = tmp_path / "out", tmp_path / "trackers" / "same" / "data"
    library.export("mot", out, media=False)
    results.mkdir(parents=True)
    for name in ids_by_name(out):
        (results / f"{name}.txt").write_bytes((out / "train" / name / "gt" / "gt.txt").read_bytes())
    folders = {
        "GT_FOLDER": out / "train",
        "SEQMAP_FILE": out / "seqmaps/train.txt",
        "TRACKERS_FOLDER": results.parents[1],
    }
    dataset = trackeval.datasets.MotChallenge2DBox(
        {key: str(path) for key, path in folders.items()} | {"SKIP_SPLIT_FOL": True}
    )
    assert sorted(dataset.seq_list) == sorted(ids_by_name(out))
    for name, video in ids_by_name(out).items():
        data = dataset.get_preprocessed_seq_data(dataset.get_raw_seq_data("same", name), "pedestrian")
        assert data["num_gt_dets"] == sum(len(instance.tube) for instance in library.annotations[video].instances)
        assert trackeval.metrics.CLEAR().eval_sequence(data)["MOTA"] == 1


@pytest.mark.parametrize(("classes", "topk"), [(1, (1,)), (3, (3,)), (4, (3,)), (5, (3, 5))])
def test_trainers_are_told_the_number_of_classes(tmp_path, classes, topk):
    library = Library(tmp_path, {f"{n}.mp4": annotation(f"c{n // 2}", swaying([3])) for n in range(2 * classes)})
    for share, subset in ((0, "train"), (0.5, "val")):
        library.export("ava", tmp_path, media=False, test_share=share)
        config = runpy.run_path(str(tmp_path / "annotations" / "mmaction2.py"))
        assert config["model"]["roi_head"]["bbox_head"] == {"num_classes": classes + 1, "topk": topk}
        evaluator, dataset = config["val_evaluator"], config["val_dataloader"]["dataset"]
        assert evaluator["ann_file"] == dataset["ann_file"] == f"annotations/ava_{subset}_v2.2.csv"
        assert (tmp_path / evaluator["ann_file"]).stat().st_size and (tmp_path / evaluator["label_file"]).is_file()
        assert evaluator["num_classes"] == dataset["num_classes"] == classes + 1
    library.export("ucf24", tmp_path, media=False)
    assert f"`num_classes = {classes}` in `src/datasets/dataset/ucf101.py`" in (tmp_path / "README.md").read_text()


@pytest.mark.parametrize("format", ["cvat", "label-studio"])
def test_copies_keep_the_shape_of_pixels_and_run_at_a_frame_a_second_or_more(tmp_path, format):
    with VideoWriter(tmp_path / "slow.mp4", 96, 64, Fraction(1, 5), Fraction(4, 3)) as writer:
        for frame in numbered_frames(96, 64):
            writer.write(frame)
    info, tube = VideoInfo(FRAMES, 96, 64, Fraction(1, 5), Fraction(4, 3)), swaying(range(4, 20))
    Library(tmp_path, {"slow.mp4": annotation("A", tube, info=info)}).export(format, tmp_path / "out")
    (copy,) = (tmp_path / "out").rglob("*.mp4")
    assert_is_copy(copy, replace(info, rate=1))
    assert Video(copy).pixel_aspect == Fraction(4, 3)
    assert all(json.loads(path.read_bytes())[0]["data"]["fps"] == 1 for path in tmp_path.rglob("tasks.json"))
    assert read_tubes(tmp_path / "out", {"slow.mp4": info})["slow.mp4"][0][1].overlap(tube) > 0.95


def test_coco(library, tmp_path):
    tool("pycocotools")
    from pycocotools.coco import COCO
    from pycocotools.cocoeval import COCOeval

    library.export("coco", tmp_path, test_share=0.5)
    found, tracks = [], set()
    for subset in ("train", "val"):
        coco = COCO(tmp_path / "annotations" / f"instances_{subset}.json")
        videos = {video["id"]: video["name"] for video in coco.dataset["videos"]}
        for box in coco.anns.values():
            image, (x, y, width, height) = coco.imgs[box["image_id"]], box["bbox"]
            video, label = videos[image["video_id"]], coco.cats[box["category_id"]]["name"]
            assert_shows(tmp_path / "images" / subset / image["file_name"], image["frame_id"], library.infos[video])
            found.append((video, image["frame_id"], label, [x, y, x + width, y + height]))
            tracks.add(box["track_id"])
        scoring = COCOeval(coco, coco.loadRes([dict(box) for box in coco.anns.values()]), "bbox")
        scoring.evaluate(), scoring.accumulate(), scoring.summarize()
        assert scoring.stats[0] == pytest.approx(1)
    assert_same_boxes(found, library)
    assert len(tracks) == sum(len(each.instances) for each in library.annotations.values())


def test_yolo(library, tmp_path):
    supervision = tool("supervision")
    library.export("yolo", tmp_path, test_share=0.5)
    config = yaml.safe_load((tmp_path / "data.yaml").read_bytes())
    videos, found, sides = ids_by_name(tmp_path), [], defaultdict(set)
    for subset in ("train", "val"):
        paths = tmp_path / config[subset], tmp_path / "labels" / subset, tmp_path / "data.yaml"
        dataset = supervision.DetectionDataset.from_yolo(*map(str, paths))
        for path, _, detections in dataset:
            name, frame = Path(path).stem.rsplit("_", 1)
            assert_shows(path, int(frame), library.infos[videos[name]])
            sides[name].add(subset)
            for box, number in zip(detections.xyxy, detections.class_id, strict=True):
                found.append((videos[name], int(frame), dataset.classes[number], box))
    assert_same_boxes(found, library)
    assert all(len(subsets) == 1 for subsets in sides.values())


def test_yolo_cuts_boxes_to_the_picture_and_keeps_reviewed_background(library, tmp_path):
    beyond = Tube(np.array([0, 1]), np.array([[-10.0, 20, 48, 90], [200, 0, 220, 10]]))
    annotations = {
        "Jump & <run>/plain.avi": annotation("Jump & <run>", beyond),
        "007/É%20{x}.mkv": annotation("007", reviewed=True),
        "Jump & <run>/a b,c.mp4": annotation("Jump & <run>", swaying(range(3, 16))),
    }
    Library(library.folder, annotations).export("yolo", tmp_path, every=12)
    labels = {path.stem: path.read_text() for path in (tmp_path / "labels" / "train").iterdir()}
    assert labels.keys() == {path.stem for path in (tmp_path / "images" / "train").iterdir()}
    assert labels.pop("Jump_run_plain_000000") == "1 0.250000 0.656250 0.500000 0.687500\n"
    assert {name: bool(text) for name, text in labels.items()} == {
        "007_É_20_x_000000": False,
        "007_É_20_x_000012": False,
        "Jump_run_a_b_c_000003": True,
        "Jump_run_a_b_c_000015": True,
    }
