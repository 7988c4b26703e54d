"""The stand-in API, driven by the real SDK: every rule can fail, and valid histories pass."""

import json

import anthropic
import httpx2
import pytest

from tests.support.api_server import ApiServer
from tests.support.replies import (
    Drop,
    EndEarly,
    ErrorEvent,
    Hold,
    HttpError,
    RawResponse,
    Reply,
    call,
    thinking,
)

HAIKU = "claude-haiku-4-5"
OLD_SONNET = "claude-sonnet-4-6"
CACHE = {"cache_control": {"type": "ephemeral"}}
SEARCH = {"type": "server_tool_use", "id": "srvtoolu_1", "name": "web_search", "input": {"query": "q"}}
FOUND = {"type": "web_search_tool_result", "tool_use_id": "srvtoolu_1", "content": []}
REDACTED = {"type": "redacted_thinking", "data": "opaque"}


def text(value, **extra):
    return {"type": "text", "text": value, **extra}


def user(*blocks):
    return {"role": "user", "content": [text(block) if isinstance(block, str) else block for block in blocks]}


def assistant(*blocks):
    return user(*blocks) | {"role": "assistant"}


def use(id="a", **extra):
    return {"type": "tool_use", "id": id, "name": "look", "input": {}, **extra}


def result(id="a", **extra):
    return {"type": "tool_result", "tool_use_id": id, "content": "ok", **extra}


def tool(name="look", **extra):
    return {"name": name, "input_schema": {"type": "object"}, **extra}


def history(*messages):
    return {"messages": [user("Hi"), *messages]}


def budget(tokens):
    return {"model": HAIKU, "thinking": {"type": "enabled", "budget_tokens": tokens}}


def forced(**choice):
    return {"tools": [tool()], "tool_choice": choice or {"type": "any"}}


BASE = {"model": "claude-sonnet-5-6", "max_tokens": 2000, **history()}


def connect(server, key=None):
    return anthropic.Anthropic(api_key=key or server.key, base_url=server.url, max_retries=0, timeout=20)


@pytest.fixture
def client(server):
    with connect(server) as client:
        yield client


def ask(client, **fields):
    # extra_body carries fields that the SDK's own signature would refuse.
    with client.messages.stream(**BASE, extra_body=fields) as stream:
        return stream.get_final_message()


def said(message):
    return assistant(*message.to_dict(warnings=False)["content"])


def open_stream(client):
    return client.messages.create(**BASE, stream=True)


def test_streams_each_kind_of_block(server, client):
    unknown = {"type": "hologram", "depth": 3}
    server.script(
        Reply(thinking("Hmm"), "Héllo 🙂", call("look", {"q": "é"}, id="t1"), call("now"), unknown, chunk=2)
    )
    message = ask(client)
    blocks = said(message)["content"]
    assert (blocks[0]["thinking"], blocks[1]) == ("Hmm", text("Héllo 🙂"))
    assert blocks[2] == use("t1", input={"q": "é"}, caller={"type": "direct"})
    assert (blocks[3]["input"], blocks[4], message.stop_reason) == ({}, unknown, "tool_use")


def test_streams_a_cut_off_call_as_written(server, client):
    server.script(Reply(call("look", '{"q": "a'), stop_reason="max_tokens", chunk=5, delay=0.001))
    events = list(open_stream(client))
    assert [event.delta.partial_json for event in events[2:-3]] == ['{"q":', ' "a']
    assert events[-2].delta.stop_reason == "max_tokens"


def test_answers_without_streaming(server, client):
    server.script(Reply("No", stop_reason="refusal", stop_details={"type": "refusal", "category": "bio"}))
    message = client.messages.create(**BASE)
    assert (message.content[0].text, message.stop_details.category) == ("No", "bio")


def test_script_comes_before_respond_and_requests_are_kept(server, client):
    server.script(Reply("first"))
    server.respond = lambda body: Reply(body["model"])
    assert [ask(client).content[0].text for _ in range(2)] == ["first", BASE["model"]]
    request = server.requests[1]
    assert request.body == json.loads(request.raw) == BASE | {"stream": True}
    assert request.headers["authorization"] == f"Bearer {server.key}"


def test_a_failing_responder_fails_the_test():
    with pytest.RaisesGroup(KeyError), ApiServer() as server, connect(server) as client:
        server.respond = lambda body: body["absent"]
        with pytest.raises(anthropic.APIConnectionError):
            ask(client)


