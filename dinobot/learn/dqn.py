"""Learning: the DQN update."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from dinobot.learn.model import Model, weights_of
from dinobot.learn.replay import Batch
from dinobot.learn.settings import Settings
from dinobot.learn.tensorfile import Arrays


class DQN:
    """The learning network, the target network that trails it, and its running average, which is the result."""

    def __init__(self, model: Model, settings: Settings, device: torch.device) -> None:
        self.settings, self.device = settings, device
        self.online, self.target, self.average = (model.copy() for _ in range(3))
        self.online.network.hasty = self.target.network.hasty = True
        self._networks = {"online": self.online.network, "target": self.target.network, "average": self.average.network}
        for network in self._networks.values():
            network.to(device)
        self.weights: list[Tensor] = list(self.online.network.parameters())
        self._target_weights: list[Tensor] = list(self.target.network.parameters())
        self._average_weights: list[Tensor] = list(self.average.network.parameters())
        self.optimiser = torch.optim.AdamW(
            self.weights, betas=(0.9, 0.99), weight_decay=settings.weight_decay, fused=True
        )
        self.updates = 0

    def update(self, batch: Batch, learning_rate: float) -> tuple[float, np.ndarray]:
        """Take one gradient step. Return the loss and each transition's error."""
        targets = self._targets(batch)
        outputs = self.online.network(self._tensor(batch.observations))
        outputs = outputs.gather(1, self._tensor(batch.actions)[:, None])[:, 0]
        if self.settings.loss == "huber":
            losses = functional.huber_loss(outputs, targets, reduction="none")
        else:
            low, high = self.online.task.value_range
            shortfall = ((high - targets) / (high - low)).clamp(0, 1)
            losses = functional.binary_cross_entropy_with_logits(-outputs, shortfall, reduction="none")
        loss = (losses * self._tensor((batch.shares**-self.settings.correction).astype(np.float32))).mean()

        self.optimiser.zero_grad()
        loss.backward()
        self.optimiser.param_groups[0]["lr"] = learning_rate
        self.optimiser.step()
        self.updates += 1
        with torch.no_grad():
            torch._foreach_lerp_(self._target_weights, self.weights, self.settings.target_rate)
            # A young average forgets quickly, so that it owes nothing to the random start.
            torch._foreach_lerp_(
                self._average_weights, self.weights, max(self.settings.average_rate, 9 / (8 + self.updates))
            )
            return loss.item(), (targets - self.online.to_values(outputs)).cpu().numpy()

    @torch.no_grad()
    def _targets(self, batch: Batch) -> Tensor:
        observations = self._tensor(batch.next_observations)
        outputs = self.target.network(observations)
        judged = self.online.network(observations) if self.settings.double else outputs
        best = judged.masked_fill(~self._tensor(batch.next_legal), -torch.inf).argmax(1, keepdim=True)
        values = self.target.to_values(outputs.gather(1, best)[:, 0])
        return self._tensor(batch.rewards) + self._tensor(batch.discounts) * values

    def _tensor(self, array: np.ndarray) -> Tensor:
        return torch.from_numpy(array).to(self.device)

    def get_state(self) -> Arrays:
        state = {"updates": np.array(self.updates)}
        for role, network in self._networks.items():
            state |= {f"{role}/{name}": array for name, array in weights_of(network).items()}
        for index, moments in self.optimiser.state_dict()["state"].items():
            state |= {f"adam/{index}/{name}": tensor.cpu().numpy() for name, tensor in moments.items()}
        return state

    def set_state(self, state: Arrays) -> None:
        def under(prefix: str) -> dict[str, Tensor]:
            return {key.removeprefix(prefix): torch.tensor(state[key]) for key in state if key.startswith(prefix)}

        self.updates = int(state["updates"])
        for role, network in self._networks.items():
            network.load_state_dict(under(f"{role}/"))
        moments = {index: found for index in range(len(self.weights)) if (found := under(f"adam/{index}/"))}
        self.optimiser.load_state_dict(self.optimiser.state_dict() | {"state": moments})
