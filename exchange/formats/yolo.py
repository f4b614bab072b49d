"""Writing a YOLO detection data set."""

import json
from pathlib import Path

from tubegraph.exchange.dataset import Clip, Dataset, Layout, Stills, write_lines

USAGE = """\
Give `data.yaml` to the trainer. Without `--test-share` its `val` is the training images, whose scores say nothing."""


def write(dataset: Dataset, folder: Path) -> list[Stills]:
    stills = []
    subsets = dict(dataset.subsets("val"))
    for subset, clips in subsets.items():
        for clip in clips:
            stills.append(clip.training_stills(folder / "images" / subset, dataset.options.every))
            boxes = clip.boxes_by_frame()
            for frame in stills[-1].frames:
                rows = [_row(dataset.index[instance.label], box, clip) for _, instance, box in boxes.get(frame, ())]
                write_lines(folder / "labels" / subset / f"{clip.name}_{frame:06}.txt", rows)
    # JSON's quotes are YAML's too, and keep names such as `no` and `007` as text.
    names = [f"  {place}: {json.dumps(label, ensure_ascii=False)}" for label, place in dataset.index.items()]
    validation = "val" if "val" in subsets else "train"
    write_lines(folder / "data.yaml", ["train: images/train", f"val: images/{validation}", "names:", *names])
    return stills


def _row(number: int, box: list[float], clip: Clip) -> str:
    x1, y1, x2, y2 = box
    width, height = clip.info.width, clip.info.height
    shares = (x1 + x2) / 2 / width, (y1 + y2) / 2 / height, (x2 - x1) / width, (y2 - y1) / height
    return f"{number} " + " ".join(f"{share:.6f}" for share in shares)


LAYOUT = Layout(write, USAGE, ("test_share", "every"))
