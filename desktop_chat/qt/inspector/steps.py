"""The requests and calls of every branch of the open conversation, kept current."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager

from PySide6.QtCore import QObject, Signal

from desktop_chat.conversation.events import AttemptChanged, BranchChanged, Event, MessageAdded, RunChanged
from desktop_chat.conversation.timeline import Key, Step, step_of
from desktop_chat.qt.tasks import Tasks
from desktop_chat.workspace import inspection
from desktop_chat.workspace.chat import Chat
from desktop_chat.workspace.errors import EXPECTED_ERRORS

LOADING = "Loading…"
MOST_READ_AT_ONCE = 1000
"""About 3 ms, which is less than showing that they are loading would take."""


class Steps(QObject):
    arrived = Signal()
    """A reading in the background has ended."""

    def __init__(self, chat: Chat, tasks: Tasks, parent: QObject) -> None:
        super().__init__(parent)
        self.by_key: dict[Key, Step] = {}
        self.why_unknown = ""
        """What to show in their place: that they are loading, or why they could not be read."""
        self._chat, self._tasks = chat, tasks
        self._reading: asyncio.Task[None] | None = None
        self._heard: dict[Key, Step] = {}
        """Since the reading began, and so at least as new as what it finds."""

    async def loaded(self) -> None:
        while self._reading:
            await asyncio.wait([self._reading])

    def show_chat(self, chat: Chat) -> None:
        self._chat, self.by_key, self.why_unknown = chat, {}, LOADING
        self._read()

    def apply(self, event: Event) -> None:
        match event:
            case BranchChanged():
                self._read()
            case RunChanged(record) | AttemptChanged(record):
                self._keep(step_of(record))
            case MessageAdded(message):
                for run in self._chat.conversation.runs(message.id):
                    self._keep(step_of(run))

    def _keep(self, step: Step) -> None:
        self.by_key[step.key] = self._heard[step.key] = step

    def _read(self) -> None:
        if self._reading:
            self._reading.cancel()
        self._reading, self._heard = None, {}
        conversation = self._chat.conversation
        if conversation.last_run + conversation.last_attempt <= MOST_READ_AT_ONCE:
            with self._outcome_noted():
                self.by_key |= inspection.all_steps(self._chat)
        else:
            self._reading = self._tasks.start(self._read_in_thread())
            self._reading.add_done_callback(self._end_reading)

    async def _read_in_thread(self) -> None:
        with self._outcome_noted():
            stored = await inspection.all_steps_in_thread(self._chat)
            self.by_key |= stored | self._heard

    @contextmanager
    def _outcome_noted(self) -> Iterator[None]:
        try:
            yield
            self.why_unknown = ""
        except EXPECTED_ERRORS as error:
            self.why_unknown = str(error)

    def _end_reading(self, reading: asyncio.Task[None]) -> None:
        if reading is self._reading:
            self._reading = None
            self.arrived.emit()
