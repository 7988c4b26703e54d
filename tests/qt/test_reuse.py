"""A widget that is used again, or pixels that are moved, leave nothing of the row before."""

import random
from collections import defaultdict

import pytest
from PySide6.QtCore import QEvent, QPointF, Qt
from PySide6.QtGui import QImage, QMouseEvent, QPainter
from PySide6.QtWidgets import QApplication, QToolButton

from desktop_chat.qt import theme
from desktop_chat.qt.lettering import _shaped, draw_line, width_of
from desktop_chat.qt.rehearsal import rehearse
from desktop_chat.qt.transcript.call_widget import CallWidget
from desktop_chat.qt.transcript.footer_widget import FooterWidget
from desktop_chat.qt.transcript.panel_header import PanelHeader
from tests.support.long_chats import sentence, store_long_chat
from tests.support.replies import Hold, Reply, call
from tests.support.window import click, clipboard, find_button

BLOCKS = ("\n```python\nx = 1\n```\n", "\n\n|a|b|\n|-|-|\n|1|2|\n\n", f"\n```\n{'wide ' * 60}\n```\n", "")


@pytest.fixture
def reader(open_window, launcher, workspace, runner):
    def varied(rng, words):
        return sentence(rng, words) + rng.choice(BLOCKS) * (words == 50)

    async def open_one():
        conversation_id = await store_long_chat(workspace, 240, sentence=varied)
        user = open_window(await launcher.restart(workspace), conversation_id)
        await user.sees("Answer 59")
        return user

    return runner.run(open_one())


def on_screen(user):
    """What Qt has put there, without painting it again."""
    view = user.transcript.viewport()
    corner = view.mapTo(user.window, view.rect().topLeft())
    screen = user.window.screen()
    return screen.grabWindow(
        user.window.winId(), corner.x(), corner.y(), view.width(), view.height()
    ).toImage()


@pytest.mark.parametrize("seed", range(3))
async def test_after_any_scrolling_the_screen_is_as_if_drawn_afresh(reader, seed):
    rng, transcript = random.Random(seed), reader.transcript
    await rehearse(reader.window, reader.workspace)
    for _ in range(4):
        for _ in range(12):
            transcript.scroll_by(rng.choice([-900, -300, -84, -84, -7, 40, 200]))
            if rng.random() < 0.2 and (cards := reader.widgets(CallWidget)):
                rng.choice(rng.choice(cards).headers()).click()
            await reader.drawn()
        await reader.tasks.finish()
        await reader.drawn()
        scrolled = on_screen(reader)
        transcript.restyle()
        transcript.viewport().update()
        await reader.drawn()
        assert not scrolled.allGray() and scrolled == on_screen(reader)


async def test_a_reused_row_acts_on_its_own_message(reader):
    keys_shown = defaultdict(set)
    for _ in range(40):
        reader.transcript.scroll_by(-84)
        for _, widget in reader.transcript.shown:
            keys_shown[widget].add(widget.row.key)
    await reader.drawn()
    footer, card = (
        next(w for w in reader.widgets(kind) if len(keys_shown[w]) > 1 and getattr(w.row, "copied", True))
        for kind in (FooterWidget, CallWidget)
    )
    click(footer, "Copy message")
    assert clipboard() == footer.row.message.text
    card.result.header.click()
    assert list(reader.transcript.host.panels.toggled) == [f"{card.row.key}/result"]


async def test_a_held_button_is_not_released_on_another_row(reader):
    footer = reader.widgets(FooterWidget)[-1]
    button, key, left = find_button(footer, "Copy message"), footer.row.key, Qt.MouseButton.LeftButton
    point = QPointF(button.mapTo(reader.window, button.rect().center()))

    def send(kind, changed, held):
        # To the window, which tracks what is under the pointer. QTest would spin Qt's loop for that.
        event = QMouseEvent(kind, point, reader.window.mapToGlobal(point), changed, held, Qt.NoModifier)
        QApplication.sendEvent(reader.window.windowHandle(), event)

    send(QEvent.Type.MouseMove, Qt.NoButton, Qt.NoButton)
    send(QEvent.Type.MouseButtonPress, left, left)
    assert button.isDown()
    for _ in range(60):
        reader.transcript.scroll_by(-84)
    send(QEvent.Type.MouseButtonRelease, left, Qt.NoButton)
    assert footer.row.key == key


def test_a_header_shows_its_latest_link(qapp):
    header = PanelHeader()
    header.set_link("Open the page", "https://example.org/a")
    header.set_link("Open the article", "https://example.org/b")
    assert header.findChild(QToolButton).text() == "Open the article"


def test_a_right_to_left_line_begins_on_the_right(qapp):
    line = _shaped("ما هو Python و Java", theme.font()).layout.lineAt(0)
    assert line.cursorToX(0)[0] > line.cursorToX(8)[0] > line.cursorToX(17)[0]


async def test_an_open_panel_keeps_its_selection_while_a_turn_runs(user, server):
    hold = Hold(1)
    server.script(Reply(call("calculate", {"expression": "6 * 7"})), Reply("42."), Reply("More.", fault=hold))
    await user.ask()
    (card,) = user.widgets(CallWidget)
    editor = (await user.open_panel(card.use)).pages.editor
    editor.selectAll()
    user.send("Again")
    await user.drawn()
    assert not find_button(card, "Run again")
    hold.release()
    await user.settled()
    assert (
        find_button(card, "Run again") and "6 * 7" in card.use.viewer.pages.editor.textCursor().selectedText()
    )


@pytest.mark.parametrize("text", ["A short line", "i" * 300, "Wide 挑战者 " * 30, "مُحَمَّد " * 30, "a\nb " * 40])
@pytest.mark.parametrize("room", [-5, 0, 30, 200])
def test_a_line_stays_within_its_room(qapp, text, room):
    image = QImage(400, 40, QImage.Format.Format_RGB32)
    image.fill(0xFFFFFF)
    blank = image.copy()
    with QPainter(image) as painter:
        width = draw_line(painter, text, theme.font(), 0, 25, room)
    beyond = (max(0, room) + 2, 0, 100, 40)
    assert image.copy(*beyond) == blank.copy(*beyond) and (image != blank) == (room > 0)
    assert (width == width_of(text, theme.font())) == (text == "A short line" and room == 200)
