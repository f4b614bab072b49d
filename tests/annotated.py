"""A few awkward videos with known tubes, and a way to export them without a project."""

from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

import numpy as np
from clips import write_clip

from tubegraph.core.records import VideoInfo
from tubegraph.core.results import Annotation, Instance
from tubegraph.core.tube import Tube
from tubegraph.exchange.exporting import export
from tubegraph.exchange.options import ExportOptions
from tubegraph.exchange.parallel_decoding import Decoding
from tubegraph.ingest.video import Video

FRAMES = 24


def swaying(frames, left=10.0):
    """A tube that no straight line fits."""
    frames = np.array(frames)
    x, y = left + 8 * np.sin(frames / 5) + frames / 3, 12 + 4 * np.cos(frames / 7)
    return Tube(frames, np.stack([x, y, x + 24.3, y + 40 + frames / 10], axis=1).round(1))


def annotation(label, *tubes, info=None, confidences=(0.9, 0.6), **flags):
    instances = tuple(Instance(label, tube, confidence) for tube, confidence in zip(tubes, confidences, strict=False))
    return Annotation((label,), info or VideoInfo(FRAMES, 96, 64), instances, **flags)


def numbered_frames(width, height):
    """Black, but for the top left quarter, whose brightness tells the frame."""
    frames = np.zeros((FRAMES, height, width, 3), np.uint8)
    frames[:, : height // 2, : width // 2] = 20 + 9 * np.arange(FRAMES)[:, None, None, None]
    return frames


def number_of(pixels):
    return round((pixels[4:20, 4:20].mean() - 20) / 9)


@dataclass
class Library:
    folder: Path
    annotations: dict

    @property
    def infos(self):
        return {video: each.info for video, each in self.annotations.items()}

    def decoding(self, workers=2):
        return Decoding(lambda video: Video(self.folder / video), workers, lambda done, total: None)

    def export(self, format, out, **options):
        """Every video has a look of its own."""
        looks = dict(zip(self.annotations, np.eye(len(self.annotations)), strict=True))
        return export(format, self.annotations, out, ExportOptions(**options), self.decoding(), looks.get)


def awkward_library(folder):
    """Tubes from frame 0, to the last frame, with a gap and of one frame; 29.97 frames/s, a rotation, odd sides."""
    whole, gap = swaying(range(FRAMES)), swaying([*range(6), *range(11, 17), 20])
    late, single = swaying(range(9, FRAMES), left=30), swaying([5])
    videos = {
        "Jump & <run>/a b,c.mp4": ((96, 64), {"rate": Fraction(30000, 1001)}, [gap, late]),
        "Jump & <run>/plain.avi": ((96, 64), {"codec": "mpeg4"}, [whole]),
        "no/turned.mp4": ((72, 96), {"rotation": 90}, [late]),
        "007/é%20{x}.mp4": ((97, 65), {"pix_fmt": "yuv444p"}, [whole, single]),
        "007/É%20{x}.mkv": ((96, 64), {}, [gap]),
        'say "跳", then/=1.mp4': ((96, 64), {}, [single]),
    }
    annotations = {}
    for video, (size, options, tubes) in videos.items():
        frames = numbered_frames(*size)
        write_clip(folder / video, np.rot90(frames, -1, (1, 2)) if "rotation" in options else frames, **options)
        decoded = Video(folder / video)
        assert [number_of(frame.rgb()) for frame in decoded] == list(range(FRAMES))
        annotations[video] = annotation(video.split("/")[0], *tubes, info=decoded.info)
    return Library(folder, annotations)
