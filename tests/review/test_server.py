import io
import socket

import numpy as np
import pytest
from clips import write_clip
from fastapi.testclient import TestClient
from PIL import Image

from tubegraph.core.errors import TubegraphError
from tubegraph.core.results import Instance, Verdict
from tubegraph.core.tube import Tube
from tubegraph.ingest.video import Video
from tubegraph.review import desk, pictures
from tubegraph.review.following import follow
from tubegraph.review.order import checking_order
from tubegraph.review.server import listen, web_app
from tubegraph.reviewing import open_desk

A = "Walk/a.mp4"


@pytest.fixture
def client(project):
    return TestClient(web_app(open_desk(project)), "http://127.0.0.1:8000")


def get(client, route, **query):
    return client.get(f"/api/{route}", params=query)


def pin(client, video, tubes):
    body = {"video": video, "pin": {"tubes": tubes}, "replaces": get(client, "video", video=video).json()["revision"]}
    return client.post("/api/pin", json=body)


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
    body = {"video": A, "pin": {"tubes": []}, "replaces": get(client, "video", video=A).json()["revision"]}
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
    seen = get(client, "video", video=A).json()["revision"]
    assert pin(client, A, [{"span": [2, 9]}]).status_code == 200
    refusal = client.post("/api/pin", json={"video": A, "pin": None, "replaces": seen})
    assert refusal.status_code == 409
    assert "changed elsewhere" in refusal.json()["detail"]
    assert "frame 99" in pin(client, A, [{"span": [2, 99]}]).json()["detail"]
    assert project.pins()[A].tubes[0].span == (2, 9)


def test_pages_follow_the_order_and_see_other_commands(client, project, monkeypatch):
    monkeypatch.setattr(desk, "PAGE", 3)
    order = get(client, "class", label="Walk").json()["order"]
    pin(client, order[0], [])
    pages = [get(client, "class", label="Walk", page=page).json() for page in (0, 1)]
    assert [card["id"] for page in pages for card in page["cards"]] == [*order[1:], order[0]]
    assert pages[0]["counts"] == {"all": 4, "open": 3, "reviewed": 1, "changed": 0}
    project.unpin(order[0])
    project.remove(order[1])
    assert get(client, "classes").json()["classes"][0] == {"label": "Walk", "videos": 3, "reviewed": 0, "due": True}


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
        ("old.avi", {"codec": "mpeg4"}),
        ("variable.mkv", {"times": np.cumsum(np.resize([0.02, 0.1, 0.04], 60))}),
    ],
)
def test_frames_are_exact_in_any_order_with_little_memory(tmp_path, monkeypatch, name, options):
    monkeypatch.setattr(pictures, "BEHIND", 5)
    path = write_clip(tmp_path / name, [np.full((48, 64, 3), 4 * index, np.uint8) for index in range(60)], **options)
    video, opened = Video(path), []
    list(video)
    frames = pictures.Frames(budget=8000)

    def shown(index):
        jpeg = frames.jpeg("clip", lambda: opened.append(index) or Video(path), video.info, index)
        return round(np.mean(Image.open(io.BytesIO(jpeg))) / 4)

    wanted = [30, 29, 25, *range(31, 60), 30, 0, 59]
    assert list(map(shown, wanted)) == wanted
    assert opened == [30, 30, 0], "only a step back to a frame that was skipped or dropped decodes again"


def test_flagged_videos_come_first_then_the_least_confident_and_reviewed_ones_last():
    def verdict(confidence, flagged=False):
        return Verdict((Instance("Walk", Tube.from_rows([[0, 0, 0, 9, 9]]), confidence),), flagged=flagged)

    verdicts = {"sure": verdict(0.9), "done": verdict(0.1, True), "weak": verdict(0.2), "odd": verdict(0.5, True)}
    assert checking_order(verdicts | {"empty": Verdict(())}, {"done"}) == ["odd", "empty", "weak", "sure", "done"]


def test_a_drawn_box_follows_the_longest_track_through_it():
    walker = Tube.from_rows([[frame, 10 + frame, 0, 30 + frame, 40] for frame in range(20)])
    bystander = Tube.from_rows([[frame, 100, 0, 120, 40] for frame in range(50)])
    proposals = [walker.spanning(3, 8), bystander, walker]
    assert follow(proposals, 5, np.array([13, 0, 37, 44])).rows()[-1] == [19, 27, 0, 51, 44]
    assert follow(proposals, 5, np.array([60, 0, 80, 40])).rows() == [[5, 60, 0, 80, 40]]
