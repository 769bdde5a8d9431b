"""Many Dino games at once, each drawing its observation directly."""

import copy

import numpy as np
from numba import uint64 as unsigned  # such an index needs no test for being negative
from numpy.random import Generator

from dinobot.games.dino.sim import rules, scenery, timing
from dinobot.games.dino.sim.figures import FIGURES, SHEET_HEIGHT, SHEET_WIDTH, dino_figure, obstacle_figure
from dinobot.games.dino.sim.keys import NOTHING
from dinobot.games.dino.sim.observation import CELL, COLUMNS, HISTORY, KEY_COLUMNS, LEFT, ROWS, TOP, Shades, to_cells
from dinobot.games.dino.sim.preprocessing import INK, STATE, Preprocessor, in_channels
from dinobot.games.dino.sim.state import states
from dinobot.games.dino.sim.timing import Conditions
from dinobot.runtime.compiled import Record, lean_jit

State = tuple[np.ndarray, np.ndarray, np.ndarray]  # a batch's games, obstacles and clocks
PICTURES_AT_ONCE = 8  # so few stay in the processor's cache
DAY = Shades(scenery.PAPER, scenery.INK)


def _stamps() -> tuple[np.ndarray, np.ndarray]:
    """Return each figure as cells, at each of its 6 x 6 offsets within a cell, and how many columns it spans."""
    height, width = (SHEET_HEIGHT // CELL + 2) * CELL, (SHEET_WIDTH // CELL + 2) * CELL
    stamps = np.zeros((len(FIGURES), CELL, CELL, height // CELL, width // CELL), np.uint8)
    for figure, y, x in np.ndindex(stamps.shape[:3]):
        sheet = np.zeros((height, width), np.uint8)
        sheet[y : y + SHEET_HEIGHT, x : x + SHEET_WIDTH] = FIGURES[figure]
        stamps[figure, y, x] = to_cells(sheet)
    return stamps, np.array([np.flatnonzero(stamp.any(axis=(0, 1, 2)))[-1] + 1 for stamp in stamps])


STAMPS, STAMP_COLUMNS = _stamps()


class Simulator:
    """A batch of games. Each has its own random state, so its course does not depend on the others.

    Ink frames are stamped directly. The other observations but `state` are made from full pictures, which is slower.
    """

    def __init__(self, count: int, conditions: Conditions, rng: Generator, preprocessor: Preprocessor = INK) -> None:
        self.conditions, self.preprocessor = conditions, preprocessor
        self.games = np.zeros(count, rules.GAME)
        self.obstacles = np.zeros((count, rules.MAX_OBSTACLES), rules.OBSTACLE)
        self.clocks = np.zeros(count, timing.CLOCK)
        self.games["random"], self.clocks["random"] = rng.integers(2**64, size=(count, 2), dtype=np.uint64).T
        self.observations = np.zeros((count, *preprocessor.shape), preprocessor.dtype)
        self.step(np.zeros(count, np.int64), restart=np.ones(count, bool))

    def step(self, actions: np.ndarray, restart: np.ndarray | None = None, first: np.ndarray | None = None) -> None:
        """Advance every game by one step, except those marked in `restart`, which begin anew instead.

        `first` marks the games whose earlier frames are forgotten: by default, the restarted ones.
        """
        restart = np.zeros(len(self.games), bool) if restart is None else restart
        first = restart if first is None else first
        self.scores = np.empty(len(self.games), np.int64)
        state = self.games, self.obstacles, self.clocks
        advance(state, self.conditions, actions, restart, self.scores)
        before = self.observations
        if self.preprocessor == INK:
            self.observations = np.empty_like(before)
            _observe(state, actions, first, before, self.observations)
        elif self.preprocessor == STATE:
            self.observations = states(self.games, self.obstacles)
        elif not self.preprocessor.stacked:
            self.observations = in_channels(scenery.draw(self), self.preprocessor.shape[-1])
        else:
            frames = self._frames()[:, None]
            self.observations = np.concatenate([before[:, 1:], frames], axis=1)
            self.observations[first] = frames[first]

    def _frames(self) -> np.ndarray:
        """Return each game's newest frame, made from its picture. These frames look the same by day and by night."""
        from_ink, to_frame = self.preprocessor.from_ink, self.preprocessor.to_frame
        frames = np.empty((len(self.games), *self.preprocessor.shape[1:]), self.preprocessor.dtype)
        for start in range(0, len(frames), PICTURES_AT_ONCE):
            rows = slice(start, start + PICTURES_AT_ONCE)
            if from_ink:
                frames[rows] = from_ink(scenery.draw(self, scenery.INK_ALONE, rows))
            elif to_frame:
                frames[rows] = [to_frame(each, DAY, NOTHING) for each in scenery.draw(self, scenery.ALWAYS_DAY, rows)]
        return frames

    def restart(self, which: np.ndarray) -> None:
        """Begin the marked games anew, and leave the others as they are."""
        part, count = copy.copy(self), np.count_nonzero(which)
        part.keep(which)
        part.step(np.zeros(count, np.int64), restart=np.ones(count, bool))
        # The caller may still hold the former arrays.
        self.observations, self.scores = self.observations.copy(), self.scores.copy()
        for name in ("games", "obstacles", "clocks", "observations", "scores"):
            getattr(self, name)[which] = getattr(part, name)

    def reseed(self, row: int, rng: Generator) -> None:
        """Give one game the random state that a new simulator of one game would draw from this generator."""
        self.games["random"][row], self.clocks["random"][row] = rng.integers(2**64, size=2, dtype=np.uint64)

    def keep(self, wanted: np.ndarray) -> None:
        """Drop the other games from the batch."""
        self.games, self.obstacles, self.clocks = self.games[wanted], self.obstacles[wanted], self.clocks[wanted]
        self.observations, self.scores = self.observations[wanted], self.scores[wanted]

    @property
    def crashed(self) -> np.ndarray:
        return self.games["crashed"].copy()


@lean_jit
def advance(state: State, conditions: Conditions, actions: np.ndarray, restart: np.ndarray, scores: np.ndarray) -> None:
    """Step or restart each game, and write its score."""
    games, obstacles, clocks = state
    for index in range(len(games)):
        game, clock = games[index], clocks[index]
        if restart[index]:
            timing.start(game, clock, conditions)
        elif not game.crashed:
            timing.step(game, obstacles[index], clock, actions[index])
        scores[index] = rules.score(game)


@lean_jit
def _observe(state: State, actions: np.ndarray, first: np.ndarray, before: np.ndarray, after: np.ndarray) -> None:
    """Write each game's next observation into `after`: the last three frames of `before`, and a new one."""
    games, obstacles, clocks = state
    for index in range(len(games)):
        newest = after[index, HISTORY - 1]
        _draw(newest, games[index], obstacles[index], clocks[index], NOTHING if first[index] else actions[index])
        for age in range(HISTORY - 1):
            _copy(newest if first[index] else before[index, age + 1], after[index, age])


@lean_jit
def _copy(source: np.ndarray, target: np.ndarray) -> None:
    # Numba's slice assignment is many times slower than this loop.
    for index in range(source.size):
        target.flat[index] = source.flat[index]


@lean_jit
def _draw(frame: np.ndarray, game: Record, obstacles: np.ndarray, clock: Record, held: int) -> None:
    """Draw one game's frame directly, without a picture."""
    for index in range(frame.size):
        frame.flat[index] = 0
    left, top = LEFT - clock.shift_x, TOP - clock.shift_y
    for index in range(game.obstacle_count):
        obstacle = obstacles[index]
        _stamp(frame, obstacle_figure(obstacle), obstacle.x - left, obstacle.y - top)
    _stamp(frame, dino_figure(game), game.x - left, game.y - top)
    for row in range(ROWS):
        frame[row, COLUMNS] = KEY_COLUMNS[held, row]


@lean_jit
def _stamp(frame: np.ndarray, figure: int, x: int, y: int) -> None:
    """Add a figure's ink to a frame. x and y are in pixels."""
    stamp = STAMPS[figure, y % CELL, x % CELL]
    top, left = y // CELL, x // CELL
    first, end = max(left, 0), min(left + STAMP_COLUMNS[figure], COLUMNS)
    for row in range(max(top, 0), min(top + stamp.shape[0], ROWS)):
        cells, inks = frame[unsigned(row)], stamp[unsigned(row - top)]
        for column in range(first, end):
            cells[unsigned(column)] = min(cells[unsigned(column)] + inks[unsigned(column - left)], 255)
