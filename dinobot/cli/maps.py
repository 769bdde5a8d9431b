"""`dinobot maps`"""

from itertools import islice
from pathlib import Path
from typing import Annotated

import typer

from dinobot.cli import options
from dinobot.errors import DinobotError
from dinobot.files import check_output


def maps(
    out: Annotated[Path, typer.Option(help="The PNG to write.")],
    game: options.GameName = "dino",
    model: Annotated[
        Path | None, typer.Option(help="A model file or a run folder.", show_default="the recording's, or the shipped")
    ] = None,
    recording: Annotated[Path | None, typer.Option(help="Take the steps from here instead of the simulator.")] = None,
    step: Annotated[
        int | None,
        typer.Option(min=0, max=10**6, help="The step to draw.", show_default="the first where the choice matters"),
    ] = None,
    steps: Annotated[int, typer.Option(min=1, max=10**6, help="Count empty maps over this many steps.")] = 5000,
    seed: options.Seed = 0,
    force: options.Force = False,
    as_json: options.Json = False,
) -> None:
    """Draw every feature map of each convolution for one step, and count those that stay empty."""
    from collections.abc import Iterator

    import numpy as np

    from dinobot.cli.output import report, say, say_model
    from dinobot.dino.env import SimulatedDino
    from dinobot.dino.lens import LENSES
    from dinobot.dino.play import Limits, Step, play
    from dinobot.games import find_game
    from dinobot.learn.model import Model
    from dinobot.recording.file import Recording
    from dinobot.recording.maps import draw_maps, find_empty

    entry = find_game(game)
    if out.suffix.lower() != ".png":
        raise DinobotError(f"The maps are a PNG picture. End {out} in .png.")
    check_output(out, force, sources=(recording, model))
    recorded = Recording(recording) if recording else None
    if recorded and step is not None and step >= len(recorded):
        raise DinobotError(f"{recording} has no step {step}. Give a --step from 0 to {len(recorded) - 1}.")
    own = Model.from_bytes(recorded.model, f"The model in {recording}", entry.tasks) if recorded else None
    if own and not model:
        player = own
        say("Using the recording's own model.")
    else:
        player = Model.load(entry.model_path(model), [own.task] if own else entry.tasks)
        say_model(entry.model_path(model), shipped=model is None)

    def stretch(start: int, stop: int, pictures: bool) -> Iterator[Step]:
        if recorded:
            return recorded.steps(start, stop, pictures)
        simulated = SimulatedDino(pictures=pictures, lens=LENSES[player.task.observation])
        return islice(play(simulated, player.decide, Limits(), seed), start, stop)

    stakes = []  # for each step, how much better the best action looks than doing nothing

    def observations() -> Iterator[np.ndarray]:
        for each in stretch(0, steps, pictures=False):
            stakes.append(each.values.max() - each.values[0])
            yield each.observation

    empty = find_empty(player, observations())
    if step is None:
        step = int(np.argmax(np.array(stakes) >= max(stakes) / 2))
    draw_maps(out, player, next(stretch(step, step + 1, pictures=True)), empty, len(stakes))
    layers = [{"maps": len(dead), "empty": int(dead.sum())} for dead in empty]
    lines = [
        f"Convolution {n}: {layer['empty']} of {layer['maps']} maps stayed empty." for n, layer in enumerate(layers, 1)
    ]
    result = {"out": str(out), "step": step, "steps": len(stakes), "convolutions": layers}
    report(as_json, result, f"Wrote step {step} to {out}. Over {len(stakes):,} steps:", *lines)
