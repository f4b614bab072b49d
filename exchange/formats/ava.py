"""AVA: `video, timestamp, x1, y1, x2, y2, action, person`, with corners in 0..1.

It is written as mmaction2 reads it, with a timestamp for every frame.
"""

import codecs
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from tubegraph.core.errors import UsageError
from tubegraph.core.records import VideoInfo
from tubegraph.core.tube import Tube
from tubegraph.core.user_files import naming
from tubegraph.exchange import import_files
from tubegraph.exchange.dataset import Clip, Dataset, Layout, Stills, write_lines
from tubegraph.exchange.import_files import File, folder_of, number, read_boxes, text_beside, whole_number
from tubegraph.exchange.pickles import write_pickle
from tubegraph.exchange.readings import Context, Reading, tube_from

CONFIG = "mmaction2.py"
USAGE = f"""\
Timestamps count frames from 0, and `frames/VIDEO/img_00000.jpg` is frame 0. `annotations/{CONFIG}` has all that
an AVA config of mmaction2 needs changed: the data sets, the evaluator and the classes. It says how to use it."""

# mmaction2 knows no video's length, and its stock samplers read up to this far past an annotated frame.
SAMPLER_REACH = 32
# AVA itself annotates the 15th to the 30th minute of films, which its users cut out.
_CUT_START, _CUT_END = 900, 1800
_COLUMNS = {
    "video": "video.*|file.*|clip.*|name",
    "timestamp": ".*(time|sec|frame).*",
    "x1": ".*x(1|0|min|tl)|left",
    "y1": ".*y(1|0|min|tl)|top",
    "x2": ".*x(2|1|max|br)|right",
    "y2": ".*y(2|1|max|br)|bottom",
    "action": "(action|label|class).*",
    "person": "(person|entity|track|actor).*|id",
}
_LABEL_MAP = "ava_action_list_v2.2.pbtxt"
_CONFIG = """\
# Copy this file, and begin the copy with: _base_ = ["path/to/one/of/mmaction2's/AVA/configs.py"]
# Paths are relative to the export's folder: make them absolute, or train from there.
# Timestamps count frames, so each of the data sets' arguments is needed.
num_classes = {classes}  # class 0 is unused
model = dict(roi_head=dict(bbox_head=dict(num_classes=num_classes, topk={topk})))  # topk must be below num_classes
_shared = dict(
    type="AVADataset",
    label_file="annotations/{label_map}",
    exclude_file=None,
    data_prefix=dict(img="frames"),
    filename_tmpl="img_{{:05}}.jpg",
    num_classes=num_classes,
    fps=1,
    start_index=0,
    timestamp_start=0,
    timestamp_end={end},
)
train_dataset = dict(
    _shared, ann_file="annotations/ava_train_v2.2.csv", proposal_file="annotations/ava_proposals_train.pkl"
)
val_dataset = dict(
    _shared, ann_file="annotations/ava_{val}_v2.2.csv", proposal_file="annotations/ava_proposals_{val}.pkl"
)
train_dataloader = dict(dataset=train_dataset)
val_dataloader = test_dataloader = dict(dataset=dict(val_dataset, test_mode=True))
val_evaluator = test_evaluator = dict(
    type="AVAMetric",
    ann_file=val_dataset["ann_file"],
    label_file=val_dataset["label_file"],
    exclude_file=None,
    num_classes=num_classes,
)"""


def write(dataset: Dataset, folder: Path) -> list[Stills]:
    annotations = folder / "annotations"
    (folder / "frames").mkdir()
    write_lines(annotations / _LABEL_MAP, (_label(label, place + 1) for label, place in dataset.index.items()))
    end = max(clip.info.frames for clip in dataset.clips)
    for subset, clips in dataset.subsets("val"):
        rows, proposals = [], {}
        for clip in clips:
            size = np.array([clip.info.width, clip.info.height] * 2)
            for frame, boxes in clip.boxes_by_frame().items():
                corners = (np.array([box for _, _, box in boxes]) / size).round(6)
                proposals[f"{clip.name},{frame:04d}"] = np.column_stack([corners, np.ones(len(boxes))])
                for (person, instance, _), box in zip(boxes, corners.tolist(), strict=True):
                    sides = ",".join(f"{side:.6f}" for side in box)
                    rows.append(f"{clip.name},{frame},{sides},{dataset.index[instance.label] + 1},{person}")
        write_lines(annotations / f"ava_{subset}_v2.2.csv", rows)
        write_pickle(annotations / f"ava_proposals_{subset}.pkl", proposals)
    count = len(dataset.classes) + 1
    topk = tuple(k for k in (3, 5) if k < count) or (1,)
    val = "val" if any(clip.test and clip.instances for clip in dataset.clips) else "train"
    config = _CONFIG.format(classes=count, topk=topk, label_map=_LABEL_MAP, end=end, val=val)
    write_lines(annotations / CONFIG, [config])
    return [_stills(clip, folder, end) for clip in dataset.clips if clip.instances]


