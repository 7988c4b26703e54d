"""One HTTP attempt: streams the reply, saving it as it arrives, and ends in a message or a failure."""

import asyncio
import time
from collections.abc import Callable, Mapping
from contextlib import aclosing

from desktop_chat.conversation import jsontext
from desktop_chat.conversation.attempts import Attempt, without_credentials
from desktop_chat.conversation.events import ReplyGrew
from desktop_chat.conversation.messages import Message, Reply, Usage
from desktop_chat.conversation.notices import Notice, RequestError
from desktop_chat.conversation.request import Request
from desktop_chat.conversation.stream import LiveReply, StreamEvent
from desktop_chat.loop.journal import Journal
from desktop_chat.providers.protocol import Provider

SAVE_INTERVAL = 0.5
STALL_SECONDS = 300.0
IDLE_SECONDS = 1200.0
"""For a server that sends only pings or stray bytes. Long, as hidden thinking looks the same."""


class Recording:
    def __init__(
        self, journal: Journal, attempt: Attempt, price: Callable[[str, Usage], float | None] | None = None
    ) -> None:
        self._price = price
        self.attempt = attempt
        self.live = LiveReply()
        self._journal = journal
        self._raw: list[bytes] = []
        self._events: list[StreamEvent] = []
        self._has_body = self._has_grown = False
        self._last_heard = self._last_progress = time.monotonic()

    def sent(self, url: str, headers: Mapping[str, str], body: bytes) -> None:
        self.attempt.url, self.attempt.request_headers = url, without_credentials(headers)
        if not self._has_body:
            self._has_body = True
            self._journal.records.save_request(self.attempt.id, body)

    def answered(self, status: int, headers: Mapping[str, str]) -> None:
        self.attempt.status, self.attempt.response_headers = status, without_credentials(headers)
        self._journal.save_attempt(self.attempt)

    def received(self, data: bytes) -> None:
        if data:
            self._raw.append(data)
        self._last_heard = time.monotonic()

    async def stream(self, provider: Provider, request: Request) -> None:
        """Returns once the whole reply is in `live`."""
        reading = asyncio.create_task(self._read(provider, request))
        try:
            while not (await asyncio.wait([reading], timeout=SAVE_INTERVAL))[0]:
                # A server may leave the connection open after the last event.
                if self.live.is_finished:
                    break
                self._require_progress()
                self._save_part()
                await self._journal.records.commit()
        finally:
            reading.cancel()
            await asyncio.wait([reading])
            error = None if reading.cancelled() else reading.exception()
        # A connection that breaks after the last event has still delivered the reply.
        if error and not (self.live.is_finished and isinstance(error, RequestError)):
            raise error
        if not self.live.is_finished or self.live.stop_reason is None:
            what = "ended before the reply was complete" if self.attempt.first_event else "held no reply"
            raise RequestError(f"The server's answer {what}.", transient=True)

    def _require_progress(self) -> None:
        # An unstreamed reply is silent until it is whole.
        is_streamed = not self.attempt.url.endswith("/converse")
        patience = STALL_SECONDS * (1 if is_streamed else 12)
        if time.monotonic() - self._last_heard > patience:
            raise RequestError(f"The server sent nothing for {patience:g} seconds.", transient=True)
        if is_streamed and time.monotonic() - self._last_progress > IDLE_SECONDS:
            # Not tried again unasked: the model may have been thinking, at the user's cost.
            raise RequestError(f"The server sent no part of a reply for {IDLE_SECONDS / 60:g} minutes.")

    async def _read(self, provider: Provider, request: Request) -> None:
        try:
            async with aclosing(provider.stream(request.body, self)) as events:
                async for event in events:
                    self._add(event)
        finally:
            self._announce_growth()

    def _add(self, event: StreamEvent) -> None:
        self.attempt.first_event = self.attempt.first_event or time.time()
        _require_shallow(event)
        self.live.add(event)
        self._events.append(event)
        if event["type"] != "ping":
            self._last_progress = time.monotonic()
        if not (self.attempt.is_sample or self._has_grown):
            # Once for all the events that arrived together.
            self._has_grown = True
            asyncio.get_running_loop().call_soon(self._announce_growth)

    def _announce_growth(self) -> None:
        if self._has_grown:
            self._has_grown = False
            self._journal.emit(ReplyGrew(self.live))

    def _save_part(self) -> None:
        if self._raw or self._events:
            self._journal.records.save_response_part(self.attempt.id, b"".join(self._raw), self._events)
            self._raw, self._events = [], []

    def succeed(self, request: Request) -> Message:
        live, attempt = self.live, self.attempt
        live.finish()
        attempt.reply = self._journal.conversation.next_id
        self._end()
        reply = Reply(
            attempt=attempt.id,
            provider=attempt.provider,
            model=live.model or attempt.model,
            stop_reason=live.stop_reason,
            stop_details=live.stop_details,
            usage=live.usage,
            cost=attempt.cost,
            seconds=round(time.time() - attempt.started, 3),
            thinking_seconds=live.thinking_seconds,
            fragments=live.fragments,
            short=attempt.short,
            account=attempt.account,
            setup=attempt.setup,
            prefix=request.history.prefix,
            thinking_left_out=request.history.thinking_left_out,
            left_behind=request.left_behind,
        )
        return self._journal.add_message(role="assistant", content=live.content, reply=reply)

    def fail(self, notice: Notice) -> None:
        self.attempt.failure = notice
        self._keep_content()

    def keep_as_sample(self) -> None:
        self.live.finish()
        self._keep_content()

    def _keep_content(self) -> None:
        self.attempt.partial, self.attempt.fragments = self.live.content, self.live.fragments
        self._end()

    def _end(self) -> None:
        self._save_part()
        self._journal.live = None
        self.attempt.ended, self.attempt.usage = time.time(), self.live.usage
        if self.live.usage != Usage():
            summary = self._journal.conversation.summary
            self.attempt.cost = self._price(self.attempt.model, self.live.usage) if self._price else None
            summary.cost += self.attempt.cost or 0
            self._journal.records.save_spent(self.attempt.cost or 0)
            summary.unpriced += self.attempt.cost is None
        self._journal.save_attempt(self.attempt)


def _require_shallow(event: StreamEvent) -> None:
    """Once in the history, a deep value would overflow the stack of each export and view that walks it."""
    if jsontext.is_too_deep(event):
        raise RequestError("The server sent a reply that is nested too deeply.")
