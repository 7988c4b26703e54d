"""The composer and the sidebar, and what a restart brings back."""

import json

from PySide6.QtCore import Qt
from PySide6.QtGui import QInputMethodEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLineEdit

from desktop_chat.qt.transcript.footer_widget import FooterWidget
from tests.support.driving import sent_texts
from tests.support.replies import Hold, Reply, call
from tests.support.window import find_button, labels, menu_item, until


def click_title(user, title):
    sidebar = user.window.sidebar
    item = next(item for item in sidebar.listing.items if getattr(item, "title", "") == title)
    area = sidebar.list.visualRect(sidebar.listing.index_of(item.id))
    QTest.mouseClick(sidebar.list.viewport(), Qt.MouseButton.LeftButton, pos=area.center())


async def test_the_cursor_starts_in_the_composer_where_shift_enter_breaks_the_line(user, server):
    await until(user.editor.hasFocus)
    await user.press("Return")
    QTest.keyClicks(user.editor, "one")
    await user.press("Shift+Return")
    await user.ask("two")
    assert [sent_texts(request) for request in server.requests] == [["one\ntwo"]]
    assert user.editor.toPlainText() == ""


async def test_enter_does_not_send_while_an_input_method_is_composing(user):
    QApplication.sendEvent(user.editor, QInputMethodEvent("にほん", []))
    user.send("a")
    assert not user.chat.is_saved
    commit = QInputMethodEvent()
    commit.setCommitString("日本")
    QApplication.sendEvent(user.editor, commit)
    await user.ask("")
    assert user.texts[0] == "a日本"


async def test_each_conversation_keeps_its_draft_and_a_restart_brings_everything_back(
    user, server, open_window
):
    server.script(Reply(call("calculate", {"expression": "1 + 1"})), Reply("Two."))
    await user.ask("First")
    user.editor.insertPlainText("draft of the first")
    await user.click("New chat")
    assert user.editor.toPlainText() == ""
    user.editor.insertPlainText("draft of a new one")
    await user.click("Short answers")
    click_title(user, "First")
    assert user.editor.toPlainText() == "draft of the first"
    await user.drawn()
    before = user.seen
    user.window.resize(790, 590)
    user = await open_window.restart(user)
    await user.drawn()
    assert (user.seen, user.editor.toPlainText(), user.window.width()) == (before, "draft of the first", 790)
    await user.click("New chat")
    assert (user.editor.toPlainText(), user.chat.options.short_answers) == ("draft of a new one", True)


async def test_conversations_run_at_the_same_time(user, server):
    hold = Hold(3)
    server.script(Reply("The slow reply, in full.", fault=hold), Reply("The quick reply."))
    user.send("Slow")
    await user.sees("The slow")
    await user.press("Ctrl+N")
    await user.ask("Quick")
    assert user.texts == ["Quick", "The quick reply."]
    assert [summary.status for summary in user.workspace.summaries()] == ["idle", "running"]
    click_title(user, "Slow")
    await user.sees("The slow")
    hold.release()
    await user.sees("The slow reply, in full.")


async def test_escape_stops_and_typed_text_is_not_lost_meanwhile(user, server):
    server.script(Reply("Going on and on and on", fault=Hold(3)))
    user.send("Go")
    await user.sees("Going on")
    user.send("next")
    await user.press("Esc")
    await user.sees("You stopped this reply.")
    assert "next" in labels(user.page.composer) and find_button(user.page.composer, "Send now")


async def test_rename(user):
    await user.ask("Old name")
    await user.press("F2")
    editor = user.window.sidebar.list.findChild(QLineEdit)
    QTest.keyClicks(editor, "<b>New</b> & better")
    QTest.keyClick(editor, Qt.Key.Key_Return)
    await until(lambda: user.titles == ["<b>New</b> & better"])
    assert "<b>New</b> & better" in labels(user.page)


async def test_delete_can_be_undone_until_the_window_closes(user, open_window):
    await user.ask("Keep me")
    await user.choose("Delete")
    await until(lambda: user.titles == [])
    assert not user.chat.is_saved
    await user.click("Undo")
    await until(lambda: user.titles == ["Keep me"])
    await user.sees("Hello from the test server.")
    await user.choose("Delete")
    await until(lambda: user.titles == [])
    user = await open_window.restart(user)
    assert user.titles == [] and not user.workspace.can_undo_delete


async def test_retry_and_edit_make_branches_that_can_be_switched(user, server):
    server.script(Reply("One."), Reply("Two."), Reply("Three."))
    await user.ask("Count")
    await user.click("Retry on a new branch")
    await user.settled()
    assert user.texts == ["Count", "Two."] and "2 / 2" in user.seen
    await user.click("Previous branch")
    await user.settled()
    assert user.texts == ["Count", "One."]
    user.editor.insertPlainText("my draft")
    await user.click("Edit on a new branch", user.widgets(FooterWidget)[0])
    await user.ask(" again")
    assert (user.texts, user.editor.toPlainText()) == (["Count again", "Three."], "my draft")


async def test_what_another_process_stores_appears(user, launcher, home):
    await user.ask("Here")
    elsewhere = launcher.open(home)
    await elsewhere.open(user.chat.id).send("From the terminal")
    await elsewhere.new_chat().send("Another")
    user.window.navigator.catch_up()
    await user.sees("From the terminal")
    await until(lambda: user.titles == ["Another", "Here"])


async def test_export_from_the_menu(user, tmp_path):
    await user.ask("Export me")
    menu_item(user.window.menuBar(), "Export as").menu().popup(user.window.pos())
    await user.choose("Anthropic request")
    dialog = await user.dialog()
    dialog.findChild(QLineEdit, "fileNameEdit").setText(str(tmp_path / "out.json"))
    dialog.accept()
    await until((tmp_path / "out.json").exists)
    assert json.loads((tmp_path / "out.json").read_text())["messages"][0]["content"][0]["text"] == "Export me"


async def test_a_rename_in_progress_survives_a_running_turn(user, server):
    hold = Hold(3)
    server.script(Reply("Going on and on and on", fault=hold))
    user.send("Old")
    await user.sees("Going on")
    await user.press("F2")
    editor = user.window.sidebar.list.findChild(QLineEdit)
    QTest.keyClicks(editor, "Half typed")
    hold.release()
    await user.settled()
    assert editor.text() == "Half typed"


async def test_an_edit_in_progress_survives_switching_chats(user):
    await user.ask("First")
    await user.click("Edit on a new branch")
    user.editor.insertPlainText(", rewritten")
    await user.press("Ctrl+N")
    click_title(user, "First")
    await user.ask("")
    assert user.texts[0] == "First, rewritten" and "2 / 2" in user.seen


async def test_typing_anywhere_goes_to_the_composer_and_ctrl_z_undoes_a_delete(user):
    await user.ask("Keep me")
    user.transcript.setFocus()
    await user.press("h")
    assert user.editor.hasFocus() and user.editor.toPlainText() == "h"
    await user.choose("Delete")
    await until(lambda: user.titles == [])
    await user.press("Ctrl+Z")
    await until(lambda: user.titles == ["Keep me"])
