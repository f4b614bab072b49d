"""A user's own proposals and descriptors, and faults in them."""

import sys

import h5py
import pytest
from annotated import swaying

from tubegraph import plugins
from tubegraph.core.errors import UnreadableVideo, UsageError
from tubegraph.core.settings import Settings
from tubegraph.ingest.sources import Source
from tubegraph.ingest.video import Video

MODULE = """
from tubegraph.core.tube import Tube

def raises(*arguments):
    return 1 / 0

def lists(video):
    return [[0, 1, 1, 5, 5]]

def twice(video):
    return [Tube.from_rows([[0, 1, 1, 5, 5]] * 2)]

def flat(video, tubes):
    return [1.0 for tube in tubes]
"""


@pytest.fixture
def source(library, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    (tmp_path / "faulty.py").write_text(MODULE)
    yield Source("no/turned.mp4", library.folder / "no/turned.mp4", ("no",))
    sys.modules.pop("faulty", None)


@pytest.mark.parametrize(
    ("proposals", "error", "cause"),
    [
        ("faulty:raises", UnreadableVideo, r"ZeroDivisionError.*faulty\.py:5"),
        ("faulty:lists", UnreadableVideo, "a list in place of a Tube"),
        ("faulty:twice", UnreadableVideo, "two boxes on frame 0"),
        ("faulty:absent", UsageError, "Cannot load faulty:absent"),
        ("absent.module:f", UsageError, "no module absent.module"),
        ("__main__:f", UsageError, "other processes"),
        ("absent/folder", UsageError, "neither a folder nor"),
    ],
)
def test_faulty_proposals(source, proposals, error, cause):
    with pytest.raises(error, match=cause):
        plugins.key(Settings(proposals=proposals), source)
        plugins.given_tubes(Settings(proposals=proposals), source, Video(source.path))


def test_files_of_tracks(source, tmp_path):
    def given():
        return plugins.given_tubes(Settings(proposals=str(tmp_path)), source, Video(source.path))

    tube, sequence = swaying([3, 4, 9]), tmp_path / "no" / "turned" / "gt" / "gt.txt"
    sequence.parent.mkdir(parents=True)
    with h5py.File(tmp_path / "no" / "turned.h5", "w") as file:
        file["0"] = tube.rows()
    assert given() == [tube]
    sequence.write_text("25,1,5,5,9,9")
    with pytest.raises(UnreadableVideo, match="tracks in both"):
        given()
    (tmp_path / "no" / "turned.h5").unlink()
    with pytest.raises(UnreadableVideo, match="frame 24 is outside the video"):
        given()


def test_faulty_descriptor(source):
    with pytest.raises(UnreadableVideo, match="a row of finite numbers"):
        plugins.describe(Settings(descriptor="faulty:flat"), Video(source.path), [swaying([0])])


def test_key_follows_the_code(source, tmp_path):
    before = plugins.key(Settings(descriptor="faulty:flat"), source)
    assert "faulty" not in sys.modules
    (tmp_path / "faulty.py").write_text(MODULE.replace("1.0", "[1.0]"))
    assert plugins.key(Settings(descriptor="faulty:flat"), source) != before


def test_tracks_that_fit_two_videos_are_refused(source, tmp_path):
    for name in ("a.mp4", "a.avi"):
        (tmp_path / name).write_bytes(source.path.read_bytes())
    (tmp_path / "a.txt").write_text("1,1,5,5,9,9")
    arguments = Settings(proposals=str(tmp_path)), Source("a.mp4", tmp_path / "a.mp4", ("no",)), Video("a.mp4")
    with pytest.raises(UnreadableVideo, match=r"could be for a\.avi too; name it a\.mp4\.txt"):
        plugins.given_tubes(*arguments)
    (tmp_path / "a.txt").rename("a.mp4.txt")
    assert [tube.rows() for tube in plugins.given_tubes(*arguments)] == [[[0, 5, 5, 14, 14]]]
