"""The record of one HTTP attempt. Its exact request and response bytes are stored beside it."""

from collections.abc import Mapping
from typing import Any

from msgspec import Struct

from desktop_chat.conversation.blocks import Block
from desktop_chat.conversation.messages import Usage
from desktop_chat.conversation.notices import Notice

HIDDEN = "(hidden)"
_CREDENTIAL_WORDS = ("authorization", "api-key", "security-token", "cookie")


class Attempt(Struct, omit_defaults=True, kw_only=True):
    id: int
    parent: int
    """The last message of the request."""
    provider: str
    model: str
    setup: str
    started: float
    account: str = ""
    short: bool = False
    is_sample: bool = False
    """Its reply is kept in `partial`, and joins no branch."""
    starts_turn: bool = False
    drops_thinking: bool = False
    settings: dict[str, Any] = {}
    """The request without its system prompt, tools and messages."""
    url: str = ""
    request_headers: dict[str, str] = {}
    status: int | None = None
    response_headers: dict[str, str] = {}
    first_event: float | None = None
    ended: float | None = None
    usage: Usage = Usage()
    cost: float | None = None
    """An estimate in US dollars. None if the price is unknown."""
    reply: int | None = None
    failure: Notice | None = None
    partial: list[Block] = []
    """What had arrived when it failed. Shown, never sent."""
    fragments: dict[int, str] = {}

    def _response_header(self, *names: str) -> str:
        return next((value for name, value in self.response_headers.items() if name.lower() in names), "")

    @property
    def request_id(self) -> str:
        return self._response_header("request-id", "x-amzn-requestid")

    @property
    def response_type(self) -> str:
        return self._response_header("content-type")


def without_credentials(headers: Mapping[str, str]) -> dict[str, str]:
    return {
        name: HIDDEN if any(word in name.lower() for word in _CREDENTIAL_WORDS) else value
        for name, value in headers.items()
    }
