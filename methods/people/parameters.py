"""The constants of the `people` method. They enter the keys of what is stored, and load no numerical library.

Time is counted in steps of about 1/15 s. A keyframe is a frame that the detector looks at, and a sighting is a box on a
keyframe that may hold the actor.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class SurveyParameters:
    """When and where the detector looks.

    Attributes:
        hurried: Steps between keyframes while the likeliest actor is fast, small or unseen.
        calm: The most steps between them otherwise.
        move: The share of its size by which the actor may move from one keyframe to the next.
        small: Below this share of the picture, the detector's boxes are rough, so more of them are averaged.
        aiming: Steps between keyframes while the actor is so small that they only serve to aim a close-up.
        full_rate: Below this many frames a second, steps are longer, so `calm` shrinks.
        most_steps: In a stretch of video, which bounds the memory.
        most_distortion: Of a picture's proportions on its way to the detector. Past it, the picture is padded.
        close_height: The share of a close-up's height that the actor should fill.
        least_zoom: A close-up that enlarges less is not worth a second pass.
        most_enlarging: Of the source's pixels, in a stretch's first close-up. The detector needs a body to be large.
        most_close_ups: In one stretch.
        close_up_share: What a further track needs of the best one's gain, to get a close-up of its own.
    """

    hurried: int = 2
    calm: int = 6
    move: float = 1 / 6
    small: float = 0.14
    aiming: int = 4
    full_rate: float = 24.0
    most_steps: int = 450
    most_distortion: float = 1.45
    close_height: float = 0.5
    least_zoom: float = 1.4
    most_enlarging: float = 2.5
    most_close_ups: int = 2
    close_up_share: float = 0.5


@dataclass(frozen=True)
class SightingParameters:
    """Which boxes count as sightings, and their gain: how much each looks like what the video is about.

    Attributes:
        least_chance: Of a guess of the detector.
        same_body: Guesses with a greater IoU are fused.
        most_bodies: On a keyframe.
        blobs: How many regions of strong motion are added to them.
        chance_power: The gain rises with this power of the detector's belief.
        usual_size: The share of the picture at which size neither adds to the gain nor takes from it.
        largest_size: Past this share, size adds no more.
        centring: How fast the gain falls away from the picture's centre.
        still: The gain of a body that does not move.
        moving: What motion can add to that.
    """

    least_chance: float = 0.05
    same_body: float = 0.55
    most_bodies: int = 12
    blobs: int = 2
    chance_power: float = 0.4
    usual_size: float = 0.3
    largest_size: float = 0.5
    centring: float = 1.2
    still: float = 0.4
    moving: float = 2.4


@dataclass(frozen=True)
class TrackParameters:
    """How sightings are chained into tracks.

    Attributes:
        most_tracks: In a stretch.
        beat: The steps for which gains and costs are stated.
        longest_gap: Steps for which a track may go unseen.
        prices: What a link costs for distance, a change of size, a change of colours, and time unseen.
        most_cost: Of a link. A long track could pay for any, and would jump from person to person.
        most_growth: Of a body's size along one link.
        idle: The gain below which a sighting is not worth following.
        loyalty: How fast a sighting's gain falls as its colours leave the track's.
        leeway: How many times cheaper links are while the actor is followed in flight.
        flight_idle: `idle` in flight.
        flight_lively: The least motion against the surroundings in flight.
        flight_growth: `most_growth` in flight.
        spectator: A best track that gains less than this share of what motion alone gains is of a spectator.
        blob_area: A region of motion that covers more of the picture is no body.
        near_end: A track that comes within this many steps of an end of its stretch reaches it.
        bystander: Tracks with less than this share of the best one's gain are dropped.
        place_seconds: How far the smoothing of a box's place reaches.
        size_seconds: The same for its size.
    """

    most_tracks: int = 10
    beat: float = 2.5
    longest_gap: float = 7.0
    prices: tuple[float, float, float, float] = (0.7, 0.2, 1.0, 0.25)
    most_cost: float = 0.9
    most_growth: float = 1.8
    idle: float = 0.1
    loyalty: float = 10.0
    leeway: float = 4.0
    flight_idle: float = 0.4
    flight_lively: float = 0.5
    flight_growth: float = 2.5
    spectator: float = 0.3
    blob_area: float = 0.15
    near_end: int = 12
    bystander: float = 0.05
    place_seconds: float = 0.1
    size_seconds: float = 0.2


@dataclass(frozen=True)
class WindowParameters:
    """Windows are short stretches of a track, which are compared between videos.

    Attributes:
        steps: In a window.
        phases: A window is described by the mean of each of this many parts, in order.
        spacing: Steps between two windows of a track.
        reserved: Each track keeps this many, so that a pin on anybody can be trimmed.
        per_step: How many a shot keeps for each of its steps, the likeliest first.
        evening: Directions in which a track varies by more than this share of its main one count alike.
        view_weights: Of the cosines of motion and of pose. Those of pose spread half as much by chance.
        chance: The weight that unrelated windows often reach. Below it, they get no edge.
    """

    steps: int = 18
    phases: int = 6
    spacing: int = 3
    reserved: int = 2
    per_step: float = 0.8
    evening: float = 0.2
    view_weights: tuple[float, float] = (0.7, 1.4)
    chance: float = 0.15


@dataclass(frozen=True)
class ProposerParameters:
    """All that a video's record depends on."""

    survey: SurveyParameters = SurveyParameters()
    sightings: SightingParameters = SightingParameters()
    tracks: TrackParameters = TrackParameters()
    windows: WindowParameters = WindowParameters()


