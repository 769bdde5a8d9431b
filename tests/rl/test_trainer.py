import threading
from itertools import islice

import gymnasium as gym
import numpy as np
import pytest
import torch

from dinobot.games.dino.game import DINO
from dinobot.games.dino.networks import Strip
from dinobot.games.dino.presets import DinoSettings
from dinobot.games.dino.training import practise
from dinobot.rl.actor import act
from dinobot.rl.model import Model
from dinobot.rl.task import Task
from dinobot.rl.trainer import DQNTrainer, find_device
from dinobot.runtime.errors import DinobotError

CPU, DISCOUNT, PLACES = torch.device("cpu"), 0.9, 5
TASK = Task("counting", "one-hot", (1, 2, 25), 2, (-1.0, 1.0), "strip", Strip)
SMALL = DinoSettings(games=16, batch=64, buffer=4000, warmup=200, discount=DISCOUNT, width=8, margin=0)


def show(place):
    observation = np.zeros(TASK.shape, np.uint8)
    observation[0, 0, 2 + 3 * place] = 255
    return observation


class Corridor(gym.Env):
    """Action 1 walks towards a prize of 1 at place 0; action 0 waits. Games are cut off after three steps."""

    observation_space, action_space = gym.spaces.Box(0, 255, TASK.shape, np.uint8), gym.spaces.Discrete(2)
    answer = np.array([[DISCOUNT**place, DISCOUNT ** (place - 1)] for place in range(1, PLACES + 1)])

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.place, self.steps = self.np_random.integers(1, PLACES + 1), 0
        return show(self.place), self.info()

    def step(self, action):
        self.place, self.steps = self.place - self.stride(action), self.steps + 1
        return show(self.place), float(self.place == 0), self.place == 0, self.steps == 3, self.info()

    def stride(self, action):
        return action

    def info(self):
        return {"score": 0}


class Nim(Corridor):
    """Two sides take one or two counters in turn, and whoever takes the last wins. Multiples of three lose."""

    answer = np.array([[1, np.nan], [-0.9, 1], [-0.9, -0.9], [0.81, -0.9], [-0.729, 0.81]])

    def stride(self, action):
        assert action < self.place, "an illegal move was played"
        return action + 1

    def info(self):
        return {"score": 0, "sign": -1, "action_mask": np.array([True, self.place != 1])}


def trained(task, actor, settings, rounds, threads=1):
    trainer = DQNTrainer(Model.untrained(task, settings, 0), actor, settings, 0, CPU, threads)
    trainer.start()
    for number in range(rounds):
        trainer.advance(number / rounds)
    trainer.close()
    return trainer


class TerseNim(Nim):
    """It gives a mask, of Gymnasium's type, only where a move is illegal, and a score only at the end."""

    def info(self):
        mask = {"action_mask": np.array([1, 0], np.int8)} if self.place == 1 else {}
        return {"sign": -1} | mask | ({"score": 7} if self.place == 0 else {})


def test_the_actor_takes_from_a_vectors_info_only_what_its_masks_allow():
    class Mixed(Corridor):
        def info(self):
            return {"forced_action": 1} if self.place == 5 else {}

    settings = SMALL.changed({"games": 4, "explore_least": 1e-9, "explore_most": 1e-9})
    model = Model.untrained(TASK, settings, 0)
    model.network.head.bias.data[1] = 100  # it takes action 1 wherever that is legal
    games = gym.vector.SyncVectorEnv([TerseNim, TerseNim, Mixed, Mixed])
    for new, scores, _ in islice(act(games, model, settings, 0), 60):
        at_one = new.frames[:2, 0, 5] > 0
        assert new.actions.tolist() == [*(1 - at_one), 1, 1]
        assert set(new.discounts[:2]) <= {0, -DISCOUNT} and set(new.discounts[2:]) <= {0, DISCOUNT}
        assert list(scores).count(7) == np.count_nonzero(new.rewards[:2])


@pytest.mark.parametrize("game", [Corridor, Nim])
@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"loss": "huber", "double": True, "dueling": True, "n_step": 1},
        {"dueling": False, "n_step": 3, "priority": 0.5},
    ],
    ids=str,
)
def test_the_learner_finds_the_known_values(game, changes):
    def actor(model, settings, seed):
        return act(gym.vector.SyncVectorEnv([game] * settings.games), model, settings, seed)

    settings = SMALL.changed({"explore_least": 0.3, "explore_most": 0.6, **changes})
    _, values = trained(TASK, actor, settings, 900).model().decide(np.array([show(p) for p in range(1, PLACES + 1)]))
    assert np.nanmax(np.abs(values - game.answer)) < 0.04


