"""However a reply ends, the user is told, and the next request is accepted."""

import pytest

from desktop_chat.conversation.notices import Remedy
from tests.support.driving import messages, outcomes, runs, sent_blocks, sent_texts, texts
from tests.support.replies import Reply, call, thinking

SUM = call("calculate", {"expression": "6 * 7"})
SEARCH = {"type": "server_tool_use", "id": "srvtoolu_1", "name": "web_search", "input": {"query": "q"}}
FOUND = {"type": "web_search_tool_result", "tool_use_id": "srvtoolu_1", "content": []}


@pytest.mark.parametrize("reason", ["end_turn", "stop_sequence", "tool_use"])
async def test_a_whole_reply_without_calls_ends_the_turn(chat, server, reason):
    server.script(Reply("Done.", stop_reason=reason))
    await chat.send("Go")
    assert (len(server.requests), chat.notice) == (1, None)


@pytest.mark.parametrize(
    ("reason", "words", "remedy", "is_sent_back"),
    [
        ("max_tokens", "output limit", Remedy.RAISE_LIMIT, True),
        ("model_context_window_exceeded", "context window", Remedy.SHRINK, True),
        ("refusal", "declined", Remedy.EDIT, False),
        ("schema_enforcement_failed", "strict schema", Remedy.RETRY, False),
        ("guardrail_intervened", "guardrail", Remedy.EDIT, False),
        ("content_filtered", "content filter", Remedy.EDIT, False),
        ("malformed_model_output", "malformed reply", Remedy.RETRY, False),
        ("malformed_tool_use", "malformed tool call", Remedy.RETRY, False),
        ("server_timeout", "server_timeout", Remedy.RETRY, True),
        ("compaction", "compaction", Remedy.RETRY, True),
        ("something_new", "something_new", Remedy.RETRY, True),
    ],
)
async def test_a_reply_that_falls_short_runs_no_call(chat, server, reason, words, remedy, is_sent_back):
    server.script(Reply(thinking("Hm."), "Partial", SUM, stop_reason=reason))
    await chat.send("Go")
    assert words in chat.notice.text
    assert remedy in chat.notice.remedies
    assert (len(server.requests), texts(chat)[1]) == (1, "Partial")
    assert all(run.failed and run.started is None for run in runs(chat))
    await chat.send("Again")
    assert ("Partial" in sent_texts(server.requests[1])) == is_sent_back
    assert chat.notice is None


async def test_a_refusal_shows_its_details(chat, server):
    server.script(
        Reply(stop_reason="refusal", stop_details={"category": "cyber", "explanation": "Not this."})
    )
    await chat.send("Go")
    assert (chat.notice.detail, chat.conversation.summary.status) == ("cyber: Not this.", "failed")


async def test_a_cut_off_call_is_shown_and_retried_with_a_higher_limit(chat, server):
    server.script(Reply(call("calculate", '{"expression": "1 +'), stop_reason="max_tokens"), Reply(SUM))
    await chat.send("Go")
    cut_off = messages(chat)[1]
    assert (cut_off.reply.fragments, outcomes(chat)) == ({0: '{"expression": "1 +'}, ["error"])
    await chat.retry_with(max_tokens=chat.higher_limit)
    first, second = (request.body for request in server.requests[:2])
    assert (second["max_tokens"], second["messages"]) == (32_000, first["messages"])
    assert outcomes(chat) == ["ok"]
    assert chat.conversation.siblings(cut_off.id) == [cut_off.id, messages(chat)[1].id]


@pytest.mark.parametrize("blocks", [(), ("",), (" \n",), (thinking("Only this."),)])
async def test_an_empty_reply_is_explained_and_never_sent(chat, server, blocks):
    server.script(Reply(*blocks))
    await chat.send("Go")
    assert "no answer (end_turn)" in chat.notice.text
    await chat.send("Again")
    assert [message["role"] for message in server.requests[1].body["messages"]] == ["user"]


async def test_thinking_without_a_signature_is_shown_and_never_sent(chat, server):
    server.script(Reply("So", {"type": "thinking", "thinking": "cut o"}, stop_reason="max_tokens"))
    await chat.send("Go")
    await chat.send("Again")
    assert messages(chat)[1].content[1]["thinking"] == "cut o"
    assert sent_blocks(server.requests[1], "thinking") == []


@pytest.mark.parametrize("provider", ["anthropic"])
async def test_a_paused_turn_goes_on_with_its_reply_unchanged(chat, server):
    server.script(Reply(thinking("Search."), SEARCH, stop_reason="pause_turn"), Reply(FOUND, "Found."))
    await chat.send("Go")
    assert server.requests[1].body["messages"][-1] == {
        "role": "assistant",
        "content": messages(chat)[1].content,
    }
    assert (texts(chat)[-1], runs(chat), chat.notice) == ("Found.", [], None)
    await chat.send("Thanks")
    assert server.requests[2].body["messages"][1]["content"][1:3] == [SEARCH, FOUND]


async def test_endless_pauses_meet_the_round_limit(chat, server):
    server.respond = lambda body: Reply("Still going.", stop_reason="pause_turn")
    await chat.change_options(round_limit=3)
    await chat.send("Go")
    assert (len(server.requests), chat.notice.remedies) == (3, (Remedy.CONTINUE,))


async def test_an_abandoned_server_call_is_left_out_with_the_thinking_that_it_signed(chat, server):
    server.script(Reply(SEARCH, thinking("After the call."), "Wait.", stop_reason="pause_turn"))
    await chat.change_options(round_limit=1)
    await chat.send("Go")
    await chat.send("Never mind")
    assert server.requests[1].body["messages"][1]["content"] == [{"type": "text", "text": "Wait."}]


@pytest.mark.parametrize("provider", ["anthropic"])
async def test_unknown_blocks_and_fields_survive_a_restart_and_go_back_intact(
    launcher, workspace, chat, server
):
    novel = {"type": "hologram", "depth": {"layers": [1, None, 2.5]}}
    server.script(Reply(novel, "Look."))
    await chat.send("Go")
    await (await launcher.restart(workspace)).open(chat.id).send("Again")
    assert sent_blocks(server.requests[1], "hologram") == [novel]


async def test_lone_surrogates_are_kept_and_never_go_out(launcher, workspace, chat, server):
    server.script(Reply("half \udc00"))
    await chat.send("Half \ud83d")
    reopened = (await launcher.restart(workspace)).open(chat.id)
    await reopened.send("Again")
    assert texts(reopened)[:2] == ["Half \ud83d", "half \udc00"]
    assert sent_texts(server.requests[1]) == ["Half ?", "half ?", "Again"]
