"""Servers that imitate the API loosely, or are not the API at all."""

import socket
from email.utils import formatdate

import pytest

from desktop_chat.config.profiles import Profile
from desktop_chat.conversation.notices import Remedy, RequestError
from desktop_chat.conversation.options import Model
from tests.support.api_events import encode_event, encode_json
from tests.support.driving import attempts, result_texts, sent_blocks
from tests.support.replies import HttpError, RawResponse

START = {"type": "message_start", "message": {}}
STOP = {"type": "message_stop"}


def opened(**block):
    return {"type": "content_block_start", "index": 0, "content_block": block}


def delta(**fields):
    return {"type": "content_block_delta", "index": 0, "delta": fields}


def stream(*events, reason="end_turn"):
    ending = {"type": "message_delta", "delta": {"stop_reason": reason}}
    return b"".join(map(encode_event, (START, *events, ending, STOP)))


HELLO = stream(opened(type="text", text=""), delta(type="text_delta", text="Hello\u2028"))


@pytest.mark.parametrize("reason", ["tool_use", "end_turn"])
async def test_a_call_with_a_bare_id_no_input_and_no_block_stop_runs(chat, server, reason):
    start = opened(type="tool_use", id="x7Ab", name="calculate")
    server.script(
        RawResponse(
            stream(start, delta(type="input_json_delta", partial_json='{"expression": "2"}'), reason=reason)
        )
    )
    await chat.send("Go")
    assert result_texts(chat) == ["2"]
    assert sent_blocks(server.requests[1], "tool_result")[0]["tool_use_id"] == "x7Ab"


@pytest.mark.parametrize(
    "body",
    [
        HELLO.replace(b"\n", b"\r\n"),
        b": comment\n\n" + encode_event({"type": "ping"}) + encode_event({"type": "novel"}) + HELLO,
        HELLO + b"data: [DONE]\n\n",
        b"\n".join(line for line in HELLO.split(b"\n") if not line.startswith(b"event:")),
    ],
)
async def test_loose_framing_is_read(read, body):
    live = await read(RawResponse(body))
    assert (live.content, live.is_finished) == ([{"type": "text", "text": "Hello\u2028"}], True)


@pytest.mark.parametrize(
    ("error", "status", "remedy"),
    [
        ({"error": {"code": 400, "message": "exceeds the available context size"}}, 400, Remedy.SHRINK),
        ({"error": {"code": 400, "message": "exceeds the available context size"}}, 200, Remedy.SHRINK),
        ({"error": "model 'x' not found"}, 404, Remedy.CHOOSE_MODEL),
        ({"error": {"code": 503, "message": "Loading model"}}, 503, Remedy.RETRY),
    ],
)
async def test_an_error_with_no_top_level_type_is_understood(read, error, status, remedy):
    body = encode_json(error)
    response = (
        RawResponse(b"data: %b\n\n" % body)
        if status == 200
        else RawResponse(body, status, "application/json")
    )
    with pytest.raises(RequestError) as raised:
        await read(response)
    assert raised.value.notice.remedies[0] == remedy
    assert raised.value.notice.detail.encode() in body


@pytest.mark.parametrize(
    "response",
    [
        RawResponse(b"<h1>Sign in to the Wi-Fi</h1>", content_type="text/html"),
        RawResponse(b'{"choices": []}', content_type="application/json"),
        RawResponse(b"[]", content_type="application/json"),
        RawResponse(b'data: {"choices": []}\n\n'),
        RawResponse(b"data: {oops\n\n"),
        RawResponse(b"data: \xff\n\n"),
        RawResponse(stream(delta(type="text_delta", text="No block"))),
    ],
)
async def test_an_answer_in_another_format_fails_once_in_plain_words(chat, server, response):
    server.script(response)
    await chat.send("Go")
    assert "format" in chat.notice.text or "does not fit" in chat.notice.text
    assert await chat.journal.records.response_bytes(attempts(chat)[0].id) == response.body


async def test_a_server_that_is_not_running_is_named(workspace):
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        profile = Profile("Off", address=f"http://127.0.0.1:{reserved.getsockname()[1]}")
        await workspace.accounts.save_profile(profile)
        chat = workspace.new_chat(profile)
        await chat.send("Go")
    assert (chat.notice.text, len(attempts(chat))) == (
        f"Connecting to {profile.address[7:]} failed. Check the address, and that it is running.",
        5,
    )
    assert b"Go" in await chat.journal.records.request_bytes(1)


async def test_a_dropped_keep_alive_connection_is_retried(chat, server):
    def hang_up(body):
        server.respond = answer
        raise ConnectionResetError

    await chat.send("One")
    answer, server.respond = server.respond, hang_up
    await chat.send("Two")
    assert ([attempt.status for attempt in attempts(chat)], chat.notice) == ([200, None, 200], None)


@pytest.mark.parametrize(
    ("header", "seconds"), [("7", 7), ("0.5", 0.5), (formatdate(0), 0), ("soon", None), ("-1", None)]
)
async def test_retry_after_is_seconds_or_a_date(read, header, seconds):
    with pytest.raises(RequestError) as raised:
        await read(HttpError(429, "rate_limit_error", "Later", {"retry-after": header}))
    assert raised.value.retry_after == seconds


async def test_models_are_listed_from_every_page_with_their_capabilities(anthropic_provider, server):
    server.page_size = 2
    listed = {
        m.id: (m.max_tokens, set(m.thinking_types), m.efforts) for m in await anthropic_provider.models()
    }
    assert listed == {m.id: (m.max_tokens, set(m.thinking), m.efforts) for m in server.models.values()}


@pytest.mark.parametrize(
    "page",
    [
        {"data": [{"id": "smol", "object": "model"}]},
        {"data": [{"id": "smol", "capabilities": ["completion"]}, {"id": "old", "lifecycle": "retired"}]},
        {"data": [{"id": "smol", "capabilities": {"thinking": None}}], "has_more": True, "last_id": "smol"},
    ],
)
async def test_a_model_needs_only_an_id(anthropic_provider, monkeypatch, page):
    monkeypatch.setattr("tests.support.api_server.model_page", lambda *_: page)
    assert await anthropic_provider.models() == [Model("smol", "smol")]
