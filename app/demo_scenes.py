"""Drawn footage: a figure acts in a park, among other things that move."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from tubegraph.core.arrays import Floats, Pixels

WIDTH, HEIGHT, FRAMES = 480, 360, 40
_HORIZON = 200
_PAN_ROOM = 40
_SUBPIXEL_BITS = 4

Colour = tuple[int, int, int]
_SHIRTS: list[Colour] = [(214, 58, 52), (240, 170, 30), (140, 70, 190), (20, 120, 200), (235, 100, 160)]
_SKINS: list[Colour] = [(244, 200, 165), (200, 145, 105), (135, 90, 62)]
_TROUSERS: Colour = (40, 52, 88)
_DARK: Colour = (44, 34, 32)


@dataclass(frozen=True)
class Pose:
    """Angles are in degrees from straight down, for the upper and lower half of each limb. Lengths are in heights."""

    arms: tuple[tuple[float, float], ...]
    legs: tuple[tuple[float, float], ...]
    forward: float = 0.0
    lift: float = 0.0
    turn: float = 0.0


def _jumping_jack(time: float) -> Pose:
    spread = (1 - np.cos(time * 0.36)) / 2
    arm, leg = 15 + 135 * spread, 4 + 20 * spread
    arms, legs = ((arm, arm * 1.15), (-arm, -arm * 1.15)), ((leg, leg), (-leg, -leg))
    return Pose(arms, legs, lift=0.08 * np.sin(time * 0.36) ** 2)


def _run(time: float) -> Pose:
    phases = (time * 0.36, time * 0.36 + np.pi)
    arms = tuple((-45 * np.sin(phase), 85 - 45 * np.sin(phase)) for phase in phases)
    legs = tuple((10 + 38 * np.sin(phase), -30 + 42 * np.sin(phase - 1)) for phase in phases)
    return Pose(arms, legs, 0.03 * (time - FRAMES / 2), 0.03 * np.sin(phases[0]) ** 2, -8)


def _cartwheel(time: float) -> Pose:
    return Pose(((145, 155), (-145, -155)), ((28, 28), (-28, -28)), 0.025 * (time - FRAMES / 2), 0.02, -7 * time)


def _wait(time: float) -> Pose:
    sway = 4 * np.sin(time * 0.12)
    return Pose(((10 + sway, 14), (-10 + sway, -14)), ((5, 3), (-5, -3)), turn=sway / 3)


ACTIONS: dict[str, Callable[[float], Pose]] = {"cartwheel": _cartwheel, "jumping_jack": _jumping_jack, "run": _run}


def scene(action: str, random: np.random.Generator) -> Iterator[tuple[Pixels, Floats]]:
    """Each RGB picture, with the box around the actor."""
    park = _park(random)
    side = random.choice([-1, 1])
    actor = _Figure(random, WIDTH / 2 + side * random.uniform(10, 50), random.uniform(310, 335), 165)
    bystander = _Figure(random, WIDTH / 2 - side * random.uniform(165, 200), random.uniform(240, 255), 90)
    ball = WIDTH / 2 + side * random.uniform(180, 205)
    bird = random.uniform((60, 25), (300, 70))
    pan, start = random.uniform(-0.45, 0.45), random.uniform(-4, 4)
    for frame in range(FRAMES):
        shift = pan * (frame - FRAMES / 2)
        middle = (WIDTH / 2 + _PAN_ROOM - shift, (HEIGHT - 1) / 2)
        picture = np.asarray(cv2.getRectSubPix(park, (WIDTH, HEIGHT), middle), np.uint8)
        body, wing = bird + np.array([2.5 * frame, 0]), 7 * np.sin(frame * 0.7)
        _stroke(picture, body + np.array([(-12, wing), (0, 0), (12, wing)]), 2, _DARK)
        bounce = np.array([ball + shift, 255 - 60 * abs(np.sin((frame + start) * 0.16))])
        _disc(picture, bounce, 11, (250, 250, 245))
        _disc(picture, bounce + 4 * _direction(12 * frame), 5, (225, 80, 40))
        bystander.draw(picture, _wait(frame), shift)
        yield picture, actor.draw(picture, ACTIONS[action](frame + start), shift)


class _Figure:
    def __init__(self, random: np.random.Generator, x: float, ground: float, height: float) -> None:
        self._x, self._ground, self._height = x, ground, height * random.uniform(0.9, 1.1)
        self._facing = random.choice([-1, 1])
        self._shirt, self._skin = _SHIRTS[random.integers(len(_SHIRTS))], _SKINS[random.integers(len(_SKINS))]

    def draw(self, picture: Pixels, pose: Pose, shift: float) -> Floats:
        """Returns the box around what was drawn."""
        hip = np.array([pose.forward, -0.5 - pose.lift])
        up, across = _direction(180 + pose.turn), _direction(90 + pose.turn)
        shoulder, head = hip + 0.27 * up, hip + 0.41 * up
        strokes: list[tuple[list[Floats], float, Colour]] = []
        for angles in pose.legs:
            knee, foot = _limb(hip, angles, pose.turn, 0.235)
            strokes += [([hip, knee, foot], 0.075, _TROUSERS), ([foot, foot + 0.035 * across], 0.06, (245, 245, 245))]
        strokes += [([hip + 0.04 * up, shoulder - 0.02 * up], 0.17, self._shirt)]
        for stripe in (hip + 0.08 * up, hip + 0.16 * up):
            strokes += [([stripe - 0.07 * across, stripe + 0.07 * across], 0.02, (250, 245, 235))]
        for angles, root in zip(pose.arms, (shoulder + 0.06 * across, shoulder - 0.06 * across), strict=True):
            elbow, hand = _limb(root, angles, pose.turn, 0.155)
            strokes += [([elbow, hand], 0.05, self._skin), ([root, elbow], 0.062, self._shirt)]
        strokes += [([head + 0.015 * up] * 2, 0.15, _DARK), ([head - 0.01 * up + 0.01 * across] * 2, 0.13, self._skin)]

        corners = []
        for points, thickness, colour in strokes:
            placed = np.array(points) * (self._facing * self._height, self._height) + (self._x + shift, self._ground)
            radius = thickness * self._height / 2
            _stroke(picture, placed, round(2 * radius), colour)
            corners += [placed.min(axis=0) - radius, placed.max(axis=0) + radius]
        return np.concatenate([np.min(corners, axis=0), np.max(corners, axis=0)]).clip(0, (WIDTH, HEIGHT) * 2)


def _direction(degrees: float) -> Floats:
    return np.array([np.sin(np.radians(degrees)), np.cos(np.radians(degrees))])


def _limb(root: Floats, angles: tuple[float, float], turn: float, length: float) -> tuple[Floats, Floats]:
    joint = root + length * _direction(angles[0] + turn)
    return joint, joint + length * _direction(angles[1] + turn)


def _stroke(picture: Pixels, points: Floats, thickness: int, colour: Colour) -> None:
    fixed = np.round(points * 2**_SUBPIXEL_BITS).astype(np.int32)
    cv2.polylines(picture, [fixed], False, colour, thickness, cv2.LINE_AA, _SUBPIXEL_BITS)


def _disc(picture: Pixels, centre: Floats, radius: float, colour: Colour) -> None:
    _stroke(picture, np.array([centre, centre]), round(2 * radius), colour)


def _park(random: np.random.Generator) -> Pixels:
    width = WIDTH + 2 * _PAN_ROOM
    sky = np.linspace((110, 170, 232), (218, 234, 245), _HORIZON)
    grass = np.linspace((140, 188, 105), (88, 150, 76), HEIGHT - _HORIZON)
    park = np.repeat(np.vstack([sky, grass])[:, None], width, axis=1).astype(np.uint8)
    for cloud in random.uniform((0, 25), (width, 90), (4, 2)):
        for puff in random.normal(0, (17, 3), (7, 2)):
            _disc(park, cloud + puff, random.uniform(8, 15), (246, 249, 253))
    ridge = _HORIZON - 30 - 16 * np.sin(np.arange(width) / 70 + random.uniform(0, 6))
    park[:_HORIZON][np.arange(_HORIZON)[:, None] > ridge] = (146, 182, 170)
    for x in np.linspace(20, width - 20, 6) + random.uniform(-30, 30, 6):
        crown = np.array([x, _HORIZON - random.uniform(35, 60)])
        _stroke(park, np.array([crown, (x, _HORIZON + 6)]), 6, (112, 88, 66))
        for leaves in random.uniform(-15, 15, (14, 2)):
            shade = int(random.integers(-12, 13))
            _disc(park, crown + leaves, random.uniform(8, 14), (78 + shade, 136 + shade, 84 + shade))
    mottle = cv2.resize(random.normal(0, 4, (HEIGHT // 3, width // 5)), (width, HEIGHT))
    strength = np.where(np.arange(HEIGHT) < _HORIZON, 0.25, 1)[:, None]
    return np.asarray((park + (mottle * strength)[..., None]).clip(0, 255), np.uint8)
