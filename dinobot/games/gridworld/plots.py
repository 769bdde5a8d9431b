"""The plots of a training run, and of a fork."""

from pathlib import Path
from typing import Any

import numpy as np

from dinobot.games.gridworld.drawing import picture
from dinobot.games.gridworld.fork import find_fork
from dinobot.games.gridworld.plans import HALVES, Agent, names
from dinobot.games.gridworld.rules import ACTIONS, STEPS
from dinobot.runtime.plots import png_figure, tidy

PANELS = {"kills": "kills an episode", "hearts": "hearts an episode", "plan": "steps in the greedy plan"}


def draw_story(path: Path, checks: list[dict[str, Any]], *_: str) -> None:
    """Write a run's picture: kills, hearts and the length of the plan, before the bow and with it."""
    with png_figure(path, 10, 3.3) as figure:
        episodes = [check["steps"] / STEPS for check in checks]
        for axes, (key, label) in zip(figure.subplots(1, len(PANELS)), PANELS.items(), strict=True):
            for (half, name), colour in zip(HALVES.items(), ("C0", "C3"), strict=True):
                values = np.array([check[f"{key}_{half}"] for check in checks], float)
                axes.plot(episodes, values, ".-", color=colour, label=name if key == "kills" else None)
            axes.set(xlabel="episodes", ylabel=label, xlim=(0, max(episodes) * 1.02))
            axes.yaxis.get_major_locator().set_params(integer=True)
            tidy(axes)
        figure.legend(frameon=False, loc="outside upper center", ncols=2)


def draw_fork(path: Path, model: Any) -> None:
    """Write the picture of the fork: the board, the learned and the true Q-values, and the visits along both ways."""
    fork = find_fork(agent := Agent(model))
    counted = agent.visits(fork.state) is not None
    with png_figure(path, 12 if counted else 8, 3.6) as figure:
        board, values, *seen = figure.subplots(1, 2 + counted)
        board.imshow(picture(int(agent.grid.states[fork.state])))
        board.set(title=f"After {' '.join(fork.before) or 'no step'}", xticks=[], yticks=[])

        learned, true = agent.values(fork.state), agent.truth[fork.state]
        values.plot(ACTIONS, learned, "o", color="C3", label="learned")
        values.plot(ACTIONS, true, "_", color="black", markersize=18, label="true")
        values.set_yscale("symlog", linthresh=1, linscale=3)
        values.yaxis.set_major_formatter("{x:g}")
        values.set_yticks([tick for tick in (-100, -10, -1, -0.5, 0, 0.5) if tick > 1.2 * min(*learned, *true) - 0.1])
        values.set(
            title=f"It picks {ACTIONS[fork.own[0].action]}; best is {ACTIONS[fork.better[0].action]}", ylabel="Q-value"
        )
        for axes in seen:
            for label, colour, branch in (("its own", "C3", fork.own), ("optimal", "black", fork.better)):
                tries = [visits[step.action] for step in branch if (visits := agent.visits(step.state)) is not None]
                axes.plot(
                    range(1, len(tries) + 1), tries, "o-", color=colour, label=f"{label}: {' '.join(names(branch))}"
                )
            axes.set(
                title="How often each step was tried", xlabel="steps from the fork", yscale="symlog", ylim=(0, None)
            )
            axes.xaxis.get_major_locator().set_params(integer=True)
        for axes in (values, *seen):
            tidy(axes)
            axes.legend(fontsize="small", loc="lower left")
