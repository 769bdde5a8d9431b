"""The learner: the DQN update."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from dinobot.rl.model import Model, tensors_under, weights_of
from dinobot.rl.networks import QNetwork
from dinobot.rl.precision import muon
from dinobot.rl.replay import Batch
from dinobot.rl.settings import Settings
from dinobot.rl.tensorfile import Arrays

SEARCH_WEIGHT = 0.5  # of each searched value in the loss, beside the transition's own target
RANKING_SCALE = 2.0  # of the softmax by which actions are ranked


def _optimisers(network: QNetwork, settings: Settings) -> dict[str, torch.optim.Optimizer]:
    """Return AdamW for all the weights, or Muon for the body's matrices and AdamW for the rest."""
    matrices = [weight for weight in network.body.parameters() if weight.ndim == 2 and weight.requires_grad]
    matrices *= settings.optimiser == "muon"
    rest = [weight for weight in network.parameters() if not any(weight is matrix for matrix in matrices)]
    decay = settings.weight_decay
    adam = {"adam": torch.optim.AdamW(rest, betas=(0.9, 0.99), weight_decay=decay, fused=True)} if rest else {}
    return adam | ({"muon": muon(matrices, decay)} if matrices else {})


class DQN:
    """Three copies of a network: the online one that learns, the target one that trails it, and its running average.

    The average is the model that training gives. Where a search values the next states, there is no target network.
    """

    def __init__(self, model: Model, settings: Settings, device: torch.device) -> None:
        self.settings, self.device, self.updates = settings, device, 0
        self.online, self.average = model.copy(), model.copy()
        self.online.network.mixed_precision = True
        self.target = self.online.copy() if settings.search_ranking is None else None
        roles = {"online": self.online, "target": self.target, "average": self.average}
        self._networks = {role: each.network.to(device) for role, each in roles.items() if each}
        self.weights = {role: network.floats() for role, network in self._networks.items()}
        self.online.network.train()
        self.optimisers = _optimisers(self.online.network, settings)

    def update(self, batch: Batch, learning_rate: float) -> tuple[float, np.ndarray]:
        """Take one gradient step. Return the loss, and each transition's TD error."""
        # The n-step target: G = r_0 + γ r_1 + … + γ^n V(s_n). The buffer has summed the rewards.
        targets = self._tensor(batch.rewards) + self._tensor(batch.discounts) * self._next_values(batch)
        all_outputs = self.online.network(self._tensor(batch.observations), self._wanted(batch))  # batch x actions
        outputs = all_outputs.gather(1, self._tensor(batch.actions)[:, None])[:, 0]
        losses = self._losses(outputs, targets)
        if batch.searched is not None:  # each action that the search tried has a target too
            searched = self._tensor(batch.searched)
            each = self._losses(all_outputs, searched.nan_to_num()) * searched.isfinite()
            losses = losses + SEARCH_WEIGHT * each.sum(1)
            if ranking := self.settings.search_ranking:
                losses = losses + ranking * self._ranking_loss(all_outputs, searched)
        if batch.demonstrated is not None:
            # As in DQfD, a demonstrated action should outrank the others: -log softmax(outputs)[action].
            imitation = functional.cross_entropy(all_outputs, self._tensor(batch.actions), reduction="none")
            imitation = self.settings.imitation_weight * imitation * self._tensor(batch.demonstrated)
            losses = losses + imitation
        # The importance weights of prioritised replay: w_i = (N P(i))^-β.
        loss = (losses * self._tensor((batch.probability_ratios**-self.settings.correction).astype(np.float32))).mean()

        loss.backward()
        for optimiser in self.optimisers.values():
            optimiser.param_groups[0]["lr"] = learning_rate
            optimiser.step()
            optimiser.zero_grad()
        self.updates += 1
        with torch.no_grad():
            # Polyak averaging: θ' ← θ' + τ (θ - θ').
            if self.target and self.updates % self.settings.target_every == 0:
                torch._foreach_lerp_(self.weights["target"], self.weights["online"], self.settings.target_rate)
            # A young average forgets quickly, so that it owes nothing to the random start.
            rate = max(self.settings.average_rate, 9 / (8 + self.updates))
            torch._foreach_lerp_(self.weights["average"], self.weights["online"], rate)
            errors = targets - self.online.to_values(outputs)
            if batch.demonstrated is not None:  # what is not yet imitated is replayed more often too
                errors = errors.abs() + imitation
            return loss.item(), errors.cpu().numpy()

    def share_statistics(self) -> None:
        """Give every network the online one's statistics. Before the first update they have nothing to trail."""
        for network in self._networks.values():
            for theirs, ours in zip(network.buffers(), self.online.network.buffers(), strict=True):
                theirs.copy_(ours)

    def _wanted(self, batch: Batch) -> Tensor | None:
        """Return the mask of the actions that have a target, for a network that can leave the others out."""
        if not self.online.network.values_each_action:
            return None
        taken = np.arange(self.online.task.actions) == batch.actions[:, None]
        return self._tensor(taken if batch.searched is None else taken | np.isfinite(batch.searched))

    def _losses(self, outputs: Tensor, targets: Tensor) -> Tensor:
        """Return the loss of each output: Huber's, or the cross-entropy with the target's place in the value range."""
        if self.settings.loss == "huber":
            scale = self.online.network.value_scale
            return functional.huber_loss(outputs, targets if scale is None else targets / scale, reduction="none")
        low, high = self.online.bounds
        shortfall = ((high - targets) / (high - low)).clamp(0, 1)  # in Dino, the discounted chance of a crash
        return functional.binary_cross_entropy_with_logits(-outputs, shortfall, reduction="none")

    def _ranking_loss(self, outputs: Tensor, searched: Tensor) -> Tensor:
        """Return the KL divergence between softmaxes over the search's logits and over the network's.

        Near a certain win or loss, values differ too little to teach which action is best. Their logits do not.
        """
        low, high = self.online.bounds
        wanted = ((searched - low) / (high - low)).logit(5e-4)
        wanted, got = (torch.where(searched.isfinite(), RANKING_SCALE * each, -1e4) for each in (wanted, outputs))
        return functional.kl_div(got.log_softmax(1), wanted.log_softmax(1), reduction="none", log_target=True).sum(1)

    @torch.no_grad()
    def _next_values(self, batch: Batch) -> Tensor:
        """Return V(s_n) = Q_target(s_n, a), for the best legal action a. In Double DQN the online network picks a."""
        if batch.next_searched is not None:  # a search has seen further than a target network would
            return self._tensor(np.nan_to_num(np.fmax.reduce(batch.next_searched, axis=1)))
        assert self.target
        observations = self._tensor(batch.next_observations)
        outputs = self.target.network(observations)
        selecting = self.online.network(observations) if self.settings.double else outputs
        best = selecting.masked_fill(~self._tensor(batch.next_legal), -torch.inf).argmax(1, keepdim=True)
        return self.target.to_values(outputs.gather(1, best)[:, 0])

    def _tensor(self, array: np.ndarray) -> Tensor:
        return torch.from_numpy(array).to(self.device)

    def get_state(self) -> Arrays:
        state = {"updates": np.array(self.updates)}
        for role, network in self._networks.items():
            state |= {f"{role}/{name}": array for name, array in weights_of(network).items()}
        for kind, optimiser in self.optimisers.items():
            for index, moments in optimiser.state_dict()["state"].items():
                state |= {f"{kind}/{index}/{name}": tensor.cpu().numpy() for name, tensor in moments.items()}
        return state

    def set_state(self, state: Arrays) -> None:
        self.updates = int(state["updates"])
        for role, network in self._networks.items():
            network.load_state_dict(tensors_under(state, f"{role}/"))
        for kind, optimiser in self.optimisers.items():
            each = {index: tensors_under(state, f"{kind}/{index}/") for index in range(len(self.weights["online"]))}
            moments = {index: found for index, found in each.items() if found}
            # A user's network may have weights that no gradient reaches, and those have no moments.
            is_own = "network" in self.online.task.own
            if self.updates and len(moments) != len(optimiser.param_groups[0]["params"]) and not (is_own and moments):
                raise ValueError("The state is another optimiser's.")
            optimiser.load_state_dict(optimiser.state_dict() | {"state": moments})
