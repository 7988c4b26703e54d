"""Which conversation is open, and the actions that change that."""

from collections.abc import Callable, Coroutine
from typing import Any

from PySide6.QtCore import QObject, QTimer, Signal

from desktop_chat.conversation.events import Event, ReplyGrew
from desktop_chat.qt.tasks import Tasks
from desktop_chat.workspace.chat import Chat
from desktop_chat.workspace.desk import Desk
from desktop_chat.workspace.workspace import Workspace

OTHER_PROCESSES_MILLISECONDS = 3000
FRAME_MILLISECONDS = 50
"""A turn's events come several at a time. Drawing after each would hold up the request that follows them."""


class Navigator(QObject):
    opened = Signal(object)
    happened = Signal(object)
    """An event of the open conversation."""
    changed = Signal()
    """Something that the sidebar or the status bar shows. At most once for a burst of events."""
    deleted = Signal(str)

    def __init__(self, workspace: Workspace, desk: Desk, tasks: Tasks) -> None:
        super().__init__()
        self._desk = desk
        self._wanted = desk.chat
        self._workspace, self._tasks = workspace, tasks
        self._data_version = workspace.store.data_version()
        self._burst = QTimer(self, singleShot=True)
        self._burst.timeout.connect(self.changed)
        self._burst.timeout.connect(self.remember)
        self._watch = QTimer(self, interval=OTHER_PROCESSES_MILLISECONDS)
        self._watch.timeout.connect(self.catch_up)
        self._watch.start()
        workspace.listeners.append(self._hear)

    @property
    def chat(self) -> Chat:
        return self._desk.chat

    def remember(self) -> None:
        self._tasks.start(self._desk.remember())

    def _hear(self, chat: Chat, event: Event) -> None:
        if chat is self.chat:
            self.happened.emit(event)
        if not isinstance(event, ReplyGrew) and not self._burst.isActive():
            self._burst.start(FRAME_MILLISECONDS)

    def show(self, chat: Chat) -> None:
        self._desk.chat = self._wanted = chat
        self.opened.emit(chat)
        self._burst.start(0)

    def open(self, conversation_id: str, then: Callable[[], object] = lambda: None) -> None:
        """At once, unless it has records so large that reading them here would freeze the window."""
        chat = self._wanted = self._workspace.open(conversation_id)

        async def read_and_show() -> None:
            await chat.journal.read_large()
            if self._wanted is chat:
                self.show(chat)
                then()

        if any(chat.journal.unread_large()):
            self._tasks.start(read_and_show())
        else:
            self.show(chat)
            then()

    def new_chat(self) -> None:
        self.show(self._desk.blank)

    def start_sample(self) -> None:
        self.show(self._workspace.start_sample())

    def rename(self, conversation_id: str, title: str) -> None:
        self._start(self._workspace.open(conversation_id).rename(title))

    def toggle_pin(self, conversation_id: str) -> None:
        chat = self._workspace.open(conversation_id)
        self._start(chat.pin(not chat.conversation.summary.is_pinned))

    def delete(self, conversation_id: str) -> None:
        if conversation_id != self.chat.id or self.chat.is_saved:
            self._start(self._delete(self._workspace.open(conversation_id)))

    async def _delete(self, chat: Chat) -> None:
        await self._workspace.delete(chat)
        if chat is self.chat:
            self.new_chat()
        self.deleted.emit(chat.conversation.summary.title)

    def undo_delete(self) -> None:
        async def undo() -> None:
            self.show(await self._workspace.undo_delete())

        if self._workspace.can_undo_delete:
            self._start(undo())

    def _start(self, work: Coroutine[Any, Any, None]) -> None:
        async def work_and_tell() -> None:
            await work
            self._burst.start(0)

        self._tasks.start(work_and_tell())

    def catch_up(self) -> None:
        """Shows what the command line or another window has stored."""
        version = self._workspace.store.data_version()
        self._workspace.recover()
        if version != self._data_version:
            self._data_version = version
            self.chat.refresh()
            self._burst.start(0)

    def stop(self) -> None:
        self._workspace.listeners.remove(self._hear)
        self._watch.stop()
        self._burst.stop()
        self.remember()
