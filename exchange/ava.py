"""Writing AVA as mmaction2 reads it, with a timestamp for every frame."""

from pathlib import Path

import numpy as np

from tubegraph.exchange.ava_reader import CONFIG
from tubegraph.exchange.dataset import Clip, Dataset, Layout, Stills, write_lines
from tubegraph.exchange.pickles import write_pickle

USAGE = f"""\
Timestamps count frames from 0, and `frames/VIDEO/img_00000.jpg` is frame 0. In your mmaction2 config, take the
data sets' arguments and the number of classes from `annotations/{CONFIG}`; it says how."""

# mmaction2 knows no video's length, and its stock samplers read up to this far past an annotated frame.
SAMPLER_REACH = 32
_LABEL_MAP = "ava_action_list_v2.2.pbtxt"
_CONFIG = """\
# Arguments for mmaction2's AVADataset. Timestamps count frames, so each of the overrides is needed.
# Paths are relative to the export's folder: make them absolute, or train from there.
# For example: train_dataloader = dict(dataset=dict(**train_dataset, pipeline=train_pipeline))
num_classes = {classes}  # also for the model's bbox_head; class 0 is unused
"""
_DATASET = """\
{subset}_dataset = dict(
    type="AVADataset",
    ann_file="annotations/ava_{subset}_v2.2.csv",
    proposal_file="annotations/ava_proposals_{subset}.pkl",
    label_file="annotations/{label_map}",
    exclude_file=None,
    data_prefix=dict(img="frames"),
    filename_tmpl="img_{{:05}}.jpg",
    num_classes=num_classes,
    fps=1,
    start_index=0,
    timestamp_start=0,
    timestamp_end={end},
)"""


def write(dataset: Dataset, folder: Path) -> list[Stills]:
    annotations = folder / "annotations"
    (folder / "frames").mkdir()
    write_lines(annotations / _LABEL_MAP, (_label(label, place + 1) for label, place in dataset.index.items()))
    config = [_CONFIG.format(classes=len(dataset.classes) + 1)]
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
        config.append(_DATASET.format(subset=subset, label_map=_LABEL_MAP, end=end))
    write_lines(annotations / CONFIG, config)
    return [_stills(clip, folder, end) for clip in dataset.clips if clip.instances]


def _label(label: str, number: int) -> str:
    """Octal escapes, because mmaction2 ends a name at any quote."""
    name = label.replace("\\", r"\134").replace('"', r"\042")
    return f'label {{\n  name: "{name}"\n  label_id: {number}\n}}'


def _stills(clip: Clip, folder: Path, end: int) -> Stills:
    needed = min(max(instance.tube.last for instance in clip.instances) + SAMPLER_REACH + 1, end)
    frames = range(clip.info.frames)
    return Stills(clip, folder / "frames" / clip.name, "img_{:05}.jpg", frames, repeats=max(needed - len(frames), 0))


LAYOUT = Layout(write, USAGE, ("test_share",))
