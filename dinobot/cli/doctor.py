"""`dinobot doctor`"""

import time
from pathlib import Path
from typing import Annotated

import typer

from dinobot.cli import options
from dinobot.runtime.files import check_output, data_folder


def doctor(
    out: Annotated[
        Path | None, typer.Option(help="The PNG of what the bot sees.", show_default="in your data folder")
    ] = None,
    browser: options.BrowserPath = None,
    headless: options.Headless = False,
    capture: options.Capture = True,
    force: options.Force = False,
    as_json: options.Json = False,
) -> None:
    """Check browser, driver, game, capture, scale, frame rate and delay, and say how to mend what fails."""
    from dinobot.cli.output import report
    from dinobot.games.dino.chrome.browser import Launch
    from dinobot.games.dino.chrome.doctor import examine
    from dinobot.games.dino.chrome.env import ChromeDino

    if out is None:
        data_folder().mkdir(parents=True, exist_ok=True)
        out = data_folder() / f"doctor-{time.strftime('%Y%m%d-%H%M%S')}.png"
    check_output(out, force)
    findings = list(examine(ChromeDino(Launch(browser, headless), capture), out))
    picture = str(out) if any(finding.check == "capture" for finding in findings) else None
    lines = [f"{each.status:<8}{each.check:<12}{each.detail}. {each.remedy}".rstrip() for each in findings]
    lines += [f"What the bot sees is in {picture}"] if picture else []
    report(as_json, {"checks": [finding._asdict() for finding in findings], "picture": picture}, *lines)
    if any(finding.status == "failed" for finding in findings):
        raise typer.Exit(1)
