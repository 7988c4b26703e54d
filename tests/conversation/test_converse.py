"""The translation round-trips, whichever side a request comes from."""

import base64
import copy
import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from desktop_chat.conversation.blocks import json_block
from desktop_chat.conversation.converse import from_converse, to_converse
from desktop_chat.conversation.messages import Message
from desktop_chat.conversation.options import Options, Setup, model_from_id
from desktop_chat.conversation.request import build_request
from tests.support.converse_rules import read_converse

many = settings(max_examples=80, suppress_health_check=[HealthCheck.too_slow])
texts = st.text('aé😀 \n"{', min_size=1, max_size=5)
names = st.text("abc", min_size=1, max_size=3)
numbers = st.integers(0, 9)
blobs = st.binary(min_size=1, max_size=5).map(lambda data: base64.b64encode(data).decode())
values = st.sampled_from([None, 1.5, "é", [], [None, {"text": True}]])
objects = st.dictionaries(names, values, max_size=2)


def shape(optional=None, **required):
    def strategies(fields):
        return {k: v if isinstance(v, st.SearchStrategy) else st.just(v) for k, v in fields.items()}

    return st.fixed_dictionaries(strategies(required), optional=strategies(optional or {}))


def few(items):
    return st.lists(items, min_size=1, max_size=3)


def either(*choices):
    return st.sampled_from(choices)


def our_bodies():
    mark = {"cache_control": shape({"ttl": "1h"}, type="ephemeral")}
    citation = shape(
        type="page_location",
        cited_text=texts,
        document_title=st.none() | texts,
        **dict.fromkeys(["document_index", "start_page_number", "end_page_number"], numbers),
    )
    plain = shape(type="text", text=texts)
    source = (
        shape(type="base64", media_type="application/pdf", data=blobs)
        | shape(type="text", media_type="text/plain", data=texts)
        | shape(type="content", content=few(plain))
    )
    about = {"title": names, "context": texts, "citations": shape(enabled=st.booleans())}
    media = (
        shape(type="image", source=shape(type="base64", media_type="image/png", data=blobs))
        | shape(about, type="document", source=source)
        | shape(type="search_result", source=texts, title=texts, content=few(plain))
    )
    parts = few(plain | media | objects.map(json_block))
    block = st.one_of(
        media,
        shape(mark | {"citations": few(citation)}, type="text", text=texts),
        shape(type="thinking", thinking=texts | st.just(""), signature=texts),
        shape(type="redacted_thinking", data=texts),
        shape(mark, type="tool_use", id=names, name=names, input=objects),
        shape(mark | {"is_error": True}, type="tool_result", tool_use_id=names, content=parts),
    )
    options = {
        "system": texts | few(shape(type="text", text=texts, **mark)),
        "tool_choice": shape(type=either("auto", "any")) | shape(type="tool", name=names),
        "stop_sequences": few(texts),
        "temperature": either(0, 0.5),
        "thinking": shape(type="adaptive", display="summarized"),
        "output_config": shape(effort="low"),
    }
    return shape(
        options,
        model=names,
        max_tokens=numbers,
        tools=few(shape(mark | {"description": texts, "strict": True}, name=names, input_schema=objects)),
        messages=few(shape(role=either("user", "assistant"), content=few(block))),
    )