def test_one_thread_and_two_give_the_same_model():
    one, two = (trained(DINO.tasks[0], practise, SMALL, 40, threads) for threads in (1, 2))
    assert one.learner.updates > 10
    assert one.model().to_bytes() == two.model().to_bytes()


def test_the_trained_model_decides_in_full_precision_whatever_the_batch():
    trainer = trained(DINO.tasks[0], practise, SMALL, 40)
    model, observations = trainer.model(), trainer.replay.sample(32, np.random.default_rng(0)).observations
    one_by_one = np.concatenate([model.decide(observation[None])[1] for observation in observations])
    np.testing.assert_allclose(model.decide(observations)[1], one_by_one, atol=1e-5)


def test_a_restored_learner_takes_the_same_next_step():
    first, second = trained(DINO.tasks[0], practise, SMALL, 40), trained(DINO.tasks[0], practise, SMALL, 0)
    second.set_state(first.get_state())
    batch = first.replay.sample(32, np.random.default_rng(0))
    for trainer in (first, second):
        trainer.learner.update(batch, 0.01)
    np.testing.assert_equal(second.get_state(), first.get_state())


def test_a_restored_trainer_knows_the_games_that_a_live_check_rests_on():
    first, second = trained(DINO.tasks[0], practise, SMALL, 80), trained(DINO.tasks[0], practise, SMALL, 0)
    second.set_state(first.get_state())
    assert list(second.scores) == list(first.scores) != []


@pytest.mark.parametrize("name", ["tpu", "meta", "", "cuda:99"])
def test_a_device_that_is_not_there_is_refused(name):
    with pytest.raises(DinobotError, match="device"):
        find_device(name)


@pytest.mark.parametrize(("device", "threads"), [("cpu", 2), ("mps", 1)])
def test_apples_gpu_is_used_from_one_thread_only(device, threads, monkeypatch):
    used_from = set()

    def actor(*given):
        for experience in practise(*given):
            used_from.add(threading.get_ident())
            yield experience

    monkeypatch.setattr(torch.mps, "device_count", lambda: 1)
    monkeypatch.setattr(torch.nn.Module, "to", lambda network, _: network)  # it stays on the CPU
    trainer = DQNTrainer(Model.untrained(DINO.tasks[0], SMALL, 0), actor, SMALL, 0, device, threads=2)
    trainer.start()
    trainer.advance(0)
    trainer.close()
    assert len(used_from) == threads


def started(**changes):
    settings = SMALL.changed(changes)
    trainer = DQNTrainer(Model.untrained(DINO.task(settings.observation), settings, 0), practise, settings, 0)
    trainer.start()
    return trainer


def test_n_grows_from_three_up_to_n_step():
    trainer, horizons = started(n_step=5, n_step_every=4), {}
    while (updates := trainer.learner.updates) < 14:
        trainer.advance(0)
        horizons[updates] = trainer.replay.horizon
    assert list(horizons.values()) == [3] * 4 + [4] * 4 + [5] * 6


def test_the_first_updates_are_small_and_come_four_to_a_round(monkeypatch):
    trainer, rounds = started(small_updates=8), []
    sample = trainer.replay.sample
    monkeypatch.setattr(trainer.replay, "sample", lambda count, rng: rounds[-1].append(count) or sample(count, rng))
    while trainer.learner.updates < 10:
        rounds.append([])
        trainer.advance(0)
    assert [sizes for sizes in rounds if sizes] == [[16] * 4, [16] * 4, [64], [64]]


def test_the_actor_uses_a_share_of_the_margin_and_the_saved_model_all_of_it():
    settings, margins = SMALL.changed({"margin": 0.8, "margin_share": 0.25}), []

    def actor(model, *others):
        margins.append(model.margin)
        return practise(model, *others)

    trainer = DQNTrainer(Model.untrained(DINO.task(settings.observation), settings, 0), actor, settings, 0)
    trainer.start()
    assert (margins, trainer.model().margin) == ([0.2], 0.8)
