"""What ingest learns about one video."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

from tubegraph.core.arrays import Floats, Ints
from tubegraph.core.tube import Tube

_CUT_SLACK = 0.5  # seconds by which a cut clip may be longer than was asked for


class Stretch(NamedTuple):
    """The user's word that an action lies somewhere between two times, in seconds from the first frame."""

    label: str
    start: float
    end: float

    def frames(self, info: "VideoInfo") -> range:
        """The frames to look in, by the mean rate. There are none if it begins after the video has ended.

        A stretch as long as its video is all of it: the file is the clip that was cut from a recording at these times.
        """
        rate = float(info.rate)
        if self.end - self.start >= info.frames / rate - _CUT_SLACK:
            return range(info.frames)
        return range(min(int(self.start * rate), info.frames), min(int(self.end * rate) + 1, info.frames))


@dataclass(frozen=True)
class VideoInfo:
    """A video's shape, as decoded.

    Attributes:
        frames: How many pictures the decoder returned.
        width: In stored pixels of the upright picture, as is `height`.
        rate: Mean frames per second.
        pixel_aspect: Width over height of one stored pixel, upright.
        variable_rate: Whether frame N is not shown at N / rate.
        warnings: What was wrong with a file that could still be used, a line each.
    """

    frames: int
    width: int
    height: int
    rate: Fraction = Fraction(25)
    pixel_aspect: Fraction = Fraction(1)
    variable_rate: bool = False
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True)
class Proposals:
    """A video's candidate tubes; there may be none.

    Attributes:
        scores: Each tube's own evidence, in 0..1.
        descriptors: Arrays by name, which mean something to the method that made them.
    """

    tubes: Sequence[Tube]
    scores: Floats
    descriptors: Mapping[str, Floats]


class Signatures(NamedTuple):
    """What each whole track of a video is like, in terms that hold across classes.

    Attributes:
        places: Among the video's proposals.
        shot: A number that the tracks between two cuts share, and that rises with time.
        spans: Its first and last frame.
        vectors: Shorter than 5. Those of unrelated tracks lie about 1 apart.
    """

    places: Ints
    shot: Ints
    spans: Ints
    scores: Floats
    vectors: Floats


@dataclass(frozen=True)
class Record:
    """The content of one video's HDF5 file.

    Attributes:
        fingerprint: A hash of the source's bytes.
        look: A unit vector of the scene's colours and layout, which tells cuts of the same footage.
    """

    fingerprint: str
    info: VideoInfo
    look: Floats
    proposals: Proposals
