"""The Anthropic Messages API, and local servers that imitate it."""

import json
import os
from collections.abc import AsyncGenerator, AsyncIterator, Iterator
from contextlib import aclosing, contextmanager
from typing import Any, cast

import httpx2
lazy import anthropic

from desktop_chat.conversation.jsontext import is_too_deep, json_or_text, to_wire
from desktop_chat.conversation.notices import Remedy, RequestError
from desktop_chat.conversation.options import EFFORTS, Model, model_from_id
from desktop_chat.conversation.stream import StreamEvent
from desktop_chat.network.route import Route
from desktop_chat.providers.failures import listing_limit, refusal, unreachable
from desktop_chat.providers.pacing import paced
from desktop_chat.providers.protocol import Wire
from desktop_chat.providers.redaction import Redactor, hide_in_error, without_secrets
from desktop_chat.providers.sparing_import import import_sparingly
from desktop_chat.providers.unstreamed import events_of

# These hold thousands of modules, and nearly all are for other endpoints.
import_sparingly("anthropic", deferred=("lib", "resources", "types"))
# The first error and the first list of models load more, which must not happen on the event loop.
_ = anthropic.types.ModelInfo
anthropic.APIStatusError("", response=httpx2.Response(400, request=httpx2.Request("POST", "/")), body=None)

_STATUS_OF_ERROR_TYPE = {
    "invalid_request_error": 400,
    "authentication_error": 401,
    "billing_error": 402,
    "permission_error": 403,
    "not_found_error": 404,
    "request_too_large": 413,
    "rate_limit_error": 429,
    "overloaded_error": 529,
}


class _Client(anthropic.AsyncAnthropic):
    def _make_status_error_from_response(self, response: httpx2.Response) -> anthropic.APIStatusError:
        """The SDK's own would print the body, which takes seconds if that is deeply nested."""
        return anthropic.APIStatusError("", response=response, body=json_or_text(response.text.strip()))


