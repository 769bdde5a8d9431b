"""`dinobot/ChromeDino-v0`"""

from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from dinobot.games.dino.chrome.browser import Launch
from dinobot.games.dino.chrome.env import ChromeDino
from dinobot.games.dino.gym_env import METADATA, named_preprocessor
from dinobot.games.dino.sim.env import Info, Outcome
from dinobot.games.dino.sim.preprocessing import in_channels


class ChromeDinoEnv(ChromeDino):
    """Chrome's own game, in real time: it goes on while you think, and a step returns at the next 50 ms mark.

    Actions, reward and time limit are those of `dinobot/Dino-v0`, and so are the observations, except for `state`.
    The browser starts at the first `reset`, and ends at `close`. A seed changes nothing.
    """

    metadata: ClassVar = METADATA  # type: ignore[misc]

    def __init__(
        self,
        observation: str = "pixels",
        headless: bool = False,
        browser: str | Path | None = None,
        render_mode: str | None = None,
    ) -> None:
        preprocessor, self.render_mode = named_preprocessor(observation, render_mode), render_mode
        super().__init__(Launch(Path(browser) if browser else None, headless), preprocessor=preprocessor)

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[np.ndarray, Info]:
        return self._handed_over(*super().reset(seed=seed))

    def advance(self) -> Outcome:
        frames, reward, crashed, cut_off, info = super().advance()
        observation, info = self._handed_over(frames, info)
        return observation, reward, crashed, cut_off, info

    def render(self) -> Any:
        return in_channels(self._picture) if self.render_mode else None

    def _handed_over(self, frames: np.ndarray, info: Info) -> tuple[np.ndarray, Info]:
        self._picture = info["picture"]
        return frames.copy(), {key: value for key, value in info.items() if key != "picture"}
