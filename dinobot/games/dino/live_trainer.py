"""Training on a game in real time, where the only games to judge a model by are those of the training itself."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import torch

from dinobot.experiment.rates import Rate, per_event
from dinobot.rl.actor import Actor
from dinobot.rl.model import Model
from dinobot.rl.settings import Settings
from dinobot.rl.tensorfile import Arrays
from dinobot.rl.trainer import DQNTrainer

CHECK_GAMES = 20


class LiveTrainer(DQNTrainer):
    """A trainer whose games are played by the model that it would save, so that their scores are that model's.

    That is the averaged network. But a starting model plays unchanged up to the first check, to get a score of its own.
    """

    def __init__(
        self, model: Model, actor: Actor, settings: Settings, seed: int, device: str, start: Model | None
    ) -> None:
        super().__init__(model, actor, settings, seed, device, threads=1)
        self._start = start

    def model(self) -> Model:
        return self._start or self.learner.average

    def recent_scores(self, _: Model) -> Iterator[Rate]:
        """Yield the points per crash of the last games, including the points of the one under way."""
        scores = list(self.scores)[-CHECK_GAMES:]
        yield per_event(sum(scores) + self.unfinished, len(scores))

    def after_check(self, *_: object) -> dict[str, Any]:
        """Let the averaged network take over, once the starting model has had its turn."""
        if self._start and self.steps >= self.settings.check_steps:
            self._start = None
            self.scores.clear()
        return {}

    def get_state(self) -> Arrays:
        return super().get_state() | {"start_plays": np.array(self._start is not None)}

    def set_state(self, state: Arrays) -> None:
        super().set_state(state)
        if not state.get("start_plays", False):
            self._start = None

    def _acting_weights(self) -> list[torch.Tensor]:
        return self._start.network.floats() if self._start else self.learner.weights["average"]
