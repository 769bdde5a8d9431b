"""Why the network did what it did, worked out from the recorded observations."""

from typing import NamedTuple

import numpy as np
import torch

from dinobot.games.dino.networks import TASKS
from dinobot.games.dino.sim.preprocessing import PREPROCESSORS
from dinobot.recording.file import PART_STEPS, Recording, parts_of
from dinobot.rl.model import Model
from dinobot.runtime.errors import DinobotError


class Explained(NamedTuple):
    """A part of a recording, with its explanations. Each field has a row for each step."""

    steps: np.ndarray
    observations: np.ndarray
    pictures: np.ndarray
    risks: np.ndarray  # each action's chance of crashing, as recorded
    heat: np.ndarray  # 0 to 255 for each cell of the observation
    other_actions: np.ndarray | None
    other_risks: np.ndarray | None


class Comparison(NamedTuple):
    differing_steps: list[int]
    largest_value_difference: float


def recorded_model(recording: Recording, other: Model | None = None) -> Model:
    """Return the model in a recording, after checking that the other model expects the same observation."""
    own = Model.from_bytes(recording.model, f"The model in {recording.path}", TASKS)
    if other and other.task != own.task:
        raise DinobotError(
            f"{other.file or 'That model'} plays from the observation {other.task.observation}. "
            f"For this recording, pass a model that expects {own.task.observation}."
        )
    return own


class Explainer:
    """Explains a recording's steps with its own model, and compares them with another model's choices."""

    def __init__(self, recording: Recording, other: Model | None = None) -> None:
        self.recording, self.model, self.other = recording, recorded_model(recording, other), other
        self.preprocessor = PREPROCESSORS[self.model.task.observation]

    def part(self, number: int) -> Explained:
        """Return one part of the recording, explained."""
        steps, observations, pictures = self.recording.part(number)
        assert pictures is not None
        actions, values = self.other.decide(observations) if self.other else (None, None)
        risks, other_risks = _to_risks(steps["values"]), None if values is None else _to_risks(values)
        heat = importance(self.model, observations, steps["action"])
        return Explained(steps, observations, pictures, risks, heat, actions, other_risks)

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
        return Comparison(differing, largest)


def _to_risks(values: np.ndarray) -> np.ndarray:
    """Return the discounted chances of crashing, which are minus the Q-values."""
    return np.clip(-values, 0, 1)


def importance(model: Model, observations: np.ndarray, actions: np.ndarray) -> np.ndarray:
    """Return a saliency map, gradient times input, of the action's output above the mean, summed over the frames."""
    inputs = torch.tensor(observations, dtype=torch.float32, requires_grad=True)
    outputs = model.network(inputs)
    lead = outputs[np.arange(len(actions)), actions.astype(np.int64)] - outputs.mean(1)
    (gradient,) = torch.autograd.grad(lead.sum(), inputs)
    heat = (gradient * inputs.detach()).abs().sum(1)[..., : PREPROCESSORS[model.task.observation].columns].numpy()
    # The floor keeps a step in which nothing mattered dark. Values move far less than logits do.
    floor = 0.002 if model.loss == "huber" else 0.25
    return (255 * heat / np.maximum(heat.max(axis=(1, 2), keepdims=True), floor)).astype(np.uint8)
