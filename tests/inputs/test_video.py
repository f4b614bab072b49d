import os
import socket
from fractions import Fraction

import cv2
import numpy as np
import psutil
import pytest
from clips import moving_figure, write_clip
from hypothesis import given
from hypothesis import strategies as st
from input_kinds import COUNT, HEIGHT, READABLE, UNREADABLE, WIDTH, images, packets, real_frames, uneven_times

from tubegraph.core.errors import UnreadableVideo
from tubegraph.core.looks import same_footage
from tubegraph.ingest import readers
from tubegraph.ingest.encode import VideoWriter
from tubegraph.ingest.footage import Footage
from tubegraph.ingest.video import Video

GENERATED = moving_figure(COUNT, WIDTH, HEIGHT)


@pytest.fixture(scope="module", params=["generated", "real"])
def frames(request):
    return GENERATED if request.param == "generated" else real_frames(request.getfixturevalue("data"))


@pytest.fixture(scope="module")
def clean_look(frames, tmp_path_factory):
    footage = Footage(Video(write_clip(tmp_path_factory.mktemp("clean") / "a.mp4", frames)))
    list(footage)
    return footage.look


def small(pixels):
    return cv2.resize(pixels, (80, 60), interpolation=cv2.INTER_AREA).astype(float)


def decoded(path, **options):
    video = Video(path, **options)
    list(video)
    return video


@pytest.mark.parametrize("kind", READABLE)
def test_each_kind_gives_the_frames_of_its_clean_twin(kind, frames, clean_look, tmp_path):
    made = READABLE[kind](tmp_path / kind, frames)
    footage = Footage(Video(made.path))
    pictures = list(footage)
    info = footage.video.info
    assert (info.width, info.height) == made.size
    assert info.frames in made.frames
    assert [picture.index for picture in pictures] == list(range(info.frames))
    assert [made.warning in warning for warning in info.warnings] == ([True] if made.warning else [])
    assert np.all(np.diff(footage.video.times) > 0)
    assert info.variable_rate == (kind == "variable_rate") or kind == "damaged"

    left, top, width, height = made.place
    assert footage.to_pixels(np.array([0, 0, 1, 1.0])) == pytest.approx([left, top, left + width, top + height], abs=1)
    assert footage.aspect == pytest.approx(WIDTH / HEIGHT, rel=0.02)
    assert [picture.index for picture in pictures if picture.starts_shot] == [0]
    assert made.grey or same_footage(footage.look, clean_look).item()
    assert np.linalg.norm(footage.look) == pytest.approx(1)

    twins = np.array([small(cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY) if made.grey else frame) for frame in frames])
    for picture in pictures[: made.sound]:
        seen = small((picture.grey if made.grey else picture.rgb)(WIDTH, HEIGHT))
        errors = np.abs(twins - seen).reshape(COUNT, -1).mean(axis=1)
        assert errors[picture.index] < 3
        assert errors[picture.index] < errors.min() + 0.1, "another frame fits better"


@pytest.mark.parametrize("kind", UNREADABLE)
def test_an_unusable_file_is_refused_on_opening_in_one_line(kind, tmp_path):
    make, reason = UNREADABLE[kind]
    path = make(tmp_path / kind, GENERATED)
    with pytest.raises(UnreadableVideo, match=rf"\A.*{reason}.*\Z"):
        Video(path)


