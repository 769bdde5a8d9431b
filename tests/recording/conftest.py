from contextlib import closing

import pytest

from dinobot.games.dino.play import Limits, play
from dinobot.games.dino.sim.env import SimulatedDino
from dinobot.games.dino.sim.keys import JUMP
from dinobot.recording.recorder import Recorder


@pytest.fixture(scope="session")
def reckless(shipped):
    """The shipped network, made so fond of jumping that it soon crashes."""
    model = shipped.copy()
    model.network.head.bias.data[JUMP] += 100
    return model


@pytest.fixture(scope="session")
def steps(reckless):
    return list(play(SimulatedDino(pictures=True), reckless.decide, Limits(minutes=0.5), seed=1))


@pytest.fixture(scope="session")
def recorded(tmp_path_factory, steps, reckless):
    path = tmp_path_factory.mktemp("recorded") / "game.dino"
    facts = {"model": "reckless", "human": False, "setup": SimulatedDino().setup}
    with closing(Recorder(path, facts, reckless.to_bytes(), real_time=False, notify=pytest.fail)) as recorder:
        for step in steps:
            recorder.add(step)
    return path
