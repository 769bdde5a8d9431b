"""The DQN trainer: an actor and a learner side by side, joined by the replay buffer."""

import math
from collections import deque
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import torch

from dinobot.rl.actor import Actor, Experience
from dinobot.rl.dqn import DQN
from dinobot.rl.model import Model
from dinobot.rl.replay import Augmentation, ReplayBuffer, Round
from dinobot.rl.scales import Scales
from dinobot.rl.settings import FIRST_N_STEP, SMALL_PER_BATCH, Settings
from dinobot.rl.tensorfile import Arrays
from dinobot.runtime.errors import DinobotError


def find_device(name: str | torch.device) -> torch.device:
    """Return the torch device with this name, or refuse one that is not there."""
    try:
        device = torch.device(str(name).lower())
    except RuntimeError:
        device = torch.device("meta")
    counts = {"cpu": lambda: 1, "cuda": torch.cuda.device_count, "mps": torch.mps.device_count}
    if device.type not in counts:
        raise DinobotError(f"There is no device {name!r}. Give cpu, cuda, cuda:N or mps.")
    if (device.index or 0) >= counts[device.type]():
        raise DinobotError(f"This torch finds no {name} device. Leave out --device to train on the CPU.")
    return device


class DQNTrainer:
    """Trains a DQN. In each round the actor steps every game while the learner updates, so two cores have work.

    They meet only between rounds. So a seed and a number of steps give the same model with one thread or two.
    """

    def __init__(
        self,
        model: Model,
        actor: Actor | None,
        settings: Settings,
        seed: int,
        device: str | torch.device = "cpu",
        threads: int = 1,
        augment: Augmentation | None = None,
    ) -> None:
        self.settings, self.seed, self._actor, self._augment = settings, seed, actor, augment
        self.learner = DQN(model, settings, find_device(device))
        self.replay = ReplayBuffer(model.task, settings.buffer, settings.games, settings.n_step, settings.priority)
        self.steps = 0
        self.scores: deque[float] = deque(maxlen=200)
        self.unfinished = 0.0  # the total score of the games under way
        self._losses: deque[float] = deque(maxlen=200)
        self._scales = Scales(self.learner.online.network, settings.games, is_trained=bool(model.origin))
        self._snapshot = self.learner.online.copy()
        self._snapshot.network.eval()
        # A value that is too high is corrected only while its action is taken, so it stays near the actor's margin.
        self._snapshot.margin *= settings.margin_share
        # torch's MPS backend may be used by only one thread.
        self._pool = ThreadPoolExecutor(1) if threads > 1 and self.learner.device.type != "mps" else None

    @property
    def updates_per_round(self) -> int:
        return self.settings.updates

    def start(self) -> None:
        """Start the games and play the first round. A resumed run gets new ones."""
        assert self._actor
        self._prepare()
        self._snapshot_weights = self._snapshot.network.floats()
        self._share_weights()
        self._rounds = self._actor(self._snapshot, self.settings, int(self._rng.integers(2**63)))
        self._store(next(self._rounds))

    def advance(self, progress: float) -> None:
        """Play and learn for one round. `progress` is the share of the budget that is spent."""
        if every := self.settings.n_step_every:  # a young policy's later steps say little about the earlier ones
            self.replay.horizon = min(FIRST_N_STEP + self.learner.updates // every, self.settings.n_step)
        playing = self._pool.submit(next, self._rounds) if self._pool else None
        is_due = self.steps // self.settings.games % self.settings.update_every == 0
        if is_due and len(self.replay) and self.replay.gathered >= self.settings.warmup:
            self._learn(progress)
        self._store(playing.result() if playing else next(self._rounds))
        self._share_weights()

    def close(self) -> None:
        if self._pool:
            self._pool.shutdown()
        if hasattr(self, "_rounds"):
            self._rounds.close()

    def model(self) -> Model:
        """Return the model that would be saved now: the averaged network."""
        return self.learner.average

    def metrics(self) -> dict[str, Any]:
        """Return the learner's figures for a check."""
        return {
            "updates": self.learner.updates,
            "loss": float(np.mean(self._losses)) if self._losses else None,
            "training_score": float(np.mean(self.scores)) if self.scores else None,
        }

    def get_state(self) -> Arrays:
        own = {"steps": np.array(self.steps), "scores": np.array(self.scores, np.float64)}
        return self.learner.get_state() | self._scales.get_state() | own

    def set_state(self, state: Arrays) -> None:
        self.learner.set_state(state)
        self._scales.set_state(state)
        self.steps = int(state["steps"])
        self.scores.extend(float(score) for score in state.get("scores", ()))

    def _prepare(self) -> None:
        """Do what comes before a sitting's first round."""
        self._rng = np.random.default_rng([self.seed, self.steps, *b"train"])

    def _learn(self, progress: float) -> None:
        """Take one round's gradient steps."""
        warm = min((self.learner.updates + 1) / 100, 1)
        # A young network gains more from many rough steps, and an old one from a few exact ones.
        parts = SMALL_PER_BATCH if self.learner.updates < self.settings.small_updates else 1
        for _ in range(self.updates_per_round * parts):
            batch = self.replay.sample(math.ceil(self.settings.batch / parts), self._rng)
            if self._augment:
                batch = self._augment(batch, self._rng)
            loss, errors = self.learner.update(batch, self.settings.learning_rate * warm * (1 - progress))
            if not np.isfinite(loss):
                raise self._divergence()
            self.replay.update(batch.slots, errors / self._scales.of_values)
            self._losses.append(loss)

    def _divergence(self) -> DinobotError:
        """Return the error for a loss that is not finite."""
        if part := self.learner.online.task.own.get("network"):
            return part.fault("gave NaN or infinity in training. Check its arithmetic, or lower the learning_rate.")
        return DinobotError("Training diverged. Start a new run with a lower learning_rate.")

    def _remember(self, new: Round) -> None:
        """Put a round into the replay buffer, and let the network's scales follow it."""
        self._scales.add(new, self.settings.discount)
        if not self.learner.updates:
            self.learner.share_statistics()
        self.replay.add(new._replace(errors=new.errors / self._scales.of_values))

    def _recall(self, rounds: Iterable[Round]) -> None:
        """Put rounds from elsewhere into the replay buffer."""
        for each in rounds:
            self._remember(each)

    def _store(self, played: Experience) -> None:
        self._remember(played.round)
        self.scores.extend(played.scores.tolist())
        self.unfinished = float(played.unfinished)
        self.steps += self.settings.games

    def _acting_weights(self) -> list[torch.Tensor]:
        return self.learner.weights["online"]

    @torch.no_grad()
    def _share_weights(self) -> None:
        """Copy the newest weights into the actor's snapshot."""
        torch._foreach_copy_(self._snapshot_weights, self._acting_weights())