def converse_bodies():
    point = shape(cachePoint=shape({"ttl": "5m"}, type="default"))
    plain = shape(text=texts)
    source = shape(bytes=blobs) | shape(s3Location=shape(uri=texts))
    about = {"format": either("pdf", "md", "txt", "docx"), "citations": shape(enabled=st.booleans())}
    media = (
        shape(image=shape({"error": objects}, format="gif", source=source))
        | shape(document=shape(about, name=texts, source=source | plain | shape(content=few(plain))))
        | shape(video=shape(format="mp4", source=source))
    )
    place = shape(web=shape({"domain": texts}, url=texts)) | shape(documentChar=shape({"start": numbers}))
    citation = shape({"title": texts, "source": texts, "sourceContent": few(plain), "location": place})
    parts = st.lists(plain | media | shape(json=objects | values), max_size=2)
    ending = {"status": either("success", "error"), "type": names}
    block = st.one_of(
        plain | point | media,
        shape(guardContent=shape(text=plain)),
        shape(citationsContent=shape({"content": few(plain), "citations": st.lists(citation, max_size=2)})),
        shape(reasoningContent=shape(reasoningText=shape({"signature": texts}, text=texts))),
        shape(reasoningContent=shape(redactedContent=blobs)),
        shape(
            toolUse=shape({"type": "server_tool_use"}, toolUseId=names, name=names, input=objects | values)
        ),
        shape(toolResult=shape(ending, toolUseId=names, content=parts)),
    )
    spec = shape(toolSpec=shape({"description": texts}, name=names, inputSchema=shape(json=objects)))
    choice = either({"auto": {}}, {"any": {}}, {"tool": {"name": "a"}})
    options = {
        "modelId": names,
        "system": st.lists(plain | point, max_size=3),
        "toolConfig": shape({"toolChoice": choice}, tools=few(spec | point | shape(systemTool=objects))),
        "inferenceConfig": shape({"maxTokens": numbers, "topP": 0.5, "stopSequences": st.lists(texts)}),
        "additionalModelRequestFields": objects | shape(thinking=objects),
        "outputConfig": shape({"effort": "max", "textFormat": objects}),
        "guardrailConfig": objects,
    }
    return shape(options, messages=few(shape(role=either("user", "assistant", "system"), content=few(block))))


@many
@given(our_bodies())
def test_our_request_comes_back_equal(body):
    assert from_converse(to_converse(copy.deepcopy(body))) == body


@many
@given(converse_bodies())
def test_a_converse_request_comes_back_equal_and_needs_no_copy_of_its_messages(request):
    ours = from_converse(copy.deepcopy(request))
    assert to_converse(json.loads(json.dumps(ours))) == request
    assert ["messages"] not in [edit["path"] for edit in ours.get("converse", [])]


@pytest.mark.parametrize(
    ("model_id", "name", "max_tokens", "cache_points"),
    [
        ("global.anthropic.claude-sonnet-5-6", "Sonnet 5.6", 128_000, 2),
        ("us.anthropic.claude-opus-4-1-20250805-v1:0", "Opus 4.1", 32_000, 2),
        (
            "arn:aws:bedrock:r:1:inference-profile/eu.anthropic.claude-3-7-sonnet-2025-v1:0",
            "Sonnet 3.7",
            64_000,
            2,
        ),
        ("anthropic.claude-3-haiku-20240307-v1:0", "Haiku 3", 4096, 0),
        ("arn:aws:bedrock:r:1:application-inference-profile/x1", "x1", None, 0),
    ],
)
def test_a_bedrock_id_tells_what_the_model_takes(model_id, name, max_tokens, cache_points):
    model = model_from_id(model_id)
    body = {"model": model_id, "system": "S", "messages": [{"role": "user", "content": "Go"}]}
    request = to_converse(body | {"cache_control": {"type": "ephemeral"}})
    assert (model.name, model.max_tokens) == (name, max_tokens)
    assert json.dumps(request).count("cachePoint") == cache_points


def test_documents_get_what_converse_demands():
    document = {"type": "document", "title": "a.txt", "source": {"type": "text", "data": "A"}}
    remote = {"type": "image", "source": {"type": "url", "url": "https://example.test/a.png"}}
    branch = [
        Message(id=n, parent=n - 1, role="user", content=[b])
        for n, b in enumerate([document, document, remote], 1)
    ]
    built = build_request(branch, Setup("", []), Options(), model_from_id("m"), "account", "bedrock")
    request = to_converse(built.body)
    [message] = read_converse(request, request.pop("modelId"))["messages"]
    assert [b["document"]["name"] for b in message["content"] if "document" in b] == ["a txt", "a txt (2)"]
    assert built.left_behind == ["image content"]
