"""Full pictures of simulated games: ground, clouds, moon, score and the night fade.

Every sprite is kept as *runs*, stretches of one shade within a row, so that drawing it is a few short fills.
"""

from typing import Any

import cv2
import numpy as np
from numba import uint64 as unsigned  # such an index needs no test for being negative

from dinobot.games.dino.sim import rules
from dinobot.games.dino.sim.figures import FIGURES, dino_figure, obstacle_figure
from dinobot.games.dino.sim.rules import HEIGHT, WIDTH
from dinobot.runtime.compiled import Record, lean_jit

PAPER, OUTLINE, FAINT, INK, DARK_PAPER = 255, 254, 218, 83, 36
LIGHT, DARK, ALWAYS_DAY, INK_ALONE = range(4)  # the looks: two themes, and two that observations are made from
NIGHT_POINTS, NIGHT_MS, FADE_MS = 700, 12_000, 1500
GROUND_LINE_Y, GROUND_LENGTH = 131, 1200
MOON_SHADOWS_PX = (9, 20, None, -20, -9)  # by night: how far a second disc, which hides the moon, lies to its right
SCORE_X, SCORE_DIGITS, DIGIT_PX = 532, 5, 10
RUN = np.dtype([("y", "i2"), ("start", "i2"), ("stop", "i2"), ("shade", "i2")])


def _sprites() -> list[np.ndarray]:
    """Return the figures, and then the pebbles, a cloud, a star, the moons and the digits. 0 is transparent."""
    outlines = [cv2.dilate(figure, np.ones((3, 3), np.uint8)) for figure in FIGURES]
    figures = [np.where(ink, INK, np.where(edge, OUTLINE, 0)) for ink, edge in zip(FIGURES, outlines, strict=True)]
    pebbles, cloud, star = (np.zeros(size, np.uint8) for size in ((HEIGHT, GROUND_LENGTH), (11, 48), (5, 5)))
    for pebble in range(60):
        x = pebble * 373 % GROUND_LENGTH
        pebbles[134 + pebble * 3 % 5, x : x + 1 + pebble % 4] = INK
    for centre, radii in ((9, (9, 5)), (23, (11, 10)), (38, (9, 6))):
        cv2.ellipse(cloud, (centre, 10), radii, 0, 180, 360, (FAINT,))
    cloud[10] = star[2] = star[:, 2] = FAINT
    moons, digits = np.zeros((len(MOON_SHADOWS_PX), 41, 41), np.uint8), np.zeros((10, 24, DIGIT_PX), np.uint8)
    for moon, shadow_px in zip(moons, MOON_SHADOWS_PX, strict=True):
        cv2.circle(moon, (20, 20), 20, (FAINT,), cv2.FILLED)
        if shadow_px:
            cv2.circle(moon, (20 + shadow_px, 20), 20, (0,), cv2.FILLED)
    for number, digit in enumerate(digits):
        cv2.putText(digit, str(number), (0, 20), cv2.FONT_HERSHEY_PLAIN, 1.0, (255,))
    return [*figures, pebbles, cloud, star, *moons, *np.where(digits > 100, INK, 0)]


def _runs(sprite: np.ndarray) -> np.ndarray:
    """Return a sprite's runs."""
    padded = np.pad(sprite, ((0, 0), (1, 1)))
    ys, xs = np.nonzero(padded[:, 1:] != padded[:, :-1])
    shades = padded[ys, xs + 1]
    return np.rec.fromarrays([ys, xs, np.roll(xs, -1), shades], RUN)[shades > 0].view(np.ndarray).astype(RUN)


_EACH = [_runs(sprite) for sprite in _sprites()]
RUNS, FIRST_RUNS = np.concatenate(_EACH), np.cumsum([0, *map(len, _EACH)])
PEBBLES, CLOUD, STAR, MOONS = range(len(FIGURES), len(FIGURES) + 4)  # the numbers of the sprites
DIGITS = MOONS + len(MOON_SHADOWS_PX)


