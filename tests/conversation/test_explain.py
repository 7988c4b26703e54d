"""Pasted errors are explained, and the lines offered really save the failing request."""

import json
import traceback

import anthropic
import boto3
import botocore.exceptions
import pytest

from desktop_chat.conversation.rules import explain_error, path_in
from tests.support.converse_account import REGION


@pytest.mark.parametrize(
    ("case", "words", "path"),
    [
        ("a-400-orphan-result/response.2.json", "answers no call", "messages.0.content.1"),
        ("a-400-effort/response.json", "does not support", ""),
        ("a-400-too-long/response.json", "context window", ""),
        ("a-401/response.json", "credentials", ""),
        ("a-404-model/response.json", "no such model", ""),
        ("b-400-too-long/response.json", "context window", ""),
    ],
)
def test_recorded_errors(recordings, case, words, path):
    explanation = explain_error((recordings / case).read_text())
    assert words in explanation.cause and explanation.path == path


@pytest.mark.parametrize(
    "text", ["", "Hello", "KeyError: 'messages.0'", '[{"role": "user", "content": "Hi"}]']
)
def test_other_text_is_no_api_error(text):
    assert explain_error(text) is None


def test_an_unknown_error_is_quoted():
    assert "Something new" in explain_error("Error code: 400 - Something new").cause


@pytest.mark.parametrize(
    ("message", "path"),
    [
        ("messages.1.content.0.tool_use.id: String should match", "messages.1.content.0.id"),
        ("tools.3.custom.input_schema: no", "tools.3.input_schema"),
        ("Expected toolResult blocks at messages.2.content for the following Ids", "messages.2.content"),
        ("The content field at messages.4 is empty.", "messages.4"),
        ("Invalid type for parameter messages[0].content, value: Hi", "messages.0.content"),
        ("prompt is too long", ""),
    ],
)
def test_paths(message, path):
    assert path_in(message) == path


def test_the_lines_for_the_sdk_save_the_request(server, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    request = {"model": "claude-sonnet-5-6", "max_tokens": 9, "messages": [{"role": "user", "content": " "}]}
    with anthropic.Anthropic(api_key=server.key, base_url=server.url) as client:
        with pytest.raises(anthropic.BadRequestError) as raised:
            client.messages.create(**request)
        explanation = explain_error("".join(traceback.format_exception(raised.value)))
        assert "blank" in explanation.cause
        with pytest.raises(anthropic.BadRequestError):
            exec(explanation.snippet, {"client": client, "request": request})
    assert json.loads((tmp_path / "failing-request.json").read_bytes()) == request


def test_the_lines_for_boto3_save_the_request(server, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, value in server.aws.variables.items():
        monkeypatch.setenv(name, value)
    client = boto3.Session().client("bedrock-runtime", region_name=REGION, endpoint_url=server.url)
    image = {"image": {"format": "png", "source": {"bytes": b"abc"}}}
    request = {"modelId": "claude-sonnet-5-6", "messages": [{"role": "user", "content": [image]}] * 2}
    with pytest.raises(botocore.exceptions.ClientError) as raised:
        client.converse(**request)
    explanation = explain_error("".join(traceback.format_exception(raised.value)))
    assert "alternate" in explanation.cause
    exec(explanation.snippet, {"client": client})
    with pytest.raises(botocore.exceptions.ClientError):
        client.converse(**request)
    client.close()
    image["image"]["source"]["bytes"] = "YWJj"
    assert json.loads((tmp_path / "failing-request.json").read_bytes()) == request
