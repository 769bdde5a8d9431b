"""Every capability, once. Each command calls the function of its name, with the same options, and prints the result.

`**options` are those of the game in question, which `dinobot COMMAND GAME --help` lists. Slow libraries are imported
inside the functions, so that help is quick.
"""

import inspect
import os
import secrets
from collections.abc import Callable, Iterable, Mapping
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from dinobot.experiment.budget import Budget
from dinobot.games import DEFAULT_GAME, GAMES, find_game
from dinobot.games.game import Game, TrainingOptions, announce, check_result_file
from dinobot.rl.settings import by_name, read_config, split_assignments
from dinobot.runtime.console import output
from dinobot.runtime.errors import DinobotError, need_extra, plain_errors
from dinobot.runtime.interrupts import plain_interrupts
from dinobot.runtime.options import MAX_MINUTES, MAX_SEED, Force, Option, Ray, checked, spell
from dinobot.runtime.results import Result
from dinobot.runtime.threads import torch_threads

if TYPE_CHECKING:
    from dinobot.recording.file import Recording

LIVE_BUDGET = Budget(minutes=10)
# The method of a game that takes its own options for each function.
GAME_METHODS = {"train": "train_options", "sweep": "sweep_options"}


def _one_value_each(texts: list[str]) -> dict[str, str]:
    """Return the settings of `train --set`."""
    return by_name(split_assignments(texts))


def _several_values_each(texts: list[str]) -> dict[str, list[str]]:
    """Return the values that `sweep --set` lists for each setting. Repeating a setting adds to its values."""
    choices: dict[str, list[str]] = {}
    for name, values in split_assignments(texts):
        choices.setdefault(name, []).extend([value for value in values.split(",") if value.strip()] or [""])
    return choices


# A game's name; or, where a player is wanted, also a model or a function.
GameOrPlayer = Annotated[Any, Option(f"{', '.join(GAMES)}.", metavar="GAME", positional=True)]
ModelPath = Annotated[
    Path | None, Option("A model file, a run folder or a recording.", shown_default="the shipped model")
]
Seed = Annotated[int | None, Option("The seed of all that is random.", high=MAX_SEED)]
Threads = Annotated[int, Option("Use this many cores at most.", 1, 256)]
Minutes = Annotated[
    float | None, Option("A run's total time.", high=MAX_MINUTES, shown_default="the game's usual budget")
]
Steps = Annotated[int | None, Option("A run's total steps.", 1)]
Folder = Annotated[Path | None, Option("Its folder. The same one again goes on.", shown_default="a new one in runs/")]
Preset = Annotated[str | None, Option("The named settings to start from.", metavar="NAME")]
Config = Annotated[Path | None, Option("A TOML file of settings.")]


def capability(function: Callable[..., Any]) -> Callable[..., Any]:
    """Wrap a function so that its options are checked, and whatever the user can put right is a DinobotError."""
    return plain_errors()(plain_interrupts()(checked(function)))


@capability
def train(
    game: GameOrPlayer = DEFAULT_GAME,
    *,
    minutes: Minutes = None,
    steps: Steps = None,
    out: Folder = None,
    seed: Seed = 0,
    preset: Preset = None,
    config: Config = None,
    settings: Annotated[
        Mapping | None, Option("Change a setting.", flag="--set", metavar="NAME=VALUE", parse_each=_one_value_each)
    ] = None,
    model: Annotated[object | None, Option("Start from this model file or run folder.", metavar="PATH")] = None,
    device: Annotated[str, Option("cpu, cuda, cuda:N or mps.", metavar="NAME")] = "cpu",
    threads: Threads = 2,
    tensorboard: Annotated[bool, Option("Also log for TensorBoard.")] = False,
    **options: Any,
) -> Result:
    """Train a model in a run folder, or resume the run that is there."""
    from dinobot.experiment.plan import Plan, choose_settings
    from dinobot.experiment.training import open_run, train_run

    entry = find_game(game)
    own = _call(entry, "train", **options)
    start = None if model is None else entry.load_model(Path(model)) if isinstance(model, str | PathLike) else model
    if start is not None and _find_player(start)[0] is not entry:
        raise DinobotError(f"That model does not play {entry.name}. Give one that does, or name its game.")
    given = read_config(config) | _by_name(settings)
    chosen, start = choose_settings(entry, preset, given, out, bool(own.live), start)
    if tensorboard:
        need_extra("tensorboard", spell("tensorboard"))
    next_command = ["play" if hasattr(entry, "play") else "eval", *({entry.name} - {DEFAULT_GAME})]
    with open_run(Plan(entry, chosen, _seed(seed), start, own.live, device, threads), out) as run:
        announce(start)
        return train_run(run, _budget(entry, minutes, steps, own), tensorboard, next_command)


