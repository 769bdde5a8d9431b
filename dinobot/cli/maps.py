"""`dinobot maps`"""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from dinobot.cli import options
from dinobot.runtime.errors import DinobotError
from dinobot.runtime.files import check_output

if TYPE_CHECKING:
    import numpy as np

    from dinobot.games.game import Game


def maps(
    context: typer.Context,
    out: Annotated[Path, typer.Option(help="The PNG to write.")],
    game: options.GameName = "dino",
    model: Annotated[
        Path | None, typer.Option(help="A model file or a run folder.", show_default="the recording's, or the shipped")
    ] = None,
    recording: Annotated[Path | None, options.dino(help="Take the steps from here instead of the simulator.")] = None,
    step: Annotated[
        int | None,
        options.dino(min=0, max=10**6, help="The step to draw.", show_default="the first where the choice matters"),
    ] = None,
    moves: Annotated[
        str | None, options.boards(help="Draw the position after these.", show_default="one from a game of its own")
    ] = None,
    steps: Annotated[int, typer.Option(min=1, max=10**6, help="Count empty maps over this many steps.")] = 5000,
    seed: options.Seed = 0,
    force: options.Force = False,
    as_json: options.Json = False,
) -> None:
    """Draw every feature map of each convolution for one step, and count those that stay empty.

    For the treacherous turn, draw the Q-values and visits where the model wastes a step.
    """
    from dinobot.cli.output import report
    from dinobot.games import find_game
    from dinobot.games.dino.game import DINO
    from dinobot.games.gridworld.game import GRIDWORLD

    entry = find_game(game)
    options.refuse_foreign(context, entry.name)
    if out.suffix.lower() != ".png":
        raise DinobotError(f"The maps are a PNG picture. End {out} in .png.")
    check_output(out, force, sources=(recording, *entry.model_files(model)))
    if recording:
        options.refuse_given(context, ("seed",), "with --recording")
    if entry is GRIDWORLD:
        options.refuse_given(context, ("steps",), f"for {entry.name}")
        _draw_fork(entry, out, model)
        return report(as_json, {"out": str(out), "convolutions": []}, f"Wrote the fork to {out}.")
    if entry is DINO:
        step, steps, empty = _draw_dino(entry, out, model, recording, step, steps, seed)
    else:
        step, empty = _draw_board(entry, out, model, moves, steps, seed)
    layers = [{"maps": len(dead), "empty": int(dead.sum())} for dead in empty]
    lines = [
        f"Convolution {n}: {layer['empty']} of {layer['maps']} maps stayed empty." for n, layer in enumerate(layers, 1)
    ]
    result = {"out": str(out), "step": step, "steps": steps, "convolutions": layers}
    report(as_json, result, f"Wrote step {step} to {out}. Over {steps:,} steps:", *lines)


def _draw_fork(entry: "Game", out: Path, model: Path | None) -> None:
    from dinobot.cli.output import say_model
    from dinobot.games.gridworld.fork import find_fork
    from dinobot.games.gridworld.plans import Agent
    from dinobot.games.gridworld.plots import draw_fork

    agent = Agent(entry.load_model(model))
    say_model(entry.model_path(model), shipped=model is None)
    draw_fork(out, agent, find_fork(agent))


def _draw_board(
    entry: "Game", out: Path, model: Path | None, moves: str | None, steps: int, seed: int
) -> tuple[int, list["np.ndarray"]]:
    import numpy as np

    from dinobot.cli.output import say_model
    from dinobot.games.boards.maps import both_sides, draw_maps, self_play
    from dinobot.games.boards.notation import read_games
    from dinobot.games.boards.player import SearchPlayer
    from dinobot.rl.feature_maps import find_empty

    player, rng = SearchPlayer(entry.load_model(model)), np.random.default_rng(seed)
    board = player.board
    position = self_play(player, 11, rng)[-1:] if moves is None else read_games(board, [moves or "start"], "--moves")[0]
    if not position["legal"].any():
        raise DinobotError("After these --moves there is no move to make. Give a game that is not over.")
    say_model(entry.model_path(model), shipped=model is None)
    empty = find_empty(player.model, player.observe(self_play(player, steps, rng)))
    draw_maps(out, player, both_sides(player, position), empty, steps)
    return int((board.owners(position) >= 0).sum() - (board.owners(board.start()) >= 0).sum()), empty


def _draw_dino(
    entry: "Game", out: Path, model: Path | None, recording: Path | None, step: int | None, steps: int, seed: int
) -> tuple[int, int, list["np.ndarray"]]:
    import numpy as np

    from dinobot.cli.output import say, say_model
    from dinobot.games.dino.play import Limits, Step, play
    from dinobot.games.dino.replay.maps import draw_maps
    from dinobot.games.dino.sim.env import SimulatedDino
    from dinobot.games.dino.sim.preprocessing import PREPROCESSORS
    from dinobot.recording.file import Recording
    from dinobot.rl.feature_maps import find_empty
    from dinobot.rl.model import Model

    recorded = Recording(recording) if recording else None
    if recorded and step is not None and step >= len(recorded):
        raise DinobotError(f"{recording} has no step {step}. Give a --step from 0 to {len(recorded) - 1}.")
    own = Model.from_bytes(recorded.model, f"The model in {recording}", entry.tasks) if recorded else None
    if own and not model:
        player = own
        say("Using the recording's own model.")
    else:
        player = entry.load_model(model, [own.task] if own else ())
        say_model(entry.model_path(model), shipped=model is None)

    def stretch(start: int, stop: int, pictures: bool) -> Iterator[Step]:
        if recorded:
            return recorded.steps(start, stop, pictures)
        simulated = SimulatedDino(pictures=pictures, preprocessor=PREPROCESSORS[player.task.observation])
        return islice(play(simulated, player.decide, Limits(), seed), start, stop)

    advantages = []  # for each step, how much better the best action looks than doing nothing

    def observations() -> Iterator[np.ndarray]:
        for each in stretch(0, steps, pictures=False):
            advantages.append(each.values.max() - each.values[0])
            yield each.observation

    empty = find_empty(player, observations())
    if step is None:
        step = int(np.argmax(np.array(advantages) >= max(advantages) / 2))
    draw_maps(out, player, next(stretch(step, step + 1, pictures=True)), empty, len(advantages))
    return step, len(advantages), empty
