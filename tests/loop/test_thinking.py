"""Thinking goes back only after exactly what it was signed with."""

import itertools

import pytest

from desktop_chat.conversation.notices import Remedy
from tests.support.driving import messages, sent_blocks, sent_texts, server_profile
from tests.support.replies import HttpError, Reply, call, thinking


@pytest.fixture(autouse=True)
def _numbered_thoughts(server):
    numbers = itertools.count(1)
    server.respond = lambda body: Reply(thinking(str(next(numbers))), "Answer.")


def thoughts(server):
    return [sent_texts(request, "thinking") for request in server.requests]


async def test_thinking_goes_back_across_restarts_and_harmless_changes(launcher, workspace, chat, server):
    redacted = {"type": "redacted_thinking", "data": "opaque"}
    server.script(Reply(thinking(""), redacted, "", call("calculate", {"expression": "1"})))
    await chat.send("One")
    chat = (await launcher.restart(workspace)).open(chat.id)
    await chat.change_options(model="claude-opus-5-6", effort="low", max_tokens=5000, tool_choice="none")
    await chat.send("Two")
    assert thoughts(server) == [[], [""], ["", "1"]]
    assert sent_blocks(server.requests[2], "redacted_thinking") == [redacted]


@pytest.mark.parametrize(
    "change",
    [{"system": "Other"}, {"disabled_tools": ("calculate",)}, {"tools_on": False}, {"profile": "Second"}],
)
async def test_thinking_left_out_after_a_change_stays_out_when_it_is_undone(
    workspace, chat, server, provider, change
):
    await workspace.accounts.save_profile(server_profile(server, "Second", provider), key=server.key)
    before = {name: getattr(chat.options, name) for name in change}
    await chat.send("One")
    for options in (change, before):
        await chat.change_options(**options)
        await chat.send("Changed")
        await chat.send("Same")
    assert thoughts(server) == [[], [], ["2"], [], ["4"]]
    assert [m.reply.thinking_left_out for m in messages(chat) if m.reply] == [[], [2], [], [4, 6], []]


async def test_another_branch_keeps_its_own_thinking(chat, server):
    await chat.send("One")
    system = chat.options.system
    await chat.change_options(system="Other")
    await chat.send("Two")
    await chat.change_options(system=system)
    await chat.send("Two, edited", in_place_of=messages(chat)[2].id)
    assert thoughts(server) == [[], [], ["1"]]


async def test_a_binding_error_offers_a_retry_without_earlier_thinking(chat, server):
    await chat.send("One")
    server.script(HttpError(400, "invalid_request_error", "The block is bound to a different conversation."))
    await chat.send("Two")
    assert chat.notice.remedies == (Remedy.DROP_THINKING,)
    await chat.resume(drop_thinking=True)
    await chat.send("Three")
    assert thoughts(server) == [[], ["1"], [], ["2"]]


@pytest.mark.parametrize(
    ("blocks", "sent"),
    [
        ((thinking("Before."), call("bad name")), ["Before."]),
        ((call("bad name"), thinking("After."), "So."), []),
        (("half \ud83d", thinking("After."), call("bad name")), []),
        ((thinking("half \ud83d"), call("bad name")), []),
    ],
)
async def test_thinking_after_a_block_that_had_to_be_mended_is_left_out(chat, server, blocks, sent):
    server.script(Reply(*blocks))
    await chat.send("Go")
    assert thoughts(server) == [[], sent]