class AnthropicProvider:
    def __init__(self, address: str, key: str, route: Route) -> None:
        self._address = address
        self._proxy = route.proxy_for(address)
        self._key = key
        # The SDK would send these to every profile's server, and they often hold a gateway's credential.
        os.environ.pop("ANTHROPIC_CUSTOM_HEADERS", None)
        self._client = _Client(
            # Without an explicit key the SDK looks for one of its own.
            api_key=key or "none",
            base_url=address.rstrip("/").removesuffix("/v1"),
            max_retries=0,
            # The loop watches for stalls. A read timeout would leave a Qt timer behind for each delta.
            timeout=httpx2.Timeout(None, connect=10),
            open_telemetry=False,
            http_client=anthropic.DefaultAsyncHttpxClient(
                follow_redirects=False, **route.client_options(address)
            ),
        )
        # Made here, off the event loop, as it has modules to load.
        self._models = self._client.with_options(timeout=15).models

    async def stream(self, body: dict[str, Any], wire: Wire) -> AsyncGenerator[StreamEvent]:
        content = to_wire({**body, "stream": True})
        url = str(self._client.base_url.join("v1/messages"))
        wire.sent(url, {}, content)
        with self._explained():
            try:
                response = await self._client.post(
                    "/v1/messages",
                    cast_to=httpx2.Response,
                    content=content,
                    options={"headers": {"Content-Type": "application/json"}},
                    stream=True,
                    stream_cls=anthropic.AsyncStream[object],
                )
            except anthropic.APIStatusError as error:
                self._record_head(wire, error.response, content)
                wire.received(self._without_key(error.response.content))
                raise
            async with aclosing(cast(httpx2.Response, getattr(response, "response", response))) as http:
                self._record_head(wire, http, content)
                redactor = Redactor(wire.received, [self._key])
                try:
                    async for event in self._events(http, redactor):
                        for safe in redactor.events(event):
                            yield safe
                finally:
                    redactor.flush()

    async def _events(self, response: httpx2.Response, redactor: Redactor) -> AsyncIterator[StreamEvent]:
        async def recorded() -> AsyncIterator[bytes]:
            async for chunk in paced(response.aiter_bytes()):
                redactor.received(chunk)
                yield chunk
                redactor.chunk_done(ends_event=chunk.endswith((b"\n\n", b"\r\n\r\n")))

        content_type = response.headers.get("content-type", "")
        if "html" in content_type:
            async for _ in recorded():
                pass
            raise ValueError("it is a web page")
        if "json" in content_type:
            message = json.loads(b"".join([chunk async for chunk in recorded()]))
            self._raise_if_error(message, response)
            for event in events_of(message):
                yield event
            return
        # The SDK's own accumulator is quadratic in the size of tool arguments, so read its raw events.
        async for item in anthropic.AsyncStream.raw_events(httpx2.Response(200, content=recorded())):
            if item.data and item.data != "[DONE]":
                event = item.json()
                self._raise_if_error(event, response)
                yield event

    def _raise_if_error(self, event: Any, response: httpx2.Response) -> None:
        if event.get("type", "error") == "error" and "error" in event:
            error = event["error"] if isinstance(event["error"], dict) else {}
            # llama.cpp has error types of its own, and gives the status as a code.
            code = error["code"] if error.get("code") in range(400, 600) else 500
            status = _STATUS_OF_ERROR_TYPE.get(str(error.get("type")), code)
            raise refusal(status, self._without_key(_message_of(event)), self._headers(response))

    async def models(self) -> list[Model]:
        with self._explained():
            entries: dict[str, dict[str, Any]] = {}
            async with listing_limit():
                async for entry in self._models.list(limit=1000):
                    # A server that ignores the cursor would give the same page for ever.
                    if entry.id in entries:
                        break
                    entries[entry.id] = entry.to_dict(warnings=False)
            return [_model(entry) for entry in entries.values() if entry.get("lifecycle") != "retired"]

    async def check(self, model_id: str) -> list[Model]:
        return await self.models()

    async def close(self) -> None:
        await self._client.close()

    def _record_head(self, wire: Wire, response: httpx2.Response, content: bytes) -> None:
        wire.sent(str(response.request.url), response.request.headers, content)
        wire.answered(response.status_code, self._headers(response))

    def _headers(self, response: httpx2.Response) -> dict[str, str]:
        return {name: self._without_key(value) for name, value in response.headers.items()}

    def _without_key[Text: (bytes, str)](self, text: Text) -> Text:
        return without_secrets(text, [self._key])

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except anthropic.APIStatusError as error:
            detail = self._without_key(_message_of(error.body))
            raise refusal(error.status_code, detail, self._headers(error.response)) from error
        except (anthropic.APIConnectionError, httpx2.RequestError) as error:
            failure = unreachable(error, self._address, self._proxy)
            hide_in_error(failure, [self._key])
            raise failure from error
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
            text = f"The answer from {self._address} is not in the Anthropic API's format."
            raise RequestError(
                text, self._without_key(repr(error))[:300], Remedy.RETRY, Remedy.SETTINGS
            ) from error


def _message_of(body: object) -> str:
    if is_too_deep(body):
        return "Its explanation is nested too deeply."
    error = body.get("error", body) if isinstance(body, dict) else body
    return str((error.get("message", error) if isinstance(error, dict) else error) or "")


def _model(entry: dict[str, Any]) -> Model:
    guess = model_from_id(entry["id"])
    capabilities = entry.get("capabilities")
    thinking, efforts = guess.thinking_types, guess.efforts
    if isinstance(capabilities, dict) and isinstance(capabilities.get("thinking"), dict):
        thinking = _supported(capabilities["thinking"].get("types"))
        efforts = tuple(effort for effort in EFFORTS if effort in _supported(capabilities.get("effort")))
    return Model(
        entry["id"],
        str(entry.get("display_name") or guess.name).removeprefix("Claude "),
        entry.get("max_input_tokens") or guess.context_window,
        entry.get("max_tokens") or guess.max_tokens,
        thinking,
        efforts,
    )


def _supported(group: dict[str, Any] | None) -> tuple[str, ...]:
    return tuple(
        name for name, item in (group or {}).items() if isinstance(item, dict) and item.get("supported")
    )
