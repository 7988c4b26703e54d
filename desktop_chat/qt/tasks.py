"""The one route from a click to a coroutine, and from any failure to the user."""

import asyncio
import logging
from collections.abc import Coroutine
from typing import Any

from PySide6.QtCore import QObject, Signal

from desktop_chat.workspace.errors import EXPECTED_ERRORS

log = logging.getLogger(__name__)


class Tasks(QObject):
    failed = Signal(str, bool)
    """The message, and whether the log has more."""

    def __init__(self) -> None:
        super().__init__()
        self._running: set[asyncio.Task[Any]] = set()

    def start(self, work: Coroutine[Any, Any, Any]) -> asyncio.Task[Any]:
        task = asyncio.ensure_future(work)
        self._running.add(task)
        task.add_done_callback(self._finish)
        return task

    def _finish(self, task: asyncio.Task[Any]) -> None:
        self._running.discard(task)
        if not task.cancelled() and (error := task.exception()):
            self.report(error)

    def report(self, error: BaseException) -> None:
        if isinstance(error, EXPECTED_ERRORS):
            self.failed.emit(str(error), False)
        else:
            log.error("Unexpected error", exc_info=error)
            self.failed.emit(f"Something unexpected went wrong ({type(error).__name__}: {error}).", True)

    async def finish(self, patience: float = 1.0) -> None:
        """Lets saves complete, and cancels what is still waiting on a network."""
        if self._running:
            await asyncio.wait(self._running, timeout=patience)
        for task in self._running:
            task.cancel()
        if self._running:
            await asyncio.wait(self._running)
