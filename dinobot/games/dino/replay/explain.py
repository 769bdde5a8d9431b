"""Why the network did what it did, worked out from the recorded observations."""

from typing import NamedTuple

import numpy as np
import torch

from dinobot.games.dino.policies import values_of
from dinobot.games.dino.replay.view import View
from dinobot.games.game import Game
from dinobot.games.tasks import MissingCode
from dinobot.recording.file import PART_STEPS, Recording, kind_of_values, parts_of
from dinobot.rl.model import Model
from dinobot.runtime.errors import DinobotError, warn


class Explained(NamedTuple):
    """A part of a recording, with its explanations. Each field has a row for each step."""

    steps: np.ndarray
    images: np.ndarray  # of the observations; see `View`
    pictures: np.ndarray
    numbers: np.ndarray  # for each action, as recorded: its chance of crashing, or its value
    heat: np.ndarray  # 0 to 255 for each cell of an image
    other_actions: np.ndarray | None
    other_numbers: np.ndarray | None  # only where they are of the same kind


class Comparison(NamedTuple):
    differing_steps: list[int]
    largest_value_difference: float | None


def recorded_view(recording: Recording, other: Model | None = None) -> View:
    """Return the view of a recording's observations, after checking that the other model expects the same ones."""
    shape = recording.part(0, pictures=False).observations.shape[1:]
    # A header from before 0.6.0 does not name the observation, and there were two.
    name = str(recording.header.get("observation", "grey-84x84" if shape[-1] == 84 else "ink-16x89"))
    if other and (other.task.observation, other.task.shape) != (name, shape):
        raise DinobotError(
            f"{other.file or 'That model'} plays from the observation {other.task.observation}. "
            f"For this recording, pass a model that expects {name}, of shape {shape}."
        )
    return View.of(name, shape)


class Explainer:
    """Explains a recording's steps with its own model, and compares them with another model's choices.

    A function has no model, and a model with a user's parts needs their code. Without one, all but the heat is shown.
    """

    def __init__(self, game: Game, recording: Recording, other: Model | None = None) -> None:
        self.recording, self.other, self.model = recording, other, None
        self.view, self.values = recorded_view(recording, other), kind_of_values(recording.header)
        self._are_alike = values_of(other) == self.values
        try:
            if self.values != "none":
                self.model = game.model_from_bytes(recording.model, f"The model in {recording.path}")
        except MissingCode as error:
            warn(f"{error} Without it, all is shown but which pixels mattered.")

    def part(self, number: int) -> Explained:
        """Return one part of the recording, explained."""
        steps, observations, pictures = self.recording.part(number)
        assert pictures is not None
        actions, values = self.other.decide(observations) if self.other else (None, None)
        other_numbers = self._numbers(values) if values is not None and self._are_alike else None
        images = self.view.images(observations)
        heat = importance(self.model, observations, steps["action"]) if self.model else np.zeros_like(images[:, 0])
        return Explained(steps, images, pictures, self._numbers(steps["values"]), heat, actions, other_numbers)

    def compare(self, wanted: range) -> Comparison:
        """Return where the other model would have acted otherwise, given the same observations."""
        assert self.other
        differing, largest = [], 0.0
        for number in parts_of(wanted):
            steps, observations, _ = self.recording.part(number, pictures=False)
            actions, values = self.other.decide(observations)
            indices = number * PART_STEPS + np.arange(len(steps))
            inside = (wanted.start <= indices) & (indices < wanted.stop)
            differing += indices[inside & steps["acted"] & (actions != steps["action"])].tolist()
            largest = max(largest, float(np.abs(values - steps["values"])[inside].max()))
        return Comparison(differing, largest if self._are_alike else None)

    def _numbers(self, values: np.ndarray) -> np.ndarray:
        """Return what is shown of Q-values. Under the game's own reward, that is the discounted chance of crashing."""
        return np.clip(-values, 0, 1) if self.values == "chances" else values


def importance(model: Model, observations: np.ndarray, actions: np.ndarray) -> np.ndarray:
    """Return a saliency map, gradient times input, summed over the frames.

    The gradient is that of the action's output above the mean. Just before a crash all actions are equally bad, so the
    output itself is added, in proportion to the chance of crashing. That shows what the network fears.
    """
    inputs = torch.tensor(observations, dtype=torch.float32, requires_grad=True)
    outputs = model.network(inputs)
    chosen = outputs[np.arange(len(actions)), actions.astype(np.int64)]
    risks = -model.to_values(chosen.detach()).clamp(-1, 0) * (values_of(model) == "chances")
    explained = chosen - outputs.mean(1) + risks * chosen
    (gradient,) = torch.autograd.grad(explained.sum(), inputs, allow_unused=True, materialize_grads=True)
    view = View.of(model.task.observation, model.task.shape)
    heat = view.cells((gradient * inputs.detach()).abs()).sum(1).nan_to_num().numpy()
    # The floor keeps a step in which nothing mattered dark. Values move far less than logits do.
    floor = (0.002 if model.loss == "huber" else 0.25) * (1.01 - risks.numpy())[:, None, None]
    return (255 * heat / np.maximum(heat.max(axis=(1, 2), keepdims=True), floor)).astype(np.uint8)
