"""Queued messages, spending, presets, pins, wide blocks, other scripts, and what is remembered."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QInputMethodEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLineEdit

from desktop_chat.qt.debug.json_editor import GrowingEditor
from desktop_chat.qt.transcript.model import Place
from desktop_chat.qt.transcript.text_widget import TextWidget
from tests.support.driving import Gate, add_tool, texts
from tests.support.long_chats import store_long_chat
from tests.support.replies import HttpError, Reply, call
from tests.support.window import clipboard, find_button, labels, retype, until


async def start_slow_turn(user, server, *later):
    add_tool(user.workspace, "slow", gate := Gate())
    server.script(Reply(call("slow")), *later)
    user.send("One")
    await gate.entered()
    return gate


async def test_messages_typed_during_a_run_wait_their_turn_even_out_of_view(user, server):
    gate, chat = await start_slow_turn(user, server, *map(Reply, "ABC")), user.chat
    for text in ("Two", "Never", "Three"):
        user.send(text)
    await user.drawn()
    assert labels(user.page.composer.waiting).split() == [
        "Queued",
        "Two",
        "Queued",
        "Never",
        "Queued",
        "Three",
    ]
    user.page.composer.waiting.remove_requested.emit(chat.outbox.waiting[1])
    await user.press("Ctrl+N")
    gate.opened.set()
    await chat.settled()
    assert (
        list(filter(None, texts(chat))) == ["One", "A", "Two", "B", "Three", "C"] and not chat.outbox.waiting
    )


async def test_after_a_failure_they_stay_unsent_and_survive_a_restart(user, open_window, server):
    gate = await start_slow_turn(user, server, HttpError(402, "billing_error", "No credit"))
    user.send("Two")
    user.send("Three")
    gate.opened.set()
    await user.settled()
    user = await open_window.restart(user)
    assert "Not sent" in labels(user.page.composer) and len(server.requests) == 2
    await user.click("Edit", user.page.composer)
    assert user.editor.toPlainText() == "Two"
    await user.click("Send now")
    await user.settled()
    assert texts(user.chat)[-2] == "Three" and user.editor.toPlainText() == "Two"


async def test_a_message_left_over_from_a_stopped_turn_does_not_follow_the_next(user, server):
    await start_slow_turn(user, server)
    user.send("Stale")
    await user.press("Esc")
    await user.settled()
    await user.ask("Something else")
    assert "Stale" not in texts(user.chat) and "Not sent" in labels(user.page.composer)


async def test_copying_keeps_tables_and_lists(user, server):
    server.script(Reply("3. One\n   - inner\n4. Two\n\n|a|b|\n|-|-|\n|1||\n|3|4|\n\n```\nx\n\ny\n```"))
    await user.ask("List")
    user.transcript.selection.select_all()
    user.transcript.copy()
    assert clipboard() == "List\n\n3. One\n  - inner\n4. Two\n\na\tb\n1\t\n3\t4\n\nx\n\ny"


async def set_limit(user, field, dollars):
    dialog = await user.dialog()
    retype(getattr(dialog, field), dollars)
    await user.click("Save", dialog)
    await user.tasks.finish()
    await user.settled()


@pytest.mark.parametrize("field", ["daily", "monthly"])
async def test_spend_is_shown_outlives_its_conversation_and_pauses_at_the_limit(user, server, field):
    user.chat.journal.records.save_spent(4.9999999)
    await user.choose("Spending")
    await set_limit(user, field, "5")
    server.script(Reply(call("calculate", {"expression": "1"})), Reply("One."))
    await user.ask()
    assert "has reached your limit of $5.00" in user.seen and len(server.requests) == 1
    assert user.chat.conversation.summary.status == "paused"
    await user.click("Finish this turn anyway")
    await user.settled()
    await user.choose("Retry turn")
    await user.settled()
    await user.ask("More")
    assert len(server.requests) == 2 and "Limit reached" in user.window.status.spent.text()
    await user.click("Change the limit")
    await set_limit(user, field, "6,50")
    assert len(server.requests) == 4 and texts(user.chat)[-2] == "More"
    spent = user.window.status.spent.text()
    await user.choose("Delete")
    await until(lambda: not user.titles)
    assert user.window.status.spent.text() == spent and spent.startswith("Today ~$5.0")


async def test_a_preset_brings_back_prompt_model_and_tools_but_no_approval(user, open_window, server):
    chosen = {"system": "Be brief.", "model": "claude-opus-5-6", "disabled_tools": ("calculate",)}
    await user.chat.change_options(**chosen, web_tools=("web_search",), fetch_agreed=("mail",))
    await user.ask()
    await user.choose("Save the prompt")
    dialog = await user.dialog()
    QTest.keyClicks(dialog.findChild(QLineEdit), "R&D\r")
    await user.tasks.finish()
    user = await open_window.restart(user)
    await user.press("Ctrl+N")
    menu = user.page.composer.model_picker.presets
    menu.aboutToShow.emit()
    await user.choose("RD")
    await user.ask()
    first, second = (request.body for request in server.requests)
    assert first == second and not user.chat.options.fetch_agreed
    menu.aboutToShow.emit()
    assert menu.actions()[0].isChecked()
    menu.actions()[-1].menu().actions()[0].trigger()
    await user.tasks.finish()
    assert user.workspace.store.state("presets") == {}


async def test_a_pinned_conversation_stays_on_top_however_old(user, open_window):
    await user.ask("Hello Claude, please keep this one.")
    await user.press("Ctrl+Shift+P")
    for _ in range(70):
        await store_long_chat(user.workspace, 4)
    user = await open_window.restart(user)
    pinned, first, today, *_ = user.window.sidebar.listing.items
    assert (pinned, first.title, today) == ("Pinned", "Keep this one", "Today")
    await user.choose("Unpin")
    await until(lambda: user.window.sidebar.listing.items[0] == "Today")


async def test_long_code_does_not_wrap_and_its_bar_stays_in_view(user, server):
    code = "\n".join(f"line {n} " + "x" * 200 * (n % 2) for n in range(300))
    server.script(Reply(f"```\n{code}\n```"))
    await user.ask()
    user.transcript.scroll_to(Place(1, 4))
    (bar,) = user.transcript.side_bars.bars.values()
    assert user.transcript.viewport().rect().contains(bar.geometry())
    user.transcript.setFocus()
    await user.press("Right")
    assert {widget.side_offset for widget in user.widgets(TextWidget)} == {bar.value()} != {0}
    assert all(
        widget.document.lineCount() == widget.document.blockCount() for widget in user.widgets(TextWidget)
    )
    assert user.transcript.horizontalScrollBar().maximum() == 0


async def test_other_scripts_are_typed_sent_shown_and_copied_whole(user, server):
    words = ["你好世界", "Tiếng Việt", "مرحبا بالعالم", "👩‍👩‍👧 🎉"]
    server.script(Reply("\n\n".join(words)))
    for word in words:
        QApplication.sendEvent(user.editor, QInputMethodEvent("ni", []))
        QTest.keyClick(user.editor, Qt.Key.Key_Return)
        commit = QInputMethodEvent()
        commit.setCommitString(f"{word} ")
        QApplication.sendEvent(user.editor, commit)
    await user.ask("")
    assert texts(user.chat)[0].strip() == " ".join(words) and user.texts[1:] == words
    arabic = user.widgets(TextWidget)[3].document.firstBlock()
    assert arabic.textDirection() == Qt.LayoutDirection.RightToLeft
    user.transcript.setFocus()
    await user.choose("Select all")
    await user.choose("Copy")
    assert clipboard().split("\n\n") == [" ".join(words) + " ", *words]


async def test_layout_scroll_position_and_open_panels_come_back(user, open_window):
    long = await store_long_chat(user.workspace, 400)
    user.window.navigator.open(long)
    await user.drawn()
    user.transcript.scroll_to(Place(101, 0), 5)
    await user.open_panel(user.cards[0].result)
    key, position = user.cards[0].row.key, user.transcript.position
    await user.press("Ctrl+N")
    await user.press("Ctrl+Shift+S")
    user.window.resize(790, 600)
    await user.press("Ctrl+I")
    await user.press("Ctrl+[")
    width = user.window.dock.width
    user = await open_window.restart(user)
    await user.drawn()
    assert user.window.sidebar.isHidden() and user.window.dock.width == width > 0
    user.window.navigator.open(long)
    assert user.transcript.position == position
    assert (user.cards[0].row.key, user.cards[0].result.is_open, user.cards[0].use.is_open) == (
        key,
        True,
        False,
    )


async def test_what_was_typed_at_a_pause_survives_a_restart(user, open_window, server):
    server.script(Reply(call("calculate", {"expression": "1"})), Reply("Done."))
    await user.press("F9")
    await user.ask()
    user.transcript.findChild(GrowingEditor).setPlainText('{"expression": "6 * 7"}')
    user = await open_window.restart(user)
    await user.drawn()
    await user.press("F5")
    await user.settled()
    assert user.cards[0].row.run.returned[0]["text"] == "42" and not find_button(user.page.composer, "Stop")


async def test_zoom_has_shortcuts_and_is_remembered(user, theme):
    await user.ask()
    before = user.widgets(TextWidget)[0].height()
    await user.press("Ctrl+=")
    await user.press("Ctrl++")
    await user.tasks.finish()
    assert user.widgets(TextWidget)[0].height() > before and user.workspace.accounts.file.load().zoom == 1.25
    await user.press("Ctrl+0")
    assert user.widgets(TextWidget)[0].height() == before and theme.zoom == 1


async def test_no_two_menu_items_share_a_shortcut_or_a_letter(user):
    menus = [action.menu() for action in user.window.menuBar().actions()]
    keys = [key.toString() for menu in menus for action in menu.actions() for key in action.shortcuts()]
    assert [key for key in keys if keys.count(key) > 1] == [] and len(keys) > 35
    for menu in menus:
        letters = [action.text().partition("&")[2][:1].lower() for action in menu.actions() if action.text()]
        assert (menu.title(), [x for x in letters if not x or letters.count(x) > 1]) == (menu.title(), [])


async def test_f6_goes_round_the_areas(user):
    await user.ask()
    await user.press("Ctrl+I")
    user.editor.setFocus()
    visited = []
    for _ in range(3):
        await user.press("F6")
        visited.append(QApplication.focusWidget())
    assert visited == [user.window.dock.inspector.tabs, user.transcript, user.editor]


@pytest.mark.parametrize("width", [900, 300])
async def test_narrowing_the_window_with_the_inspector_open_cuts_off_no_column(user, width):
    window = user.window
    window.resize(1400, 700)
    await user.ask()
    await user.press("Ctrl+I")
    assert window.sidebar.isVisible()
    window.resize(width, 700)
    await user.drawn()
    chat, inspector = user.page.parentWidget().geometry(), window.dock.inspector.geometry()
    assert window.sidebar.isHidden() and chat.right() < inspector.left() < inspector.right() < window.width()
    await user.press("Ctrl+I")
    window.resize(600, 700)
    await user.drawn()
    assert window.sidebar.isVisible() and window.width() == 600


@pytest.mark.parametrize("keys", ["Ctrl+Shift+S", "Ctrl+K", "F2"])
@pytest.mark.parametrize(("width", "both_fit"), [(850, False), (1100, True)])
async def test_the_inspector_gives_way_to_a_sidebar_that_is_asked_for(user, keys, width, both_fit):
    window = user.window
    window.resize(width, 700)
    await user.ask()
    await user.press("Ctrl+I")
    assert window.sidebar.isHidden()
    await user.press(keys)
    assert window.sidebar.isVisible() and window.dock.inspector.isVisible() == both_fit
