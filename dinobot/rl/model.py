"""A model: a network, what its outputs mean, how it picks an action, and its file."""

import copy
import dataclasses
import warnings
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode

from dinobot.rl import tensorfile
from dinobot.rl.networks import QNetwork
from dinobot.rl.settings import Settings
from dinobot.rl.task import DEFAULT, Task
from dinobot.runtime.errors import DinobotError

MAX_BYTES = 256 * 2**20
REMEDY = "Pass a model file or a run folder made by `dinobot train`."


@dataclass
class Model:
    """A Q-network for a task, and the settings that are needed to read its outputs."""

    task: Task
    network: QNetwork
    width: int
    loss: str
    margin: float
    origin: dict[str, Any] = field(default_factory=dict)  # how it was trained
    file: Path | None = None  # where it was loaded from

    @classmethod
    def untrained(cls, task: Task, settings: Settings, seed: int) -> Model:
        """Return a model with random weights."""
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(seed)
            network = _new_network(task, settings)
        return cls(task, network, settings.width, settings.loss, settings.margin)

    @property
    def built_with(self) -> dict[str, Any]:
        """The settings that a run must take over to go on from these weights."""
        task = self.task
        names = {"observation": task.observation, "network": DEFAULT if task.usual_network else task.network}
        names |= {"reward": task.reward} if "reward" in task.own else {}
        return names | {"width": self.width, "dueling": self.network.dueling, "loss": self.loss}

    @property
    def bounds(self) -> tuple[float, float]:
        """The range of values, which a model with the cross-entropy loss always has."""
        assert self.task.value_range
        return self.task.value_range

    def copy(self) -> Model:
        return dataclasses.replace(self, network=copy.deepcopy(self.network))

    def to_values(self, outputs: Tensor) -> Tensor:
        """Return the Q-values for these outputs.

        Under cross-entropy an output is the logit of a value's place in the task's range of values.
        """
        if self.loss == "huber":
            scale = self.network.value_scale
            return outputs if scale is None else outputs * scale.to(outputs.device)
        low, high = self.bounds
        # Measured from the top, where a risk of one in a million must not be rounded away.
        return high - (high - low) * torch.sigmoid(-outputs)

    def decide(self, observations: np.ndarray, legal: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
        """Return the greedy actions for a batch of observations, and the Q-values of all actions (batch x actions)."""
        observations = np.asarray(observations, self.task.dtype if self.task.dtype != "uint8" else None)
        if observations.shape[1:] != self.task.shape or not observations.ndim:
            raise DinobotError(
                f"This model takes a batch of {self.task.shape} arrays, not an array of {observations.shape}. "
                f'Make the environment with observation="{self.task.observation}", and pass observation[None].'
            )
        with torch.inference_mode():
            outputs = self.network(torch.from_numpy(observations).to(self.network.device)).float().cpu()
            values = self.to_values(outputs).numpy()
        preference = outputs.numpy().copy()
        preference[:, 0] += self.margin
        if legal is not None:
            preference[np.logical_not(legal)] = -np.inf  # Gymnasium's masks are int8
        return preference.argmax(1), values

    def act(self, observations: np.ndarray, legal: np.ndarray | None = None) -> np.ndarray:
        """Return the greedy actions alone."""
        return self.decide(observations, legal)[0]

    def to_bytes(self) -> bytes:
        """Return the content of the model's file."""
        header = {
            "task": self.task.describe(),
            "width": self.width,
            "dueling": self.network.dueling,
            "loss": self.loss,
            "margin": self.margin,
            "origin": self.origin,
        }
        return tensorfile.pack("model", weights_of(self.network), header)

    @classmethod
    def from_parts(cls, task: Task, arrays: tensorfile.Arrays, header: dict[str, Any]) -> Model:
        """Return the model that an unpacked file describes."""
        weights = tensors_under(arrays, "")
        if part := task.own.get("network"):
            with torch.random.fork_rng(devices=[]):
                network = QNetwork(task, header["width"], header["dueling"])
            try:
                network.load_state_dict(weights)
            except RuntimeError:
                raise part.fault("makes other layers than the model has. Give the code that trained it.") from None
        else:
            with torch.device("meta"), _NoFirstWeights():  # nothing is allocated on the header's word
                network = QNetwork(task, header["width"], header["dueling"])
            network.load_state_dict({name: each.float() for name, each in weights.items()}, assign=True)
        if header["loss"] != "huber" and not task.value_range:
            raise ValueError("Logits mean nothing without a range of values.")
        return cls(task, network, header["width"], header["loss"], float(header["margin"]), header["origin"])


class _NoFirstWeights(TorchFunctionMode):
    """Skips drawing the first weights of layers. Even on the meta device, that loads libraries which take a second."""

    def __torch_function__(self, function: Any, _: Any, arguments: Any = (), options: Any = None) -> Any:
        is_drawing = getattr(function, "__module__", "") == "torch.nn.init"
        return None if is_drawing else function(*arguments, **options or {})


def _new_network(task: Task, settings: Settings) -> QNetwork:
    """Return a network with random weights, after checking that it can take the task's observations."""
    try:
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # about layers of no size
            network = QNetwork(task, settings.width, settings.dueling)
        if task.dtype == "uint8":
            with torch.no_grad():
                network(torch.zeros(1, *task.shape, dtype=torch.uint8))
    except (ValueError, RuntimeError) as error:
        if "memory" in str(error):
            raise
        raise task.misfit(task.network) from error
    return network


def read_model(path: Path) -> bytes:
    """Return the content of a model file, after checking that it is there and of a plausible size."""
    if not path.is_file():
        raise DinobotError(f"There is no model at {path}. {REMEDY}")
    if path.stat().st_size > MAX_BYTES:
        raise DinobotError(f"{path} is over {MAX_BYTES >> 20} MB, too large to be a dinobot model. {REMEDY}")
    return path.read_bytes()


def weights_of(network: QNetwork) -> tensorfile.Arrays:
    """Return a network's weights as NumPy arrays, by name."""
    return {name: tensor.cpu().numpy() for name, tensor in network.state_dict().items()}


def tensors_under(arrays: tensorfile.Arrays, prefix: str) -> dict[str, Tensor]:
    """Return the arrays whose names start with this prefix, as tensors, by the rest of their names."""
    return {name.removeprefix(prefix): torch.tensor(arrays[name]) for name in arrays if name.startswith(prefix)}
