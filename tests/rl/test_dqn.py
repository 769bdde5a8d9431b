"""The DQN update, against losses and targets that were worked out by hand."""

import numpy as np
import pytest
import torch

from dinobot.games.dino.networks import Strip
from dinobot.rl.dqn import DQN
from dinobot.rl.model import Model
from dinobot.rl.replay import Batch
from dinobot.rl.settings import Settings
from dinobot.rl.task import Task

TASK = Task("test", "test", (1, 2, 25), 3, (-1.0, 1.0), "strip", Strip)
NAN = np.nan


def learner(values, **changes):
    """A learner whose networks give these Q-values, whatever they are shown."""
    settings = Settings(loss="huber", width=4).changed(changes)
    model = Model.untrained(TASK, settings, 0)
    model.network.head.weight.data.zero_()
    model.network.head.bias.data = torch.tensor(values)
    return DQN(model, settings, torch.device("cpu"))


def two_transitions(**fields):
    observations = np.zeros((2, *TASK.shape), np.uint8)
    batch = Batch(
        np.arange(2), np.ones(2), observations, np.array([0, 1]), None, None, observations, np.ones((2, 3), bool)
    )
    return batch._replace(**{name: np.array(values, np.float32) for name, values in fields.items()})


@pytest.mark.parametrize(("correction", "weights"), [(0, (1, 1)), (0.5, (2, 0.5)), (1, (4, 0.25))])
def test_importance_weights_undo_the_bias_of_prioritised_replay(correction, weights):
    batch = two_transitions(rewards=[0.6, -0.2], discounts=[0, 0], probability_ratios=[0.25, 4])
    loss, errors = learner([0.2, 0.4, 0.0], correction=correction).update(batch, learning_rate=0)
    assert errors == pytest.approx([0.4, -0.6])
    assert loss == pytest.approx((weights[0] * 0.08 + weights[1] * 0.18) / 2)  # Huber's loss is half the square


def test_a_search_supplies_the_next_value_and_further_targets():
    batch = two_transitions(
        rewards=[0.0, 1.0],
        discounts=[-0.5, 0.0],  # the other side moves next; the game is over
        searched=[[-0.2, NAN, 0.6], [NAN, 1.0, NAN]],
        next_searched=[[NAN, 0.8, -0.3], [NAN, NAN, NAN]],
    )
    loss, errors = learner([0.2, 0.4, 0.0]).update(batch, learning_rate=0)
    # The targets are 0 - 0.5 * 0.8 and 1. The target network's best value, 0.4, plays no part.
    assert errors == pytest.approx([-0.4 - 0.2, 1 - 0.4])
    # Each searched value adds half of its own loss: the errors are -0.4 and 0.6, and then 0.6.
    assert loss == pytest.approx((0.18 + 0.5 * (0.08 + 0.18) + 0.18 + 0.5 * 0.18) / 2)


@pytest.mark.parametrize(("double", "next_value"), [(False, 0.4), (True, 0.2)])
def test_without_a_search_the_target_network_values_the_best_legal_action(double, next_value):
    dqn = learner([0.2, 0.4, 0.9], double=double)
    dqn.online.network.head.bias.data = torch.tensor([0.5, 0.1, 0.9])
    batch = two_transitions(rewards=[0.0, 0.0], discounts=[0.5, 0.5])
    batch.next_legal[:, 2] = False
    assert dqn.update(batch, learning_rate=0)[1] == pytest.approx(0.5 * next_value - np.array([0.5, 0.1]), abs=1e-6)