def test_keys(server):
    with connect(server, "wrong") as client:
        with pytest.raises(anthropic.AuthenticationError):
            ask(client)
        with pytest.raises(anthropic.AuthenticationError):
            client.models.list()
    with ApiServer(key=None) as open_server, connect(open_server, "any") as client:
        assert ask(client).stop_reason == "end_turn"


def test_end_early(server, client):
    server.script(Reply("Hello", fault=EndEarly(2)))
    assert [event.type for event in open_stream(client)] == ["message_start", "content_block_start"]


def test_drop(server, client):
    server.script(Reply("Hello", fault=Drop(3)))
    with pytest.raises(anthropic.APIConnectionError):
        ask(client)


def test_error_event(server, client):
    server.script(Reply("Hello", fault=ErrorEvent(3, "api_error")))
    with pytest.raises(anthropic.APIStatusError) as caught:
        ask(client)
    assert (caught.value.status_code, caught.value.type) == (200, "api_error")


def test_hold_until_released(server, client):
    hold = Hold(-1)
    server.script(Reply("Hello", fault=hold))
    stream = open_stream(client)
    assert hold.reached.wait(20)
    assert ask(client).stop_reason == "end_turn"
    hold.release()
    assert list(stream)[-1].type == "message_stop"


def test_hold_until_the_client_leaves(server, client):
    hold = Hold(1)
    server.script(Reply("Hello", fault=hold))
    open_stream(client).close()
    assert hold.abandoned.wait(20)


@pytest.mark.parametrize("reply", [Reply("Hello", fault=Hold(1)), Reply("Hello", delay=3600)])
def test_shutdown_cuts_open_streams(reply):
    with ApiServer() as server:
        server.script(reply)
        client = connect(server)
        stream = open_stream(client)
    with client, pytest.raises(anthropic.APIConnectionError) as caught:
        list(stream)
    assert not isinstance(caught.value, anthropic.APITimeoutError)


def test_http_error_and_empty_body(server, client):
    server.script(HttpError(429, "rate_limit_error", "Slow down", {"retry-after": "7"}), RawResponse(b""))
    with pytest.raises(anthropic.RateLimitError, match="Slow down") as caught:
        ask(client)
    assert caught.value.response.headers["retry-after"] == "7"
    assert list(open_stream(client)) == []


@pytest.mark.parametrize("case", ["a-thinking-tool-stream", "a-pause-turn-stream"])
def test_a_recorded_conversation_can_continue(case, recordings, server, client):
    server.script(RawResponse((recordings / case / "response.1.sse").read_bytes()))
    ask(client)
    messages = json.loads((recordings / case / "request.2.json").read_bytes())["messages"]
    assert ask(client, messages=messages).stop_reason == "end_turn"


def test_models(server, client):
    server.page_size = 2
    assert len(client.models.list(limit=100).data) == 2
    models = list(client.models.list())
    assert [model.id for model in models] == list(server.models)
    assert all(anthropic.types.ModelInfo.model_validate(model.to_dict()) for model in models)
    haiku = client.models.retrieve(HAIKU)
    assert (haiku.max_tokens, haiku.capabilities.effort.supported) == (64_000, False)
    with pytest.raises(anthropic.NotFoundError):
        client.models.retrieve("claude-unknown")
    with pytest.raises(anthropic.NotFoundError, match="model: claude-unknown"):
        ask(client, model="claude-unknown")


