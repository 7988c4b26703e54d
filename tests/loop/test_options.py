"""A conversation's options, as they reach the server."""

import time

import pytest

from desktop_chat.conversation.notices import Remedy
from tests.support.driving import Gate, add_tool, messages, outcomes, sent_texts, texts
from tests.support.replies import Reply, call

SUM = call("calculate", {"expression": "6 * 7"})
HAIKU, OLD_SONNET = "claude-haiku-4-5", "claude-sonnet-4-6"
SUMMARISED = {"type": "adaptive", "display": "summarized"}


async def test_the_defaults(chat, server):
    await chat.send("Go")
    body = server.requests[0].body
    assert (body["model"], body["max_tokens"], body["thinking"]) == ("claude-sonnet-5-6", 16_000, SUMMARISED)
    assert body["cache_control"] == {"type": "ephemeral"}
    assert "after your training" in body["system"]
    assert time.strftime("%Y") not in body["system"]
    assert not body.keys() & {"tool_choice", "output_config", "stop_sequences"}


@pytest.mark.parametrize(
    ("options", "field", "value"),
    [
        ({"system": "Be brief."}, "system", "Be brief."),
        ({"system": " \n"}, "system", None),
        ({"stop_sequences": ("END",)}, "stop_sequences", ["END"]),
        ({"tools_on": False}, "tools", None),
        ({"tools_on": False, "tool_choice": "any"}, "tool_choice", None),
        ({"model": HAIKU, "max_tokens": 100_000}, "max_tokens", 64_000),
        ({"effort": "xhigh"}, "output_config", {"effort": "xhigh"}),
        ({"model": OLD_SONNET, "effort": "xhigh"}, "output_config", None),
        ({"model": HAIKU, "effort": "low"}, "output_config", None),
        ({"thinking": "omitted"}, "thinking", {"type": "adaptive", "display": "omitted"}),
        ({"thinking": "off"}, "thinking", {"type": "adaptive", "display": "omitted"}),
        ({"model": OLD_SONNET, "thinking": "off"}, "thinking", {"type": "disabled"}),
        ({"model": HAIKU}, "thinking", {"type": "enabled", "budget_tokens": 8000, "display": "summarized"}),
        ({"model": HAIKU, "max_tokens": 1024}, "thinking", None),
        ({"model": HAIKU, "tool_choice": "any"}, "thinking", None),
    ],
)
async def test_an_option_is_sent_as_the_model_allows(workspace, chat, server, options, field, value):
    await workspace.accounts.fetch_models(workspace.accounts.default_profile)
    await chat.change_options(**options)
    await chat.send("Go")
    assert server.requests[0].body.get(field) == value


@pytest.mark.parametrize("provider", ["anthropic"])
async def test_listed_capabilities_beat_a_guess_from_the_id(workspace, chat, server):
    await workspace.accounts.fetch_models(workspace.accounts.default_profile)
    await chat.change_options(model="claude-sonnet-5-5", thinking="off")
    await chat.send("Go")
    assert server.requests[0].body["thinking"] == {"type": "between_tools"}


async def test_a_typed_model_gets_options_that_it_accepts(chat, server):
    for model in server.models:
        for thinking in ("summarized", "off"):
            await chat.change_options(model=model, thinking=thinking, effort="xhigh", max_tokens=10**6)
            await chat.send("Go")
            assert chat.notice is None


@pytest.mark.parametrize(
    ("choice", "sent"), [("any", {"type": "any"}), ("calculate", {"type": "tool", "name": "calculate"})]
)
async def test_a_forced_choice_holds_for_the_first_request_of_each_turn(chat, server, choice, sent):
    server.script(Reply(SUM))
    await chat.change_options(model=OLD_SONNET, tool_choice=choice)
    await chat.send("Go")
    await chat.send("Again")
    assert [request.body.get("tool_choice") for request in server.requests] == [sent, None, sent]


@pytest.mark.parametrize("mend", [{"tool_choice": "auto"}, {"model": OLD_SONNET}])
async def test_a_refused_choice_is_explained_and_never_downgraded(chat, server, mend):
    await chat.change_options(tool_choice="any")
    await chat.send("Go")
    assert "not supported" in server.rejections.pop()
    assert (len(server.requests), chat.notice.remedies) == (1, (Remedy.CHOOSE_MODEL, Remedy.USE_AUTO))
    await chat.retry_with(**mend)
    assert chat.notice is None


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"tool_choice": "calculate", "disabled_tools": ("calculate",)}, "not among the tools"),
        ({"stop_sequences": ("\n",)}, "more than white space"),
    ],
)
async def test_options_that_the_api_would_reject_are_caught_first(chat, server, options, cause):
    await chat.change_options(**options)
    await chat.send("Go")
    assert cause in chat.notice.detail
    assert (server.requests, chat.notice.remedies[0]) == (
        [],
        Remedy.USE_AUTO if "tool_choice" in options else Remedy.OPTIONS,
    )


@pytest.mark.parametrize("options", [{"tools_on": False}, {"tool_choice": "none"}])
async def test_with_tools_off_earlier_calls_still_go_out_and_new_ones_are_declined(
    chat, server, provider, options
):
    server.script(Reply(SUM), Reply("42."), Reply(SUM))
    await chat.send("Go")
    await chat.change_options(**options)
    await chat.send("Again")
    body = server.requests[2].body
    assert body["tools"] == server.requests[0].body["tools"]
    assert body.get("tool_choice") == {"anthropic": {"type": "none"}, "bedrock": None}[provider]
    assert outcomes(chat) == ["ok", "denied"]


async def test_a_change_during_a_turn_waits_for_the_next_message(workspace, chat, server):
    gate = Gate()
    add_tool(workspace, "gate", gate)
    server.script(Reply(call("gate")))
    await chat.change_options(system="Old", round_limit=1)
    turn = chat.send("Go")
    await gate.entered()
    await chat.change_options(system="New")
    gate.opened.set()
    await turn
    await chat.resume()
    await chat.send("Again")
    assert [request.body["system"] for request in server.requests] == ["Old", "Old", "New"]


async def test_a_short_question_goes_out_in_tags_and_shows_as_typed(chat, server):
    server.script(Reply(SUM), Reply("So <answer>42</answer>"))
    await chat.change_options(short_answers=True)
    await chat.send("Six sevens?")
    (sent,) = sent_texts(server.requests[0])
    assert sent.startswith("<question>Six sevens?</question>")
    assert (texts(chat)[0], texts(chat)[-1]) == ("Six sevens?", "So <answer>42</answer>")
    assert messages(chat)[-1].reply.short
