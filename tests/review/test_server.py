import io
import json
import socket

import numpy as np
import pytest
from clips import write_clip
from fastapi.testclient import TestClient
from PIL import Image

from tubegraph.core.errors import TubegraphError
from tubegraph.core.results import Instance, Verdict
from tubegraph.core.tube import Tube
from tubegraph.exchange.drawing import COLOURS
from tubegraph.ingest.video import Video
from tubegraph.review import pictures
from tubegraph.review.server import listen, web_app
from tubegraph.review.views import checking_order
from tubegraph.reviewing import open_desk

A = "Walk/a.mp4"


@pytest.fixture
def client(project):
    return TestClient(web_app(open_desk(project)), "http://127.0.0.1:8000")


def get(client, route, **query):
    return client.get(f"/api/{route}", params={"label": "Walk"} | query)


def pinning(client, video, tubes):
    revision = get(client, "video", video=video).json()["card"]["revision"]
    return {"video": video, "label": "Walk", "pin": {"tubes": tubes}, "replaces": revision}


def pin(client, video, tubes):
    return client.post("/api/pin", json=pinning(client, video, tubes))


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "elsewhere.example:8000"},
        {"Host": "localhost.elsewhere.example"},
        {"Origin": "http://elsewhere.example"},
        {"Origin": "http://127.0.0.1:9000"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
    ],
)
def test_other_hosts_and_origins_are_refused(client, project, headers):
    body = pinning(client, A, [])
    assert client.post("/api/pin", json=body, headers=headers).status_code == 403
    assert client.get("/api/frame", params={"video": A, "index": 0}, headers=headers).status_code == 403
    assert project.pins() == {}
    assert client.post("/api/pin", json=body, headers={"Origin": "http://127.0.0.1:8000"}).status_code == 200


def test_only_the_projects_own_videos_are_served(client, project):
    stranger = write_clip(project.folder / "videos" / "Walk" / "new.mp4", np.zeros((2, 32, 32, 3), np.uint8))
    for name in ("Walk/new.mp4", str(stranger), "../pins.json", "a.mp4"):
        assert [get(client, route, video=name, index=0).status_code for route in ("frame", "preview")] == [404, 404]
    assert get(client, "frame", video=A, index=30).status_code == 404
    assert client.get("/static/%2e%2e/server.py").status_code == 404
    assert "default-src 'self'" in client.get("/").headers["content-security-policy"]


def test_it_listens_on_loopback_and_names_a_taken_port():
    with listen(0) as first:
        host, port = first.getsockname()
        assert (first.family, host) == (socket.AF_INET, "127.0.0.1")
        with pytest.raises(TubegraphError, match=f"port {port}"):
            listen(port)


def test_an_edit_does_not_overwrite_a_pin_that_it_has_not_seen(client, project):
    stale = pinning(client, A, [])
    assert pin(client, A, [{"span": [2, 9]}]).status_code == 200
    refusal = client.post("/api/pin", json=stale)
    assert refusal.status_code == 412
    assert "changed elsewhere" in refusal.json()["detail"]
    assert "frame 99" in pin(client, A, [{"span": [2, 99]}]).json()["detail"]
    assert project.pins()[A].tubes[0].span == (2, 9)


def test_lists_follow_the_order_and_see_other_commands(client, project):
    order, stamp = get(client, "order").json()["order"], get(client, "stamp").json()
    pin(client, order[0], [])
    assert get(client, "stamp").json() != stamp
    assert get(client, "order").json()["order"] == [*order[1:], order[0]]
    assert get(client, "order", search="E\u0301#1 walk").json()["order"] == ["Walk/<img src=x> & é#1.mp4"]
    assert get(client, "classes").json()["classes"][0]["counts"] == {"all": 4, "open": 3, "reviewed": 1, "changed": 0}
    project.unpin(order[0])
    project.remove(order[1])
    walk = get(client, "classes").json()["classes"][0]
    assert (walk["videos"], walk["reviewed"], walk["due"]) == (3, 0, True)


def test_a_preview_moves_and_a_missing_file_is_explained(client, project):
    assert Image.open(io.BytesIO(get(client, "preview", video=A).content)).n_frames > 4
    (project.folder / "videos" / A).unlink()
    failure = get(client, "frame", video=A, index=3)
    assert failure.status_code == 409
    assert A in failure.json()["detail"]


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("b-frames.mp4", {"options": {"bf": "3", "g": "40"}}),
        ("old.avi", {"codec": "mpeg4", "options": {"qmax": "2", "g": "20"}}),
        ("variable.mkv", {"times": np.cumsum(np.resize([0.02, 0.1, 0.04], 60))}),
    ],
)
def test_frames_are_exact_in_any_order_with_little_memory(tmp_path, monkeypatch, name, options):
    monkeypatch.setattr(pictures, "BEHIND_PIXELS", 5 * 48 * 64)
    path = write_clip(tmp_path / name, [np.full((48, 64, 3), 4 * index, np.uint8) for index in range(60)], **options)
    video, opened = Video(path), []
    list(video)
    frames = pictures.Frames(budget=8000)

    def shown(index):
        jpeg = frames.jpeg("clip", lambda: opened.append(index) or Video(path, info=video.info), video.info, index)
        return round(np.mean(Image.open(io.BytesIO(jpeg))) / 4)

    near = [36, 35, 31, *range(37, 60)]
    assert list(map(shown, near)) == near
    assert opened == [36], "playing, and a few steps back, need no seek"
    anywhere = np.random.default_rng(0).permutation(60).tolist()
    assert list(map(shown, anywhere)) == anywhere


def test_flagged_videos_come_first_then_the_least_confident_and_reviewed_ones_last():
    def verdict(confidence, flagged=False):
        return Verdict((Instance("Walk", Tube.from_rows([[0, 0, 0, 9, 9]]), confidence),), flagged=flagged)

    verdicts = {"sure": verdict(0.9), "done": verdict(0.1, True), "weak": verdict(0.2), "odd": verdict(0.5, True)}
    assert checking_order(verdicts | {"empty": Verdict(())}, {"done"}) == ["odd", "empty", "weak", "sure", "done"]


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ({"boxes": [[30, 1, 1, 9, 9]]}, "frame 30"),
        ({"boxes": [[3, 9, 9, 1, 1]]}, "inverted"),
        ({"boxes": [[3, 1, 1, 900, 9]]}, "outside"),
        ({"last": 30}, "frame 30"),
        ({"first": 4}, "outside the frames 4 to 29"),
    ],
)
def test_boxes_that_cannot_be_followed_are_refused(client, change, complaint):
    body = {"video": A, "label": "Walk", "boxes": [[3, 1, 1, 9, 9]], "others": []}
    refusal = client.post("/api/follow", json=body | change)
    assert refusal.status_code == 400
    assert complaint in refusal.json()["detail"]


def test_frames_previews_and_following_seek(client, monkeypatch):
    frames_from, keys = Video.frames_from, []

    def noting(video, first):
        keys.append(len(video.frame_index().keys))
        return frames_from(video, first)

    monkeypatch.setattr(Video, "frames_from", noting)
    assert [get(client, route, video=A, index=25).status_code for route in ("frame", "preview")] == [200, 200]
    body = {"video": A, "label": "Walk", "boxes": [[25, 30, 1, 50, 15]], "first": 20, "last": 29, "others": []}
    assert len(client.post("/api/follow", json=body).json()["rows"]) == 10
    assert len(keys) >= 3
    assert all(keys), "each had an index of key frames"


def test_the_page_has_the_painters_colours(client):
    assert json.dumps(COLOURS) in client.get("/static/cards.js").text
