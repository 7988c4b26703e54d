"""A conversation as a Messages API request body."""

from typing import Any

from desktop_chat.conversation.jsontext import pretty


def export(body: dict[str, Any]) -> str:
    """The small fields come first, for whoever reads it."""
    return pretty({"model": body["model"], "max_tokens": body["max_tokens"], **body}) + "\n"
