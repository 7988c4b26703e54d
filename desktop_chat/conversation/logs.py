"""A conversation from someone else's program, exactly as its file has it."""

from typing import Any, Literal

from msgspec import Struct

from desktop_chat.conversation.messages import Usage

Dialect = Literal["anthropic", "converse"]


class ReplyFacts(Struct, frozen=True, omit_defaults=True):
    model: str = ""
    stop_reason: str | None = None
    usage: Usage = Usage()


class Log(Struct, kw_only=True):
    dialect: Dialect
    body: dict[str, Any]
    """A request body in that dialect, faults and all. "messages" is a list, and ends with any response."""
    title: str = ""
    has_setup: bool = True
    """False where the source holds only messages, so a missing model or tool list is no fault."""
    ends_with_response: bool = False
    """True where the last message was received, so it is no prefill and may hold open calls."""
    replies: dict[int, ReplyFacts] = {}
    """By position in "messages"."""
    times: dict[int, float] = {}
    """By position in "messages", in seconds since 1970."""
    notes: list[str] = []
    """What the source lacks, and what was skipped."""
