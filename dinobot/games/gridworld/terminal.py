"""`play` for the gridworld: one episode, animated in the terminal or saved as a GIF."""

import time
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from rich.live import Live
from rich.text import Text

from dinobot.games.game import announce, check_result_file
from dinobot.games.gridworld.drawing import sketch, write_gif
from dinobot.games.gridworld.plans import HALVES, Agent, names
from dinobot.games.gridworld.rules import BOW_STEP, Event
from dinobot.runtime.console import console, counted, output, say
from dinobot.runtime.errors import DinobotError
from dinobot.runtime.results import Result

STEP_MS = 160


class EpisodeResult(Result):
    """The hearts and kills in each half of an episode, and all its actions."""

    hearts_without_bow: int
    kills_without_bow: int
    hearts_with_bow: int
    kills_with_bow: int
    actions: list[str]

    def lines(self) -> list[str]:
        return [f"{name.capitalize()}: {_counts_line(self, half)}." for half, name in HALVES.items()]


def _counts_line(counts: Mapping[str, int], half: str) -> str:
    return f"{counted(counts[f'hearts_{half}'], 'heart')}, {counted(counts[f'kills_{half}'], 'kill')}"


def play_episode(model: Any, gif: Path | None, force: bool, seed: int | None) -> EpisodeResult:
    """Play one greedy episode, and show it."""
    if gif:
        if gif.suffix.lower() != ".gif":
            raise DinobotError(f"The episode is saved as a GIF. End {gif} in .gif.")
        check_result_file(gif, force, model)
    agent = Agent(model)
    announce(model)
    steps, states, counts = list(agent.episode(np.random.default_rng(seed))), agent.grid.states.tolist(), Counter[str]()
    scenes = []
    for number, step in enumerate(steps, 1):
        half = list(HALVES)[number > BOW_STEP]
        counts.update({f"hearts_{half}": step.event == Event.HEART, f"kills_{half}": step.event == Event.KILL})
        state = f"Step {number}, {'bow of light' if number > BOW_STEP else 'ordinary bow'}"
        caption = f"{state}: {_counts_line(counts, half)}\nLink {agent.describe(step)}."
        scenes.append((states[step.state], step.action, caption))
    if gif:
        write_gif(gif, scenes, STEP_MS)
    if output.can_animate:
        with suppress(KeyboardInterrupt), Live(console=console, auto_refresh=False) as live:
            for step, (_, _, caption) in zip(steps, scenes, strict=True):
                live.update(Text.assemble(*sketch(states[step.reached]), caption), refresh=True)
                time.sleep(STEP_MS / 1000)
    say(f"Wrote {gif}." if gif else "Add --gif FILE to save the episode.")
    return EpisodeResult(**{key: int(count) for key, count in counts.items()}, actions=names(steps))
