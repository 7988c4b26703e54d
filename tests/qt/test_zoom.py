"""Zoom, and a change of theme, reach the widgets that already exist."""

import asyncio
from collections import Counter

import pytest
from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QColor, QExposeEvent, QRegion
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication, QTableView, QWidget

from desktop_chat.conversation.breakpoints import Breakpoint
from desktop_chat.qt import controls
from desktop_chat.qt.debug.json_editor import GrowingEditor
from desktop_chat.qt.theme import DARK, LIGHT, Theme
from desktop_chat.workspace import debugger
from tests.support import screens
from tests.support.audit import audit
from tests.support.debugging import paused
from tests.support.replies import Reply, call, thinking
from tests.support.window import until


@pytest.fixture(autouse=True)
def _restored(theme):
    yield
    theme.set_zoom(1)
    theme.choose("light")


def measures(screen):
    """Of each visible widget: its font's size, and its other sizes in pixels."""
    found = []
    for widget in filter(QWidget.isVisible, screen.findChildren(QWidget)):
        least, most = widget.minimumSize(), widget.maximumSize()
        pixels = [
            least.width() * (least.width() == most.width()),
            least.height() * (least.height() == most.height()),
        ]
        if isinstance(widget, QAbstractButton) and not widget.icon().isNull():
            pixels.append(widget.iconSize().width())
        if isinstance(widget, QTableView):
            pixels += [widget.verticalHeader().defaultSectionSize(), widget.rowHeight(0)]
        found.append((widget, round(widget.font().pointSizeF(), 1), pixels))
    return found


@pytest.mark.parametrize(
    "tour",
    [screens.welcome, screens.options, screens.sampling, screens.sources, screens.comparing],
    ids=lambda tour: tour.__name__,
)
async def test_every_font_and_fixed_size_grows_and_comes_back(user, server, tmp_path, theme, tour):
    states = tour(user, server, tmp_path)
    _, screen = await anext(states)
    await user.drawn()
    before = measures(screen)
    theme.set_zoom(2)
    await user.drawn()
    after = {widget: (points, pixels) for widget, points, pixels in measures(screen)}
    for widget, points, pixels in before:
        if widget in after:
            assert after[widget][0] == pytest.approx(2 * points, abs=0.2), widget
            assert all(
                1.4 * old <= new <= 2.1 * old for old, new in zip(pixels, after[widget][1], strict=True)
            )
    for zoom in (0.8, 1.75, 1.1, 1):
        theme.set_zoom(zoom)
    await user.drawn()
    assert measures(screen) == before
    await states.aclose()


async def test_the_transcript_the_composer_and_the_timeline_follow(user, theme):
    def sizes():
        text = user.transcript.shown[0][1].document.defaultFont().pointSizeF()
        return [text, user.editor.font().pointSizeF(), user.window.dock.inspector.timeline.rowHeight(0)]

    await user.ask()
    await user.press("Ctrl+I")
    before = sizes()
    theme.set_zoom(1.5)
    await user.drawn()
    assert sizes() == pytest.approx([1.5 * size for size in before], rel=0.03)
    theme.set_zoom(1)
    await user.drawn()
    assert sizes() == pytest.approx(before)


async def test_the_message_box_does_not_jump_at_the_first_key_after_zooming(user, theme):
    theme.set_zoom(2)
    await user.drawn()
    height = user.editor.height()
    QTest.keyClicks(user.editor, "Hi")
    await user.drawn()
    assert user.editor.height() == height


async def test_what_is_sized_for_its_text_follows(user, server, tmp_path, theme):
    for tour, size_in in (
        (screens.comparing, lambda dialog: dialog.table.columnWidth(0)),
        (screens.bench, lambda bench: bench.tree.topLevelItem(0).font(0).pointSizeF()),
    ):
        _, screen = await anext(states := tour(user, server, tmp_path))
        await user.tasks.finish()
        before = size_in(screen)
        theme.set_zoom(1.5)
        await user.drawn()
        assert size_in(screen) == pytest.approx(1.5 * before, rel=0.03)
        theme.set_zoom(1)
        screen.reject()
        await states.aclose()


