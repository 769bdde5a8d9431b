"""Showing any kind of observation as small grey images."""

import math
from typing import Any, NamedTuple

import numpy as np

from dinobot.games.dino.sim.observation import COLUMNS, HISTORY
from dinobot.games.dino.sim.preprocessing import INK, PREPROCESSORS, Area


class View(NamedTuple):
    """How an observation is shown: as `history` images, the oldest first, of `rows` x `columns`."""

    history: int
    rows: int
    columns: int
    area: Area | None  # of the picture, which an image shows. It is not known for a user's own observation
    is_whole: bool = False  # the observation is the picture itself

    @classmethod
    def of(cls, name: str, shape: tuple[int, ...]) -> View:
        """Return the view for the observation with this name and shape."""
        known = PREPROCESSORS.get(name)
        if known and known.area and not known.stacked:
            return cls(1, shape[0], shape[1], known.area, is_whole=True)
        history = 1 if known and not known.stacked else HISTORY
        frame = [size for size in shape[history > 1 :] if size > 1] or [1]
        columns = COLUMNS if known == INK else frame[-1]
        return cls(history, math.prod(frame[:-1]), columns, known.area if known else None)

    @property
    def aspect(self) -> float:
        """The width of an image over its height, as it is drawn."""
        return self.area.width / self.area.height if self.area else min(max(self.columns / self.rows, 1), 10)

    def cells(self, observations: Any) -> Any:
        """Return a batch in the images' shape: observations x history x rows x columns."""
        if self.is_whole:
            return observations[:, None, :, :, 0]
        return observations.reshape(len(observations), self.history, self.rows, -1)[..., : self.columns]

    def images(self, observations: np.ndarray) -> np.ndarray:
        """Return those cells as bytes, with ink high. Floats are shown by their size, beside the batch's largest."""
        cells = self.cells(observations)
        if cells.dtype != np.uint8:
            return (255 * np.abs(cells) / max(np.abs(cells).max(), 1e-30)).astype(np.uint8)
        return np.abs(cells.astype(np.int16) - cells[:, :, :1, :1]).astype(np.uint8) if self.is_whole else cells