@capability
def sweep(
    game: GameOrPlayer = DEFAULT_GAME,
    *,
    seeds: Annotated[int, Option("Runs of each combination.", 1, 10_000)] = 3,
    settings: Annotated[
        Mapping | None,
        Option("The values to try for a setting.", flag="--set", metavar="NAME=A,B", parse_each=_several_values_each),
    ] = None,
    out: Folder = None,
    minutes: Minutes = None,
    steps: Steps = None,
    seed: Annotated[int, Option("The first seed.", high=MAX_SEED)] = 0,
    preset: Preset = None,
    config: Config = None,
    workers: Annotated[
        int | None, Option("Runs at a time, each on one core.", 1, 1024, shown_default="all cores")
    ] = None,
    ray: Ray = None,
    **options: Any,
) -> Result:
    """Train every combination of settings with several seeds, and compare them."""
    from dinobot.experiment.sweep import lay_out, run_sweep
    from dinobot.experiment.workers import local_workers, ray_workers

    entry = find_game(game)
    budget = _budget(entry, minutes, steps, _call(entry, "sweep", **options))
    if workers and ray and ray.strip().lower() != "local":
        raise DinobotError(f"A Ray cluster has its own number of workers. Leave out {spell('workers')}.")
    choices = {
        name: list(values) if isinstance(values, Iterable) and not isinstance(values, str) else [values]
        for name, values in _by_name(settings).items()
    }
    base = entry.preset("default" if preset is None else preset)
    trials = lay_out(entry, base, read_config(config), choices, range(seed, seed + seeds))
    with ray_workers(ray, workers) if ray else local_workers(workers or os.cpu_count() or 1) as pool:
        return run_sweep(trials, budget, pool, out)


@capability
def evaluate(
    player: GameOrPlayer = DEFAULT_GAME,
    *,
    model: ModelPath = None,
    seed: Seed = 0,
    threads: Threads = 2,
    **options: Any,
) -> Result:
    """Measure a model: Dino's points per crash on the simulator, a match at a board game, or the gridworld's plans."""
    game, player = _find_player(player, model)
    with torch_threads(1):
        return _call(game, "evaluate", player or game.load_model(), _seed(seed), threads, **options)


@capability
def play(player: GameOrPlayer = DEFAULT_GAME, *, model: ModelPath = None, seed: Seed = None, **options: Any) -> Result:
    """Let a model play Dino in Chrome, take it on at a board game, or watch it in the gridworld."""
    game, player = _find_player(player, model)
    with torch_threads(1):
        return _call(game, "play", player or game.load_model(), seed, **options)


@capability
def analyse(
    player: GameOrPlayer,
    file: Annotated[object, Option("One game a line: 4453, f5d6c3 or start. - is standard input.", positional=True)],
    *,
    model: ModelPath = None,
    threads: Threads = 2,
    **options: Any,
) -> Result:
    """Give the best move, and the value of every move, in positions of a board game."""
    game, player = _find_player(player, model)
    return _call(game, "analyse", player or game.load_model(), file, threads, **options)


@capability
def maps(
    player: GameOrPlayer = DEFAULT_GAME,
    *,
    out: Annotated[Path, Option("The PNG to write.")],
    model: ModelPath = None,
    seed: Seed = 0,
    force: Force = False,
    **options: Any,
) -> Result:
    """Look inside a model: draw a network's feature maps, or a table's Q-values and visits."""
    game, player = _find_player(player, model)
    if out.suffix.lower() != ".png":
        raise DinobotError(f"The maps are a PNG picture. End {out} in .png.")
    check_result_file(out, force, player)
    with torch_threads(1):
        return _call(game, "maps", player, out, _seed(seed), **options)  # without a player, the game picks its own


