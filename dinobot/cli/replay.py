"""`dinobot replay`"""

import re
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from dinobot.cli import options
from dinobot.runtime.errors import DinobotError
from dinobot.runtime.files import check_output, replacing

if TYPE_CHECKING:
    from dinobot.games.dino.replay.explain import Explainer
    from dinobot.recording.file import Recording

MAX_PAGE_MINUTES = 15
BEFORE_CRASH_S = 10


def _seconds(text: str) -> float:
    if not re.fullmatch(r"(\d+:){0,2}\d+(\.\d+)?s?", text := text.strip()):
        raise typer.BadParameter(f"{text!r} is not a time. Give seconds (90) or minutes and seconds (1:30).")
    return sum(float(part) * 60**power for power, part in enumerate(reversed(text.removesuffix("s").split(":"))))


def replay(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A recording.")],
    html: Annotated[Path | None, typer.Option(help="Save the viewer as one page that needs no server.")] = None,
    video: Annotated[Path | None, typer.Option(help="Write an .mp4 or a .gif.")] = None,
    model: Annotated[Path | None, typer.Option(help="Show where this model would have acted otherwise.")] = None,
    start: Annotated[
        float | None, typer.Option("--from", parser=_seconds, metavar="TIME", help="Begin here, as 90 or 1:30.")
    ] = None,
    stop: Annotated[float | None, typer.Option("--to", parser=_seconds, metavar="TIME", help="End here.")] = None,
    crash: Annotated[int | None, typer.Option(min=1, metavar="N", help="Only the 10 s up to the Nth crash.")] = None,
    force: options.Force = False,
    as_json: options.Json = False,
) -> None:
    """Look inside a recorded game: in the browser, as a saved page, or as a video."""
    from dinobot.cli.output import Status, clock, counted, game_lines, report, say, say_model
    from dinobot.recording.file import STEPS_PER_SECOND, Recording

    recording = Recording(file)
    wanted = _choose(recording, start, stop, crash)
    if html and len(wanted) > MAX_PAGE_MINUTES * 60 * STEPS_PER_SECOND:
        raise DinobotError(
            f"A saved page holds {MAX_PAGE_MINUTES} minutes, and this is {clock(len(wanted) / STEPS_PER_SECOND)}. "
            "Choose a stretch with --from and --to, or --crash."
        )
    result: dict[str, Any] = {"games": recording.games, "steps": len(recording), "damage": recording.damage}
    lines = game_lines(recording.games)
    if as_json and not (html or video or model):
        return report(as_json, result)

    from dinobot.games.dino.game import DINO
    from dinobot.games.dino.replay.explain import Explainer
    from dinobot.games.dino.replay.page import overview
    from dinobot.games.dino.replay.video import check_name, write_video
    from dinobot.rl.model import Model

    for output, other in ((html, video), (video, html)):
        if output:
            check_output(output, force, sources=(file, other, *DINO.model_files(model)))
    if video:
        check_name(video)
    own = Model.from_bytes(recording.model, f"The model in {file}", DINO.tasks)
    explainer = Explainer(recording, own, DINO.load_model(model, [own.task]) if model else None)
    differing: list[int] = []
    if model:
        say_model(DINO.model_path(model), shipped=False)
        differing, largest = explainer.compare(wanted)
        result |= {"differing_steps": len(differing), "largest_value_difference": largest}
        lines.append(f"It would have acted otherwise at {len(differing):,} of {counted(len(wanted), 'step')}.")
    facts = overview(explainer, wanted, model.resolve().name if model else None, differing)
    if html:
        _save_page(explainer, facts, wanted, html)
    if video:
        with Status() as status, closing(write_video(explainer, wanted, video)) as progress:
            for done in progress:
                status.show(partial("Writing {}: {:.0%}".format, video, done / len(wanted)))
    for output in filter(None, (html, video)):
        say(f"Wrote {output}.")
    report(as_json, result, *lines)
    if not (html or video or as_json):
        _serve(explainer, facts)


def _choose(recording: "Recording", start_s: float | None, stop_s: float | None, crash: int | None) -> range:
    from dinobot.cli.output import clock, counted
    from dinobot.recording.file import STEPS_PER_SECOND

    everything = range(len(recording))
    if crash:
        crashes = [mark.step for mark in recording.marks if mark.kind == "crash"]
        if start_s is not None or stop_s is not None:
            raise DinobotError("--crash chooses its own stretch. Leave out --from and --to.")
        if crash > len(crashes):
            raise DinobotError(
                f"The recording has {counted(len(crashes), 'crash', 'crashes')}. Lower or leave out --crash."
            )
        return everything[max(crashes[crash - 1] - BEFORE_CRASH_S * STEPS_PER_SECOND, 0) : crashes[crash - 1] + 1]
    start, stop = (None if at is None else round(at * STEPS_PER_SECOND) for at in (start_s, stop_s))
    if not everything[start:stop]:
        length = clock(len(recording) / STEPS_PER_SECOND)
        raise DinobotError(f"No step lies in that stretch. Give --from before --to, within the recording's {length}.")
    return everything[start:stop]


def _save_page(explainer: "Explainer", facts: dict[str, Any], wanted: range, path: Path) -> None:
    from dinobot.games.dino.replay.page import html, part_json
    from dinobot.recording.file import parts_of

    with replacing(path) as scratch, scratch.open("w", encoding="utf-8") as file:
        file.writelines(html(facts, ((number, part_json(explainer, number)) for number in parts_of(wanted))))


def _serve(explainer: "Explainer", facts: dict[str, Any]) -> None:
    import threading
    import webbrowser

    from dinobot.cli.output import say
    from dinobot.games.dino.chrome.display import has_screen
    from dinobot.games.dino.replay.server import ViewerServer

    with ViewerServer(explainer, facts) as server, suppress(KeyboardInterrupt):
        say(f"The viewer is at {server.url} until Ctrl-C.")
        if has_screen():  # some browsers' launchers do not return
            threading.Thread(target=webbrowser.open, args=(server.url,), daemon=True).start()
        server.serve_forever()
