"""A whole message, told as the events that would have streamed it."""

from collections.abc import Iterator
from typing import Any

from desktop_chat.conversation.jsontext import to_wire
from desktop_chat.conversation.stream import StreamEvent


def events_of(message: dict[str, Any], piece_length: int = 1 << 30) -> Iterator[StreamEvent]:
    yield {"type": "message_start", "message": {**message, "content": []}}
    for index, block in enumerate(message["content"]):
        kind = block.get("type")
        if kind in ("text", "thinking"):
            start, delta, field, text = {**block, kind: ""}, f"{kind}_delta", kind, block[kind]
        elif kind == "tool_use":
            start, delta, field = {**block, "input": {}}, "input_json_delta", "partial_json"
            text = to_wire(block.get("input", {})).decode()
        else:
            start, delta, field, text = block, "", "", ""
        yield {"type": "content_block_start", "index": index, "content_block": start}
        for offset in range(0, len(text), piece_length):
            piece = text[offset : offset + piece_length]
            yield {"type": "content_block_delta", "index": index, "delta": {"type": delta, field: piece}}
        yield {"type": "content_block_stop", "index": index}
    ending = {name: message.get(name) for name in ("stop_reason", "stop_sequence", "stop_details")}
    yield {"type": "message_delta", "delta": ending}
    yield {"type": "message_stop"}
