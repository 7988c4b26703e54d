"""A conversation as a Bedrock Converse request body."""

from typing import Any

from desktop_chat.conversation.converse import to_converse
from desktop_chat.conversation.jsontext import pretty


def export(body: dict[str, Any]) -> str:
    """Give it a body that was built for Bedrock, which holds only what can go there."""
    return pretty(to_converse(body)) + "\n"
