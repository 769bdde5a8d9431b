"""Starting helper processes."""

import sys
from typing import Any

# Popen arguments that put a child out of reach of the terminal's Ctrl-C, so that we can shut things down in order.
DETACHED: dict[str, Any] = {"start_new_session": True, "creationflags": 0x200 if sys.platform == "win32" else 0}