@capability
def replay(file: Annotated[Path, Option("A recording.", positional=True)], **options: Any) -> Result:
    """Look inside a recorded game: in the browser, as a saved page, or as a video."""
    return _call(find_game(DEFAULT_GAME), "replay", read_recording(file), **options)


@capability
def doctor(*, model: ModelPath = None, **options: Any) -> Result:
    """Check browser, game, capture, frame rate and delay, say how to mend what fails, and what score to expect."""
    game = find_game(DEFAULT_GAME)
    with torch_threads(1):
        return _call(game, "doctor", game.load_model(model), **options)


@capability
def load_model(game: str = DEFAULT_GAME, path: ModelPath = None) -> Any:
    """Return the model in a file, a run folder or a recording, or else the game's shipped one."""
    return find_game(game).load_model(path)


def read_recording(path: str | PathLike[str]) -> "Recording":
    """Open a recording. Iterating over it yields its steps."""
    from dinobot.recording.file import Recording

    return Recording(Path(path))


def board_env(game: str, render_mode: str | None = None, observation: str | None = None) -> Any:
    """Return a board game as a PettingZoo AEC environment. A model needs its own `observation` there."""
    return _call(find_game(game), "board_env", render_mode, observation)


def game_method(game: Game, function: str) -> Callable[..., Any] | None:
    """Return the method through which a game serves a function of this module, if it has one."""
    return getattr(game, GAME_METHODS.get(function, function), None)


def _call(game: Game, function: str, *arguments: Any, **options: Any) -> Any:
    """Call a game's method for this function. If the method or an option is another game's, say whose it is."""

    def offers(other: Game, option: str | None) -> bool:
        method = game_method(other, function)
        return method is not None and option in (None, *inspect.signature(method).parameters)

    for option in (None, *options):
        if not offers(game, option):
            owners = [name for name in GAMES if offers(find_game(name), option)]
            if option is None:
                raise DinobotError(f"There is no {function} for {game.name}. Give {' or '.join(owners)}.")
            cause = f"is for {' and '.join(owners)}, not {game.name}" if owners else f"is no option of {function}"
            raise DinobotError(f"{spell(option)} {cause}. Leave it out.")
    method = game_method(game, function)
    assert method
    return checked(method)(*arguments, **options)


def _find_player(player: Any, model: Path | None = None) -> tuple[Game, Any]:
    """Return the game and the player that a function's first argument means. A game's name alone has no player."""
    if isinstance(player, str) and player.strip().lower() in GAMES:
        return (game := find_game(player)), game.load_model(model) if model else None
    if not (callable(player) or hasattr(player, "task")):
        others = "" if output.is_command else "; or a function, or a model from load_model"
        raise DinobotError(f"There is no game {player!r}. Give {' or '.join(GAMES)}{others}.")
    if model:
        raise DinobotError("A player is given, and a model too. With model=..., give the game's name first.")
    return find_game(DEFAULT_GAME if callable(player) else player.task.game), player


def _budget(game: Game, minutes: float | None, steps: int | None, own: TrainingOptions) -> Budget:
    """Return the budget that the options give, or else the usual one."""
    steps = min(filter(None, (steps, own.steps)), default=None)
    return Budget(minutes, steps) if minutes or steps else LIVE_BUDGET if own.live else game.budget


def _by_name(settings: Mapping | None) -> dict[str, Any]:
    if not isinstance(settings, Mapping | None):
        raise DinobotError(f'settings cannot be {settings!r}. Give a dictionary, such as {{"batch": 128}}.')
    return by_name((settings or {}).items())


def _seed(seed: int | None) -> int:
    """Return the seed. None asks for a random one, as it does in NumPy and Gymnasium."""
    return secrets.randbits(32) if seed is None else seed