async def test_typing_in_a_paused_call_goes_on_where_it_was(user, server, theme):
    await debugger.set_breakpoint(user.chat, Breakpoint("before"), is_on=True)
    server.script(Reply(call("calculate", {"expression": "1"})))
    await user.ask()
    (pause,) = await paused(user)
    pause.editor.setFocus()
    pause.editor.find('"1')
    QTest.keyClicks(pause.editor, '"2')
    await user.press("Ctrl+=")
    assert theme.zoom > 1
    QTest.keyClicks(QApplication.focusWidget(), "3")
    assert '"23"' in (await paused(user))[0].editor.toPlainText()


@pytest.mark.parametrize(
    "tour", [screens.inspector, screens.comparing, screens.bench], ids=lambda t: t.__name__
)
async def test_no_light_colour_is_left_after_a_change_to_dark(user, server, tmp_path, theme, tour):
    light = {QColor(color).rgb(): color for color in {*LIGHT} - {*DARK, "#ffffff"} if isinstance(color, str)}
    async for name, screen in tour(user, server, tmp_path):
        await user.drawn()
        theme.choose("dark")
        await user.drawn()
        image = screen.window().grab().toImage()
        counts = Counter(memoryview(image.constBits()).cast("I"))
        # The edge of a letter may have any colour by chance.
        assert [color for pixel, color in light.items() if counts[pixel] > 2] == [], name
        theme.choose("light")


async def test_a_widget_made_after_zooming_matches_one_made_before(theme, user):
    async def made():
        parts = (
            controls.label("Small", "title", small=True),
            controls.flat_button("Close", print, icon="close"),
            GrowingEditor("{}", "Code", is_json=True),
        )
        widget = controls.holder(controls.column(*parts))
        widget.setParent(user.window)
        widget.show()
        await user.settled()
        return widget

    earlier = await made()
    theme.set_zoom(1.5)
    await user.settled()
    later = await made()
    assert [found[1:] for found in measures(earlier)] == [found[1:] for found in measures(later)]


async def _toggle_inspector(user):
    await user.press("Ctrl+I")
    return user.window.dock.inspector


async def _toggle_bench(user):
    bench = user.window.tools.bench
    bench.close() if bench and bench.isVisible() else user.window.tools.open_bench()
    return user.window.tools.bench


async def _toggle_welcome(user):
    user.window.sidebar.step(1) if user.page.welcome.isVisible() else user.window.navigator.new_chat()
    return user.page.welcome


@pytest.mark.parametrize("toggle", [_toggle_inspector, _toggle_bench, _toggle_welcome])
async def test_a_part_that_was_hidden_for_the_change_looks_like_one_that_was_shown(user, theme, toggle):
    async def look(zoom, choice):
        theme.set_zoom(zoom)
        theme.choose(choice)
        await user.drawn()

    async def picture():
        await user.quiet()
        if focused := QApplication.focusWidget():
            focused.clearFocus()
        return part.grab().toImage()

    user.window.resize(1600, 900)
    await user.ask()
    part = await toggle(user)
    await look(1.25, "dark")
    shown_meanwhile = await picture()
    await look(1, "light")
    await toggle(user)
    await look(1.25, "dark")
    assert len(part.findChildren(QWidget)) == 1
    await toggle(user)
    assert await picture() == shown_meanwhile


@pytest.mark.parametrize("toggle", [_toggle_bench, _toggle_welcome])
async def test_a_part_that_was_hidden_for_the_change_keeps_its_focus_and_tab_order(user, theme, toggle):
    async def stops():
        await user.quiet()
        window, found = part.window(), []
        await until(window.isActiveWindow)
        while (focused := window.focusWidget()) not in found:
            found.append(focused)
            QTest.keyClick(focused, Qt.Key.Key_Tab)
        return found

    await user.ask()
    user.window.dock.open()
    part = await toggle(user)
    if toggle is _toggle_bench:
        part.tree.setFocus()
    before = await stops()
    await toggle(user)
    theme.choose("dark")
    await user.drawn()
    await toggle(user)
    assert await stops() == before


async def test_an_open_panel_is_as_tall_after_zooming_as_one_opened_then(user, server, theme):
    def height():
        return user.cards[0].use.viewer.pages.editor.height()

    server.script(Reply(call("calculate", {"expression": "1"})), Reply("One."))
    await user.ask()
    await user.open_panel(user.cards[0].use)
    theme.set_zoom(1.5)
    await user.drawn()
    zoomed = height()
    assert user.cards[0].use.viewer.pages.editor.verticalScrollBar().maximum() == 0
    for _ in range(2):
        user.cards[0].use.header.click()
        await user.drawn()
    assert height() == zoomed


