"""A user's own observation: a function from the picture's ink to a frame."""

from functools import lru_cache, partial

import numpy as np

from dinobot.games.dino.sim import scenery
from dinobot.games.dino.sim.observation import EDGE, HISTORY, Shades, ink_mask
from dinobot.games.dino.sim.preprocessing import PREPROCESSORS, Preprocessor
from dinobot.games.dino.sim.simulator import Simulator
from dinobot.games.dino.sim.timing import Conditions
from dinobot.rl.task import Task
from dinobot.runtime.parts import Part

SCORE = np.s_[:, :28, 400:]  # in a batch of pictures


def preprocessor_of(task: Task) -> Preprocessor:
    """Return the preprocessor that makes a task's observations."""
    return own_preprocessor(part) if (part := task.own.get("observation")) else PREPROCESSORS[task.observation]


@lru_cache(maxsize=64)
def own_preprocessor(part: Part) -> Preprocessor:
    """Return the preprocessor for a user's function. One picture tells the shape and the type of its frames."""
    game = Simulator(1, Conditions(head_start=True), np.random.default_rng(0))
    for _ in range(10):  # until an obstacle is in sight
        game.step(np.zeros(1, np.int64))
    frame = _as_frame(part, part(_without_margins(scenery.draw(game, scenery.INK_ALONE))[0]))
    from_ink = partial(_frames, part, frame.shape, frame.dtype)
    shape = (HISTORY, *frame.shape)
    return Preprocessor(part.name, shape, partial(_from_picture, from_ink), dtype=frame.dtype.name, from_ink=from_ink)


def _from_picture(from_ink: partial, picture: np.ndarray, shades: Shades, held: int) -> np.ndarray:
    return from_ink(ink_mask(picture, shades)[None])[0]


def _frames(part: Part, shape: tuple[int, ...], dtype: np.dtype, inks: np.ndarray) -> np.ndarray:
    """Return the user's frame for each of a batch of ink masks, after checking that all are of one kind."""
    frames = np.empty((len(inks), *shape), dtype)
    for index, ink in enumerate(_without_margins(inks)):
        frame = _as_frame(part, part(ink))
        if frame.shape != shape or (frame.dtype != dtype and dtype == np.uint8):
            raise part.fault(
                f"returned {frame.dtype} of shape {frame.shape}, and before that {dtype} of shape {shape}. "
                "Return the same shape and type for every picture."
            )
        frames[index] = frame
    return frames


def _as_frame(part: Part, answer: object) -> np.ndarray:
    """Return what the user's function gave as bytes, if it is bytes or booleans, and otherwise as finite floats."""
    try:
        frame = np.asarray(answer)
    except TypeError, ValueError, RuntimeError:
        frame = np.asarray(None)
    if frame.dtype.kind not in "biuf" or not frame.size:
        what = f"an empty array, of shape {frame.shape}" if not frame.size else type(answer).__name__
        raise part.fault(f"returned {what}. Return an array of numbers; the picture has 150 rows of 600.")
    frame = frame if frame.ndim else frame[None]
    if frame.dtype == np.uint8:
        return frame
    if frame.dtype == bool:
        return frame.view(np.uint8) * np.uint8(255)
    if not np.isfinite(frame := frame.astype(np.float32)).all():
        raise part.fault("returned NaN or infinity. Return finite numbers, for a picture without obstacles too.")
    return frame


def _without_margins(inks: np.ndarray) -> np.ndarray:
    """Blank what differs between Chrome and the simulator: the score, and the columns that the page may clip."""
    inks[SCORE] = inks[:, :, :EDGE] = inks[:, :, -EDGE:] = 0
    return inks
