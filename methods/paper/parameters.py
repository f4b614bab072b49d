"""The constants of the paper's method, by stage. Lengths are in pixels of the working size.

What fixes the layout of arrays, such as the 15 steps of a track, stays beside its code and is covered by `VERSION`.
"""

from dataclasses import asdict, dataclass

from tubegraph.core.keys import key_of
from tubegraph.core.parameters import keyed

VERSION = 1
SIMILARITY_VERSION = 4


@dataclass(frozen=True)
class Reading:
    """How a video is taken in.

    Attributes:
        working_area: The pixels of a picture at the working size.
        most_enlargement: Of a small picture's sides.
        shortest_side: Of the working size, however narrow the picture.
        longest_shot: Frames. A longer shot is handled in pieces, which bounds the memory.
        most_tracks: A long video keeps an even sample of so many, which is enough to describe tubes.
    """

    working_area: int = 320 * 240
    most_enlargement: int = 2
    shortest_side: int = 48
    longest_shot: int = 600
    most_tracks: int = 100_000


@dataclass(frozen=True)
class Tracking:
    """Flow, the camera's motion, and trajectories.

    Attributes:
        descent_steps: Of the search for the flow, as is `refinement_steps`.
        camera_sample_step: The camera's motion is fitted to flow samples this many apart.
        camera_tolerance: The error up to which a sample follows the camera.
        fewest_matches: With no more textured samples, or no more inliers than `fewest_inliers`, the camera is still.
        spacing: Between the points that are followed.
        corner_quality: The texture that a point needs, as a share of the picture's best.
        fewest_steps: Shorter tracks are dropped.
        most_spread: So are those whose points deviate more.
        longest_jump: And those with a longer step, if it is also more than `jump_share` of their path.
        least_step: And those that never move further against the camera.
        still: Flow up to this counts in HOF's bin for no motion.
    """

    descent_steps: int = 12
    refinement_steps: int = 2
    camera_sample_step: int = 5
    camera_tolerance: float = 1.0
    fewest_matches: int = 50
    fewest_inliers: int = 25
    spacing: int = 4
    corner_quality: float = 0.0003
    fewest_steps: int = 5
    most_spread: float = 50.0
    longest_jump: float = 20.0
    jump_share: float = 0.7
    least_step: float = 0.4
    still: float = 0.4


@dataclass(frozen=True)
class Saliency:
    """Graph-based visual saliency, in cells of its map.

    Attributes:
        every: Frames between two maps.
        scales: Levels of the picture's pyramid.
        reach: The deviation of a step of the random walk, as a share of the map's mean side.
        sharpening: The power of each feature's map.
        border: The map fades over this many cells at its edges.
        blur: The deviation of the last smoothing.
    """

    every: int = 4
    scales: int = 3
    reach: float = 0.15
    sharpening: float = 1.5
    border: int = 4
    blur: float = 0.64


@dataclass(frozen=True)
class Smoothing:
    """The Markov random field behind the foreground map.

    Attributes:
        data_weight: More than the paper's 0.15, because one cell holds the evidence of many pixels.
        levels: From coarse to fine, each with `iterations` of belief propagation.
        chunk: Frames that are smoothed at a time, with `chunk_overlap` more to either side.
    """

    data_weight: float = 2.4
    levels: int = 3
    iterations: int = 5
    chunk: int = 50
    chunk_overlap: int = 2


@dataclass(frozen=True)
class Clustering:
    """From tracks to candidate tubes.

    Attributes:
        neighbours: Of each track, in the graph that is clustered.
        fewest_tracks: What both parts of a merge need, for it to be a candidate.
        most_parts: With very many tracks, clusters must be larger, which bounds their number.
        padding: Added to a box's width and height.
        smoothing: The deviation, in frames, over which boxes are averaged.
        alike: Tubes whose boxes agree to within this, on `compared_frames` frames, are one.
        share_to_hold: A tube that covers this much of its shot is also held to the shot's ends.
        powers_and_scales: A cluster is drawn once for each power of the foreground that weighs its tracks.
            The weights pull the box inward, and the scale makes up for that.
    """

    neighbours: int = 10
    fewest_tracks: int = 30
    most_parts: int = 500
    padding: float = 4.0
    smoothing: float = 3.0
    alike: float = 4.0
    compared_frames: int = 4
    share_to_hold: float = 0.3
    powers_and_scales: tuple[tuple[int, float], ...] = ((0, 1.0), (3, 1.15))


@dataclass(frozen=True)
class Selection:
    """MAP subset selection.

    Attributes:
        kept: The proposals of a video; the paper's K.
        background: The paper's λ.
        overlap_penalty: The paper's β.
        sampled_frames: Overlaps are measured on about so many.
        most_compared: Only so many candidates, the best by Ω, take part.
        most_carried: Candidates that are carried from shot to shot without selecting among them.
    """

    kept: int = 50
    background: float = 0.075
    overlap_penalty: float = 0.001
    sampled_frames: int = 8
    most_compared: int = 1500
    most_carried: int = 2000


@dataclass(frozen=True)
class Description:
    """What is stored of a tube.

    Attributes:
        words: In the codebook, which is learnt from `scenes` generated scenes of `shapes` moving shapes.
        kmeans_iterations: For the words and for the regions.
        regions: The clusters of a tube's tracks.
        most_clustered: The tracks that are sampled for them.
        time_scale: What time counts in that clustering, against place.
        shape_samples: The times at which width over height is taken.
    """

    words: int = 128
    scenes: int = 4
    shapes: int = 14
    kmeans_iterations: int = 10
    regions: int = 6
    most_clustered: int = 1000
    time_scale: float = 0.5
    shape_samples: int = 32


@dataclass(frozen=True)
class Similarity:
    """The weight of an edge. The scales are fixed, so that an edge depends on its two videos alone.

    Attributes:
        global_scale: The distance at which Θ falls to 1/e; `fine_scale` and `shape_scale` are those of Γ and Π.
        contrast: Once centred, Θ and Γ vary far less than Π. They are stretched so many times, to have a say.
        weight_scale: The same as raising the objective's α. At full weight, edges outvote Ω and pick worse tubes.
        band: How far time may be warped, as a share of a tube's length.
    """

    global_scale: float = 4.0
    fine_scale: float = 2.0
    shape_scale: float = 0.2
    contrast: float = 4.0
    weight_scale: float = 0.025
    band: float = 0.1

    @property
    def key(self) -> str:
        return f"paper-{SIMILARITY_VERSION}-{key_of(asdict(self))}"


@dataclass(frozen=True)
class PaperParameters:
    """
    Attributes:
        alpha: The weight of a proposal's own score in the paper's objective.
    """

    reading: Reading = Reading()
    tracking: Tracking = Tracking()
    saliency: Saliency = Saliency()
    smoothing: Smoothing = Smoothing()
    clustering: Clustering = Clustering()
    selection: Selection = Selection()
    description: Description = Description()
    similarity: Similarity = Similarity()
    alpha: float = 0.07

    @property
    def proposals_key(self) -> str:
        finding = self.reading, self.tracking, self.saliency, self.smoothing, self.clustering, self.selection
        return keyed(f"paper-{VERSION}", "23296ce7ed502ef9bf65", *finding, self.description)

    @property
    def codebook_key(self) -> str:
        return keyed(f"codebook-{VERSION}", "5f4d1dfae6559a9c01eb", self.tracking, self.description)


PAPER = PaperParameters()
