"""Opening other programs' logs in the window."""

import json

import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent, QGuiApplication
from PySide6.QtWidgets import QApplication

from desktop_chat.qt.viewer.diff_view import DiffView
from desktop_chat.workspace.importing import import_file
from desktop_chat.workspace.inspection import all_steps
from tests.support.debugging import inspector_of, open_tab, paused, results_sent, titles, viewed
from tests.support.driving import sent_texts, server_profile
from tests.support.logs import BROKEN, ORDERS, asks, request, result
from tests.support.replies import HttpError, Reply, call
from tests.support.window import clipboard, labels, until


@pytest.fixture
def opened(user, tmp_path):
    async def open_log(body):
        (tmp_path / "log.json").write_text(json.dumps(body))
        (conversation_id,) = await import_file(user.workspace, tmp_path / "log.json")
        user.window.navigator.open(conversation_id)
        await user.drawn()

    return open_log


async def test_a_dropped_broken_log_shows_its_problems_and_is_repaired_on_a_branch(user, server, tmp_path):
    (tmp_path / "request.json").write_text(json.dumps(BROKEN), encoding="utf-16")
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(tmp_path / "request.json")])
    keys = (Qt.DropAction.CopyAction, data, Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier)
    QApplication.sendEvent(user.window, QDragEnterEvent(QPointF(9, 9), *keys))
    QApplication.sendEvent(user.window, QDropEvent(QPointF(9, 9), *keys))
    await user.sees("No result after this reply")
    inspector = user.window.dock.inspector
    await user.click("messages.1.content.0", inspector)
    assert user.transcript.host.marked_key == user.cards[0].row.key and "last" in labels(inspector)
    await user.ask("And now?")
    assert "Repair it first" in labels(user.window.banner) and server.requests == []
    await user.click("Repair on a branch", user.transcript)
    await user.settled()
    assert "+ " in (await until(lambda: inspector.findChild(DiffView))).toPlainText()
    await user.ask("")
    assert sent_texts(server.requests[0]) == ["Where are A and B?", "And now?"] and user.chat.notice is None
    await user.click("messages.1.content.0", inspector)
    await user.sees("The API would reject this history")


async def test_results_in_messages_of_their_own_show_in_their_calls_panels(user, opened):
    answers = [{"role": "user", "content": [result(id_)]} for id_ in "bca"]
    await opened(request(asks("a", "b", "c"), *answers, {"role": "assistant", "content": "Shipped."}))
    assert [card.row.run.content[0]["text"] for card in user.cards] == [f"{id_} is shipped" for id_ in "abc"]
    assert [card.row.raw_result for card in user.cards] == [result(id_) for id_ in "abc"]
    assert [step.status for step in all_steps(user.chat).values()] == ["ok"] * 3
    user.transcript.show_block(5, 0)
    assert user.transcript.host.marked_key == user.cards[0].row.key


async def test_pasted_python_opens_with_no_key_and_only_once(newcomer):
    printed = "[{'role': 'user', 'content': 'Hi'}, "
    printed += "{'role': 'assistant', 'content': [TextBlock (text='Hello', type='text')]}]"
    QGuiApplication.clipboard().setText(printed)
    for _ in range(2):
        await newcomer.press("Ctrl+Shift+V")
        await newcomer.tasks.finish(patience=60)
    await newcomer.sees("Imported from Pasted text")
    assert (newcomer.texts, newcomer.titles) == (["Hi", "Hello"], ["Pasted text"])


async def test_a_pasted_error_is_explained_and_anything_else_is_refused(newcomer):
    message = "messages.2: `tool_use` ids were found without `tool_result` blocks immediately after: toolu_1."
    QGuiApplication.clipboard().setText(
        f"anthropic.BadRequestError: Error code: 400 - {{'message': '{message}'}}"
    )
    await newcomer.press("Ctrl+Shift+V")
    dialog = await newcomer.dialog()
    await newcomer.click("Copy the code", dialog)
    assert "messages.2" in labels(dialog) and "json" in clipboard()
    dialog.reject()
    newcomer.window.opener.open(b'[{"role": "user",\n oops')
    await until(lambda: "line 2" in labels(newcomer.window.banner))


