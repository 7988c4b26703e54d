"""Shorthand for the debugger's tests."""

from PySide6.QtCore import QModelIndex, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QTreeView

from desktop_chat.conversation.blocks import text_of
from desktop_chat.qt.debug.pause_editor import PauseEditor
from desktop_chat.qt.inspector.timeline import title_of
from desktop_chat.qt.viewer.viewer import Viewer
from tests.support.replies import call
from tests.support.window import until


def weather(city, **options):
    return call("weather", {"city": city}, **options)


def results_sent(server):
    """Of the last request: each result's text, and whether it is an error."""
    content = server.requests[-1].body["messages"][-1]["content"]
    return [(text_of(block["content"], "\n"), bool(block.get("is_error"))) for block in content]


def pauses(user):
    editors = (editor for card in user.cards for editor in card.findChildren(PauseEditor))
    return [editor for editor in editors if editor.isVisible()]


async def paused(user, count=1):
    await until(lambda: len(pauses(user)) == count and not user.chat.is_running)
    return pauses(user)


async def inspector_of(user):
    if not user.page.inspector_button.isChecked():
        await user.press("Ctrl+I")
    return user.window.dock.inspector


def titles(inspector):
    return [title_of(step) for step in inspector.timeline.steps]


async def click_step(user, row):
    timeline = user.window.dock.inspector.timeline
    area = timeline.visualRect(timeline.model().index(row))
    QTest.mouseClick(timeline.viewport(), Qt.MouseButton.LeftButton, pos=area.center())
    await user.drawn()


async def open_tab(user, bar, title):
    index = [bar.tabText(index) for index in range(bar.count())].index(title)
    QTest.mouseClick(bar, Qt.MouseButton.LeftButton, pos=bar.tabRect(index).center())
    await user.drawn()


def viewers(parent):
    return [viewer for viewer in parent.findChildren(Viewer) if viewer.isVisible()]


def viewed(parent):
    return [viewer.pages.text for viewer in viewers(parent)]


def table_rows(table, parent=None):
    """Children follow their parent."""
    model, parent, rows = table.model(), parent or QModelIndex(), []
    for row in range(model.rowCount(parent)):
        rows.append([model.index(row, column, parent).data() for column in range(model.columnCount(parent))])
        if isinstance(table, QTreeView):
            rows += table_rows(table, model.index(row, 0, parent))
    return rows