@pytest.mark.parametrize("change", [lambda theme: theme.set_zoom(1.25), lambda theme: theme.choose("dark")])
async def test_rows_that_are_kept_look_like_rows_made_anew(user, server, theme, change):
    text = "A `name` and a [link](https://example.com).\n\n|a|b|\n|-|-|\n|c|d|\n\n```python\nx = 1\n```"
    server.script(Reply(thinking("Hm."), call("calculate", {"expression": "1"})), Reply(text))
    await user.ask()
    await user.quiet()
    before = [widget for _, widget in user.transcript.shown]
    change(theme)
    await user.drawn()
    assert len({type(widget) for _, widget in user.transcript.shown if widget in before}) == 5
    kept = user.transcript.grab().toImage()
    user.transcript.drop_widgets()
    user.transcript.stock.clear()
    user.transcript.lay_out()
    await user.drawn()
    assert user.transcript.grab().toImage() == kept


class Paints(QObject):
    """The style sheet that each paint in a window was made under."""

    def __init__(self, window):
        super().__init__(window)
        self.sheets = []
        for widget in filter(QWidget.isVisible, window.findChildren(QWidget)):
            widget.installEventFilter(self)

    def eventFilter(self, watched, event):
        if event.type() == QEvent.Type.Paint:
            self.sheets.append(watched.window().styleSheet())
        return False


async def test_only_the_finished_look_is_painted_and_painting_goes_on(user, theme):
    await user.ask()
    await user.quiet()
    paints = Paints(user.window)
    theme.choose("dark")
    # What a closing menu causes.
    QApplication.sendEvent(user.window.windowHandle(), QExposeEvent(QRegion(user.window.rect())))
    await asyncio.sleep(0)
    theme.zoom_in()
    QTest.keyClicks(user.editor, "Typed meanwhile")
    await user.drawn()
    assert set(await until(lambda: paints.sheets, patience=5)) == {user.window.styleSheet()}
    assert user.editor.toPlainText() == "Typed meanwhile"
    paints.sheets.clear()
    QTest.keyClicks(user.editor, "!")
    await until(lambda: paints.sheets, patience=5)


def test_steps_stop_at_the_ends_and_each_change_is_announced_once(theme, qtbot):
    theme.set_zoom(1.6)
    with qtbot.waitSignal(theme.changed):
        theme.zoom_in()
    assert theme.zoom == 1.75
    theme.set_zoom(9)
    with qtbot.assertNotEmitted(theme.changed):
        theme.zoom_in()
    assert theme.zoom == 2
    theme.set_zoom(0.9)
    for _ in range(2):
        theme.zoom_out()
    assert theme.zoom == 0.8


def test_it_can_start_zoomed(qapp, theme):
    plain = QApplication.font().pointSizeF()
    assert Theme(qapp, "light", 1.5).zoom == 1.5
    assert QApplication.font().pointSizeF() == pytest.approx(1.5 * plain)


@pytest.mark.parametrize(
    "tour", [screens.settings, screens.options, screens.sources], ids=lambda t: t.__name__
)
async def test_forms_scroll_on_a_small_screen_at_150_percent(user, server, tmp_path, theme, tour):
    theme.set_zoom(1.5)
    async for name, screen in tour(user, server, tmp_path):
        # With a wide font a form scrolls sideways too, which the audit calls cut off.
        assert [fault for fault in await audit(screen) if "cut off" not in fault] == [], name


def test_icons_and_code_take_the_new_themes_colours(theme, qtbot):
    button, editor = (
        controls.flat_button("Stop", print, icon="stop"),
        GrowingEditor("1", "Code", is_json=True),
    )
    qtbot.addWidget(holder := controls.holder(controls.column(button, editor)))
    holder.show()
    with qtbot.assertNotEmitted(editor.textChanged):
        theme.choose("dark")
    assert button.icon().pixmap(16).toImage().pixelColor(8, 8) == QColor(DARK.muted)
    (number,) = editor.document().firstBlock().layout().formats()
    assert number.format.foreground().color() == QColor(DARK.number)
