"""Writing COCO detections, with the fields that video extensions of COCO add."""

import json
from itertools import count
from pathlib import Path

from tubegraph.exchange.dataset import Dataset, Layout, Stills, write_lines

USAGE = """\
`annotations/instances_SUBSET.json` describes the pictures in `images/SUBSET/`. Images also have `video_id` and
`frame_id` (from 0); annotations also have `track_id` and the tube's confidence as `score`."""


def write(dataset: Dataset, folder: Path) -> list[Stills]:
    stills: list[Stills] = []
    image_ids, box_ids, first_track = count(1), count(1), 1
    categories = [{"id": place + 1, "name": label} for label, place in dataset.index.items()]
    for subset, clips in dataset.subsets("val"):
        videos, images, annotations = [], [], []
        for clip in clips:
            stills.append(own := clip.training_stills(folder / "images" / subset, dataset.options.every))
            videos.append({"id": len(stills), "name": clip.id, "fps": float(clip.info.rate)})
            shared = {"width": clip.info.width, "height": clip.info.height, "video_id": len(stills)}
            boxes = clip.boxes_by_frame()
            for frame, image_id in zip(own.frames, image_ids, strict=False):
                images.append({"id": image_id, "file_name": own.pattern.format(frame), **shared, "frame_id": frame})
                annotations += [
                    {
                        "id": next(box_ids),
                        "image_id": image_id,
                        "category_id": dataset.index[instance.label] + 1,
                        "bbox": [x1, y1, round(x2 - x1, 2), round(y2 - y1, 2)],
                        "area": round((x2 - x1) * (y2 - y1), 2),
                        "iscrowd": 0,
                        "track_id": first_track + track,
                        "score": instance.confidence,
                    }
                    for track, instance, (x1, y1, x2, y2) in boxes.get(frame, ())
                ]
            first_track += len(clip.instances)
        about = {"info": {"description": "Action tubes from Tubegraph"}, "licenses": [], "categories": categories}
        content = {**about, "videos": videos, "images": images, "annotations": annotations}
        write_lines(folder / "annotations" / f"instances_{subset}.json", [json.dumps(content)])
    return stills


LAYOUT = Layout(write, USAGE, ("test_share", "every"))
