"""Requests, responses and bare message lists, in either dialect."""

from collections import Counter
from typing import Any

from desktop_chat.conversation.logs import Dialect, Log, ReplyFacts
from desktop_chat.conversation.messages import Usage
from desktop_chat.formats.reading.errors import Fault

Json = dict[str, Any]

ONLY_MESSAGES = "The source holds only messages: no system prompt, tool definitions or settings."

_CONVERSE_FIELDS = {"modelId", "toolConfig", "inferenceConfig", "additionalModelRequestFields"}
_ANTHROPIC_FIELDS = {"model", "tools", "max_tokens", "tool_choice", "anthropic_version"}
_CONVERSE_BLOCKS = {"text", "toolUse", "toolResult", "image", "document", "reasoningContent", "cachePoint"}
_CONVERSE_BLOCKS |= {"citationsContent", "guardContent", "video", "searchResult"}
# Each dialect's names, in the order of Usage's fields.
_USAGE_NAMES = (
    ("input_tokens", "inputTokens"),
    ("output_tokens", "outputTokens"),
    ("cache_read_input_tokens", "cacheReadInputTokens"),
    ("cache_creation_input_tokens", "cacheWriteInputTokens"),
)


def fields_of(value: object) -> Json:
    return value if isinstance(value, dict) else {}


def is_message(value: object) -> bool:
    return isinstance(value, dict) and ("role" in value or ("content" in value and not _block_dialect(value)))


def is_request(value: object) -> bool:
    return isinstance(fields_of(value).get("messages"), list)


def is_response(value: object) -> bool:
    match value:
        case {"output": {"message": dict()}} | {"content": _, "stop_reason": _} | {"content": _, "usage": _}:
            return True
    return False


def is_body(value: object) -> bool:
    return is_request(value) or is_response(value)


def read(values: list[Any]) -> list[Log]:
    """A response, or an error, belongs to the request before it."""
    logs: list[Log] = []
    for number, value in enumerate(values, 1):
        waiting = logs[-1] if logs and not logs[-1].ends_with_response else None
        if is_response(value) and waiting:
            add_response(waiting, value)
        elif waiting and (error := error_in(value)):
            waiting.notes.append(f"The API answered with an error: {error}")
        else:
            logs.append(_log_of(value, f"value {number}" if len(values) > 1 else "top level"))
    if not logs:
        raise Fault("it holds no messages (top level)")
    return logs


def _log_of(value: Any, position: str) -> Log:
    if is_request(value):
        return request_log(value)
    if is_response(value):
        return response_log(value)
    if isinstance(value, list) and any(map(is_message, value)):
        return request_log({"messages": value})
    if isinstance(value, list) and value and all(map(_block_dialect, value)):
        return _content_log(value)
    if error := error_in(value):
        raise Fault(f"it holds no messages, only an API's error ({position}): {error.rstrip('.')}")
    if "messages" in fields_of(value):
        raise Fault(f'"messages" is not a list ({position})')
    raise Fault(f"it holds no request, response or message list ({position})")


def error_in(value: object) -> str | None:
    match value:
        case {"error": {"message": str(text)}} | {"message": str(text)}:
            return text[:1000]
    return None


def request_log(request: Json) -> Log:
    has_setup = len(request) > 1
    body = {**request, "messages": list(request["messages"])}
    notes = [] if has_setup else [ONLY_MESSAGES]
    return Log(dialect=_dialect_of(body), body=body, has_setup=has_setup, notes=notes)


def response_log(response: Json) -> Log:
    notes = ["The source holds only a response: the request that led to it is missing."]
    dialect: Dialect = "converse" if "output" in response else "anthropic"
    log = Log(dialect=dialect, body={"messages": []}, has_setup=False, notes=notes)
    add_response(log, response)
    return log


def _content_log(blocks: list[Json]) -> Log:
    has_results = any("toolResult" in block or block.get("type") == "tool_result" for block in blocks)
    role = "user" if has_results else "assistant"
    log = request_log({"messages": [{"role": role, "content": blocks}]})
    log.ends_with_response = not has_results
    log.notes.append(f"The source is a list of content blocks, read as one {role} message.")
    return log


def add_response(log: Log, response: Json) -> None:
    message = fields_of(fields_of(response.get("output")).get("message", response))
    messages = log.body["messages"]
    log.replies[len(messages)] = facts_of(response, log.body.get("modelId"))
    messages.append({"role": message.get("role", "assistant"), "content": message.get("content", [])})
    log.ends_with_response = True


def facts_of(response: Json, asked_model: object = None) -> ReplyFacts:
    usage = fields_of(response.get("usage"))
    counts = [usage.get(anthropic, usage.get(converse)) for anthropic, converse in _USAGE_NAMES]
    model = response.get("model") or asked_model
    reason = response.get("stop_reason") or response.get("stopReason")
    return ReplyFacts(
        model if isinstance(model, str) else "",
        reason if isinstance(reason, str) else None,
        Usage(*[count if type(count) is int and 0 <= count < 1 << 32 else 0 for count in counts]),
    )


def _dialect_of(body: Json) -> Dialect:
    """By majority, so that a stray spelling shows as the fault, and not everything around it."""
    votes: Counter[Dialect | None] = Counter()
    votes["converse"] = len(body.keys() & _CONVERSE_FIELDS)
    votes["anthropic"] = len(body.keys() & _ANTHROPIC_FIELDS)
    contents = [fields_of(message).get("content") for message in body["messages"]] + [body.get("system")]
    votes["anthropic"] += sum(isinstance(content, str) for content in contents)
    votes.update(
        _block_dialect(block) for content in contents if isinstance(content, list) for block in content
    )
    if votes["converse"] == votes["anthropic"]:
        return "converse" if body.keys() & _CONVERSE_FIELDS else "anthropic"
    return "converse" if votes["converse"] > votes["anthropic"] else "anthropic"


def _block_dialect(block: object) -> Dialect | None:
    if not isinstance(block, dict):
        return None
    if "type" in block:
        return "anthropic"
    return None if _CONVERSE_BLOCKS.isdisjoint(block) else "converse"
