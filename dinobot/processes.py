"""Starting helper processes."""

import sys
from typing import Any

# Popen arguments that put a child out of reach of the terminal's Ctrl-C, so that we can shut things down in order.
# On Windows that takes CREATE_NO_WINDOW and CREATE_NEW_PROCESS_GROUP.
DETACHED: dict[str, Any] = {"start_new_session": True, "creationflags": 0x08000200 if sys.platform == "win32" else 0}
