"""Real API traffic, judged by the SDK's own accumulator and by what the recorded client sent next."""

import json

import anthropic
import pytest

from desktop_chat.conversation.messages import Usage
from desktop_chat.conversation.notices import Remedy, RequestError
from tests.support.replies import RawResponse

QUESTION = {"model": "claude-sonnet-5-6", "max_tokens": 99, "messages": [{"role": "user", "content": "Go"}]}
ERRORS = {
    "a-400-effort": (Remedy.OPTIONS, False),
    "a-400-orphan-result": (Remedy.RETRY, False),
    "a-400-too-long": (Remedy.SHRINK, False),
    "a-401": (Remedy.SETTINGS, False),
    "a-404-model": (Remedy.CHOOSE_MODEL, False),
    "a-429-then-ok": (Remedy.RETRY, True),
}


def exchanges(recordings):
    """Each case's name, a response, and the request that followed it."""
    for meta in sorted(recordings.glob("a-*/meta.json")):
        steps = [
            step for step in json.loads(meta.read_bytes())["steps"] if "count_tokens" not in step["path"]
        ]
        for step, following in zip(steps, [*steps[1:], None], strict=True):
            path = meta.parent / step["response"]
            kind = "text/event-stream" if path.suffix == ".sse" else "application/json"
            request = following and following["status"] == 200 and meta.parent / following["request"]
            yield (
                meta.parent.name,
                RawResponse(path.read_bytes(), step["status"], kind),
                json.loads(request.read_bytes()) if request else None,
            )


def as_the_sdk_reads(server, response):
    if "json" in response.content_type:
        return json.loads(response.body)
    server.script(response)
    with (
        anthropic.Anthropic(base_url=server.url, api_key=server.key) as client,
        client.messages.stream(**QUESTION) as stream,
    ):
        return stream.get_final_message().to_dict(warnings=False)


def essence(content):
    """What every client sends back, whichever optional fields it drops."""
    fields = ("type", "text", "thinking", "signature", "data", "id", "name", "input", "tool_use_id")
    return [[block.get(field) for field in fields] for block in content if block.get("text") != " "]


async def test_every_reply_is_read_as_the_sdk_reads_it(recordings, server, read):
    replies = [(name, response) for name, response, _ in exchanges(recordings) if response.status == 200]
    assert len(replies) >= 23
    for name, response in replies:
        expected, live = as_the_sdk_reads(server, response), await read(response)
        # The SDK guesses at cut-off arguments, which must stay a fragment.
        assert bool(live.fragments) == ("max-tokens-in-tool" in name), name
        for position in live.fragments:
            expected["content"][position]["input"] = {}
        assert live.content == expected["content"], name
        assert (live.model, live.stop_reason) == (expected["model"], expected["stop_reason"]), name
        assert live.stop_details == expected.get("stop_details"), name
        counts = ("input", "output", "cache_read_input", "cache_creation_input")
        tokens = (expected["usage"].get(f"{count}_tokens") or 0 for count in counts)
        searches = (expected["usage"].get("server_tool_use") or {}).get("web_search_requests", 0)
        assert live.usage == Usage(*tokens, searches), name


async def test_every_reply_matches_what_the_recorded_client_sent_back(recordings, read):
    continued = [each for each in exchanges(recordings) if each[1].status == 200 and each[2]]
    assert len(continued) >= 7
    for name, response, request in continued:
        sent_back = [message for message in request["messages"] if message["role"] == "assistant"][-1]
        assert essence((await read(response)).content) == essence(sent_back["content"]), name


async def test_every_reply_goes_through_the_loop_and_back_intact(recordings, workspace, server):
    for name, response, _ in exchanges(recordings):
        if response.status == 200:
            chat = workspace.new_chat()
            server.script(response)
            await chat.send("Go")
            reply = chat.conversation.message(2)
            if not reply.continues_turn:
                await chat.send("Again")
            assert chat.notice is None, name
            if not reply.reply.is_discarded and reply.content:
                assert server.requests[-1].body["messages"][1]["content"] == [
                    block for block in reply.content if block.get("text", "x").strip()
                ], name


async def test_every_error_body_gets_its_remedy(recordings, read):
    found = {}
    for name, response, _ in exchanges(recordings):
        if response.status != 200:
            with pytest.raises(RequestError) as raised:
                await read(response)
            assert raised.value.notice.detail == json.loads(response.body)["error"]["message"]
            found[name] = (raised.value.notice.remedies[0], raised.value.transient)
    assert found == ERRORS
