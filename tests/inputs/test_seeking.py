from itertools import islice

import av
import numpy as np
import pytest
from clips import moving_figure, write_clip
from hypothesis import given, settings
from hypothesis import strategies as st
from input_kinds import COUNT, HEIGHT, READABLE, WIDTH, images, packets

from tubegraph.core.errors import UnreadableVideo
from tubegraph.ingest import readers
from tubegraph.ingest.video import Video

FRAMES = moving_figure(50, 64, 48)
OPEN_GOP = {"x264-params": "open-gop=1:b-adapt=0:keyint=10:scenecut=0"}
HEVC = {"codec": "libx265", "options": {"preset": "ultrafast", "x265-params": "keyint=10:log-level=none"}}
SEEKABLE = {
    **{f"plain{suffix}": {"options": {"g": "10"}} for suffix in (".mp4", ".mkv", ".ts", ".flv", ".avi", ".h264")},
    "open.mp4": {"options": OPEN_GOP},
    "open.ts": {"options": OPEN_GOP},
    "hevc.mp4": HEVC,
    "vp9.webm": {"codec": "libvpx-vp9", "options": {"g": "10", "deadline": "realtime"}},
    "mpeg2.mpg": {"codec": "mpeg2video", "options": {"g": "10", "bf": "2"}},
    "mpeg4.avi": {"codec": "mpeg4", "options": {"g": "10"}},
    "uneven.mkv": {"options": {"g": "10"}, "times": 100 + np.arange(50) ** 1.5 / 50},
    "cut_by_edit_list.mp4": {"options": {"g": "10"}, "times": np.arange(-4, 46) / 25},
}


def seen(frames):
    return [(frame.index, round(frame.time, 6), frame.rgb().tobytes()) for frame in frames]


def assert_exact(path, step=1):
    """From each frame on, a video that was opened again gives what a full pass gave. Returns that video."""
    first = Video(path)
    expected = seen(first)
    video = Video(path, info=first.info)
    for number in range(0, len(expected) + 2, step):
        assert seen(islice(video.frames_from(number), 2)) == expected[number : number + 2]
    assert seen(video.frames_from(len(expected) // 2)) == expected[len(expected) // 2 :]
    return video


@pytest.mark.parametrize("kind", READABLE)
def test_each_kind_is_sought_exactly(kind, tmp_path):
    assert_exact(READABLE[kind](tmp_path / kind, moving_figure(COUNT, WIDTH, HEIGHT)).path, step=5)


@pytest.mark.parametrize("name", SEEKABLE)
def test_a_late_frame_is_exact_and_near(name, tmp_path, monkeypatch):
    video = assert_exact(write_clip(tmp_path / name, FRAMES, **SEEKABLE[name]), step=3)
    monkeypatch.delattr(readers.FileReader, "pictures")  # which decodes from the start
    assert [next(video.frames_from(number)).index for number in range(1, 45, 4)] == list(range(1, 45, 4))
    assert np.diff([*video.frame_index().entries, video.info.frames]).max() <= 12


def test_a_folder_reads_only_the_images_asked_for(tmp_path):
    video = assert_exact(images(tmp_path / "a", FRAMES[:COUNT]).path)
    (video.path / "frame2.png").unlink()
    assert [frame.index for frame in video.frames_from(COUNT - 2)] == [COUNT - 2, COUNT - 1]


@pytest.mark.parametrize(
    ("name", "how"),
    [
        ("refresh.mp4", {"options": {"x264-params": "intra-refresh=1:keyint=10"}}),
        ("open.h264", {"options": OPEN_GOP}),
        ("b_frames.avi", {"codec": "mpeg4", "options": {"g": "10", "bf": "2"}}),
    ],
)
def test_key_frames_that_are_no_clean_start_give_no_wrong_frame(name, how, tmp_path):
    assert_exact(write_clip(tmp_path / name, FRAMES, **how), step=3)


def test_recordings_that_are_joined_or_begin_between_key_frames(tmp_path):
    path = write_clip(tmp_path / "a.ts", FRAMES, options=OPEN_GOP)
    content = path.read_bytes()
    path.write_bytes(content[packets(path)[5][0] :])
    assert len(assert_exact(path, step=3).frame_index().entries) > 2
    path.write_bytes(content + write_clip(tmp_path / "b.ts", FRAMES[::-1], options=OPEN_GOP).read_bytes())
    assert_exact(path, step=7)


def test_a_video_that_was_never_decoded_is_not_trusted(tmp_path):
    video = Video(write_clip(tmp_path / "a.mp4", FRAMES, options={"g": "10"}))
    assert list(video.frame_index().entries) == [0]
    assert seen(video.frames_from(45)) == seen(video)[45:]
    assert len(video.frame_index().entries) >= 5


def test_the_index_is_built_once(tmp_path, monkeypatch):
    video = assert_exact(write_clip(tmp_path / "a.mp4", FRAMES, options={"g": "10"}), step=20)
    monkeypatch.delattr(av, "open")
    assert len(video.frame_index().entries) >= 5


@pytest.fixture(scope="module")
def sound_files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sound")
    return [write_clip(folder / name, FRAMES, **SEEKABLE[name]) for name in ("plain.mp4", "plain.ts", "mpeg4.avi")]


@settings(max_examples=15)
@given(seed=st.integers(0, 10**6), count=st.sampled_from([1, 5]))
def test_damage_gives_no_wrong_frame(sound_files, seed, count):
    random = np.random.default_rng(seed)
    for sound in sound_files:
        content = np.fromfile(sound, np.uint8)
        content[random.integers(len(content), size=count)] = random.integers(256, size=count)
        content.tofile(path := sound.with_stem(f"damaged_{seed}_{count}"))
        try:
            Video(path)
        except UnreadableVideo:
            continue
        assert_exact(path, step=17)
