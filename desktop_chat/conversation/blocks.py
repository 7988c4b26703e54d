"""Content blocks stay the dicts that the API sent. These helpers and views read them."""

import json
from collections.abc import Iterable
from typing import Any, NamedTuple

Block = dict[str, Any]

THINKING_TYPES = ("thinking", "redacted_thinking")
JSON_MARK = "is_json"
"""On a text block of a result: Converse gets it as JSON. The mark itself is never sent."""


class Call(NamedTuple):
    """A tool_use block, and where it stands in its message."""

    position: int
    id: str
    name: str
    arguments: Any


def calls_in(content: Iterable[Block]) -> list[Call]:
    return [
        Call(position, str(block.get("id", "")), str(block.get("name", "")), block.get("input", {}))
        for position, block in enumerate(content)
        if block.get("type") == "tool_use"
    ]


def text_block(text: str) -> Block:
    return {"type": "text", "text": text}


def json_block(value: object) -> Block:
    block = text_block(json.dumps(value, ensure_ascii=False, default=str))
    return {**block, JSON_MARK: True} if isinstance(value, dict) else block


def result_block(call_id: str, content: list[Block], *, is_error: bool) -> Block:
    block = {"type": "tool_result", "tool_use_id": call_id, "content": content}
    return {**block, "is_error": True} if is_error else block


def text_of(content: Iterable[Block], separator: str = "") -> str:
    return separator.join(str(block.get("text", "")) for block in content if block.get("type") == "text")


def is_thinking(block: Block) -> bool:
    return block.get("type") in THINKING_TYPES


def is_unsigned_thinking(block: Block) -> bool:
    return block.get("type") == "thinking" and not block.get("signature")


def is_blank_text(block: Block) -> bool:
    if block.get("type") != "text":
        return False
    text = block.get("text")
    return not isinstance(text, str) or not text or text.isspace()


def is_server_call(block: Block) -> bool:
    return block.get("type") in ("server_tool_use", "mcp_tool_use")


def is_server_result(block: Block) -> bool:
    return str(block.get("type")).endswith("_tool_result")


def results_for(call_ids: list[str], content: list[Block]) -> list[int | None]:
    """The position of each call's result. Calls that share an id, as some servers make them, go in order."""
    if not call_ids:
        return []
    positions: dict[str, list[int]] = {}
    for position, block in reversed(list(enumerate(content))):
        if block.get("type") == "tool_result":
            positions.setdefault(str(block.get("tool_use_id")), []).append(position)
    return [positions[call_id].pop() if positions.get(call_id) else None for call_id in call_ids]
