"""A conversation moves between the providers, and what only one of them takes."""

import json

import pytest

from desktop_chat.config.profiles import DEFAULT_BEDROCK_MODEL
from desktop_chat.conversation.options import DEFAULT_MODEL
from desktop_chat.conversation.request import NO_TEMPERATURE, NO_THINKING
from desktop_chat.formats import converse_request
from tests.support.converse_events import EVENT_STREAM, frame
from tests.support.driving import add_tool, messages, outcomes, returning, sent_texts, server_profile
from tests.support.replies import HttpError, RawResponse, Reply, call, thinking

SEARCH = {"type": "server_tool_use", "id": "srvtoolu_1", "name": "web_search", "input": {"query": "q"}}
FOUND = {"type": "web_search_tool_result", "tool_use_id": "srvtoolu_1", "content": []}
CITED = {"type": "text", "text": "Cited.", "citations": [{"type": "web_search_result_location", "url": "u"}]}
CITATION = {"title": "T", "sourceContent": [{"text": "S"}], "location": {"web": {"url": "u", "domain": "d"}}}


@pytest.fixture
def provider():
    return "bedrock"


@pytest.fixture
def move(runner, workspace, chat, server):
    runner.run(workspace.accounts.save_profile(server_profile(server, "Direct"), key=server.key))
    places = {"anthropic": ("Direct", DEFAULT_MODEL), "bedrock": ("Test", DEFAULT_BEDROCK_MODEL)}
    return lambda provider: chat.change_options(profile=places[provider][0], model=places[provider][1])


def left_behind(chat):
    return [message.reply.left_behind for message in messages(chat) if message.reply]


def raw(server, index=-1):
    return json.loads(server.requests[index].raw)


async def test_what_only_anthropic_has_is_reported_once_and_goes_out_again_at_home(chat, server, move):
    server.script(Reply(thinking("Hm."), SEARCH, FOUND, CITED, {"type": "novel"}))
    for provider in ("anthropic", "bedrock", "bedrock", "anthropic"):
        await move(provider)
        await chat.send("Go")
    assert raw(server, 1)["messages"][1]["content"] == [{"text": "Cited."}]
    assert raw(server, 3)["messages"][1]["content"] == [SEARCH, FOUND, CITED, {"type": "novel"}]
    assert left_behind(chat) == [
        [],
        ["server tool calls and their results", "citations", "novel content"],
        [],
        [],
    ]
    assert [m.reply.provider for m in messages(chat) if m.reply] == [r.provider for r in server.requests]


async def test_what_only_converse_has_goes_back_to_it_whole_and_never_to_anthropic(chat, server, move):
    server_call = {"toolUseId": "s1", "name": "grounding", "type": "server_tool_use"}
    steps = [
        (0, "start", {"toolUse": server_call}),
        (0, "delta", {"toolUse": {"input": '{"q": 1}'}}),
        (1, "start", {"image": {"format": "png"}}),
        *((1, "delta", {"image": {"source": {"bytes": piece}}}) for piece in ("YQ==", "Yg==")),
        (2, "delta", {"citation": CITATION}),
        (2, "delta", {"text": "Cited."}),
    ]
    frames = [
        frame(f"contentBlock{kind.title()}", {"contentBlockIndex": at, kind: x}) for at, kind, x in steps
    ]
    ends = [frame("contentBlockStop", {"contentBlockIndex": at}) for at in range(2)]
    stream = [*frames[:2], ends[0], *frames[2:5], ends[1], *frames[5:]]
    body = b"".join([*stream, frame("messageStop", {"stopReason": "end_turn"})])
    server.script(RawResponse(body, content_type=EVENT_STREAM))
    await chat.send("Go")
    assert json.loads(converse_request.export(await chat.request_body("bedrock")))["messages"][1]["content"][
        :3
    ] == [
        {"toolUse": server_call | {"input": {"q": 1}}},
        {"image": {"format": "png", "source": {"bytes": "YWI="}}},
        {"citationsContent": {"content": [{"text": "Cited."}], "citations": [CITATION]}},
    ]
    await move("anthropic")
    await chat.send("Again")
    assert raw(server)["messages"][1]["content"] == [{"type": "text", "text": "Cited."}]
    assert left_behind(chat)[1] == ["server tool calls and their results", "image content", "citations"]
    assert outcomes(chat) == []


@pytest.mark.parametrize(
    ("value", "part"),
    [
        ({"a": "é"}, {"json": {"a": "é"}}),
        ([1], {"text": "[1]"}),
        ({"a": float("nan")}, {"text": '{"a": NaN}'}),
    ],
)
async def test_an_object_reaches_converse_as_json_and_anthropic_as_text(
    workspace, chat, server, move, value, part
):
    add_tool(workspace, "data", returning(value))
    server.script(Reply(call("data")))
    await chat.send("Go")
    result = raw(server)["messages"][2]["content"][0]["toolResult"]
    assert (result["content"], result["status"]) == ([part], "success")
    await move("anthropic")
    await chat.send("Again")
    text = json.dumps(value, ensure_ascii=False)
    assert raw(server)["messages"][2]["content"][0]["content"] == [{"type": "text", "text": text}]


async def test_none_withholds_the_tools_until_the_history_needs_some(chat, server):
    server.script(Reply(thinking("Hm."), call("calculate", {"expression": "1"})))
    await chat.change_options(tool_choice="none")
    await chat.send("Go")
    assert ["toolConfig" in raw(server, index) for index in range(2)] == [False, True]
    assert (outcomes(chat), sent_texts(server.requests[1], "thinking"), chat.notice) == (["denied"], [], None)


async def test_a_temperature_goes_to_bedrock_in_place_of_thinking_and_is_never_dropped_silently(
    chat, server, move
):
    await chat.change_options(temperature=0.0)
    for provider in ("bedrock", "bedrock", "anthropic", "anthropic"):
        await move(provider)
        await chat.send("Go")
    assert raw(server, 0)["inferenceConfig"]["temperature"] == 0
    assert ["thinking" in request.body for request in server.requests] == [False, False, True, True]
    assert left_behind(chat) == [[NO_THINKING], [], [NO_TEMPERATURE], []]


async def test_a_refused_temperature_is_named(chat, server):
    server.script(HttpError(400, "ValidationException", "`temperature` is deprecated for this model."))
    await chat.change_options(temperature=0.5)
    await chat.send("Go")
    assert "does not accept the temperature" in chat.notice.text
