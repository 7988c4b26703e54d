"""The way to a server over streamable HTTP."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import Any

import httpx2
from mcp.client.streamable_http import streamable_http_client

from desktop_chat.network.diagnosis import LOGIN_FAILED, diagnose
from desktop_chat.network.route import Route
from desktop_chat.tools.mcp.config import ServerConfig
from desktop_chat.tools.mcp.errors import ServerError, in_words
from desktop_chat.tools.mcp.stdio import MAX_MESSAGE_BYTES

_CONNECT_SECONDS = 15
_GOODBYE_SECONDS = 1
_CREDENTIALS = "Check the token in its headers. Signing in through a browser is not supported."
_ADDRESS = "Check the address, which often ends in /mcp. The older SSE transport is not supported."
_REMEDIES = {401: _CREDENTIALS, 403: _CREDENTIALS, 404: _ADDRESS, 405: _ADDRESS, 407: LOGIN_FAILED}


class HttpLink:
    def __init__(self, config: ServerConfig, route: Callable[[], Route]) -> None:
        self._config = config
        self._route = route
        self._proxy: str | None = None
        self._refusal = ""

    def explain(self, error: BaseException) -> str:
        if isinstance(error, httpx2.RequestError) or isinstance(error.__cause__, httpx2.RequestError):
            address = str(httpx2.URL(self._config.url).copy_with(userinfo=b""))
            return diagnose(error, address, self._proxy).text
        return f"{self._refusal} ({in_words(error)})" if self._refusal else in_words(error)

    @asynccontextmanager
    async def open(self) -> AsyncIterator[Any]:
        """A transport for the library's client, which follows redirects only within the URL's origin."""
        async with (
            await asyncio.to_thread(self._client) as client,
            streamable_http_client(
                self._config.url,
                http_client=client,
                max_sse_event_size=MAX_MESSAGE_BYTES,
                keep_open_on_network_error=True,
            ) as streams,
        ):
            try:
                yield streams
            finally:
                # Ending the session is a courtesy, which a hung server must not drag out.
                client.timeout = httpx2.Timeout(_GOODBYE_SECONDS)

    def _client(self) -> httpx2.AsyncClient:
        if not self._config.url.lower().startswith(("http://", "https://")):
            raise ServerError("The server's address must start with http:// or https://.")
        for name, value in self._config.headers.items():
            if not (value.isascii() and value.isprintable()):
                raise ServerError(f"The header {name} holds a line break or a character outside ASCII.")
        options = self._route().client_options(self._config.url)
        self._proxy = options["proxy"]
        return httpx2.AsyncClient(
            headers=self._config.headers,
            # A stream of notifications may be silent for hours, and each call has its own limit.
            timeout=httpx2.Timeout(None, connect=_CONNECT_SECONDS),
            event_hooks={"response": [self._note_status]},
            **options,
        )

    async def _note_status(self, response: httpx2.Response) -> None:
        """The library's errors leave the status out."""
        if (
            response.status_code == 400
            and "mcp-session-id" in response.request.headers
            and b"session" in (await response.aread()).lower()
        ):
            # Many servers say this way that they have forgotten a session. The library knows only 404.
            response.status_code = 404
        elif response.request.method == "POST":
            status = f"The server answered HTTP {response.status_code}."
            remedy = _REMEDIES.get(response.status_code, "")
            self._refusal = f"{status} {remedy}".rstrip() if response.is_error else ""
