"""Stop, quit and crash, at each stage of a turn."""

import asyncio
from contextlib import suppress

import pytest

from desktop_chat.conversation.events import MessageAdded, ReplyGrew, RunChanged
from desktop_chat.conversation.notices import Remedy
from desktop_chat.conversation.stream import LiveReply
from desktop_chat.workspace.chat import ChatError
from tests.support.driving import (
    Gate,
    add_tool,
    is_set,
    next_event,
    outcomes,
    result_texts,
    runs,
    sent_blocks,
    sent_texts,
    text_streamed,
    texts,
)
from tests.support.replies import Hold, Reply, call, thinking

SUM = call("calculate", {"expression": "6 * 7"})


@pytest.fixture
def gate(workspace):
    tool = Gate()
    add_tool(workspace, "gate", tool)
    return tool


async def start_two_slow_calls_and_a_quick_one(workspace, chat, server, gate):
    server.script(Reply(call("gate"), SUM, call("gate")))
    summed = next_event(workspace, RunChanged, lambda event: event.run.state == "done")
    chat.send("Go")
    await gate.entered(2)
    await summed


async def test_stop_before_anything_is_sent_keeps_the_message(launcher, workspace, chat, server):
    turn = chat.send("Go")
    chat.stop()
    await turn
    reopened = (await launcher.restart(workspace)).open(chat.id)
    assert (texts(reopened), reopened.notice.remedies, server.requests) == (["Go"], (Remedy.RETRY,), [])


async def test_stop_before_the_first_block_leaves_no_reply(chat, server):
    hold = Hold(0)
    server.script(Reply("Never seen", fault=hold))
    turn = chat.send("Go")
    await is_set(hold.reached)
    chat.stop()
    await turn
    assert (texts(chat), chat.notice.text) == (["Go"], "You stopped this request.")
    assert await is_set(hold.abandoned)


async def test_stop_in_a_stream_closes_it_and_keeps_the_text(workspace, chat, server):
    hold = Hold(3)
    server.script(Reply("Partial text", chunk=7, fault=hold))
    streamed = text_streamed(workspace, "Partial")
    turn = chat.send("Go")
    await streamed
    chat.stop()
    await turn
    assert await is_set(hold.abandoned)
    assert (chat.notice.text, chat.conversation.summary.status) == ("You stopped this reply.", "idle")
    await chat.send("Again")
    assert sent_texts(server.requests[1]) == ["Go", "Partial", "Again"]


@pytest.mark.parametrize("after", range(1, 16))
async def test_stop_after_any_event_runs_nothing_and_leaves_a_valid_history(
    workspace, chat, server, provider, after, monkeypatch
):
    server.script(Reply(thinking("Hm."), "Text", SUM, SUM, chunk=99, fault=Hold(after)))
    seen, add = [], LiveReply.add
    monkeypatch.setattr(LiveReply, "add", lambda live, event: (seen.append(event), add(live, event)))
    # Converse has no frame for the start of thinking or text.
    last = after - (provider == "bedrock" and after in (2, 6))
    arrived = next_event(workspace, ReplyGrew, lambda event: len(seen) == last)
    turn = chat.send("Go")
    await arrived
    chat.stop()
    await turn
    await chat.send("Again")
    assert set(outcomes(chat)) <= {"stopped"}
    assert chat.notice is None


async def test_stopping_a_refusal_does_not_make_it_history(workspace, chat, server):
    server.script(Reply("Refused", stop_reason="refusal", fault=Hold(-1)))
    refused = next_event(workspace, ReplyGrew, lambda event: event.reply.stop_reason)
    turn = chat.send("Go")
    await refused
    chat.stop()
    await turn
    await chat.send("Again")
    assert sent_texts(server.requests[1]) == ["Go", "Again"]


