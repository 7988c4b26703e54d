"""What the Messages API rejects, in its own words where they are known. Every check is a single pass."""

import json
import re
from itertools import groupby, pairwise
from typing import NamedTuple

from tests.support.api_signatures import THINKING_BLOCKS, Prefix, Seal, as_blocks, digest, token_of

# Each shape is (required fields, optional fields), by name and type.
REQUEST = (
    {"model": str, "max_tokens": int, "messages": list},
    {"system": (str, list), "tools": list, "stop_sequences": list, "stream": bool, "container": (str, dict)}
    | dict.fromkeys(["tool_choice", "thinking", "output_config", "cache_control", "metadata"], dict)
    | dict.fromkeys(["inference_geo", "service_tier", "speed", "user_profile_id", "workspace_id"], str)
    | {"diagnostics": dict},
)
MESSAGE = ({"role": str, "content": (str, list)}, {})
CACHEABLE = {"cache_control": (dict, type(None))}
BLOCKS = {
    "text": ({"text": str}, CACHEABLE | {"citations": (list, type(None))}),
    "tool_use": ({"id": str, "name": str, "input": dict}, CACHEABLE | {"caller": dict}),
    "tool_result": ({"tool_use_id": str}, CACHEABLE | {"content": (str, list), "is_error": bool}),
    "thinking": ({"thinking": str, "signature": str}, {}),
    "redacted_thinking": ({"data": str}, {}),
}
TOOL = (
    {"name": str, "input_schema": dict},
    CACHEABLE
    | {"type": str, "description": str, "input_examples": list, "allowed_callers": list}
    | dict.fromkeys(["strict", "eager_input_streaming", "defer_loading"], bool),
)
THINKING = {
    "adaptive": ({}, {"display": str}),
    "enabled": ({"budget_tokens": int}, {"display": str}),
    "disabled": ({}, {}),
    "between_tools": ({}, {}),
}
PARALLEL = {"disable_parallel_tool_use": bool}
TOOL_CHOICES = {
    "auto": ({}, PARALLEL),
    "any": ({}, PARALLEL),
    "tool": ({"name": str}, PARALLEL),
    "none": ({}, {}),
}

BLOCK_ROLES = {"tool_result": "user"} | dict.fromkeys(["tool_use", *THINKING_BLOCKS], "assistant")
TYPE_NAMES = {str: "string", int: "integer", bool: "boolean", list: "list", dict: "dictionary"}
ID_PATTERN = "^[a-zA-Z0-9_-]+$"
NAME_PATTERN = "^[a-zA-Z0-9_-]{1,128}$"


class InvalidRequest(Exception):
    """The API would answer 400 with this message."""


class Turn(NamedTuple):
    """Consecutive messages of one role, which the API reads as one."""

    path: str
    role: str
    blocks: list[tuple[str, dict]]  # Each with its path in the request.


def parse_body(raw):
    def refuse_constant(name):
        raise ValueError(f"unexpected {name}")

    try:
        body = json.loads(raw.decode(), parse_constant=refuse_constant)
        json.dumps(body, ensure_ascii=False).encode()  # Python's parser lets lone surrogates through.
    except ValueError as error:
        raise InvalidRequest(f"The request body is not valid JSON: {error}") from error
    return body


def check_envelope(body):
    """The checks that come before the model is looked up."""
    _check_shape("", body, REQUEST)


def check_request(body, model, ledger):
    _check_limits(body, model)
    _check_thinking_config(body, model)
    _check_effort(body, model)
    _check_system(body)
    _check_tools(body)
    _check_tool_choice(body, model)
    turns = _read_turns(body["messages"])
    _check_pairing(turns)
    _check_order(turns, ledger)
    _check_server_tools(turns)
    _check_signatures(body, turns, model, ledger)


def _require(condition, message):
    if not condition:
        raise InvalidRequest(message)


def _check_type(path, value, expected):
    types = expected if isinstance(expected, tuple) else (expected,)
    _require(type(value) in types, f"{path}: Input should be a valid {TYPE_NAMES[types[0]]}")


def _check_shape(path, value, shape):
    required, optional = shape
    _check_type(path or "body", value, dict)
    parent = f"{path}." if path else ""
    for key in required:
        _require(key in value, f"{parent}{key}: Field required")
    for key, item in value.items():
        _require(key in required or key in optional, f"{parent}{key}: Extra inputs are not permitted")
        _check_type(parent + key, item, required.get(key) or optional[key])


def _check_tagged(path, value, shapes):
    """Check a value whose `type` selects its shape. Unknown types are left to the caller."""
    _check_type(path, value, dict)
    kind = value.get("type")
    _require(isinstance(kind, str), f"{path}.type: Field required")
    if kind in shapes:
        required, optional = shapes[kind]
        _check_shape(f"{path}.{kind}", value, (required, optional | {"type": str}))
    return kind


