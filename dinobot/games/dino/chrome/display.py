"""Choosing the screen that the browser opens on: the user's, an Xvfb of our own, or none."""

import os
import secrets
import shutil
import struct
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from dinobot.runtime.errors import DinobotError
from dinobot.runtime.processes import environment


class Display(NamedTuple):
    """The screen that the browser opens on."""

    kind: str  # "desktop", "virtual" or "none"
    canvas_reason: str = ""  # why mss cannot see it, where that is known beforehand


@contextmanager
def open_display(headless: bool, folder: Path) -> Iterator[Display]:
    """Yield the user's desktop if it is there and wanted; else a virtual screen, if one can be had; else none."""
    if sys.platform != "linux":
        yield Display("none", "a headless browser has no window on this system") if headless else Display("desktop")
    elif has_screen() and not headless:
        wayland = bool(os.environ.get("WAYLAND_DISPLAY"))
        yield Display("desktop", "Wayland lets no program capture another's window" if wayland else "")
    elif shutil.which("Xvfb"):
        with virtual_screen(folder):
            yield Display("virtual")
    else:
        yield Display("none", "there is no screen, and Xvfb is not installed")


def has_screen() -> bool:
    """Whether there is a desktop on which a window can open."""
    return sys.platform != "linux" or bool(os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"))


@contextmanager
def virtual_screen(folder: Path, size: tuple[int, int] = (1024, 800)) -> Iterator[None]:
    """Start an Xvfb that only holders of its authority file can reach, and point this process at it."""
    from pyvirtualdisplay import Display as Xvfb
    from pyvirtualdisplay.abstractdisplay import XStartError

    authority = folder / "Xauthority"
    fields = (b"", b"", b"MIT-MAGIC-COOKIE-1", secrets.token_bytes(16))  # any address, any display number
    authority.touch(mode=0o600)
    authority.write_bytes(b"\xff\xff" + b"".join(struct.pack(">H", len(field)) + field for field in fields))
    arguments = ["-auth", str(authority), "-nolisten", "tcp", "-noreset"]
    xvfb = Xvfb(backend="xvfb", size=size, extra_args=arguments, manage_global_env=False)
    try:
        xvfb.start()
    except XStartError:
        raise DinobotError("Xvfb did not start. Run `Xvfb :99` to see why, or play on a desktop.") from None
    try:
        # mss and Chrome both take these from the environment only.
        with environment({"DISPLAY": xvfb.new_display_var, "XAUTHORITY": str(authority), "WAYLAND_DISPLAY": None}):
            yield
    finally:
        xvfb.stop()
