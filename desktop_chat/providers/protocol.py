"""What the loop needs from a model back end."""

from collections.abc import AsyncGenerator, Mapping
from typing import Any, Protocol

from desktop_chat.conversation.options import Model
from desktop_chat.conversation.stream import StreamEvent


class Wire(Protocol):
    """Hears the exact traffic of one attempt."""

    def sent(self, url: str, headers: Mapping[str, str], body: bytes) -> None: ...
    def answered(self, status: int, headers: Mapping[str, str]) -> None: ...
    def received(self, data: bytes) -> None: ...


class DeafWire:
    """For a request that belongs to no conversation."""

    def sent(self, *traffic: Any, **named: Any) -> None:
        """Nothing is kept."""

    answered = received = sent


class Provider(Protocol):
    """Requests and events have the Anthropic shape. Every expected failure is a RequestError."""

    def stream(self, body: dict[str, Any], wire: Wire) -> AsyncGenerator[StreamEvent]: ...
    async def models(self) -> list[Model]: ...
    async def check(self, model_id: str) -> list[Model]:
        """Tests the connection and the credentials. Returns the models, if they may be listed."""

    async def close(self) -> None: ...
