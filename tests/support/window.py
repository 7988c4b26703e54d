"""Uses the real window as a person does: by what it shows, with clicks and keys."""

import asyncio
import time

from PySide6.QtCore import QCoreApplication, QEvent, Qt, QTimer
from PySide6.QtGui import QGuiApplication
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication, QDialog, QLabel, QMenu, QWidget

from desktop_chat.qt.tasks import Tasks
from desktop_chat.qt.transcript.call_widget import CallWidget
from desktop_chat.qt.transcript.text_widget import TextWidget
from desktop_chat.qt.window import MainWindow
from desktop_chat.workspace.desk import Desk


async def until(condition, patience=30):
    """The limit only turns a hang into a failure."""
    deadline = time.monotonic() + patience
    while not (value := condition()):
        assert time.monotonic() < deadline, "The window never got there"
        await asyncio.sleep(0.005)
    return value


def count_timers():
    owners = (QApplication.instance(), *QApplication.topLevelWidgets())
    waiting = asyncio.get_running_loop()._timer._SimpleTimer__callbacks
    return len(waiting) + sum(len(owner.findChildren(QTimer)) for owner in owners)


def find_button(parent, text):
    buttons = parent.findChildren(QAbstractButton)
    return next(
        (b for b in buttons if b.isVisible() and text in (b.text().strip(), b.accessibleName())), None
    )


def click(widget, text=None):
    target = find_button(widget, text) if text else widget
    assert target is not None and target.isEnabled(), f"No button “{text}” to click"
    QTest.mouseClick(target, Qt.MouseButton.LeftButton)


def retype(field, text):
    field.selectAll()
    QTest.keyClicks(field, text)


def labels(parent):
    return "\n".join(label.text() for label in parent.findChildren(QLabel) if label.isVisible())


def clipboard():
    return QGuiApplication.clipboard().text()


def menu_item(menu, text):
    for action in menu.actions():
        if action.text().replace("&", "").startswith(text):
            return action
        if action.menu() and (found := menu_item(action.menu(), text)):
            return found
    return None


class User:
    def __init__(self, workspace, theme, conversation_id=None):
        self.workspace = workspace
        self.tasks = Tasks()
        self.window = MainWindow(workspace, Desk(workspace, conversation_id), theme, self.tasks)
        self.page = self.window.page
        self.transcript = self.page.transcript
        self.editor = self.page.composer.editor
        self.window.show()
        self.window.activateWindow()

    @property
    def chat(self):
        return self.page.chat

    async def quiet(self):
        for summary in self.workspace.summaries():
            chat = self.workspace.open(summary.id)
            chat.stop()
            await chat.settled()
        await self.drawn()
        await self.tasks.finish()

    async def close(self):
        await self.window.save()
        self.window.hide()
        self.window.deleteLater()
        QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)

    def send(self, text):
        self.editor.insertPlainText(text)
        QTest.keyClick(self.editor, Qt.Key.Key_Return)

    async def ask(self, text="Go"):
        self.send(text)
        await self.settled()

    async def settled(self):
        await self.chat.settled()
        await self.drawn()

    async def drawn(self):
        """Lets deferred layouts and refreshes run."""
        await until(lambda: self.window._restyling.is_done)
        for _ in range(4):
            await asyncio.sleep(0.001)
        timers = (self.transcript._pending, self.window.navigator._burst)
        if any(timer.isActive() for timer in timers):
            await asyncio.sleep(max(timer.remainingTime() for timer in timers) / 1000 + 0.002)
            for _ in range(4):
                await asyncio.sleep(0.001)

    async def press(self, keys):
        await until(self.window.isActiveWindow)
        await self.drawn()  # A shortcut is enabled with the frame that shows its button.
        QTest.keySequence(QApplication.focusWidget() or self.window, keys)
        await self.drawn()

    async def click(self, text, within=None):
        await until(lambda: find_button(within or self.window, text))
        click(within or self.window, text)
        await self.drawn()

    async def choose(self, text, picker=None):
        """From the menu bar, or from a button's menu."""
        menu = picker.menu() if picker else self.window.menuBar()
        if picker:
            menu.popup(picker.pos())
        action = await until(lambda: menu_item(menu, text))
        assert action.isEnabled()
        action.trigger()
        for popup in self.window.findChildren(QMenu):
            popup.hide()
        await self.drawn()

    async def dialog(self):
        return await until(
            lambda: next((d for d in self.window.findChildren(QDialog) if d.isVisible()), None)
        )

    def widgets(self, kind):
        return [widget for _, widget in self.transcript.shown if isinstance(widget, kind)]

    @property
    def cards(self):
        return self.widgets(CallWidget)

    @property
    def texts(self):
        return [widget.document.toPlainText() for widget in self.widgets(TextWidget)]

    @property
    def seen(self):
        """All the words in the transcript's view."""
        headers = [
            header.accessibleName() for _, widget in self.transcript.shown for header in widget.headers()
        ]
        return "\n".join([*self.texts, *headers, *filter(None, map(labels, self.widgets(QWidget)))])

    async def sees(self, text):
        await until(lambda: text in self.seen)
        await self.drawn()

    async def open_panel(self, panel):
        click(panel.header)
        await self.drawn()
        return panel.viewer

    @property
    def titles(self):
        return [item.title for item in self.window.sidebar.listing.items if not isinstance(item, str)]