def draw(simulator: Any, look: int = LIGHT, rows: slice = slice(None)) -> np.ndarray:
    """Return the grey pictures of a simulator's games, or of some rows of them: games x 150 x 600."""
    games = simulator.games[rows]
    pictures = np.empty((len(games), HEIGHT, WIDTH), np.uint8)
    _draw_all(games, simulator.obstacles[rows], simulator.clocks[rows], look, pictures)
    return pictures


@lean_jit
def _draw_all(games: np.ndarray, obstacles: np.ndarray, clocks: np.ndarray, look: int, pictures: np.ndarray) -> None:
    for index in range(len(games)):
        _draw_one(games[index], obstacles[index], clocks[index], look, pictures[index])


@lean_jit
def _draw_one(game: Record, obstacles: np.ndarray, clock: Record, look: int, picture: np.ndarray) -> None:
    """Draw one game, from the back to the front."""
    score = rules.score(game)
    night = score // NIGHT_POINTS
    since_dusk_ms = (game.distance - night * NIGHT_POINTS / rules.POINTS_PER_PX) / game.speed * rules.FRAME_MS
    fade = min(max(min(since_dusk_ms, NIGHT_MS + FADE_MS - since_dusk_ms) / FADE_MS, 0.0), 1.0) if night else 0.0
    pen = look, fade * fade * (3 - 2 * fade), clock.shift_x, clock.shift_y

    paper, ink = _shade(PAPER, look, pen[1]), _shade(INK, look, pen[1])
    for at in range(picture.size):
        picture.flat[at] = paper
    for x in range(WIDTH):
        picture[GROUND_LINE_Y + clock.shift_y, x] = ink
    scroll = int(game.distance) % GROUND_LENGTH
    for x in (-scroll, GROUND_LENGTH - scroll):
        _paste(picture, PEBBLES, x, 0, pen)
    if fade:
        x = round(260 - 75 * ((night - 1) % 4) - since_dusk_ms * 0.004) % WIDTH
        _paste(picture, MOONS + (night - 1) % (DIGITS - MOONS), x - 20, 30, pen)
        for star in range(1, 4):
            _paste(picture, STAR, (x + 140 * star) % WIDTH, 10 + 37 * star % 60, pen)
    for cloud in range(4):
        _paste(picture, CLOUD, round(cloud * 233 - game.distance * 0.12) % 900 - 59, 34 + cloud * 23 % 36, pen)
    for place in range(SCORE_DIGITS + (score >= 10**SCORE_DIGITS)):
        _paste(picture, DIGITS + score // 10**place % 10, SCORE_X + (SCORE_DIGITS - 1 - place) * DIGIT_PX, 0, pen)
    for index in range(game.obstacle_count):
        _paste(picture, obstacle_figure(obstacles[index]), obstacles[index].x, obstacles[index].y, pen)
    _paste(picture, dino_figure(game), game.x, game.y, pen)


@lean_jit
def _shade(shade: int, look: int, night: float) -> int:
    """Return how a shade looks at this depth of night.

    The light theme inverts everything. In the dark theme only the background changes.
    """
    if look == LIGHT:
        return int(shade + night * (255 - 2 * shade) + 0.5)
    if look == DARK:
        return int(DARK_PAPER + night * (255 - DARK_PAPER) + 0.5) if shade == PAPER else 255 - shade
    return shade if look == ALWAYS_DAY else 255 * (shade == INK)


@lean_jit
def _paste(picture: np.ndarray, sprite: int, left: int, top: int, pen: tuple[int, float, int, int]) -> None:
    """Draw a sprite. `pen` is the look, the depth of night, and the picture's offset in x and y."""
    look, night, shift_x, shift_y = pen
    for number in range(FIRST_RUNS[sprite], FIRST_RUNS[sprite + 1]):
        run = RUNS[number]
        y, shade = top + shift_y + run.y, _shade(run.shade, look, night)
        if 0 <= y < HEIGHT:
            for x in range(max(left + shift_x + run.start, 0), min(left + shift_x + run.stop, WIDTH)):
                picture[unsigned(y), unsigned(x)] = shade