def _check_pattern(path, value, pattern):
    matches = isinstance(value, str) and re.fullmatch(pattern, value)
    _require(matches, f"{path}: String should match pattern '{pattern}'")


def _check_limits(body, model):
    max_tokens = body["max_tokens"]
    _require(max_tokens >= 1, "max_tokens: Input should be greater than or equal to 1")
    _require(
        max_tokens <= model.max_tokens,
        f"max_tokens: {max_tokens} > {model.max_tokens}, "
        f"which is the maximum allowed number of output tokens for {model.id}",
    )
    for index, sequence in enumerate(body.get("stop_sequences", [])):
        _check_type(f"stop_sequences.{index}", sequence, str)
        _require(sequence.strip(), "stop_sequences: each stop sequence must contain non-whitespace")


def _check_thinking_config(body, model):
    if "thinking" not in body:
        return
    config = body["thinking"]
    kind = _check_tagged("thinking", config, THINKING)
    _require(kind in model.thinking, f'"thinking.type.{kind}" is not supported for this model.')
    _require(
        config.get("display", "omitted") in ("summarized", "omitted"),
        f"thinking.{kind}.display: Input should be 'summarized' or 'omitted'",
    )
    if kind == "enabled":
        budget = config["budget_tokens"]
        _require(
            budget >= 1024, "thinking.enabled.budget_tokens: Input should be greater than or equal to 1024"
        )
        _require(budget < body["max_tokens"], "`max_tokens` must be greater than `thinking.budget_tokens`.")


def _check_effort(body, model):
    config = body.get("output_config", {})
    _check_shape("output_config", config, ({}, {"effort": str, "format": dict}))
    if "effort" in config:
        _require(model.efforts, "This model does not support the effort parameter.")
        _require(
            config["effort"] in model.efforts,
            f"This model does not support effort level '{config['effort']}'. "
            f"Supported levels: {', '.join(sorted(model.efforts))}.",
        )


def _check_system(body):
    for index, block in enumerate(as_blocks(body.get("system") or [])):
        kind = _check_tagged(f"system.{index}", block, BLOCKS)
        _require(kind == "text", f"system.{index}.type: Input should be 'text'")
        _check_text("system", block["text"])


def _check_text(section, text):
    _require(text, f"{section}: text content blocks must be non-empty")
    _require(text.strip(), f"{section}: text content blocks must contain non-whitespace text")


def _check_tools(body):
    names = set()
    for index, tool in enumerate(body.get("tools", [])):
        _check_type(f"tools.{index}", tool, dict)
        path = f"tools.{index}.custom"
        if tool.get("type", "custom") == "custom":  # Server tools have shapes of their own.
            _check_shape(path, tool, TOOL)
            _check_schema_root(f"{path}.input_schema", tool["input_schema"])
        _check_pattern(f"{path}.name", tool.get("name"), NAME_PATTERN)
        _require(tool["name"] not in names, "tools: Tool names must be unique.")
        names.add(tool["name"])


def _check_schema_root(path, schema):
    _require(
        schema.keys().isdisjoint({"oneOf", "allOf", "anyOf"}),
        f"{path}: input_schema does not support oneOf, allOf, or anyOf at the top level",
    )
    _require("type" in schema, f"{path}.type: Field required")
    _require(schema["type"] == "object", f"{path}.type: Input should be 'object'")


def _check_tool_choice(body, model):
    if "tool_choice" not in body:
        return
    choice = body["tool_choice"]
    kind = _check_tagged("tool_choice", choice, TOOL_CHOICES)
    _require(kind in TOOL_CHOICES, f"tool_choice: Input tag '{kind}' does not match any of the expected tags")
    _require(body.get("tools"), "tool_choice may only be specified while providing tools")
    if kind == "tool":
        names = [tool["name"] for tool in body["tools"]]
        _require(choice["name"] in names, f"Tool '{choice['name']}' not found in provided tools")
    if kind in ("any", "tool"):
        _require(
            model.allows_forced_tools, 'tool_choice: type "tool" and "any" are not supported for this model.'
        )
        _require(
            body.get("thinking", {}).get("type") != "enabled",
            "Thinking may not be enabled when tool_choice forces tool use.",
        )


def _read_turns(messages):
    _require(messages, "messages: at least one message is required")
    singles = [_read_message(f"messages.{index}", message) for index, message in enumerate(messages)]
    groups = [list(group) for _, group in groupby(singles, key=lambda turn: turn.role)]
    return [group[0]._replace(blocks=[entry for turn in group for entry in turn.blocks]) for group in groups]


