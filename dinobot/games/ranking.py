"""Ranking several models. Each is evaluated in a worker process, so that a bad one stops nobody else."""

import warnings
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from dinobot.experiment.standings import Entry, Standings, standings
from dinobot.experiment.workers import TookTooLong, local_workers
from dinobot.games.entrants import code_beside
from dinobot.games.game import Game
from dinobot.games.tasks import MissingCode
from dinobot.runtime.code import Code
from dinobot.runtime.console import Status, counted
from dinobot.runtime.errors import DinobotError, DinobotWarning
from dinobot.runtime.files import check_output
from dinobot.runtime.options import spell
from dinobot.runtime.parts import blaming
from dinobot.runtime.threads import torch_threads


def check_outputs(game: Game, models: Sequence[Path], csv: Path | None, plot: Path | None, force: bool) -> None:
    """Refuse, before any game is played, a CSV or a plot that may not be written."""
    if plot and plot.suffix.lower() != ".png":
        raise DinobotError(f"The plot is a PNG picture. End {plot} in .png.")
    for path, other in ((csv, plot), (plot, csv)):
        if path:
            check_output(path, force, [other, *map(game.model_path, models), *game.code.files])


def rank(
    game: Game,
    models: Sequence[Path],
    beside: bool,
    seed: int,
    workers: int,
    minutes: float,
    options: Mapping[str, Any],
) -> Standings:
    """Evaluate every model with the same seed and options. With `beside`, each may run the code that lies beside it."""
    assert game.ranking
    jobs, entries = [partial(_evaluate, game, model, beside, seed, options) for model in models], dict[int, Entry]()
    # One student's code could change torch or dinobot for the next one, so each has a new process.
    with local_workers(workers, isolated=beside, limit_s=60 * minutes) as pool, Status() as status:
        status.show(lambda: f"0 of {counted(len(models), 'model')} done")
        for index, result in pool.run(jobs):
            remedy = f" If it needs longer, raise {spell('limit')}." * isinstance(result, TookTooLong)
            entries[index] = (
                result if isinstance(result, Entry) else Entry(str(models[index]), error=f"{result}{remedy}")
            )
            status.show(lambda: f"{len(entries)} of {counted(len(models), 'model')} done")
    ranking = game.ranking
    return standings([entries[index] for index in sorted(entries)], ranking.measure, ranking.confidence, ranking.scale)


def _evaluate(game: Game, path: Path, beside: bool, seed: int, options: Mapping[str, Any]) -> Entry:
    """Load one model and evaluate it. Its warnings go into its row."""
    assert game.ranking
    with torch_threads(1), blaming("It"), warnings.catch_warnings(record=True, action="always") as caught:
        report = game.evaluate(_load(game, path, beside), seed, 1, **options)
    notes = " ".join(str(each.message) for each in caught if each.category is DinobotWarning)
    return Entry(str(path), game.ranking.read(report), dict(report), notes)


def _load(game: Game, path: Path, beside: bool) -> Any:
    """Return a model. The code beside it is run only if it needs code, and comes before any that is given for all."""
    try:
        return (game.with_code(Code()) if beside else game).load_model(path)
    except MissingCode as error:
        if not beside:
            raise DinobotError(f"{error} Or pass --code-beside, to run each model's own file.") from None
    return game.with_code(Code.of(code_beside(path)).over(game.code)).load_model(path)
