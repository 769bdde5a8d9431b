"""A video frame: the game, what the network saw, the keys and their chances of crashing or values. Colours are RGB."""

from collections import deque
from functools import lru_cache

import cv2
import numpy as np

from dinobot.games.dino.replay.explain import Explained
from dinobot.games.dino.replay.view import View
from dinobot.games.dino.sim.keys import ACTION_NAMES
from dinobot.games.dino.sim.rules import HEIGHT, WIDTH

SIZE = (640, 320)
Colour = tuple[int, int, int]
PAGE, TEXT, SOFT, RULE = (255, 255, 255), (34, 34, 34), (102, 102, 102), (221, 221, 221)
HEAT, OTHER = (242, 96, 12), (147, 64, 214)
ACTION_COLOURS = ((119, 119, 119), (22, 104, 214), (10, 133, 96))
CHART_STEPS, MIN_RISK = 60, 1e-6
CHART_LEFT, CHART_RIGHT, CHART_TOP, CHART_BOTTOM = 420, 620, 208, 272
MAX_SEEN_WIDTH = 380
HEADINGS = {"chances": "Chance of crashing (log)", "values": "Values", "none": ""}
TRAIL = np.array([0.12, 0.2, 0.3, 1.0], np.float32)[:, None, None]


def palette() -> np.ndarray:
    """Return 256 colours for a GIF that cover what is drawn here. With few greys, the codec's noise vanishes."""
    greys = np.repeat(np.arange(0, 256, 17)[:, None], 3, axis=1)
    pairs = [(PAGE, colour) for colour in (HEAT, OTHER, *ACTION_COLOURS[1:])]
    pairs += [((grey,) * 3, HEAT) for grey in (0, 34, 85, 170)]
    ramps = [np.linspace(start, end, 9)[1:] for start, end in pairs]
    return np.resize(np.vstack([greys, *ramps]).round().astype(np.uint8), (16, 16, 3))


@lru_cache(maxsize=512)
def _label(text: str, colour: Colour, width: int, paper: Colour = PAGE) -> np.ndarray:
    label = np.full((20, width, 3), paper, np.uint8)
    cv2.putText(label, text, (4, 15), cv2.FONT_HERSHEY_SIMPLEX, 0.45, colour, 1, cv2.LINE_AA)
    return label


def _paste(frame: np.ndarray, image: np.ndarray, x: int, y: int) -> None:
    frame[y : y + image.shape[0], x : x + image.shape[1]] = image


def _percent(risk: float) -> str:
    return "<0.01%" if risk < 1e-4 else f"{float(f'{100 * risk:.2g}'):g}%"


def _chart_y(numbers: np.ndarray, values: str) -> np.ndarray:
    """Return the rows for chances, on a logarithmic scale, or for values, on one from their largest to their least."""
    if values == "chances":
        depth = np.log(np.maximum(numbers, MIN_RISK)) / np.log(MIN_RISK)
    else:
        depth = (numbers.max() - numbers) / (np.ptp(numbers) or 1)
    return CHART_TOP + depth * (CHART_BOTTOM - CHART_TOP)


class Overlay:
    """Draws steps in order, since its chart shows the last three seconds."""

    def __init__(self, view: View, values: str) -> None:
        self._view, self._values, seen_height = view, values, CHART_BOTTOM - CHART_TOP
        self._seen_size = (min(int(seen_height * view.aspect), MAX_SEEN_WIDTH), seen_height)
        self._numbers: deque[np.ndarray] = deque(maxlen=CHART_STEPS)
        self._game = -1
        self._heat_colour = np.full((HEIGHT, WIDTH, 3), HEAT, np.uint8)
        self._backdrop = np.full((SIZE[1], SIZE[0], 3), PAGE, np.uint8)
        _paste(self._backdrop, _label("What the player sees", SOFT, 200), 16, 184)
        _paste(self._backdrop, _label(HEADINGS[values], SOFT, 204), CHART_LEFT - 4, 184)
        cv2.rectangle(self._backdrop, (19, 27), (20 + WIDTH, 28 + HEIGHT), RULE)
        cv2.rectangle(self._backdrop, (19, CHART_TOP - 1), (20 + self._seen_size[0], CHART_BOTTOM), RULE)
        for y in np.linspace(CHART_TOP, CHART_BOTTOM, 4 * (values != "none")).round().astype(int).tolist():
            cv2.line(self._backdrop, (CHART_LEFT, y), (CHART_RIGHT, y), RULE)

    def draw(self, part: Explained, index: int) -> np.ndarray:
        """Return the video frame for one step of a part."""
        step, frame = part.steps[index], self._backdrop.copy()
        if step["game"] != self._game:
            self._game = step["game"]
            self._numbers.clear()
        self._numbers.append(part.numbers[index])
        crashed = ", crashed" if step["crashed"] else ""
        _paste(frame, _label(f"Game {step['game'] + 1}, score {step['score']:,}{crashed}", TEXT, 260), 16, 4)
        if part.other_actions is not None and step["acted"] and part.other_actions[index] != step["action"]:
            _paste(frame, _label(f"The other model: {ACTION_NAMES[part.other_actions[index]]}", OTHER, 204), 416, 4)
        elif self._view.area and part.heat.any():
            _paste(frame, _label("Orange: what mattered", HEAT, 204), 416, 4)
        _paste(frame, self._game_picture(part.pictures[index], part.heat[index]), 20, 28)

        seen = (255 - (part.images[index] * TRAIL[-self._view.history :]).max(0) * 0.87).astype(np.uint8)
        seen = cv2.cvtColor(seen, cv2.COLOR_GRAY2RGB)
        shrinking = cv2.INTER_AREA if self._view.is_whole else cv2.INTER_NEAREST
        _paste(frame, cv2.resize(seen, self._seen_size, interpolation=shrinking), 20, CHART_TOP)

        xs = np.linspace(CHART_LEFT, CHART_RIGHT, CHART_STEPS)[-len(self._numbers) :]
        ys = _chart_y(np.array(self._numbers), self._values)
        for action, (name, colour) in enumerate(zip(ACTION_NAMES, ACTION_COLOURS, strict=True)):
            text, number = name, part.numbers[index, action]
            if self._values != "none":
                line = np.column_stack([xs, ys[:, action]]).astype(np.int32)
                cv2.polylines(frame, [line], False, colour, 1, cv2.LINE_AA)
                text += f": {_percent(number)}" if self._values == "chances" else f": {number:.4g}"
            held, x = step["acted"] and action == step["action"], 20 + 204 * action
            cv2.rectangle(frame, (x, 282), (x + 191, 309), colour, cv2.FILLED if held else 1)
            _paste(frame, _label(text, PAGE, 180, colour) if held else _label(text, colour, 180), x + 6, 286)
        return frame

    def _game_picture(self, picture: np.ndarray, heat: np.ndarray) -> np.ndarray:
        """Return the picture in colour, with the saliency map laid over it."""
        coloured = cv2.cvtColor(picture, cv2.COLOR_GRAY2RGB)
        if not self._view.area:
            return coloured
        left, top, width, height = self._view.area
        glow = cv2.resize(heat.astype(np.float32) / 255, (width, height))
        area = coloured[top : top + height, left : left + width]
        area[:] = cv2.blendLinear(self._heat_colour[:height, :width], area, glow, 1 - glow)
        return coloured
