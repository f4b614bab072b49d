"""Who might be acting on one keyframe: the detector's bodies, and moving things that it may have missed."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from tubegraph.core import geometry
from tubegraph.core.arrays import Floats, Pixels
from tubegraph.methods.people.actors import Actor
from tubegraph.methods.people.detector import Detections
from tubegraph.methods.people.motion import Motion, box_sums
from tubegraph.methods.people.parameters import SightingParameters


@dataclass(frozen=True)
class Sightings:
    """A row for each candidate on a keyframe.

    Attributes:
        boxes: In 0..1 of the picture.
        chances: That it holds the actor's kind of body; 0 for a blob of motion.
        lively: In 0..1, how much more it stirs than its surroundings.
        arriving: How far it moves in a step, just before the frame; `leaving` is just after.
        colours: From head to foot, in 0..1.
        states: The detector's features.
        things: For each of the detector's other classes, the chance that the picture shows one.
        parts: The picture's `Detections.parts`, and `gist` likewise.
    """

    frame: int
    boxes: Floats
    chances: Floats
    lively: Floats
    arriving: Floats
    leaving: Floats
    colours: Floats
    states: Floats
    things: Floats
    parts: Floats
    gist: Floats


@dataclass(frozen=True)
class Spotter:
    """Looks for one kind of actor."""

    actor: Actor
    parameters: SightingParameters

    def sight(self, frame: int, picture: Pixels, found: Detections, motions: Sequence[Motion]) -> Sightings:
        """`motions` are the steps around the frame, in order."""
        stir, blobs = np.mean([motion.stir for motion in motions], axis=0), self.parameters.blobs
        boxes, chances, states = self._fuse(found)
        gains = self.gain(boxes, chances, liveliness(stir, boxes))
        keep = np.argsort(-gains, kind="stable")[: self.parameters.most_bodies]
        boxes = np.vstack([boxes[keep], _blobs(stir, blobs)])
        shifts = [motion.shift(boxes) for motion in motions]
        lively = liveliness(stir, boxes)
        # What stirs within a person is that person, and not their dog.
        owners = found.boxes[found.chances[:, self.actor.owners].sum(1) > 0.5, None]
        lively[-blobs:] *= (geometry.intersection(owners, boxes[-blobs:]) < geometry.area(boxes[-blobs:]) / 2).all(0)
        things = found.chances.max(0)
        things[list(self.actor.columns)] = 0
        return Sightings(
            frame,
            boxes,
            np.pad(chances[keep], (0, blobs)),
            lively,
            np.mean(shifts[:2], axis=0),
            np.mean(shifts[-2:], axis=0),
            _colours(picture, boxes),
            np.pad(states[keep], ((0, blobs), (0, 0))),
            things,
            found.parts.astype(np.float16),
            found.gist.astype(np.float16),
        )

    def gain(self, boxes: Floats, chances: Floats, lively: Floats) -> Floats:
        """How much a box looks like what the video is about: a body, large, central and moving. About 1 if it is."""
        own = self.parameters
        width, height = geometry.extent(boxes).T
        size = np.sqrt(np.minimum(np.sqrt(geometry.area(boxes)), own.largest_size) / own.usual_size)
        central = np.exp(-own.centring * np.square(geometry.centre(boxes) - 0.5).sum(-1))
        # Detectors put one wide box around a distant crowd.
        upright = np.minimum(height / np.maximum(width, 1e-6), 1) if self.actor.upright else 1
        return chances**own.chance_power * size * central * upright * (own.still + own.moving * lively)

    def _fuse(self, found: Detections) -> tuple[Floats, Floats, Floats]:
        """One box for each body: the mean of the guesses that overlap the surest. The smaller ones miss a limb."""
        chances = found.chances[:, self.actor.columns].sum(1).clip(max=1)
        order = np.argsort(-chances, kind="stable")
        order = order[chances[order] > self.parameters.least_chance]
        boxes, chances = found.boxes[order].clip(0, 1), chances[order]
        close = geometry.iou(boxes[:, None], boxes[None]) > self.parameters.same_body
        areas = geometry.area(boxes)
        free, says = areas > 0, (chances * areas) ** 2
        leaders, weights = [], np.zeros(close.shape)
        for guess in range(len(boxes)):
            if free[guess]:
                leaders.append(guess)
                weights[guess] = (free & close[guess]) * says
                free &= ~close[guess]
        weights = weights[leaders] / weights[leaders].sum(1, keepdims=True)
        return weights @ boxes, chances[leaders], (weights @ found.states[order]).astype(np.float32)


def liveliness(stir: Floats, boxes: Floats) -> Floats:
    inside, cells = box_sums(stir, boxes)
    wider, more_cells = box_sums(stir, geometry.grow(boxes, 0.5))
    around = np.maximum(wider - inside, 0) / np.maximum(more_cells - cells, 1)
    excess = np.maximum(inside / cells - around, 0)
    return excess / (excess + around + 1)


def _blobs(stir: Floats, count: int) -> Floats:
    """The regions around the places that stir most against their surroundings."""
    small = cv2.resize(stir, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    smooth = cv2.GaussianBlur(small, (0, 0), 1.25)
    contrast = cv2.GaussianBlur(small, (0, 0), 2) - cv2.GaussianBlur(small, (0, 0), 8)
    boxes = []
    for _ in range(count):
        peak = np.unravel_index(contrast.argmax(), contrast.shape)
        _, regions, bounds, _ = cv2.connectedComponentsWithStats((smooth >= smooth[peak] / 2).astype(np.uint8))
        left, top, width, height, _ = bounds[regions[peak]]
        boxes.append([left, top, left + width, top + height])
        contrast[regions == regions[peak]] = -np.inf
    return np.array(boxes) / np.tile(small.shape[::-1], 2)


def _colours(picture: Pixels, boxes: Floats) -> Floats:
    torsos = geometry.around(geometry.centre(boxes), geometry.extent(boxes) * [0.3, 0.7])
    corners = (torsos * (np.tile(picture.shape[1::-1], 2) - 1)).astype(int)
    crops = (picture[y1 : y2 + 1, x1 : x2 + 1] for x1, y1, x2, y2 in corners)
    return np.array([cv2.resize(crop, (1, 4), interpolation=cv2.INTER_AREA).ravel() for crop in crops]) / 255
