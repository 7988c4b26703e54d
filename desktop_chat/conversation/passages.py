"""A stretch of a message's text, as a search sees it."""

from typing import Literal, NamedTuple

Kind = Literal["title", "prompt", "attachment", "reply", "thinking", "call", "result"]


class Passage(NamedTuple):
    message: int
    position: int
    """Of its first block."""
    kind: Kind
    text: str
    """For a call and an attachment, the first line is the name."""
