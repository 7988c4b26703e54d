import pytest

from desktop_chat.conversation.blocks import json_block, text_block
from desktop_chat.tools.mcp.results import as_result

IMAGE = {"type": "image", "data": "aGk=", "mimeType": "image/png"}


def embedded(media_type, **body):
    return {"type": "resource", "resource": {"uri": "a://b", "mimeType": media_type, **body}}


@pytest.mark.parametrize(
    ("item", "text"),
    [
        (embedded("application/json", text="{}"), "Resource a://b:\n{}"),
        (embedded("text/plain", blob="aGk="), "Resource a://b:\nhi"),
        (embedded("text/plain", blob="a"), "(Resource a://b is not valid base64, and was left out.)"),
        (
            embedded("application/zip", blob="aGk="),
            "(Resource a://b was left out: application/zip, 2 bytes.)",
        ),
        ({"type": "resource_link", "uri": "a://b", "name": "B"}, "Resource link: a://b\nname: B"),
        (
            {"type": "audio", "data": "aGk=", "mimeType": "audio/wav"},
            "(Audio was left out: audio/wav, 2 bytes.)",
        ),
        ({"type": "smell"}, "(Content of type smell could not be read, and was left out.)"),
        (None, "(Content with no type was left out.)"),
    ],
)
def test_kinds_that_become_text(item, text):
    assert as_result({"content": [item]}).content == [text_block(text)]


@pytest.mark.parametrize(("media_type", "kind"), [("image/png", "image"), ("application/pdf", "document")])
def test_embedded_media_stay_media(media_type, kind):
    assert as_result({"content": [embedded(media_type, blob="aGk=")]}).content == [
        text_block("Resource a://b:"),
        {"type": kind, "source": {"type": "base64", "media_type": media_type, "data": "aGk="}},
    ]


@pytest.mark.parametrize(
    ("texts", "structured", "expected"),
    [
        (['{\n"a": 1}'], {"a": 1}, [json_block({"a": 1})]),
        ([], {"a": []}, [json_block({"a": []})]),
        (["Sunny"], {"a": 1}, [text_block("Sunny"), json_block({"a": 1})]),
        (["3"], {"result": 3}, [text_block("3")]),
        (["a", "b"], {"result": ["a", "b"]}, [text_block("a"), text_block("b")]),
    ],
)
def test_a_structured_result_is_sent_once(texts, structured, expected):
    assert (
        as_result({"content": [*map(text_block, texts)], "structuredContent": structured}).content == expected
    )


def test_an_image_is_not_repeated_as_text():
    result = as_result({"content": [IMAGE], "structuredContent": {"content": [IMAGE]}})
    assert [block["type"] for block in result.content] == ["image"]
