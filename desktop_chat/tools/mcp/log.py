"""What a server printed: the end of it, without secrets."""

import asyncio
import re
from collections.abc import Callable

from desktop_chat.tools.mcp.masking import masked
from desktop_chat.tools.output import MAX_LOG_CHARACTERS

_COLOUR = re.compile(r"\x1b\[[\d;?]*[A-Za-z]")
_ANNOUNCE_SECONDS = 0.1


class ServerLog:
    def __init__(self, changed: Callable[[], None]) -> None:
        self.text = ""
        self.secrets: list[str] = []
        self._changed = changed
        self._announcement: asyncio.Handle | None = None

    def add(self, lines: str) -> None:
        """Takes whole lines, since half a secret would not be recognised."""
        shown = masked(_COLOUR.sub("", lines.rstrip("\r\n")), self.secrets)
        self.text = f"{self.text}{shown}\n"[-MAX_LOG_CHARACTERS:]
        # A server that prints endlessly must not make the window redraw endlessly.
        if self._announcement is None:
            self._announcement = asyncio.get_running_loop().call_later(_ANNOUNCE_SECONDS, self.announce)

    def announce(self) -> None:
        if self._announcement:
            self._announcement.cancel()
            self._announcement = None
        self._changed()
