"""Tells of pauses, answers and failures while the application is in the background."""

import sys
from collections.abc import Callable
from typing import Protocol

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QApplication, QWidget

from desktop_chat.conversation.events import Event, RunChanged
from desktop_chat.conversation.jsontext import well_formed
from desktop_chat.conversation.wording import one_line
from desktop_chat.qt.reception import Present
from desktop_chat.qt.tasks import Tasks
from desktop_chat.workspace.chat import Chat
from desktop_chat.workspace.news import News
from desktop_chat.workspace.workspace import Workspace
lazy from desktop_chat.qt.notifications.freedesktop import Freedesktop
lazy from desktop_chat.qt.notifications.tray import Tray

TITLE_LENGTH = 80
LINE_LENGTH = 140
# A NUL in a string makes D-Bus drop the connection.
CONTROLS_TO_SPACES = dict.fromkeys([*range(0x20), *range(0x7F, 0xA0)], " ")

Clicked = Callable[[str, str], None]
"""Takes the conversation's id, and the desktop's activation token if there is one."""


class Desktop(Protocol):
    def notify(self, conversation_id: str, title: str, line: str) -> None: ...

    def close(self) -> None: ...


class Notifier(QObject):
    def __init__(self, workspace: Workspace, window: QWidget, present: Present, tasks: Tasks) -> None:
        super().__init__(window)
        self.is_on: Callable[[], bool] = lambda: True
        self._workspace, self._window, self._present, self._tasks = workspace, window, present, tasks
        self._news = News()
        self._desktop: Desktop | None = None
        self._called_to_a_pause: set[str] = set()
        """Until the user is back, more paused calls in these conversations add nothing."""
        app = QApplication.instance()
        assert isinstance(app, QApplication)
        app.focusWindowChanged.connect(self._forget_pauses)
        workspace.listeners.append(self._hear)

    def stop(self) -> None:
        self._workspace.listeners.remove(self._hear)
        if self._desktop:
            self._desktop.close()

    def _hear(self, chat: Chat, event: Event) -> None:
        line = self._news.line_for(chat, event)
        if not line or QApplication.activeWindow() or not self.is_on():
            return
        if isinstance(event, RunChanged):
            if chat.id in self._called_to_a_pause:
                return
            self._called_to_a_pause.add(chat.id)
        QApplication.alert(self._window)
        self._desktop = self._desktop or _this_desktop(self._open, self._tasks)
        title = _plain(chat.conversation.summary.title, TITLE_LENGTH) or "Desktop Chat"
        self._desktop.notify(chat.id, title, _plain(line, LINE_LENGTH))

    def _forget_pauses(self) -> None:
        self._called_to_a_pause.clear()

    def _open(self, conversation_id: str, token: str) -> None:
        is_deleted = not self._workspace.store.ids_starting_with(conversation_id)
        self._present(None if is_deleted else conversation_id, token)


def _plain(text: str, limit: int) -> str:
    return well_formed(one_line(text, limit)).translate(CONTROLS_TO_SPACES)


def _this_desktop(clicked: Clicked, tasks: Tasks) -> Desktop:
    """Loaded for the first notification, to keep it out of the launch."""
    if sys.platform.startswith("linux"):
        return Freedesktop(clicked, tasks)
    return Tray(clicked)
