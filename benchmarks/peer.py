"""What Tubegraph is compared with: the script that a capable user would write, with no matching across videos.

    python benchmarks/peer.py VIDEOS OUT.json --margin 0.15

It runs the same detector in torch on every fifth frame, and keeps each video's best chain of large, sure boxes.
"""

import argparse
import json
from pathlib import Path

import numpy as np
import torch
from transformers import AutoModelForObjectDetection

from tubegraph.core import geometry
from tubegraph.core.arrays import Floats, Pixels
from tubegraph.core.settings import Settings
from tubegraph.core.tube import Tube
from tubegraph.ingest.video import Video

EVERY, BATCH, MOST_SKIPPED = 5, 8, 3
IMAGENET_MEAN, IMAGENET_SPREAD = np.float32([0.485, 0.456, 0.406]), np.float32([0.229, 0.224, 0.225])


def sightings(model: torch.nn.Module, pictures: list[Pixels]) -> Floats:
    """A row for each person on each picture: its number, the box in 0..1, and the detector's belief."""
    rows, person = [], model.config.label2id["person"]
    for start in range(0, len(pictures), BATCH):
        scaled = (np.stack(pictures[start : start + BATCH]) / np.float32(255) - IMAGENET_MEAN) / IMAGENET_SPREAD
        with torch.inference_mode():
            output = model(pixel_values=torch.from_numpy(scaled).permute(0, 3, 1, 2))
        guesses = zip(output.pred_boxes.numpy(), output.logits.softmax(-1)[..., person].numpy(), strict=True)
        for number, (shapes, beliefs) in enumerate(guesses, start):
            boxes, kept = geometry.around(shapes[:, :2], shapes[:, 2:]).clip(0, 1), []
            for guess in np.argsort(-beliefs)[: (beliefs > 0.15).sum()]:
                if (geometry.iou(boxes[kept], boxes[guess]) <= 0.6).all():
                    kept.append(guess)
            rows += [[number, *boxes[guess], beliefs[guess]] for guess in kept]
    return np.reshape(rows, (-1, 6))


def best_chain(rows: Floats) -> tuple[float, list[int]]:
    """The worth of the best chain, and its rows. Boxes link by their overlap, and by that of squares around them."""
    numbers, boxes, sides = rows[:, 0], rows[:, 1:5], np.sqrt(geometry.area(rows[:, 1:5]))
    squares = geometry.around(geometry.centre(boxes), 2 * np.stack([sides, sides], 1))
    worth, before = rows[:, 5] * (0.4 + 5 * sides), np.full(len(rows), -1)
    for row, number in enumerate(numbers):
        earlier = np.arange(*np.searchsorted(numbers, [number - 1 - MOST_SKIPPED, number]))
        nearness = (geometry.iou(boxes[earlier], boxes[row]) + geometry.iou(squares[earlier], squares[row])) / 2
        offers = (worth[earlier] + nearness - 0.45 - 0.15 * (number - numbers[earlier])) * (nearness > 0.05)
        if offers.max(initial=0) > 0:
            worth[row], before[row] = worth[row] + offers.max(), earlier[offers.argmax()]
    chain = [int(worth.argmax())]
    while before[chain[0]] >= 0:
        chain.insert(0, before[chain[0]])
    return float(worth.max()), chain


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("videos", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--margin", type=float, default=0)
    arguments = parser.parse_args()
    model, entries = AutoModelForObjectDetection.from_pretrained(Settings().detector).eval(), {}
    for path in sorted(arguments.videos.glob("*/*")):
        video = Video(path)
        pictures = [frame.rgb(320, 240) for frame in video if frame.index % EVERY == 0]
        rows, tubes, info = sightings(model, pictures), [], video.info
        if len(rows):
            worth, chain = best_chain(rows)
            seen = Tube.from_rows(rows[chain, :5] * [EVERY, *[info.width, info.height] * 2])
            tube = seen.spanning(max(seen.first - EVERY // 2, 0), min(seen.last + EVERY, info.frames) - 1)
            boxes = tube.grown(arguments.margin, info.width, info.height).rows()
            tubes.append({"confidence": worth / len(pictures), "boxes": boxes})
        shape = {"frames": info.frames, "width": info.width, "height": info.height}
        entries[f"{path.parent.name}/{path.name}"] = {"label": path.parent.name, **shape, "tubes": tubes}
    arguments.out.write_text(json.dumps({"format": 1, "videos": entries}))


if __name__ == "__main__":
    main()