async def test_a_cancelled_import_leaves_nothing(newcomer):
    newcomer.window.opener.open(json.dumps(BROKEN).encode())
    await newcomer.click("Cancel", newcomer.window.opener)
    await newcomer.tasks.finish()
    assert newcomer.workspace.summaries() == [] and not newcomer.window.opener.isVisible()


@pytest.mark.parametrize("provider", ["anthropic", "bedrock"])
async def test_a_log_goes_on_with_its_own_set_up_and_pauses_for_tools_that_we_lack(user, server, opened):
    await opened(request(asks("a", "b"), {"role": "user", "content": [result("b"), result("a")]}, asks("c")))
    assert server.requests == [] and titles(await inspector_of(user)) == ["orders"] * 3
    await user.click("Continue")
    (pause,) = await paused(user)
    pause.editor.setPlainText("Lost")
    await user.click("Send", pause)
    await user.settled()
    body = server.requests[0].body
    assert "Track orders." in json.dumps(body["system"]) and [tool["name"] for tool in body["tools"]] == [
        ORDERS["name"]
    ]
    assert [block["content"][0]["text"] for block in body["messages"][2]["content"]] == [
        "a is shipped",
        "b is shipped",
    ]
    assert results_sent(server) == [("Lost", False)]


async def test_a_log_can_be_branched_at_a_result_and_shows_its_own_dialect(user, server, opened):
    answer = {"toolResult": {"toolUseId": "t", "content": [{"json": {"late": True}}]}}
    use = {"toolUse": {"toolUseId": "t", "name": "orders", "input": {}}}
    turns = [("user", {"text": "Hi"}), ("assistant", use), ("user", answer), ("assistant", {"text": "Late."})]
    await opened([{"role": role, "content": [block]} for role, block in turns])
    viewer = await user.open_panel(user.cards[0].result)
    await user.click("Raw", viewer)
    assert json.loads(viewed(user.cards[0])[0]) == answer
    await user.click("Edit and branch", viewer)
    (await paused(user))[0].editor.setPlainText("On time")
    await user.press("F5")
    await user.settled()
    assert results_sent(server) == [("On time", False)]


async def test_any_history_opens_exactly_as_it_is(user, opened):
    odd = [
        None,
        {"role": "tool", "content": 7},
        {"role": "user", "content": [3, {}, {"type": "text"}, result("orphan")]},
    ]
    await opened(
        [{"role": "user", "content": "Hi"}, *odd, {"role": "assistant", "content": [{"type": "tool_use"}]}]
    )
    await user.press("Ctrl+Shift+E")
    user.window.resize(1100, 2000)
    await user.sees("Role: tool")
    assert "orphan" in user.seen and "(A blank text block)" in user.seen
    inspector = await inspector_of(user)
    for title in ("Tokens", "Changes", "Problems"):
        await open_tab(user, inspector.tabs, title)
    await until(lambda: "✕ Error" in labels(inspector))


async def test_a_real_400_points_at_its_block(user, server):
    refusal = HttpError(400, "invalid_request_error", "messages.1.content.1.tool_use.input: Something is off")
    server.script(Reply("Hm.", call("calculate", {"expression": "1"})), refusal)
    await user.ask()
    await user.click("Show the problem")
    await user.click("messages.1.content.1.input", user.window.dock.inspector)
    assert user.transcript.host.marked_key == user.cards[0].row.key


async def test_a_log_from_before_there_was_a_key_goes_on_with_the_new_profile(newcomer, server, tmp_path):
    (tmp_path / "log.json").write_text(json.dumps(request()))
    newcomer.window.navigator.open(*await import_file(newcomer.workspace, tmp_path / "log.json"))
    await newcomer.workspace.accounts.save_profile(server_profile(server), key=server.key)
    await newcomer.ask("Well?")
    assert newcomer.texts[-1] == "Hello from the test server."