def _read_message(path, message):
    _check_shape(path, message, MESSAGE)
    role, content = message["role"], message["content"]
    _require(role in ("user", "assistant"), f"{path}.role: Input should be 'user' or 'assistant'")
    _require(
        content,
        f"{path}: all messages must have non-empty content except for the optional final assistant message",
    )
    blocks = [(f"{path}.content.{index}", block) for index, block in enumerate(as_blocks(content))]
    for block_path, block in blocks:
        _check_block(block_path, block, role)
    return Turn(path, role, blocks)


def _check_block(path, block, role):
    kind = _check_tagged(path, block, BLOCKS)
    # Other unknown types pass, as the real API gains new ones.
    is_foreign = kind.startswith("converse") or "converse" in block
    _require(not is_foreign, f"{path}: Input does not match any of the expected tags")
    owner = BLOCK_ROLES.get(kind, role)
    _require(role == owner, f"{path}: `{kind}` blocks can only be in `{owner}` messages")
    if kind == "text":
        _check_text("messages", block["text"])
    elif kind == "tool_use":
        _check_pattern(f"{path}.tool_use.id", block["id"], ID_PATTERN)
        _require(block["name"], f"{path}.tool_use.name: String should have at least 1 character")
    elif kind == "tool_result":
        _check_result(f"{path}.tool_result", block)


def _check_result(path, block):
    _check_pattern(f"{path}.tool_use_id", block["tool_use_id"], ID_PATTERN)
    content = block.get("content")
    _require(content or not block.get("is_error"), f"{path}: content cannot be empty if `is_error` is true")
    for index, part in enumerate(as_blocks(content or [])):
        _check_block(f"{path}.content.{index}", part, "user")


def _check_order(turns, ledger):
    _require(turns[0].role == "user", 'messages: first message must use the "user" role')
    _require(
        turns[-1].role == "user" or ledger.ends_in_pause([block for _, block in turns[-1].blocks]),
        "This model does not support assistant message prefill. "
        "The conversation must end with a user message.",
    )


def _check_pairing(turns):
    nothing = Turn("", "", [])
    used_ids = set()
    for previous, turn in pairwise([nothing, *turns, nothing]):
        calls = []
        for path, block in previous.blocks:
            if block["type"] == "tool_use":
                _require(block["id"] not in used_ids, f"{path}: `tool_use` ids must be unique")
                used_ids.add(block["id"])
                calls.append(block["id"])
        answered = _answered_calls(turn, set(calls))
        missing = [call_id for call_id in calls if call_id not in answered]
        _require(
            not missing,
            f"{previous.path}: `tool_use` ids were found without `tool_result` blocks immediately after: "
            f"{', '.join(missing)}. Each `tool_use` block must have a corresponding `tool_result` block "
            "in the next message.",
        )


def _answered_calls(turn, calls):
    """The ids answered at the start of the turn: a result after any other block does not count."""
    seen, answered = set(), set()
    for position, (path, block) in enumerate(turn.blocks):
        if block["type"] != "tool_result":
            continue
        call_id = block["tool_use_id"]
        _require(
            call_id in calls,
            f"{path}: unexpected `tool_use_id` found in `tool_result` blocks: {call_id}. "
            "Each `tool_result` block must have a corresponding `tool_use` block in the previous message.",
        )
        _require(
            call_id not in seen,
            f"{path}: each tool_use must have a single result. "
            f"Found multiple `tool_result` blocks with id: {call_id}",
        )
        if position == len(seen):
            answered.add(call_id)
        seen.add(call_id)
    return answered


def _check_server_tools(turns):
    waiting = {}
    for turn in turns:
        for path, block in turn.blocks:
            if block["type"] == "server_tool_use":
                name = block.get("name")
                waiting[block.get("id")] = (
                    f"{path}: `{name}` tool use with id `{block.get('id')}` was found "
                    f"without a corresponding `{name}_tool_result` block"
                )
            elif block["type"].endswith("_tool_result"):
                waiting.pop(block.get("tool_use_id"), None)
            elif waiting and turn.role == "user" and block["type"] == "text":
                raise InvalidRequest(next(iter(waiting.values())))


def _check_signatures(body, turns, model, ledger):
    prefix = Prefix(body)
    for turn in turns:
        for path, block in turn.blocks:
            if block["type"] in THINKING_BLOCKS and token_of(block) not in ledger.recorded_tokens:
                token = token_of(block) or ""
                seal = ledger.seals.get(token) or Seal.decode(token)
                field = "signature" if block["type"] == "thinking" else "data"
                invalid = f"{path}: Invalid `{field}` in `{block['type']}` block"
                _require(token and seal and seal.text == digest(block.get("thinking", "")), invalid)
                _require(
                    not model.binds_thinking or prefix.admits(seal),
                    f"{invalid}. The block is bound to a different conversation.",
                )
            prefix.add(turn.role, block)
