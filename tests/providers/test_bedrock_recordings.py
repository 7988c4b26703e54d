"""Real Bedrock traffic, judged by botocore's own parser and by what the recorded client sent next."""

import json

import boto3
import pytest

from desktop_chat.conversation.converse import block_to_converse, from_converse, to_converse
from desktop_chat.conversation.notices import Remedy
from tests.support.converse_account import REGION
from tests.support.converse_events import EVENT_STREAM
from tests.support.driving import attempts, texts
from tests.support.replies import RawResponse

ERRORS = {
    "b-400-model-stream": ("ValidationException", "no such model in us-east-1", Remedy.CHOOSE_MODEL),
    "b-400-too-long": ("ValidationException", "context window", Remedy.SHRINK),
    "b-403": ("UnrecognizedClientException", "did not accept the credentials", Remedy.SETTINGS),
}


@pytest.fixture
def provider():
    return "bedrock"


def replies(recordings, suffix):
    """Each good response of this kind, and the request that followed it."""
    for meta in sorted(recordings.glob("b-*/meta.json")):
        steps = json.loads(meta.read_bytes())["steps"]
        for step, following in zip(steps, [*steps[1:], None], strict=True):
            if step["status"] == 200 and step["response"].endswith(suffix):
                request = following and json.loads((meta.parent / following["request"]).read_bytes())
                yield (meta.parent / step["response"]).read_bytes(), request


async def play(workspace, server, response, next_request):
    """Gives the reply's blocks in Converse's form, and its record, once it has gone back unrefused."""
    chat = workspace.new_chat()
    server.script(response)
    await chat.change_options(round_limit=1)
    await chat.send("Go")
    message = chat.conversation.message(2)
    content = [block_to_converse(block) for block in message.content]
    await chat.send("Again")
    assert chat.notice is None
    assert json.loads(server.requests[-1].raw)["messages"][1]["content"] == content
    if next_request:
        assert content == [m for m in next_request["messages"] if m["role"] == "assistant"][-1]["content"]
    return content, message


async def test_every_stream_is_read_as_botocore_reads_it(recordings, workspace, server):
    client = boto3.Session().client("bedrock-runtime", REGION, endpoint_url=server.url)
    streams = list(replies(recordings, "eventstream"))
    assert len(streams) >= 6
    for body, next_request in streams:
        response = RawResponse(body, content_type=EVENT_STREAM)
        server.script(response)
        question = [{"role": "user", "content": [{"text": "Go"}]}]
        events = list(client.converse_stream(modelId="claude-sonnet-5-6", messages=question)["stream"])
        deltas = [event["contentBlockDelta"]["delta"] for event in events if "contentBlockDelta" in event]
        _, message = await play(workspace, server, response, next_request)
        assert message.text == "".join(delta.get("text", "") for delta in deltas)
        for ours, theirs in (("thinking", "text"), ("signature", "signature")):
            expected = "".join(delta.get("reasoningContent", {}).get(theirs, "") for delta in deltas)
            assert "".join(block.get(ours, "") for block in message.content) == expected
        usage, reply = events[-1]["metadata"]["usage"], message.reply
        assert (reply.usage.input, reply.usage.output) == (usage["inputTokens"], usage["outputTokens"])
        assert reply.stop_reason == events[-2]["messageStop"]["stopReason"]
    client.close()


async def test_every_whole_reply_is_read_where_streaming_is_not_permitted(recordings, workspace, server):
    server.aws.may_stream = False
    await workspace.new_chat().send("Find out")
    wholes = list(replies(recordings, "json"))
    assert len(wholes) >= 5
    for body, next_request in wholes:
        response, expected = RawResponse(body, content_type="application/json"), json.loads(body)
        content, message = await play(workspace, server, response, next_request)
        for block in expected["output"]["message"]["content"]:
            block.get("toolUse", {}).pop("type", None)  # A request may not hold it.
        assert content == expected["output"]["message"]["content"]
        assert message.reply.stop_reason == expected["stopReason"]
        assert message.reply.usage.output == expected["usage"]["outputTokens"]


@pytest.mark.parametrize("name", ERRORS)
async def test_every_error_gets_its_cause_and_remedy(recordings, chat, server, name):
    code, words, remedy = ERRORS[name]
    body = (recordings / name / "response.json").read_bytes()
    server.script(RawResponse(body, int(name[2:5]), "application/json", {"x-amzn-ErrorType": code}))
    await chat.send("Go")
    assert words in chat.notice.text
    assert (chat.notice.detail, chat.notice.remedies[0]) == (json.loads(body)["message"], remedy)
    assert (texts(chat), len(attempts(chat))) == (["Go"], 1)


def test_every_request_round_trips(recordings):
    requests = [json.loads(path.read_bytes()) for path in recordings.glob("b-*/request*.json")]
    assert len(requests) >= 14
    assert [to_converse(from_converse(request)) for request in requests] == requests
