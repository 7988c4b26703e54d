"""The window's side of a hand-over: takes what later launches leave in the inbox."""

import asyncio
from collections.abc import Callable

from PySide6.QtCore import QFileSystemWatcher, QObject, QTimer

from desktop_chat.qt.handover import Inbox, Target
from desktop_chat.qt.tasks import Tasks
from desktop_chat.workspace.errors import EXPECTED_ERRORS

UNWATCHED_MILLISECONDS = 1000

Present = Callable[[Target, str], None]
"""Brings the window forward on a target, with the desktop's activation token if there is one."""


class Reception(QObject):
    def __init__(self, inbox: Inbox, present: Present, closing: asyncio.Event, tasks: Tasks) -> None:
        super().__init__()
        self._inbox, self._present, self._closing, self._tasks = inbox, present, closing, tasks
        self._one_at_a_time = asyncio.Lock()

    def start(self) -> None:
        watcher = QFileSystemWatcher(self)
        watcher.directoryChanged.connect(self._look)
        # The system's allowance of watches can be used up.
        if not watcher.addPath(str(self._inbox.folder)):
            timer = QTimer(self, interval=UNWATCHED_MILLISECONDS)
            timer.timeout.connect(self._look)
            timer.start()
        self._look()

    def _look(self) -> None:
        if not self._closing.is_set():
            self._tasks.start(self._receive())

    async def _receive(self) -> None:
        async with self._one_at_a_time:
            for name, request in (await asyncio.to_thread(self._inbox.collect)).items():
                # Left unanswered, the launch waits for the lock and opens a window of its own.
                if self._closing.is_set():
                    return
                refusal = ""
                try:
                    self._present(request.target, request.token)
                except EXPECTED_ERRORS as error:
                    refusal = str(error)
                await asyncio.to_thread(self._inbox.answer, name, refusal)
