"""Full pictures of a simulated game: ground, clouds, moon, score and the night fade."""

from typing import Any

import cv2
import numpy as np

from dinobot.games.dino.sim import rules
from dinobot.games.dino.sim.figures import FIGURES, dino_figure, obstacle_figure
from dinobot.games.dino.sim.observation import Shades, read_shades
from dinobot.games.dino.sim.rules import HEIGHT, WIDTH

PAPER, FAINT, INK = 255, 218, 83
DARK_PAPER = 36
NIGHT_POINTS, NIGHT_MS, FADE_MS = 700, 12_000, 1500
GROUND_LINE_Y, GROUND_LENGTH = 131, 1200
MOON_SHADOWS_PX = (9, 20, None, -20, -9)  # by night: how far a second disc, which hides the moon, lies to its right
OUTLINES = np.stack([cv2.dilate(figure, np.ones((3, 3), np.uint8)) for figure in FIGURES])


def _ground() -> np.ndarray:
    strip = np.full((HEIGHT, GROUND_LENGTH), PAPER, np.uint8)
    strip[GROUND_LINE_Y] = INK
    for pebble in range(60):
        x = pebble * 373 % GROUND_LENGTH
        strip[134 + pebble * 3 % 5, x : x + 1 + pebble % 4] = INK
    return np.hstack([strip, strip[:, :WIDTH]])


GROUND = _ground()


class Scenery:
    """Draws one game of a simulator. Call it at every step, since it times the nights."""

    def __init__(self, dark: bool = False) -> None:
        self.dark = dark
        self._night, self._dusk_ms = 0, -np.inf
        self._shades = Shades(PAPER, INK)

    def shades(self, picture: np.ndarray) -> Shades:
        """Return a picture's shades as live play reads them. Where they are unreadable, the last ones serve."""
        self._shades = read_shades(picture) or self._shades
        return self._shades

    def draw(self, simulator: Any, index: int = 0) -> np.ndarray:
        """Return the 150 x 600 grey picture of one of the simulator's games."""
        game, clock, score = simulator.games[index], simulator.clocks[index], int(simulator.scores[index])
        if (night := score // NIGHT_POINTS) != self._night:
            self._night, self._dusk_ms = night, game["running_ms"] if night else -np.inf
        since_dusk_ms = game["running_ms"] - self._dusk_ms
        fade = float(np.interp(since_dusk_ms, [0, FADE_MS, NIGHT_MS, NIGHT_MS + FADE_MS], [0, 1, 1, 0]))

        scroll = int(game["distance"]) % GROUND_LENGTH
        picture = GROUND[:, scroll : scroll + WIDTH].copy()
        if fade:
            self._draw_night_sky(picture, since_dusk_ms)
        _draw_clouds(picture, game["distance"])
        cv2.putText(picture, f"{score:05}", (532, 20), cv2.FONT_HERSHEY_PLAIN, 1.0, (INK,))
        for obstacle in simulator.obstacles[index, : game["obstacle_count"]]:
            _draw_figure(picture, obstacle_figure(obstacle), obstacle["x"], obstacle["y"])
        _draw_figure(picture, dino_figure(game), game["x"], game["y"])
        picture = np.roll(picture, (clock["shift_y"], clock["shift_x"]), axis=(0, 1))
        return cv2.LUT(picture, self._palette(fade * fade * (3 - 2 * fade)))

    def _palette(self, night: float) -> np.ndarray:
        """Return how each shade looks at this depth of night.

        The light theme inverts everything. In the dark theme only the background changes.
        """
        shades = np.arange(256.0)
        if self.dark:
            shades = 255 - shades
            shades[PAPER] = DARK_PAPER + night * (255 - DARK_PAPER)
        else:
            shades += night * (255 - 2 * shades)
        return shades.round().astype(np.uint8)

    def _draw_night_sky(self, picture: np.ndarray, since_dusk_ms: float) -> None:
        x = round(260 - 75 * ((self._night - 1) % 4) - since_dusk_ms * 0.004) % WIDTH
        cv2.circle(picture, (x, 50), 20, (FAINT,), cv2.FILLED)
        if shadow_px := MOON_SHADOWS_PX[(self._night - 1) % len(MOON_SHADOWS_PX)]:
            cv2.circle(picture, (x + shadow_px, 50), 20, (PAPER,), cv2.FILLED)
        for star in range(1, 4):
            cv2.drawMarker(picture, ((x + 140 * star) % WIDTH, 12 + 37 * star % 60), (FAINT,), cv2.MARKER_CROSS, 5)


def _draw_clouds(picture: np.ndarray, distance: float) -> None:
    for cloud in range(4):
        x, y = round(cloud * 233 - distance * 0.12) % 900 - 50, 44 + cloud * 23 % 36
        for centre, radii in ((0, (9, 5)), (14, (11, 10)), (29, (9, 6))):
            cv2.ellipse(picture, (x + centre, y), radii, 0, 180, 360, (FAINT,))
        cv2.line(picture, (x - 9, y), (x + 38, y), (FAINT,))


def _draw_figure(picture: np.ndarray, figure: int, x: int, y: int) -> None:
    for masks, shade in ((OUTLINES, PAPER - 1), (FIGURES, INK)):
        part = masks[figure, max(-y, 0) : max(rules.HEIGHT - y, 0), max(-x, 0) : max(WIDTH - x, 0)]
        top, left = max(y, 0), max(x, 0)
        picture[top : top + part.shape[0], left : left + part.shape[1]][part > 0] = shade