@pytest.mark.parametrize(
    ("ending", "outcome"), [("stop", "stopped"), ("quit", "stopped"), ("crash", "interrupted")]
)
async def test_ending_while_tools_run_answers_each_call_and_reruns_none(
    launcher, workspace, chat, server, gate, ending, outcome
):
    await start_two_slow_calls_and_a_quick_one(workspace, chat, server, gate)
    await chat.journal.records.commit()
    if ending == "stop":
        chat.stop()
    else:
        workspace = await (launcher.restart if ending == "quit" else launcher.crash)(workspace)
    chat = workspace.open(chat.id)
    await chat.settled()
    assert outcomes(chat) == [outcome, "ok", outcome]
    assert "may have taken effect" in result_texts(chat)[0]
    assert chat.notice.remedies == (Remedy.CONTINUE,)
    await chat.send("Again")
    assert [block.get("is_error") for block in sent_blocks(server.requests[1], "tool_result")] == [
        True,
        None,
        True,
    ]
    assert (len(gate.calls), chat.notice) == (2, None)


@pytest.mark.parametrize("lingers", [False, True])
async def test_a_tool_that_ignores_stop_neither_delays_it_nor_answers_twice(workspace, chat, server, lingers):
    gate, tasks = Gate(), []

    async def stubborn(arguments):
        tasks.append(asyncio.current_task())
        with suppress(asyncio.CancelledError):
            await gate(arguments)
        return await gate(arguments) if lingers else "late"

    add_tool(workspace, "stubborn", stubborn)
    server.script(Reply(call("stubborn")))
    turn = chat.send("Go")
    await gate.entered()
    chat.stop()
    await turn
    gate.opened.set()
    await asyncio.wait(tasks)
    assert (outcomes(chat), chat.conversation.summary.failed_calls) == (["stopped"], 0)


async def test_a_call_stopped_while_it_was_being_saved_is_reported_as_not_run(workspace, chat, server, gate):
    server.script(Reply(call("gate")))
    workspace.listeners.append(lambda _, event: isinstance(event, RunChanged) and chat.stop())
    await chat.send("Go")
    assert (result_texts(chat), gate.calls) == (["Not run: the user stopped the turn."], [])


@pytest.mark.parametrize(("then", "outcome"), [("continue", "ok"), ("write", "stopped")])
async def test_calls_that_had_not_started_at_a_crash_wait_for_the_user(
    launcher, workspace, chat, server, monkeypatch, then, outcome
):
    server.script(Reply(SUM))
    with monkeypatch.context() as patch:
        patch.setattr("desktop_chat.loop.calls.CallRunner._refusal", lambda *_: asyncio.Future())
        replied = next_event(workspace, MessageAdded, lambda event: event.message.calls)
        chat.send("Go")
        await replied
        await chat.journal.records.commit()
        chat = (await launcher.crash(workspace)).open(chat.id)
    await chat.settled()
    assert ([run.state for run in runs(chat)], chat.notice.remedies) == (["waiting"], (Remedy.CONTINUE,))
    await (chat.resume() if then == "continue" else chat.send("Never mind"))
    assert (outcomes(chat), chat.notice) == ([outcome], None)


async def test_giving_up_the_wait_for_a_turn_does_not_wedge_the_chat(chat, server, gate):
    server.script(Reply(call("gate")), Reply("Done."))
    turn = chat.send("Go")
    await gate.entered()
    turn.cancel()
    gate.opened.set()
    await asyncio.wait([turn])
    await chat.settled()
    assert (texts(chat)[-1], chat.is_running, chat.holds_lock) == ("Done.", False, False)


async def test_conversations_run_side_by_side_but_each_takes_one_turn_at_a_time(
    workspace, chat, server, gate
):
    server.script(Reply(call("gate")), Reply("Quick."), Reply("Slow."))
    slow = chat.send("One")
    await gate.entered()
    with pytest.raises(ChatError, match="still running"):
        chat.send("Too soon")
    other = workspace.new_chat()
    await other.send("Two")
    assert {summary.title: summary.status for summary in workspace.summaries()} == {
        "One": "running",
        "Two": "idle",
    }
    gate.opened.set()
    await slow
    assert (texts(chat)[-1], texts(other)[-1]) == ("Slow.", "Quick.")