def _label(label: str, action: int) -> str:
    """Octal escapes, because mmaction2 ends a name at any quote."""
    name = label.replace("\\", r"\134").replace('"', r"\042")
    return f'label {{\n  name: "{name}"\n  label_id: {action}\n}}'


def _stills(clip: Clip, folder: Path, end: int) -> Stills:
    needed = min(max(instance.tube.last for instance in clip.instances) + SAMPLER_REACH + 1, end)
    frames = range(clip.info.frames)
    return Stills(clip, folder / "frames" / clip.name, "img_{:05}.jpg", frames, repeats=max(needed - len(frames), 0))


LAYOUT = Layout(write, USAGE, ("test_share",))


def is_ava(file: File, start: str) -> bool:
    """Whether a row amid the table's start begins with a name, or has eight cells with corners in 0..1."""
    rows = [cells for _, cells in import_files.split_rows(start) if import_files.begins_boxes(cells)]
    if not rows:
        return file.name.lower().startswith("ava_")
    cells = rows[len(rows) // 2]
    shares = len(cells) == 8 and all(re.fullmatch(r"[01]?([.,]\d+)?", cell) for cell in cells[2:6])
    return shares or len(cells) == 2 or not re.fullmatch(r"[\d.,eE+-]+", cells[0])


def read(file: File, context: Context) -> Iterator[Reading]:
    """A tube for each action of each person. Timestamps count frames if an export's config lies beside the file."""
    actions, counts_frames = _label_map(file), (folder_of(file) / CONFIG).is_file()
    for name, tracks in read_boxes(file, _COLUMNS, _box).items():
        reading = Reading(file, context.finder.find([name]), actions=bool(actions))
        info = context.videos[reading.video]
        if actions and (unknown := {action for action, _ in tracks} - actions.keys()):
            # AVA's shorter maps name only the 60 actions that are scored.
            reading.unread.add(f"action {min(unknown)}, which the label map does not name")
        stamps = np.concatenate([rows[:, 0] for rows in tracks.values()])
        first, last = int(stamps.min()), int(stamps.max())
        start = 0 if counts_frames else _first_second(first, last, info, name)
        if not (counts_frames or start) and 0 <= first - _CUT_START < 30 and 0 <= _CUT_END - last < 30:
            reading.unusable = "it covers only minutes 15 to 30 of the film; annotate a cut of those"
        for (action, person), rows in tracks.items():
            with naming(f"{name}, person {person}"):
                tube = tube_from(rows * [1, info.width, info.height, info.width, info.height])
            if not counts_frames:
                frames = np.round((tube.frames - start) * float(info.rate)).astype(int).clip(0, info.frames - 1)
                lengths = np.where(np.diff(tube.frames) == 1, np.diff(frames), 1)
                tube = context.filled(Tube(frames, tube.boxes), frames, np.append(lengths, 1))
            if action in actions or not actions:
                reading.tubes.append((actions.get(action, f"action {action}"), tube))
        yield reading


def _box(cells: list[str]) -> tuple[str, tuple[int, int], list[float]] | None:
    if len(cells) == 2:  # A moment when nobody acts, which says nothing of the others.
        return None
    if len(cells) != 8 or not cells[0]:
        raise UsageError(f"AVA needs the columns {', '.join(_COLUMNS)}")
    if max(corners := list(map(number, cells[2:6]))) > 1.5:
        raise UsageError("AVA needs corners from 0 to 1, not pixels")
    return cells[0], (whole_number(cells[6]), whole_number(cells[7])), [whole_number(cells[1]), *corners]


def _label_map(file: File) -> dict[int, str]:
    actions: dict[int, str] = {}
    maps = [text_beside(file, it.name) for it in folder_of(file).iterdir() if re.fullmatch(r"[^.].*\.pbtxt", it.name)]
    for block in re.findall(r'\{((?:"(?:\\.|[^"\\])*"|[^"}])*)\}', "\n".join(maps)):
        name = re.search(r'name\s*:\s*"((?:\\.|[^"\\])*)"', block)
        if name and (index := re.search(r"id\s*:\s*(\d+)", block.replace(name[0], ""))):
            escaped_bytes = codecs.decode(name[1].encode(), "unicode_escape", "replace").encode("latin-1", "replace")
            label = escaped_bytes.decode(errors="replace")
            if actions.setdefault(whole_number(index[1]), label) != label:
                raise UsageError(f"the label maps beside it disagree on action {index[1]}; keep one")
    return actions


def _first_second(first: int, last: int, info: VideoInfo, name: str) -> int:
    """The timestamp of frame 0, given the first and the last one in the file."""
    length = float(info.frames / info.rate)
    start = _CUT_START if first >= _CUT_START and last > length else 0
    if first < 0 or last - start > length:
        raise UsageError(
            f"{name} has timestamp {first if first < 0 else last}, but the video lasts {length:.1f} seconds. "
            f"If timestamps count frames, keep the export's {CONFIG} beside the file."
        )
    if info.variable_rate:
        raise UsageError(f"{name} has a variable frame rate, so seconds name no frame. Use CVAT or MOT.")
    return start
