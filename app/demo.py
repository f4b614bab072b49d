"""A first run that needs no video of the user's and no download."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from tubegraph.core.errors import UsageError
from tubegraph.core.tube import Tube
from tubegraph.demo_scenes import ACTIONS, FRAMES, HEIGHT, WIDTH, scene
from tubegraph.ingest.encode import VideoWriter
from tubegraph.project import Project
from tubegraph.storage.manifest import is_project

CLIPS = "demo-clips"
_RATE = 25
_VIDEOS = {f"{action}/take_{take}.mp4": action for action in ACTIONS for take in (1, 2, 3)}


@dataclass(frozen=True)
class Outcome:
    """
    Attributes:
        overlaps: By video id, how well the most confident tube overlaps the drawn actor.
        rendered: The contact sheets, and the folders of clips with their boxes.
    """

    overlaps: dict[str, float]
    rendered: list[Path]


def write_clips(folder: Path) -> dict[str, list[Tube]]:
    """Draw the labelled clips, the same every time. Returns the actor's tube by video id."""
    truth = {}
    for seed, (video, action) in enumerate(_VIDEOS.items()):
        boxes = []
        with VideoWriter(folder / video, WIDTH, HEIGHT, _RATE) as writer:
            for picture, box in scene(action, np.random.default_rng(seed)):
                writer.write(picture)
                boxes.append(box)
        truth[video] = [Tube(np.arange(FRAMES), np.array(boxes))]
    return truth


def run_demo(project: Project) -> Outcome:
    """Draw the clips into the project's folder, annotate them with the paper's method, and render the result."""
    if is_project(project.folder) and not _is_demo(project):
        raise UsageError(f"{project.folder} is a project of its own; name another folder for the demo with --project")
    truth = write_clips(project.folder / CLIPS)
    project.annotate(project.folder / CLIPS, method="paper")
    overlaps = {
        video: max((instance.tube.overlap(truth[video][0]) for instance in annotation.instances[:1]), default=0.0)
        for video, annotation in project.annotations().items()
    }
    return Outcome(overlaps, project.render())


def _is_demo(project: Project) -> bool:
    videos = {video for members in project.classes().values() for video in members}
    return (project.folder / CLIPS).is_dir() and videos <= _VIDEOS.keys()
