"""Rough token counts, for what the API does not count separately."""

from collections.abc import Iterable

from desktop_chat.conversation.blocks import Block
from desktop_chat.conversation.jsontext import to_wire

BYTES_PER_TOKEN = 4
TOKENS_PER_IMAGE = 1500


def estimate(value: object) -> int:
    data = value.encode(errors="replace") if isinstance(value, str) else to_wire(value)
    return -(-len(data) // BYTES_PER_TOKEN)


def estimate_content(content: Iterable[Block]) -> int:
    return sum(
        TOKENS_PER_IMAGE if block.get("type") == "image" else estimate(block.get("text", block))
        for block in content
    )
