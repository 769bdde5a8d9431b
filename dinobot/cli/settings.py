"""Settings from a TOML file and from `--set`."""

import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from dinobot.rl.settings import by_name, plain_name
from dinobot.runtime.errors import DinobotError


def read_config(config: Path | None) -> dict[str, Any]:
    try:
        found = tomllib.loads(config.read_text(encoding="utf-8-sig")) if config else {}
    except UnicodeDecodeError:
        raise DinobotError(f"{config} is not UTF-8 text. Save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise DinobotError(
            f'{config} is not TOML: {error}. Write lines such as batch = 128 or loss = "huber".'
        ) from None
    return by_name(found.items())


def split_changes(changes: list[str] | None) -> Iterator[tuple[str, str]]:
    """Yield the name and the value of each `--set`."""
    for change in changes or []:
        name, equals, value = change.partition("=")
        if not equals:
            raise DinobotError(f"--set {change} has no value. Write --set NAME=VALUE.")
        yield plain_name(name), value
