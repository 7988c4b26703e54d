"""The readers against real traffic and real logs."""

import json
import pprint
import re

import pytest

from desktop_chat.formats.reading import UnreadableLog, read_logs


def blocks_of(log, kind):
    contents = [message["content"] for message in log.body["messages"]]
    return [
        block
        for content in contents
        if isinstance(content, list)
        for block in content
        if block["type"] == kind
    ]


def steps(recordings):
    for meta in sorted(recordings.glob("*/meta.json")):
        for step in json.loads(meta.read_bytes())["steps"]:
            yield meta.parent, step


def test_every_request_is_read_as_it_is(recordings):
    paths = sorted(recordings.glob("*/request*.json"))
    assert paths
    for path in paths:
        body = json.loads(path.read_bytes())
        for data in (path.read_bytes(), repr(body).encode(), pprint.pformat(body).encode()):
            [log] = read_logs(data, path.name)
            assert log.body == body, path
            assert log.dialect == ("converse" if path.parent.name.startswith("b-") else "anthropic"), path


def test_every_response_gives_its_calls(recordings):
    for folder, step in steps(recordings):
        path = folder / step["response"]
        data = path.read_bytes()
        if step.get("status", 200) != 200 or "count_tokens" in step.get("path", ""):
            with pytest.raises(UnreadableLog, match="it holds no"):
                read_logs(data, path.name)
            continue
        [log] = read_logs(data, path.name)
        [message] = log.body["messages"]
        calls = [block["toolUse"]["toolUseId"] for block in message["content"] if "toolUse" in block]
        calls += [block["id"] for block in message["content"] if block.get("type") == "tool_use"]
        written = re.findall(rb'"(?:id|toolUseId)": ?"((?:toolu_|tooluse_)[^"]+)"', data)
        assert calls == [call.decode() for call in written], path
        assert log.dialect == ("converse" if folder.name.startswith("b-") else "anthropic"), path
        assert log.ends_with_response and log.replies[0].stop_reason, path


def test_the_claude_code_transcript(recordings):
    [log] = read_logs((recordings.parent / "logs/claude-code.jsonl").read_bytes(), "log")
    messages = log.body["messages"]
    assert [message["role"] for message in messages] == ["user", "assistant"] * 7
    assert len(blocks_of(log, "tool_use")) == 12
    assert sum(bool(result.get("is_error")) for result in blocks_of(log, "tool_result")) == 1
    for reply, answer in zip(messages[1::2], messages[2::2], strict=False):
        calls = {block["id"] for block in reply["content"] if block["type"] == "tool_use"}
        assert calls == {block["tool_use_id"] for block in answer["content"]}
    assert log.replies[3].usage.output == 285


def test_the_bedrock_invocation_log(recordings):
    [log] = read_logs((recordings.parent / "logs/bedrock-invocation-log.jsonl").read_bytes(), "log")
    assert [call["name"] for call in blocks_of(log, "tool_use")] == ["list_files_in_s3"]
    assert log.ends_with_response and log.replies[1].usage.input == 434
