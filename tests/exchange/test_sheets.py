import numpy as np
import pytest
from annotated import FRAMES, annotation, number_of, numbered_frames, swaying
from clips import write_clip
from PIL import Image

from tubegraph.core.records import VideoInfo
from tubegraph.exchange import sheets
from tubegraph.exchange.parallel_decoding import Decoding
from tubegraph.exchange.rendering import render
from tubegraph.ingest.video import Video


@pytest.mark.parametrize(
    ("spans", "frames"),
    [
        ([], [0, 25, 50, 75, 100]),
        ([range(101)], [0, 25, 50, 75, 100]),
        ([range(10, 41)], [10, 20, 30, 40, 70]),
        ([range(21), range(80, 101)], [0, 10, 20, 50, 90]),
        ([[7]], [7, 54]),
    ],
)
def test_cards_show_the_tube_and_what_it_leaves_out(spans, frames):
    assert sheets.telling_frames(annotation("A", *map(swaying, spans), info=VideoInfo(101, 96, 64))) == frames


def test_card_shows_frames_boxes_and_time(library):
    video = "Jump & <run>/plain.avi"
    pixels = np.asarray(sheets.card(video, annotation("A", swaying(range(12, 24), 40)), library.decoding())).astype(int)
    cells = np.split(pixels[28:140], 5, axis=1)
    yellow = [(abs(cell - [255, 214, 10]).max(axis=2) < 5).any() for cell in cells]
    assert [number_of(cell) for cell in cells] == [5, 12, 16, 19, 23]
    assert yellow == [False, True, True, True, True]
    timeline = np.flatnonzero((pixels[-6] == [255, 214, 10]).all(axis=1)) / pixels.shape[1]
    assert (timeline.min(), timeline.max()) == pytest.approx((0.5, 1), abs=0.01)


def test_large_classes_are_paged_and_old_pages_go(library, tmp_path):
    opened = []

    def open_video(video):
        opened.append(video)
        return Video(library.folder / "Jump & <run>/plain.avi")

    many = {f"{number}.avi": annotation("../A", swaying([3]), confidences=[1 - number / 50]) for number in range(22)}
    first, second = render(many, tmp_path, (), True, Decoding(open_video, 1, lambda done, total: None))
    assert opened == list(reversed(many))
    assert first.is_relative_to(tmp_path / "sheets") and Image.open(first).height > 5 * Image.open(second).height
    render({"0.avi": many["0.avi"]}, tmp_path, (), True, Decoding(open_video, 1, lambda done, total: None))
    assert first.exists() and not second.exists()


def test_long_stretches_between_wanted_frames_are_not_decoded(tmp_path):
    frames = np.tile(numbered_frames(64, 48), (40, 1, 1, 1))
    write_clip(tmp_path / "long.avi", frames, codec="mpeg4")
    decoded = []

    class Watched(Video):
        def __iter__(self):
            return (decoded.append(frame.index) or frame for frame in super().__iter__())

        def frames_from(self, first):
            return (
                decoded.append(frame.index) or frame for frame in Video(self.path, info=self.info).frames_from(first)
            )

    wanted, progress = [2, 400, 401, 420, 959], []
    decoding = Decoding(lambda video: Watched(tmp_path / video), 1, lambda done, total: progress.append(done))
    found = [
        (frame.index, number_of(frame.rgb())) for frame in decoding.frames("long.avi", VideoInfo(960, 64, 48), wanted)
    ]
    assert found == [(index, index % FRAMES) for index in wanted]
    assert len(decoded) < 100 and progress[-1] == 960