UNANSWERED = "without `tool_result` blocks immediately after"
INVALID = [
    ("colour: Extra inputs", {"colour": "red"}),
    ("temperature: Extra inputs", {"temperature": 1}),
    ("at least one message", {"messages": []}),
    ("non-empty content", {"messages": [user()]}),
    ("non-empty content", {"messages": [{"role": "user", "content": ""}]}),
    ("first message must use", {"messages": [assistant("Hi"), user("Hi")]}),
    ("role: Input should be", history({"role": "tool", "content": "Hi"})),
    ("must be non-empty", history(user(""))),
    ("non-whitespace text", history(user(" \n"))),
    ("system: text content blocks", {"system": [text("")]}),
    ("must be non-empty", history(assistant(use()), user(result(content=[text("")])))),
    (UNANSWERED, history(assistant(use()))),
    (UNANSWERED, history(assistant(use()), user("Next"))),
    (UNANSWERED, history(assistant(use(), use("b")), user(result()))),
    (UNANSWERED, history(assistant(use()), user("Look:", result()))),
    (UNANSWERED, history(assistant(use(), use("b")), user(result(), "And:", result("b")))),
    (UNANSWERED, history(assistant(use()), user("Wait"), assistant("Yes"), user(result()))),
    ("messages.0.content.0: unexpected `tool_use_id`", {"messages": [user(result())]}),
    ("single result", history(assistant(use()), user(result(), result()))),
    ("only be in `user`", history(assistant(use(), result()), user("Next"))),
    ("only be in `assistant`", history(user(use()))),
    ("ids must be unique", history(assistant(use()), user(result()), assistant(use()), user(result()))),
    ("tool_use.id: String should match", history(assistant(use("a:1")), user(result("a:1")))),
    ("input: Input should be a valid dictionary", history(assistant(use(input="{}")), user(result()))),
    ("`is_error` is true", history(assistant(use()), user(result(content="", is_error=True)))),
    ("text.extra: Extra", history(user(text("Hi", extra=1)))),
    ("tool_use.extra: Extra", history(assistant(use(extra=1)), user(result()))),
    ("tool_result.extra: Extra", history(assistant(use()), user(result(extra=1)))),
    ("thinking.x: Extra", history(assistant({"type": "thinking", "thinking": "", "signature": "s", "x": 1}))),
    ("signature: Field required", history(assistant({"type": "thinking", "thinking": "Hmm"}), user("Go"))),
    (
        "Invalid `signature`",
        history(assistant({"type": "thinking", "thinking": "", "signature": ""}), user("Go")),
    ),
    ("Invalid `data`", history(assistant(REDACTED), user("Go"))),
    ("corresponding `web_search_tool_result`", history(assistant(SEARCH), user("Next"))),
    ("prefill", history(assistant("The answer is"))),
    ("name: String should match", {"tools": [tool("a.b")]}),
    ("name: String should match", {"tools": [tool("a" * 129)]}),
    ("names must be unique", {"tools": [tool(), tool()]}),
    ("Input should be 'object'", {"tools": [tool(input_schema={"type": "array"})]}),
    ("type: Field required", {"tools": [tool(input_schema={})]}),
    ("at the top level", {"tools": [tool(input_schema={"type": "object", "anyOf": []})]}),
    ("while providing tools", {"tool_choice": {"type": "auto"}}),
    ("expected tags", forced(type="required")),
    ("'other' not found", forced(type="tool", name="other") | {"model": HAIKU}),
    ("not supported for this model", forced()),
    ("not supported for this model", forced(type="tool", name="look") | {"model": "claude-sonnet-5-5"}),
    ("forces tool use", forced() | budget(1024)),
    ("64001 > 64000", {"model": HAIKU, "max_tokens": 64_001}),
    ("greater than or equal to 1", {"max_tokens": 0}),
    ("thinking.type.disabled", {"thinking": {"type": "disabled"}}),
    ("thinking.type.adaptive", {"model": HAIKU, "thinking": {"type": "adaptive"}}),
    ("display: Input should be", {"thinking": {"type": "adaptive", "display": "full"}}),
    ("equal to 1024", budget(1023)),
    ("greater than `thinking.budget_tokens`", budget(2000)),
    ("the effort parameter", {"model": HAIKU, "output_config": {"effort": "low"}}),
    (
        "Supported levels: high, low, max, medium.",
        {"model": OLD_SONNET, "output_config": {"effort": "xhigh"}},
    ),
    ("each stop sequence", {"stop_sequences": ["\n"]}),
]


@pytest.mark.parametrize(("complaint", "fields"), INVALID)
def test_rejects(complaint, fields, server, client):
    server.script(Reply("Kept for a valid request"))
    with pytest.raises(anthropic.BadRequestError) as caught:
        ask(client, **fields)
    assert complaint in caught.value.api_message
    assert server.rejections == [caught.value.api_message]
    assert ask(client).content[0].text == "Kept for a valid request"


@pytest.mark.parametrize("raw", [json.dumps(BASE | {"system": "\ud83d"}), '{"max_tokens": NaN}', "{"])
def test_rejects_bodies_that_the_sdk_cannot_produce(raw, server):
    headers = {"Authorization": f"Bearer {server.key}"}
    assert httpx2.post(f"{server.url}/v1/messages", content=raw, headers=headers).status_code == 400
    assert "not valid JSON" in server.rejections[0]