@dataclass(frozen=True)
class LoosenessParameters:
    """What a margin adds besides its even border, for each unit of margin. With none, a box fits the body.

    Attributes:
        sweep_seconds: A box also covers the heights that it has this long before and after.
        restoring: The share of the way from a shrunken size back to the usual one.
        usual_seconds: How far the average that gives the usual size reaches.
    """

    sweep_seconds: float = 0.5
    restoring: float = 3.0
    usual_seconds: float = 2.0


@dataclass(frozen=True)
class ConfidenceParameters:
    """The weight of each term in the log odds that a tube's boxes are on the actor.

    Attributes:
        seen: Of the logarithm of the detector's mean belief.
        crowd: Of the logarithm of how many times the track's gain all tracks have while it lasts.
        jitter: Of how much its boxes change size in three steps.
        agreement: Of its agreement with the class, up to the usual.
        sighted: A video in which the detector's belief never reaches this has no actor, and is flagged.
    """

    offset: float = 3.0
    seen: float = 1.0
    crowd: float = 2.0
    jitter: float = 12.0
    agreement: float = 1.0
    sighted: float = 0.5


@dataclass(frozen=True)
class ModelParameters:
    """Timing and instances. With the length of a window, these are all of their tuned constants.

    Attributes:
        clear_lead: The `Signs.lead` that counts as full evidence of a brief action.
        unrest_weight: The share by which a body's unrest in the moment raises or lowers that evidence.
        travel_weight: What each factor of e in the actor's speed takes from it.
        brief_share: An action that takes more of the actor's time in view is not brief.
        doubt: The evidence at which a class is cut. Cutting a lasting action costs far more than the reverse.
        variation: How much performances differ in length and timing, as a share of their length.
        further_window: What a further window needs of the best score in its video, and of the class's usual fit.
        further_track: What a further track needs of the first's activity, after discounts for doubt and unlikeness.
        company: How many windows longer someone must stay to count beside the actor than alone.
        sharpness: Log odds for each unit of evidence. It sets confidences, and how far a class yields to pins.
    """

    clear_lead: float = 0.2
    unrest_weight: float = 0.3
    travel_weight: float = 0.5
    brief_share: float = 0.6
    doubt: float = 0.42
    variation: float = 0.5
    further_window: float = 0.8
    further_track: float = 0.35
    company: float = 3.0
    sharpness: float = 15.0
    confidence: ConfidenceParameters = ConfidenceParameters()
    looseness: LoosenessParameters = LoosenessParameters()


MODEL = ModelParameters()
USUAL = ProposerParameters()
FAST = ProposerParameters(
    SurveyParameters(hurried=5, calm=10, aiming=10, least_zoom=2, most_enlarging=1, most_close_ups=1)
)
