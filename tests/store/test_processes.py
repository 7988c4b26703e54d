"""A second process on the same conversation, alive and killed."""

import asyncio
import json
import socket

import pytest

from desktop_chat.conversation.blocks import text_of
from desktop_chat.workspace.custody import ChatError
from tests.support.commands import finished, started
from tests.support.driving import attempts, database, is_set, outcomes, result_texts, sent_texts, texts
from tests.support.replies import Hold, Reply, call


async def until_saved(home, sql):
    """Another process has no way to announce a commit."""
    with database(home) as db:
        while not db.execute(sql).fetchall():  # noqa: ASYNC110
            await asyncio.sleep(0.02)


async def test_two_processes_take_turns_on_one_conversation(workspace, chat, server):
    hold = Hold(3)
    server.script(Reply("A"), Reply("B", fault=hold), Reply("C"))
    await chat.send("One")
    with started(server, "ask", "Two", "--continue", chat.id) as other:
        assert await is_set(hold.reached)
        workspace.recover()
        assert "another window" in chat.notice.text
        with pytest.raises(ChatError, match="another window"):
            chat.send("Too soon")
        with pytest.raises(ChatError, match="another window"):
            await workspace.delete(chat)
        hold.release()
        assert finished(other)[:2] == (0, "B\n")
    await chat.send("Three")
    assert texts(chat) == ["One", "A", "Two", "B", "Three", "C"]
    assert [attempt.failure for attempt in attempts(chat)] == [None] * 3


async def test_a_refused_command_leaves_the_running_conversation_as_it_was(launcher, workspace, chat, server):
    hold = Hold(3)
    server.script(Reply("A", fault=hold))
    turn = chat.send("One")
    assert await is_set(hold.reached)
    with started(server, "ask", "Two", "--continue", chat.id, "--system", "Other") as other:
        code, _, errors = finished(other)
    hold.release()
    await turn
    assert code == 2
    assert "another window" in errors
    assert (await launcher.restart(workspace)).open(chat.id).options == chat.options


async def test_kill_during_a_stream_keeps_the_text_and_the_conversation_goes_on(workspace, server, home):
    server.script(Reply("Partial text", chunk=7, fault=Hold(3)), Reply("Whole."))
    with started(server, "ask", "Go") as process:
        await until_saved(home, "SELECT 1 FROM response_parts WHERE CAST(events AS TEXT) LIKE '%Partial%'")
        process.kill()
    with started(server, "list", "--json") as process:
        (listed,) = json.loads(finished(process)[1])
    assert listed["status"] == "failed"
    chat = workspace.open(listed["id"])
    (attempt,) = attempts(chat)
    assert (text_of(attempt.partial), chat.notice) == ("Partial", attempt.failure)
    assert await chat.journal.records.request_bytes(attempt.id) == server.requests[0].raw
    await chat.resume()
    assert (sent_texts(server.requests[1]), texts(chat)) == (["Go"], ["Go", "Whole."])


async def test_kill_during_a_tool_marks_only_that_call(workspace, server, home, monkeypatch):
    server.script(
        Reply(call("get_article", {"search_term": "Ada"}), call("calculate", {"expression": "6 * 7"}))
    )
    # It takes the connection and never answers.
    with socket.create_server(("127.0.0.1", 0)) as wiki:
        monkeypatch.setenv("DESKTOP_CHAT_WIKIPEDIA_API", f"http://127.0.0.1:{wiki.getsockname()[1]}/api.php")
        with started(server, "ask", "Go") as process:
            saved = "SELECT 1 FROM runs WHERE CAST(record AS TEXT) LIKE '%\"{}\"%'".format
            await until_saved(home, saved("ok"))
            await until_saved(home, saved("running"))
            process.kill()
    workspace.recover()
    chat = workspace.open(workspace.summaries()[0].id)
    assert outcomes(chat) == ["interrupted", "ok"]
    assert "may have taken effect" in result_texts(chat)[0]
    await chat.resume()
    assert (outcomes(chat), chat.notice) == (["interrupted", "ok"], None)
