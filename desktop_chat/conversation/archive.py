"""A whole conversation as one value: what the store and the archive file have in common."""

from msgspec import Struct

from desktop_chat.conversation.attachments import Attachment, Unsent
from desktop_chat.conversation.attempts import Attempt
from desktop_chat.conversation.messages import Message
from desktop_chat.conversation.options import Options
from desktop_chat.conversation.origins import Origin
from desktop_chat.conversation.runs import Run
from desktop_chat.conversation.tree import Summary


class Encoded(Struct):
    base64: bytes


Data = str | Encoded
"""Exact bytes: as text where they are UTF-8."""


class Traffic(Struct):
    attempt: int
    request: int | None
    """The last link of its body."""
    response: Data


class Archive(Struct, kw_only=True):
    summary: Summary
    options: Options
    head: int
    draft: str = ""
    attached: list[Attachment] = []
    waiting: list[Unsent] = []
    """An unfinished edit is among them."""
    origin: Origin | None = None
    messages: list[Message]
    runs: list[Run]
    attempts: list[Attempt]
    traffic: list[Traffic]
    links: list[tuple[int | None, int]]
    """Request bodies share their beginnings. Each link is the link before it and the piece that it adds."""
    pieces: list[str]
    blobs: dict[str, Data]
    """Set-ups by their digest, and whatever else the records refer to by name."""


def packed(data: bytes) -> Data:
    try:
        return data.decode()
    except UnicodeDecodeError:
        return Encoded(data)


def unpacked(data: Data) -> bytes:
    return data.encode() if isinstance(data, str) else data.base64
