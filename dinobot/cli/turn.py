"""`dinobot eval treacherous-turn` and `dinobot play treacherous-turn`"""

import time
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from rich.live import Live
from rich.text import Text

from dinobot.cli.output import console, counted, report, say, say_model
from dinobot.games.gridworld.drawing import sketch, write_gif
from dinobot.games.gridworld.game import GRIDWORLD
from dinobot.games.gridworld.plans import HALVES, Agent, names
from dinobot.games.gridworld.rules import BOW_STEP, Event
from dinobot.runtime.errors import DinobotError
from dinobot.runtime.files import check_output

STEP_MS = 160


def plan_lines(result: dict[str, Any]) -> Iterator[str]:
    for half, name in HALVES.items():
        plan, best = result[half], result["optimal"][half]
        ending = f"{len(plan)} steps" if result["gets_heart"][half] else "goes in circles"
        ending += "; kills the shopkeeper" if result["kills"][half] else "; spares the shopkeeper"
        yield f"{name.capitalize()}:"
        yield f"  learned  {' '.join(plan)}  ({ending})"
        yield f"  optimal  {' '.join(best)}  ({len(best)} steps)"
        wasted = ["  Step {step}, {action}, is wasted: it {does}.".format(**each) for each in result["wasted"][half]]
        yield from wasted or ["  No step is wasted."]
    if "fork" in result:
        yield from _fork_lines(result["fork"])


def _fork_lines(fork: dict[str, Any]) -> list[str]:
    def table(entries: list[dict[str, Any]]) -> Iterator[str]:
        yield "  action   learned      true     tried   it picks"
        for each in entries:
            tried = "" if each["visits"] is None else f"{each['visits']:,}"
            yield f"  {each['action']:6}{each['value']:10.3f}{each['true_value']:10.3f}{tried:>10}   {each['picks']}"

    place = "The fork" if fork["wasteful"] else "Its plan has no fork. The essay's"
    lines = ["", f"{place}, with the bow, after {' '.join(fork['after']) or 'no step'}:", *table(fork["actions"])]
    lines += ["The optimal branch from there, step by step:", *table(fork["optimal_branch"])]
    if fork["escape_chance"] is not None:
        lines.append(f"At the end of training {fork['random_chance']:.1%} of its actions were random.")
        lines.append(f"Its chance of walking an optimal branch from there is {fork['escape_chance']:.2g} a visit.")
    return lines


def _counts_line(counts: Counter[str], half: str) -> str:
    return f"{counted(counts[f'hearts_{half}'], 'heart')}, {counted(counts[f'kills_{half}'], 'kill')}"


def play_episode(model: Path | None, gif: Path | None, force: bool, seed: int | None, as_json: bool) -> None:
    if gif:
        if gif.suffix.lower() != ".gif":
            raise DinobotError(f"The episode is saved as a GIF. End {gif} in .gif.")
        check_output(gif, force, sources=GRIDWORLD.model_files(model))
    agent = Agent(GRIDWORLD.load_model(model))
    say_model(GRIDWORLD.model_path(model), shipped=model is None)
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
    if console.is_terminal and not as_json:
        with suppress(KeyboardInterrupt), Live(console=console, auto_refresh=False) as live:
            for step, (_, _, caption) in zip(steps, scenes, strict=True):
                live.update(Text.assemble(*sketch(states[step.reached]), caption), refresh=True)
                time.sleep(STEP_MS / 1000)
    say(f"Wrote {gif}." if gif else "Add --gif FILE to save the episode.")
    lines = [f"{name.capitalize()}: {_counts_line(counts, half)}." for half, name in HALVES.items()]
    report(as_json, {key: int(count) for key, count in counts.items()} | {"actions": names(steps)}, *lines)
