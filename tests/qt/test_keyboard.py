"""Keys that Qt does not give by itself, and proof that the audit finds what it looks for."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QDialog, QLineEdit, QPlainTextEdit

from desktop_chat.qt import controls, theme
from desktop_chat.qt.flow import Flow
from desktop_chat.qt.scroll_page import ScrollPage
from tests.support import screens
from tests.support.audit import audit, name_of, tab_stops
from tests.support.debugging import inspector_of, open_tab
from tests.support.replies import Reply, call
from tests.support.window import find_button, until


async def shown(user, *items):
    dialog = QDialog(user.window)
    dialog.setLayout(controls.column(*items))
    controls.open_dialog(dialog)
    await until(dialog.isActiveWindow)
    return dialog


def with_(widget, **properties):
    for name, value in properties.items():
        widget.setProperty(name, value)
    return widget


@pytest.mark.parametrize(
    ("make", "fault"),
    [
        (QLineEdit, "QLineEdit “” has no accessible name"),
        (lambda: QPlainTextEdit(accessibleName="Notes"), "Tab is trapped in QPlainTextEdit “Notes”"),
        (
            lambda: with_(controls.button("Go"), focusPolicy=Qt.FocusPolicy.NoFocus),
            "Tab misses PushButton “Go”",
        ),
        (
            lambda: QLineEdit(accessibleName="Name", styleSheet="border: none"),
            "“Name” does not show its focus",
        ),
        (lambda: with_(controls.button("Go"), styleSheet=":focus { border-color: #ddd }"), "does not show"),
        (lambda: with_(controls.label("Wide"), minimumWidth=900), "It needs 900x"),
        (lambda: with_(controls.button("A long caption"), maximumWidth=30), "“A long caption” is cut off"),
    ],
)
async def test_the_audit_finds(user, make, fault):
    dialog = await shown(user, controls.button("First"), make())
    assert fault in "\n".join(await audit(dialog))


async def test_enter_on_cancel_does_not_save(user):
    before = user.chat.options.system
    await user.choose("Options")
    dialog = await user.dialog()
    dialog.system.setPlainText("Be brief.")
    QTest.keyClick(find_button(dialog, "Cancel"), Qt.Key.Key_Return)
    assert not dialog.isVisible()
    await user.tasks.finish()
    assert user.chat.options.system == before


async def test_tab_goes_through_a_profiles_fields_before_save(user):
    await user.choose("Settings")
    dialog = await user.dialog()
    await until(dialog.isActiveWindow)
    names = [name_of(stop) for stop in tab_stops(dialog.names)]
    wanted = ["Add", "Name", "API key", "Test connection", "Cancel", "Save"]
    assert [name for name in names if name in wanted] == wanted


async def test_tab_goes_through_a_tools_definition_before_run(user):
    await user.choose("Tool bench")
    bench = await user.dialog()
    await until(bench.isActiveWindow)
    await open_tab(user, bench.page.tabs, "Definition")
    names = [name_of(stop) for stop in tab_stops(bench.page.tabs)]
    assert names.index("Content") < names.index("Run")


async def test_a_long_page_of_words_scrolls_by_key_and_a_short_one_is_no_tab_stop(user):
    long, short = (ScrollPage("Page", controls.label("Line\n" * count)) for count in (200, 1))
    first = controls.button("First")
    await shown(user, first, long, short)
    assert tab_stops(first) == [long, first]
    QTest.keyClick(long, Qt.Key.Key_PageDown)
    assert long.verticalScrollBar().value() > 0


async def test_a_list_has_a_ring_for_the_keyboard_but_not_for_a_click(user):
    await user.ask()
    timeline = (await inspector_of(user)).timeline

    def edge():
        return timeline.grab().toImage().pixelColor(timeline.width() // 2, timeline.height() - 1)

    plain, window = edge(), user.window
    QTest.mouseClick(
        window.windowHandle(), Qt.MouseButton.LeftButton, pos=timeline.mapTo(window, timeline.rect().center())
    )
    assert QApplication.focusWidget() is timeline and edge() == plain
    await user.press("Shift+Tab")
    await user.press("Tab")
    assert QApplication.focusWidget() is timeline and edge() != plain


async def test_a_sampled_set_up_comes_back_from_a_menu(user, server, tmp_path):
    states = screens.sampling(user, server, tmp_path)
    _, dialog = await anext(states)
    dialog.count.setValue(1)
    dialog.setup.text.setPlainText("Be brief.")
    server.script(Reply("Yes."))
    await user.click("Sample", dialog)
    await user.settled()
    dialog.setup.text.clear()
    await user.choose("Edit 1", find_button(dialog, "Bring back"))
    assert dialog.setup.text.toPlainText() == "Be brief."
    await states.aclose()


async def test_buttons_go_on_to_another_line_rather_than_shrink(user):
    buttons = [controls.button("A button with a caption") for _ in range(12)]
    assert await audit(await shown(user, Flow(*buttons), None)) == []
    assert (
        buttons[0].y() == buttons[1].y() < buttons[-1].y() and len({b.pos().toTuple() for b in buttons}) == 12
    )


@pytest.mark.parametrize("by_mouse", [True, False])
async def test_the_transcript_gets_a_ring_only_from_a_panel_that_had_one(user, server, by_mouse):
    server.script(Reply(call("calculate", {"expression": "1"})), Reply("Line.\n\n" * 300))
    await user.ask("Go")
    view = user.page.transcript
    view.scroll_pages(-100)
    await user.drawn()
    if by_mouse:
        await user.open_panel(user.cards[0].result)
    else:
        view.focus_panel(1)
    view.scroll_pages(100)
    await until(view.hasFocus)
    edge = view.viewport().grab().toImage().pixelColor(2, 50)
    assert (edge.name() == theme.colors().accent) != by_mouse
