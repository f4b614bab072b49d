"""Writing COCO detections, with the fields that video extensions of COCO add."""

import json
from pathlib import Path
from typing import Any

from tubegraph.exchange.dataset import Dataset, Layout, Stills, write_lines

USAGE = """\
`annotations/instances_SUBSET.json` describes the pictures in `images/SUBSET/`. Images also have `video_id` and
`frame_id` (from 0); annotations also have `track_id` and the tube's confidence as `score`."""


def write(dataset: Dataset, folder: Path) -> list[Stills]:
    stills = []
    image_id = box_id = video_id = first_track = 0
    for subset, clips in dataset.subsets("val"):
        content: dict[str, Any] = {
            "info": {"description": "Action tubes from Tubegraph"},
            "licenses": [],
            "categories": [{"id": place + 1, "name": label} for label, place in dataset.index.items()],
            "videos": [],
            "images": [],
            "annotations": [],
        }
        for clip in clips:
            video_id += 1
            content["videos"].append({"id": video_id, "name": clip.id, "fps": float(clip.info.rate)})
            frames, boxes = clip.training_frames(dataset.options.every), clip.boxes_by_frame()
            stills.append(Stills(clip, folder / "images" / subset, clip.name + "_{:06}.jpg", frames))
            for frame in frames:
                image_id += 1
                content["images"].append(
                    {
                        "id": image_id,
                        "file_name": stills[-1].pattern.format(frame),
                        "width": clip.info.width,
                        "height": clip.info.height,
                        "video_id": video_id,
                        "frame_id": frame,
                    }
                )
                for track, instance, (x1, y1, x2, y2) in boxes.get(frame, ()):
                    box_id += 1
                    content["annotations"].append(
                        {
                            "id": box_id,
                            "image_id": image_id,
                            "category_id": dataset.index[instance.label] + 1,
                            "bbox": [x1, y1, round(x2 - x1, 2), round(y2 - y1, 2)],
                            "area": round((x2 - x1) * (y2 - y1), 2),
                            "iscrowd": 0,
                            "track_id": first_track + track + 1,
                            "score": instance.confidence,
                        }
                    )
            first_track += len(clip.instances)
        write_lines(folder / "annotations" / f"instances_{subset}.json", [json.dumps(content)])
    return stills


LAYOUT = Layout(write, USAGE, ("test_share", "every"))
