"""The application's own check of a request agrees with the stand-in API's, which shares no code with it."""

import pytest

from desktop_chat.conversation import rules
from tests.support.api_models import MODELS
from tests.support.api_rules import InvalidRequest, check_request
from tests.support.api_signatures import Ledger

TEXT = {"type": "text", "text": "Hi"}
CALL = {"type": "tool_use", "id": "a", "name": "t", "input": {}}
RESULT = {"type": "tool_result", "tool_use_id": "a", "content": [TEXT]}
TOOL = {"name": "t", "input_schema": {"type": "object"}}


def request(*contents, **fields):
    roles = ("user", "assistant")
    messages = [{"role": roles[index % 2], "content": content} for index, content in enumerate(contents)]
    return {"max_tokens": 9, "messages": messages, **fields}


def test_a_valid_request_has_no_problems():
    body = request([TEXT], [TEXT, CALL], [RESULT, TEXT], tools=[TOOL], stop_sequences=["END"])
    check_request(body, MODELS[0], Ledger())
    assert rules.check(body) == []


@pytest.mark.parametrize(
    ("body", "path"),
    [
        (request(), "messages"),
        (request([]), "messages.0"),
        (request([{"type": "text", "text": " "}]), "messages.0.content.0"),
        (request([RESULT]), "messages.0.content.0"),
        (request([TEXT], [CALL]), "messages.1.content.0"),
        (request([TEXT], [CALL], [TEXT]), "messages.1.content.0"),
        (request([TEXT], [CALL], [TEXT, RESULT]), "messages.2.content.1"),
        (request([TEXT], [CALL], [RESULT, RESULT]), "messages.2.content.1"),
        (request([TEXT], [CALL], [RESULT], [CALL], [RESULT]), "messages.3.content.0"),
        (request([TEXT], [{"type": "thinking", "thinking": "Hm"}, TEXT], [TEXT]), "messages.1.content.0"),
        (request([TEXT], tools=[TOOL | {"name": "a.b"}]), "tools.0.name"),
        (request([TEXT], tools=[TOOL, TOOL]), "tools.1.name"),
        (request([TEXT], tools=[TOOL | {"input_schema": {"anyOf": []}}]), "tools.0.input_schema"),
        (request([TEXT], tool_choice={"type": "any"}), "tool_choice"),
        (request([TEXT], tools=[TOOL], tool_choice={"type": "tool", "name": "u"}), "tool_choice"),
        (request([TEXT], stop_sequences=["\n"]), "stop_sequences.0"),
    ],
)
def test_each_fault_is_found_in_its_place(body, path):
    with pytest.raises(InvalidRequest):
        check_request(body, MODELS[0], Ledger())
    assert [problem.path for problem in rules.check(body)] == [path]
