"""Whatever a user and their disks do, in whatever order, nothing is lost and no pin speaks for what they never saw."""

import json
import random
import shutil
from itertools import count

import quick_method
from hypothesis import Phase, given, note, settings
from hypothesis import strategies as st
from projects import write_video, written

from tubegraph import Project, TubegraphError
from tubegraph.exchange.options import ExportOptions

CLASSES = ["Hop", "Run", "Walk"]
STEPS = 14


class User:
    """Acts on a project, and remembers what it must hold.

    Attributes:
        disk: The footage under each name, as a number; None for a file that is no video.
        held: The footage of each video that the project must have.
        published: The videos that annotations.json must have.
        pins: The footage, the class and the left edge of each pin's box, which is None for "no action".
    """

    def __init__(self, folder, choice):
        self.videos, self.away, self.choice = folder / "videos", folder / "away", choice
        self.project = Project(folder / "project", workers=1)
        self.numbers = count()
        self.disk, self.held, self.published, self.pins = {}, {}, set(), {}
        self.project.configure(method="quick")
        for label in ("Run", "Run", "Walk", "Walk"):
            self.write(f"{label}/v{next(self.numbers)}x.mp4")
        self.annotate()

    def write(self, video):
        self.disk[video] = next(self.numbers)
        write_video(self.videos / video, self.disk[video])

    def some(self, videos):
        return self.choice(sorted(videos))

    def annotate(self):
        self.bring_back()
        self.project.annotate(self.videos)
        self.held |= {video: footage for video, footage in self.disk.items() if footage is not None}
        self.published |= {video for video in self.held if self.disk[video] is not None}

    def add(self):
        self.bring_back()
        self.write(f"{self.choice(CLASSES)}/v{next(self.numbers)}x.mp4")
        self.project.add(self.videos)
        self.held |= {video: footage for video, footage in self.disk.items() if footage is not None}

    def replace_footage(self):
        self.bring_back()
        self.write(self.some(self.pins or self.disk))
        self.annotate()

    def spoil_footage(self):
        self.bring_back()
        video = self.some(self.disk)
        (self.videos / video).write_bytes(b"no video")
        self.disk[video] = None
        self.annotate()

    def remove(self):
        if len(self.held) > 2:
            video = self.some(self.held)
            self.project.remove(video)
            del self.held[video]
            self.published.discard(video)

    def pin(self, tube=True):
        video, edge = self.some(self.held), next(self.numbers) + 0.5 if tube else None
        if self.pins.get(video, [self.held[video]])[0] == self.held[video]:
            label = self.choice(self.labels(video))
            tubes = [{"label": label, "exact": [[0, edge, 1, 95, 60], [1, edge, 1, 95, 60]]}] if tube else []
            if video in self.pins:
                self.project.unpin(video)
            file = self.project.folder.parent / "corrections.json"
            file.write_text(json.dumps({video: {"labels": [label], "tubes": tubes}}))
            self.project.pin(file)
            self.pins[video] = self.held[video], label, edge

    def deny(self):
        self.pin(tube=False)

    def relabel(self):
        self.project.relabel(self.some(self.held), self.choice(CLASSES), self.choice(CLASSES))

    def change_settings(self):
        self.project.configure(fast=not self.project.settings.fast, margin=self.choice([0, 0.2]))

    def change_actor(self):
        self.project.configure(self.choice(CLASSES), actor=self.choice(["dog", None]))

    def upgrade(self):
        quick_method.Quick.version += 1

    def take_away(self):
        for video in {self.some(self.disk) for _ in range(self.choice([1, 9]))}:
            if (self.videos / video).exists():
                (self.away / video).parent.mkdir(parents=True, exist_ok=True)
                (self.videos / video).rename(self.away / video)

    def bring_back(self):
        for path in list(self.away.glob("*/*")):
            path.rename(self.videos / path.relative_to(self.away))

    def damage(self):
        kind = self.choice(["records/*/*.h5", "catalog.sqlite", "graph.lbug", "tubegraph.json", "annotations.json"])
        for path in sorted(self.project.folder.glob(kind))[::2]:
            path.unlink() if self.choice([True, False]) else path.write_bytes(path.read_bytes()[:100])
        self.project.rebuild() if kind == "graph.lbug" else self.project.solve()

    def solve(self):
        self.project.solve()
        assert self.project.status().out_of_date == []

    def labels(self, video):
        return [label for label, videos in self.project.classes().items() if video in videos]

    def check(self):
        assert {video for videos in self.project.classes().values() for video in videos} == self.held.keys()
        assert self.published <= json.loads(written(self.project))["videos"].keys() <= self.held.keys()
        stored = json.loads((self.project.folder / "pins.json").read_text())["videos"] if self.pins else {}
        assert stored.keys() == self.pins.keys()

        standing = {
            video: (label, edge)
            for video, (footage, label, edge) in self.pins.items()
            if self.held.get(video) == footage and label in self.labels(video)
        }
        assert self.project.pins().keys() & self.held.keys() == standing.keys()
        if not self.project.status().out_of_date:
            found = {
                video: (one.label, one.tube.boxes[0, 0])
                for video, annotation in self.project.annotations().items()
                for one in annotation.instances
                if one.pinned
            }
            assert found == {video: (label, edge) for video, (label, edge) in standing.items() if edge}
        label = self.some(self.project.classes())
        assert self.negatives(label) == {video for video, said in standing.items() if said == (label, None)}

    def negatives(self, label):
        """The videos that an export of the class gives as pictures without any box."""
        out = self.project.folder.parent / "export"
        shutil.rmtree(out, ignore_errors=True)
        try:
            self.project.export("yolo", out, ExportOptions(classes=[label], media=False))
        except TubegraphError as error:
            assert "Nothing is left" in str(error) or "has no class" in str(error)
        files = list(out.glob("labels/*/*.txt"))
        own = {video: [it for it in files if video.split("/")[1][:-4] in it.name] for video in self.held}
        return {video for video, labels in own.items() if labels and not any(it.read_text().strip() for it in labels)}


ACTS = [
    *(User.add, User.remove, User.replace_footage, User.spoil_footage, User.annotate),
    *(User.pin, User.pin, User.deny, User.deny, User.relabel, User.relabel),
    *(User.change_settings, User.change_actor, User.upgrade, User.take_away, User.take_away, User.bring_back),
    *(User.damage, User.damage, User.solve, User.solve, User.solve),
]


@settings(max_examples=5, phases=[Phase.generate])
@given(seed=st.integers(0, 10**6))
def test_no_sequence_loses_a_video_or_a_pin_or_invents_a_negative(tmp_path_factory, seed):
    choice = random.Random(seed).choice
    with quick_method.installed():
        user = User(tmp_path_factory.mktemp("sequence"), choice)
        for _ in range(STEPS):
            act = choice(ACTS)
            note(act.__name__)
            act(user)
            user.check()