@pytest.mark.parametrize("suffix", [".m3u8", ".mp4"])
@pytest.mark.parametrize(
    "text",
    ["#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{}\n#EXT-X-ENDLIST\n", "ffconcat version 1.0\nfile '{}'\n"],
    ids=["hls", "concat"],
)
def test_a_playlist_opens_no_connection(text, suffix, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        path = tmp_path / f"list{suffix}"
        path.write_text(text.format(f"http://127.0.0.1:{server.getsockname()[1]}/part.ts"))
        with pytest.raises(UnreadableVideo, match="not a video file"):
            Video(path)
        with pytest.raises(BlockingIOError):
            server.accept()


@pytest.mark.parametrize("name", ["concat:a.mp4", "100%d.mp4", "-i.mp4", "跳水 é&#?.mp4"])
def test_a_name_is_only_a_name(name, tmp_path, monkeypatch):
    write_clip(tmp_path / "plain.mp4", moving_figure(3)).rename(tmp_path / name)
    monkeypatch.chdir(tmp_path)
    assert decoded(name).info.frames == 3


def test_a_missing_file_has_a_reason(tmp_path):
    with pytest.raises(UnreadableVideo, match="No such file"):
        Video(tmp_path / "gone.mp4")


def test_times_count_from_the_first_frame(tmp_path):
    late = decoded(READABLE["late_start"](tmp_path / "late", GENERATED).path)
    assert late.times == pytest.approx(np.arange(COUNT) / 25)
    uneven = decoded(READABLE["variable_rate"](tmp_path / "uneven", GENERATED).path)
    assert uneven.times == pytest.approx(uneven_times())
    assert float(uneven.info.rate) == pytest.approx((COUNT - 1) / uneven_times()[-1])


def test_rates_are_exact_fractions(tmp_path):
    ntsc = Fraction(30000, 1001)
    assert decoded(write_clip(tmp_path / "a.mkv", GENERATED, ntsc)).info.rate == ntsc
    folder = decoded(images(tmp_path / "b", GENERATED).path, frame_rate=12.5)
    assert (folder.info.rate, folder.times[1]) == (Fraction(25, 2), 0.08)


def test_a_clock_tick_is_not_taken_for_the_rate(tmp_path):
    path = write_clip(tmp_path / "a.mkv", GENERATED, rate=1000, times=np.arange(COUNT) / 20)
    assert Video(path).rate == pytest.approx(20, rel=0.1)


def test_a_recording_that_starts_between_key_frames_begins_at_the_next(tmp_path):
    path = write_clip(tmp_path / "a.ts", moving_figure(130, 64, 48), options={"g": "120", "bf": "0"})
    path.write_bytes(path.read_bytes()[packets(path)[5][0] :])
    assert decoded(path).info.frames == 10


def test_each_pass_starts_again_and_passes_may_overlap(tmp_path):
    video = Video(write_clip(tmp_path / "a.mp4", GENERATED))
    next(iter(video))
    pairs = list(zip(video, video, strict=True))
    assert len(pairs) == COUNT
    assert all(np.array_equal(a.rgb(), b.rgb()) for a, b in pairs)


def test_4k_is_within_the_limits(tmp_path):
    path = write_clip(tmp_path / "a.mp4", [cv2.resize(GENERATED[0], (4096, 2160))], options={"preset": "ultrafast"})
    (picture,) = Footage(Video(path))
    assert np.abs(small(picture.rgb(WIDTH, HEIGHT)) - small(GENERATED[0])).mean() < 3


def test_three_hours_are_within_the_limits(tmp_path):
    video = decoded(write_clip(tmp_path / "a.mp4", GENERATED, times=np.arange(COUNT) * 720))
    assert video.times[-1] == 3 * 3600


def test_too_many_images_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(readers, "MAX_FRAMES", COUNT - 1)
    with pytest.raises(UnreadableVideo, match="longer than the limit"):
        Video(images(tmp_path / "a", GENERATED).path)


def test_decoding_gives_up_after_many_failures_in_a_row(tmp_path):
    path = write_clip(tmp_path / "a.mp4", moving_figure(70, 32, 32), options={"g": "1"})
    start, end = packets(path)[5][0], packets(path)[65][0]
    content = path.read_bytes()
    path.write_bytes(content[:start] + b"\xff" * (end - start) + content[end:])
    info = decoded(path).info
    assert info.frames == 5
    assert info.warnings[0].startswith("partial")


@pytest.fixture(scope="module")
def sound_files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sound")
    frames = moving_figure(12, 64, 48)
    return [write_clip(folder / f"a{suffix}", frames) for suffix in (".mp4", ".mkv", ".avi", ".ts", ".flv")]


@given(seed=st.integers(0, 10**6), count=st.sampled_from([1, 5, 40]))
def test_any_damage_gives_frames_or_a_reason(sound_files, seed, count):
    random = np.random.default_rng(seed)
    for sound in sound_files:
        content = np.frombuffer(sound.read_bytes(), np.uint8).copy()
        content[random.integers(len(content), size=count)] = random.integers(256, size=count)
        path = sound.with_stem("damaged")
        path.write_bytes(content.tobytes())
        try:
            footage = Footage(Video(path))
            shapes = [picture.rgb(32, 24).shape for picture in footage]
        except UnreadableVideo as reason:
            assert "\n" not in str(reason)
        else:
            assert shapes == [(24, 32, 3)] * footage.video.info.frames
            assert footage.video.info.rate > 0


def test_memory_does_not_grow_with_length(tmp_path):
    part = write_clip(tmp_path / "part.ts", moving_figure(10, 640, 480), rotation=90).read_bytes()
    (tmp_path / "long.ts").write_bytes(part * 60)
    process, sizes = psutil.Process(os.getpid()), []
    for picture in Footage(Video(tmp_path / "long.ts")):
        picture.rgb(320, 240)
        if picture.index % 100 == 99:
            sizes.append(process.memory_info().rss)
    assert len(sizes) == 6
    assert max(sizes) - sizes[0] < 20 * 640 * 480 * 1.5, "more than twenty frames' worth"


@pytest.mark.parametrize(
    "kind",
    ["clean", "turned_90", "odd_size", "ten_bit", "grey", "alpha", "full_range", "bt709", "interlaced", "images"],
)
@pytest.mark.parametrize("route", ["native", "rgb"])
def test_a_written_copy_shows_the_same_pictures(kind, route, tmp_path):
    video = Video(READABLE[kind](tmp_path / kind, GENERATED).path)
    with VideoWriter(tmp_path / "out" / "copy.mp4", video.width, video.height, video.rate) as writer:
        for frame in video:
            writer.write(frame.native if route == "native" else frame.rgb())
    copy = Video(tmp_path / "out" / "copy.mp4")
    assert (copy.width, copy.height) == (video.width + video.width % 2, video.height + video.height % 2)
    for original, copied in zip(video, copy, strict=True):
        assert np.abs(small(original.rgb()) - small(copied.rgb()[: video.height, : video.width])).mean() < 2.5
        assert copied.native.format.name == "yuv420p"
    assert copy.times == pytest.approx(np.arange(COUNT) / 25)


def test_a_failed_write_leaves_the_old_file(tmp_path):
    path = tmp_path / "a.mp4"
    path.write_bytes(b"old")
    with pytest.raises(KeyboardInterrupt), VideoWriter(path, WIDTH, HEIGHT, 25) as writer:
        writer.write(GENERATED[0])
        raise KeyboardInterrupt
    assert [(file.name, file.read_bytes()) for file in tmp_path.iterdir()] == [("a.mp4", b"old")]


@pytest.mark.parametrize("pixel_aspect", [Fraction(2), Fraction(16, 15)])
def test_a_written_copy_keeps_the_shape_of_its_pixels(pixel_aspect, tmp_path):
    with VideoWriter(tmp_path / "a.mp4", WIDTH, HEIGHT, Fraction(1, 2), pixel_aspect=pixel_aspect) as writer:
        for frame in GENERATED[:3]:
            writer.write(frame)
    info = decoded(tmp_path / "a.mp4").info
    assert (info.pixel_aspect, info.rate) == (pixel_aspect, Fraction(1, 2))


@pytest.mark.parametrize("rate", [30, 90, Fraction(30000, 1001)])
@pytest.mark.parametrize(("suffix", "codec"), [(".h264", "libx264"), (".m2v", "mpeg2video")])
def test_a_bare_stream_has_its_own_rate(suffix, codec, rate, tmp_path):
    video = decoded(write_clip(tmp_path / f"a{suffix}", moving_figure(6, 64, 48), rate, codec=codec))
    assert (video.rate, video.info.rate, video.info.variable_rate) == (rate, rate, False)


@pytest.mark.parametrize("count", range(28, 34))
def test_a_steady_rate_on_the_clock_of_another_is_not_variable(count, tmp_path):
    times = np.round(np.arange(count) * 30 / 25) / 30
    info = decoded(write_clip(tmp_path / "a.mkv", moving_figure(count, 64, 48), 30, times=times)).info
    assert (float(info.rate), info.variable_rate) == (pytest.approx(25, rel=0.02), False)
