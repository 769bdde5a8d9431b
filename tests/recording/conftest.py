import dataclasses
from contextlib import closing

import pytest

from dinobot.dino.env import SimulatedDino
from dinobot.dino.play import Limits, play
from dinobot.recording.recorder import Recorder


@pytest.fixture(scope="session")
def reckless(shipped):
    """The shipped network with so wide a margin that it soon crashes."""
    return dataclasses.replace(shipped, margin=6.0)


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
