"""`dinobot play dino`"""

from contextlib import ExitStack, closing, suppress
from pathlib import Path

import numpy as np

from dinobot.cli.output import Status, command, counted, game_lines, report, say, say_model
from dinobot.cli.watch import can_watch, paced, sketch
from dinobot.games.dino.chrome.browser import Launch
from dinobot.games.dino.chrome.display import has_screen
from dinobot.games.dino.chrome.env import ChromeDino
from dinobot.games.dino.game import DINO
from dinobot.games.dino.play import Limits, play
from dinobot.games.dino.scoreboard import Scoreboard
from dinobot.games.dino.sim.env import DinoGame, SimulatedDino
from dinobot.games.dino.sim.preprocessing import PREPROCESSORS
from dinobot.games.dino.sim.timing import PRACTISED_HZ, Conditions
from dinobot.recording.recorder import CrashKeeper, Recorder
from dinobot.runtime.errors import DinobotError
from dinobot.runtime.files import check_output
from dinobot.runtime.interrupts import plain_interrupts


def play_dino(
    model: Path | None,
    limits: Limits,
    launch: Launch,
    capture: bool,
    sim: bool,
    hz: int,
    seed: int | None,
    record: Path | None,
    human: bool,
    as_json: bool,
) -> None:
    if human and (sim or launch.headless or not has_screen()):
        raise DinobotError("--human needs Chrome on a screen. Run it on a desktop, without --sim or --headless.")
    if record:
        if record.is_file():
            raise DinobotError(
                f"{record} already exists, and a recording never overwrites a file. Choose another name."
            )
        check_output(record, force=False)
    player, path = DINO.load_model(model), DINO.model_path(model)
    watching = sim and not (launch.headless or as_json) and can_watch()
    preprocessor, board = PREPROCESSORS[player.task.observation], Scoreboard()
    env: DinoGame
    recorder = None
    if sim:
        env = SimulatedDino(
            Conditions(np.array([float(hz)])), pictures=watching or record is not None, preprocessor=preprocessor
        )
    else:
        env = ChromeDino(launch, capture, human, notify=say, preprocessor=preprocessor)

    def progress() -> str:
        return (
            f"{sketch(step.picture)}\n{_progress(board)}" if watching and step.picture is not None else _progress(board)
        )

    try:
        with suppress(KeyboardInterrupt), plain_interrupts(), ExitStack() as stack:
            stack.enter_context(closing(env)).open()
            facts = {"model": (model or path).resolve().name, "human": human, "setup": env.setup}
            consumers: list[Scoreboard | Recorder | CrashKeeper] = [board]
            if record:
                recorder = stack.enter_context(closing(Recorder(record, facts, player.to_bytes(), not sim, say)))
                consumers.append(recorder)
            elif not sim:
                consumers.append(stack.enter_context(closing(CrashKeeper(facts, player.to_bytes(), say))))
            say_model(path, shipped=model is None)
            say(_describe(limits, env.setup) + (" Press Space in its window to start." if human else ""))
            status = stack.enter_context(Status(gap_s=0) if watching else Status())
            steps = play(env, player.decide, limits, seed)
            for step in paced(steps) if watching else steps:
                if step.crashed:
                    say(f"Game {step.game + 1} crashed at {step.score:,}.")
                for consumer in consumers:
                    consumer.add(step)
                status.show(progress)
    except DinobotError:
        if board.games:
            _report(board, as_json)
        raise
    if recorder and recorder.saved_steps:
        say(f"Look inside with: {command('dinobot', 'replay', record)}")
    _report(board, as_json)
    if recorder and recorder.failure and not recorder.saved_steps:
        raise DinobotError(
            f"Nothing was recorded: {recorder.failure}. Free some space, or give --record another place."
        )


def _describe(limits: Limits, setup: dict) -> str:
    ends = [counted(limits.games, "game")] if limits.games else []
    ends += [f"{limits.minutes:g} min"] if limits.minutes else []
    ends += [f"a score of {limits.max_score:,}"] if limits.score_ends_run else []
    each = f" Each game ends at {limits.max_score:,}." if limits.max_score and not limits.score_ends_run else ""
    unusual = "" if setup["rate_hz"] in PRACTISED_HZ else " The shipped model has practised at 30 to 144 Hz only."
    hidden = ", out of sight" if setup.get("display", "desktop") != "desktop" else ""
    until = " or ".join([*ends, "Ctrl-C"])
    return f"Playing in {setup['browser']} at {setup['rate_hz']} Hz{hidden}, until {until}.{each}{unusual}"


def _progress(board: Scoreboard) -> str:
    reaction = f", reaction {median:.1f} ms" if (median := board.reaction_ms(0.5)) else ""
    return f"Game {len(board.games)}: score {board.games[-1]['score']:,}, best {board.best:,}{reaction}"


def _report(board: Scoreboard, as_json: bool) -> None:
    for complaint in board.complaints():
        say(complaint)
    summary = board.summary()
    lines = game_lines(board.games)
    if reaction := summary.get("reaction_ms"):
        lines.append(f"Reaction: median {reaction['median']:.1f} ms, 99th percentile {reaction['p99']:.1f} ms.")
    report(as_json, summary, *lines)
