"""Showing progress in a Jupyter notebook."""

import base64
import html
import sys
from collections.abc import Callable
from typing import Any


def in_notebook() -> bool:
    """Whether this process is a notebook's kernel."""
    return "IPython" in sys.modules and hasattr(sys.modules["IPython"].get_ipython(), "kernel")


def bundle(text: str, png: bytes | None = None) -> dict[str, Any]:
    """Return text, and perhaps a picture under it, in the forms from which a notebook chooses."""
    if not png:
        return {"text/plain": text}
    source = f"data:image/png;base64,{base64.b64encode(png).decode()}"
    page = f'<pre>{html.escape(text)}</pre><img alt="the plot" style="max-width: 100%" src="{source}">'
    return {"text/plain": text, "text/html": page}


class Slot:
    """A place in the cell's output that can be written again and again."""

    def __init__(self) -> None:
        display: Callable[..., Any] = sys.modules["IPython"].display.display
        self._handle = display(bundle(""), raw=True, display_id=True)

    def show(self, text: str, png: bytes | None = None) -> None:
        self._handle.update(bundle(text, png), raw=True)
