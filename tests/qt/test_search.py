"""Search in the sidebar, and find in a conversation."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractSlider

from tests.support.driving import add_tool, returning
from tests.support.long_chats import store_long_chat
from tests.support.replies import Hold, Reply, call, thinking
from tests.support.window import labels, until


async def type_into(user, field, text):
    await user.drawn()
    field.selectAll()
    field.insert(text)
    await user.tasks.finish(patience=30)
    await user.drawn()


async def step(user, keys="Return"):
    await user.press(keys)
    await user.tasks.finish(patience=30)
    await user.drawn()


def current_match(user):
    key, index = user.transcript.host.current_match
    widget = next(widget for _, widget in user.transcript.shown if widget.row.key == key)
    line = widget.show_match(index).translated(widget.pos())
    assert user.transcript.viewport().rect().contains(line)
    return widget.document.toPlainText()


def selected_in(panel):
    return panel.viewer.pages.editor.textCursor().selectedText()


async def test_a_hit_opens_its_conversation_branch_and_panel(user, server):
    add_tool(user.workspace, "orders", returning("filler\n" * 5000 + "Đơn hàng được giao"))
    server.script(Reply(call("orders")), Reply("Shipped."), Reply("Another branch."))
    await user.ask("Where is it?")
    first = user.chat.id
    await user.chat.retry_turn()
    await user.press("Ctrl+N")
    await user.press("Ctrl+K")
    search = user.window.sidebar.search
    assert search.field.hasFocus()
    await type_into(user, search.field, "duoc giao")
    assert [item.text for item in search.results.items] == [
        "Where is it?",
        "…filler filler Đơn hàng được giao",
    ]
    await step(user)
    assert (
        user.chat.id == first and user.chat.conversation.last.text == "Shipped." and search.field.hasFocus()
    )
    assert selected_in(user.cards[0].result) == "được giao"
    await type_into(user, search.field, "nowhere")
    assert "No conversation has that" in labels(user.window.sidebar)
    await user.press("Esc")
    assert user.window.sidebar.list.isVisible() and user.editor.hasFocus()


async def test_more_results_come_as_the_list_is_scrolled(user):
    for _ in range(25):
        await store_long_chat(user.workspace, 4)
    search = user.window.sidebar.search
    await type_into(user, search.field, "question")
    assert len(search.results.items) == 40
    search.list.verticalScrollBar().triggerAction(QAbstractSlider.SliderAction.SliderToMaximum)
    await until(lambda: len(search.results.items) == 50)


async def test_find_steps_through_closed_panels_and_rows_out_of_view(user, server):
    add_tool(user.workspace, "orders", returning("A Needle, then a needle"))
    server.script(
        Reply(thinking("A needle in thought"), call("orders", {"what": "needle"})),
        Reply("\n\n".join(["The first **nee**dle.", *["Hay."] * 200, "The last néedle.", *["Hay."] * 50])),
    )
    await user.ask("Find the needle")
    await user.press("Ctrl+F")
    bar = user.page.finding.bar
    await type_into(user, bar.query, "needle")
    while bar.found.text() != "1 of 7":
        await step(user)
    assert current_match(user) == "Find the needle"
    await step(user)
    assert current_match(user) == "A needle in thought"
    await step(user)
    assert selected_in(user.cards[0].use) == "needle" and "A needle in thought" not in user.seen
    await step(user)
    assert selected_in(user.cards[0].result) == "Needle" and not user.cards[0].use.is_open
    await step(user)
    assert selected_in(user.cards[0].result) == "needle"
    await step(user)
    assert current_match(user) == "The first needle."
    await step(user)
    assert (current_match(user), bar.found.text()) == ("The last néedle.", "7 of 7")
    QTest.keyClick(bar.query, Qt.Key.Key_Return, Qt.KeyboardModifier.ShiftModifier)
    assert bar.found.text() == "6 of 7"
    await user.press("Esc")
    assert not bar.isVisible() and user.transcript.host.current_match is None and user.editor.hasFocus()


async def test_find_sees_the_reply_that_is_streaming(user, server):
    server.script(
        Reply("A zebra and another zebra, and then a third zebra", chunk=25, fault=(hold := Hold(3)))
    )
    user.send("Go")
    await user.sees("another zebra")
    await user.press("Ctrl+F")
    bar = user.page.finding.bar
    await type_into(user, bar.query, "zebra")
    assert bar.found.text() == "1 of 2" and current_match(user).startswith("A zebra")
    hold.release()
    await until(lambda: bar.found.text() == "1 of 3")


async def test_a_hit_on_another_branch_leaves_a_paused_turn_alone(user, server):
    server.script(Reply("An okapi."), Reply(call("calculate", {"expression": "1"})))
    await user.ask()
    await user.press("F9")
    await user.chat.retry_turn()
    await user.press("Ctrl+K")
    await type_into(user, user.window.sidebar.search.field, "okapi")
    await step(user)
    assert user.chat.is_paused and "on another branch" in labels(user.window.banner)


async def test_find_reaches_the_start_of_a_long_conversation_and_counts_new_messages(user, server):
    user.window.navigator.open(await store_long_chat(user.workspace, 2000))
    await user.drawn()
    await user.press("Ctrl+F")
    bar = user.page.finding.bar
    await type_into(user, bar.query, "question 3:")
    assert current_match(user).startswith("Question 3:") and bar.found.text() == "1 of 1"
    await user.ask("Question 3: again")
    await until(lambda: bar.found.text().endswith("of 2"))


async def test_keys_typed_while_find_reads_do_not_make_it_start_over(user, monkeypatch):
    user.window.navigator.open(await store_long_chat(user.workspace, 2000))
    bar, read, asked, keys = user.page.finding.bar, user.workspace.searcher.passages, [], list("Answer ")

    async def read_while_typing(conversation_id, message_ids):
        asked.append(message_ids)
        if keys and len(asked) % 2 == 0:
            QTest.keyClicks(bar.query, keys.pop(0))
        return await read(conversation_id, message_ids)

    monkeypatch.setattr(user.workspace.searcher, "passages", read_while_typing)
    await user.press("Ctrl+F")
    await until(lambda: bar.found.text().endswith("of 500"))
    assert bar.query.text() == "Answer "
    assert sum(map(len, asked)) < 2 * 2000


@pytest.mark.parametrize(
    "wide", ["```\n" + "x" * 400 + " needle\n```", "|a" * 40 + "|needle|\n" + "|-" * 41 + "|"]
)
async def test_find_scrolls_sideways(user, server, wide):
    server.script(Reply(wide))
    await user.ask()
    await user.press("Ctrl+F")
    await type_into(user, user.page.finding.bar.query, "needle")
    (bar,) = user.transcript.side_bars.bars.values()
    assert bar.value() == bar.maximum() > 0