@pytest.mark.parametrize(
    "fields",
    [
        history(assistant(use(), use("b")), user(result("b", is_error=True), result(**CACHE), "Thanks")),
        history(assistant("So"), assistant(use(), use("b")), user(result()), user(result("b")), user("Go")),
        history(assistant(SEARCH, FOUND, text("Found", citations=[]), {"type": "hologram"}), user("Go")),
        history(assistant(SEARCH, use()), user(result())),
        forced() | {"model": HAIKU},
        forced(type="tool", name="look") | {"model": OLD_SONNET, "thinking": {"type": "adaptive"}},
        forced(type="none") | budget(1024),
        {"model": "claude-sonnet-5-5", "thinking": {"type": "between_tools"}},
        {"output_config": {"effort": "xhigh"}, "max_tokens": 128_000, "stop_sequences": ["END"], **CACHE},
    ],
)
def test_accepts(fields, client):
    assert ask(client, **fields).stop_reason == "end_turn"


def test_only_a_paused_reply_may_end_the_history(server, client):
    server.script(
        Reply(thinking("Hmm"), SEARCH, stop_reason="pause_turn"), Reply(FOUND, thinking("Ah"), "Done")
    )
    paused = said(ask(client))
    finished = said(ask(client, **history(paused)))
    merged = assistant(*paused["content"], *finished["content"])
    assert ask(client, **history(merged, user("Next"))).stop_reason == "end_turn"
    with pytest.raises(anthropic.BadRequestError, match="prefill"):
        ask(client, **history(paused, finished))


class TestThinkingIsBoundToItsPrefix:
    @pytest.fixture
    def body(self, server, client):
        """Three replies, at messages 1, 3 and 5, each opening with thinking."""
        body = {"system": "Be brief.", "tools": [tool(), tool("other")], **history()}
        for reply, answer in [
            (Reply(thinking("One"), call("look", id="a")), user(result())),
            (Reply(REDACTED, "Two"), user("More")),
            (Reply(thinking(""), "Three"), user("Again")),
        ]:
            server.script(reply)
            body["messages"] += [said(ask(client, **body)), answer]
        return body

    @staticmethod
    def remove_thinking(body, *indexes):
        return [body["messages"][index]["content"].pop(0) for index in indexes]

    @pytest.mark.parametrize(
        "change",
        [
            lambda body: body["tools"].reverse(),
            lambda body: body["tools"].append(tool("later", defer_loading=True)),
            lambda body: body["tools"][0].update(CACHE),
            lambda body: body.update(system=[text("Be brief.", **CACHE)]),
            lambda body: body.update(model="claude-opus-5-6", max_tokens=9, tool_choice={"type": "none"}),
            lambda body: body.update(model=HAIKU, system="Older models do not check."),
            lambda body: body["messages"][0].update(content=[{"text": "Hi", "type": "text"}]),
            lambda body: body["messages"][2].update(content=[result(content=[text("ok", **CACHE)])]),
            lambda body: body.update(messages=[*body["messages"][:4], user("Another way")]),
        ],
    )
    def test_harmless_change(self, change, body, client):
        change(body)
        assert ask(client, **body).stop_reason == "end_turn"

    @pytest.mark.parametrize("indexes", [(1,), (1, 3), (5,), (3, 5), (1, 5), (1, 3, 5)])
    def test_removing_thinking_from_either_end(self, indexes, body, client):
        self.remove_thinking(body, *indexes)
        assert ask(client, **body).stop_reason == "end_turn"

    @pytest.mark.parametrize(
        "change",
        [
            lambda body: body.update(system="Be long."),
            lambda body: body["tools"].pop(),
            lambda body: body["tools"].append(tool("new")),
            lambda body: body["tools"][0].update(description="Looks."),
            lambda body: body["messages"][0].update(content="Hello"),
            lambda body: body["messages"][2].update(content=[result(content="o")]),
            lambda body: body["messages"][3]["content"].pop(0),
            lambda body: body.update(messages=body["messages"][4:]),
        ],
    )
    def test_breaking_change(self, change, body, client):
        change(body)
        with pytest.raises(anthropic.BadRequestError, match="bound to a different conversation"):
            ask(client, **body)

    @pytest.mark.parametrize("index", [1, 5])
    def test_restoring_removed_thinking(self, index, body, server, client):
        [removed] = self.remove_thinking(body, index)
        server.script(Reply(thinking("Four"), "Four"))
        body["messages"] += [said(ask(client, **body)), user("Last")]
        body["messages"][index]["content"].insert(0, removed)
        with pytest.raises(anthropic.BadRequestError, match=r"messages\.7.*bound to a different"):
            ask(client, **body)

    def test_altered_thinking(self, body, client):
        body["messages"][1]["content"][0]["thinking"] = "Altered"
        with pytest.raises(anthropic.BadRequestError, match="Invalid `signature`"):
            ask(client, **body)
