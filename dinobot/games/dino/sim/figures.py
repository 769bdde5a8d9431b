"""Our drawings of the dino, the cacti and the bird, made to the outlines of the real ones."""

import cv2
import numpy as np

from dinobot.games.dino.sim.rules import BIRD, DUCK_POSE_MS, RUN_POSE_MS
from dinobot.runtime.compiled import Record, jit

SHEET_HEIGHT, SHEET_WIDTH = 50, 75
JUMPING, RUNNING, DUCKING, CACTI, BIRDS = 0, 1, 3, 5, 11  # where each figure's poses start in FIGURES

Points = list[tuple[int, int]]


def _draw(*polygons: Points, holes: tuple[Points, ...] = ()) -> np.ndarray:
    """Return a sheet with these polygons filled in, and the holes cut out."""
    sheet = np.zeros((SHEET_HEIGHT, SHEET_WIDTH), np.uint8)
    for shapes, shade in ((polygons, 255), (holes, 0)):
        for shape in shapes:
            cv2.fillPoly(sheet, [np.array(shape)], (shade,))
    return sheet


def _box(left: int, top: int, right: int, bottom: int) -> Points:
    return [(left, top), (right, top), (right, bottom), (left, bottom)]


def _leg(x: int, lifted: bool) -> Points:
    foot = 39 if lifted else 44
    return [(x, 34), (x + 3, 34), (x + 1, foot - 1), (x + 4, foot), (x, foot)]


def _upright(back_lifted: bool, front_lifted: bool) -> np.ndarray:
    head = [(24, 2), (38, 2), (41, 5), (41, 10), (32, 12), (37, 14), (29, 16), (22, 16), (22, 4)]
    body = [(2, 15), (7, 23), (11, 23), (21, 15), (29, 15), (29, 29), (23, 36), (11, 36), (2, 27)]
    arm = [(29, 20), (33, 21), (33, 23), (29, 21)]
    return _draw(head, body, arm, _leg(12, back_lifted), _leg(21, front_lifted), holes=(_box(27, 5, 28, 6),))


def _crouching(back_lifted: bool) -> np.ndarray:
    head = [(39, 20), (53, 20), (56, 23), (56, 29), (47, 31), (52, 33), (39, 33), (36, 30), (36, 23)]
    body = [(2, 19), (10, 23), (17, 21), (32, 21), (37, 24), (37, 30), (33, 34), (13, 34), (2, 23)]
    legs = _leg(12, back_lifted), _leg(20, not back_lifted)
    return _draw(head, body, _box(31, 34, 32, 38), *legs, holes=(_box(42, 23, 43, 24),))


def _limb(left: int, right: int, top: int, bottom: int) -> Points:
    return [(left, top + 2), (left + 1, top), (right - 1, top), (right, top + 2), (right, bottom), (left, bottom)]


def _cactus(x: int, width: int, top: int, foot: int, left_arm: int, right_arm: int) -> list[Points]:
    """Return a trunk with two raised arms, whose tips are at the rows `left_arm` and `right_arm`."""
    trunk, arm = (7, 5) if width > 20 else (5, 3)
    middle, reach, right = x + (width - trunk + 1) // 2, (foot - top) * 2 // 7, x + width - 2
    shapes = [_limb(middle, middle + trunk - 1, top, foot)]
    for outer, edge, tip in ((x + 1, x + 1, left_arm), (right, right - arm + 1, right_arm)):
        elbow = tip + reach
        shapes.append(_limb(edge, edge + arm - 1, tip, elbow))
        shapes.append([(outer, elbow), (middle + 2, elbow + 1), (middle + 2, elbow + arm), (edge + 1, elbow + 2)])
    return shapes


def _bird(wing: Points) -> np.ndarray:
    head = [(2, 16), (11, 8), (13, 8), (17, 16), (16, 17), (2, 17)]
    body = [(14, 16), (29, 16), (33, 20), (43, 20), (39, 23), (41, 25), (34, 27), (21, 27)]
    return _draw(head, body, wing)


def _all_figures() -> np.ndarray:
    small = [_cactus(0, 17, 1, 33, 9, 5), _cactus(17, 17, 1, 33, 5, 8), _cactus(34, 17, 1, 33, 5, 5)]
    large, beside = _cactus(0, 25, 1, 46, 13, 11), _cactus(25, 25, 1, 46, 7, 11)
    thicket = _cactus(24, 19, 3, 46, 17, 8) + _cactus(38, 15, 19, 46, 25, 25) + _cactus(50, 25, 1, 46, 7, 11)
    groups = [small[0], small[0] + small[1], small[0] + small[1] + small[2], large, large + beside, large + thicket]
    return np.stack(
        [
            *(_upright(False, False), _upright(False, True), _upright(True, False)),
            *(_crouching(False), _crouching(True)),
            *(_draw(*group) for group in groups),
            *(_bird([(18, 26), (26, 27), (18, 37)]), _bird([(16, 2), (29, 16), (18, 16)])),
        ]
    )


FIGURES = _all_figures()  # ink masks of 0 and 255, each at the top left of its sheet


@jit
def dino_figure(game: Record) -> int:
    """Return the index in FIGURES of the dino's pose."""
    if game.ducking:
        return DUCKING + int(game.running_ms / DUCK_POSE_MS) % 2
    return JUMPING if game.airborne else RUNNING + int(game.running_ms / RUN_POSE_MS) % 2


@jit
def obstacle_figure(obstacle: Record) -> int:
    """Return the index in FIGURES of an obstacle."""
    if obstacle.kind == BIRD:
        return BIRDS + obstacle.wings_up
    return CACTI + 3 * obstacle.kind + obstacle.group - 1
