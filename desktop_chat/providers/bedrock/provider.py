"""The Bedrock provider, as the loop sees it."""

import asyncio
import logging
import socket
from collections.abc import AsyncGenerator, Callable, Iterable, Iterator
from contextlib import aclosing
from typing import Any
from urllib.parse import urlsplit

import urllib3
from botocore.eventstream import ParserError
from botocore.exceptions import BotoCoreError, ClientError
from botocore.parsers import ResponseParserError

from desktop_chat.conversation.notices import Remedy, RequestError
from desktop_chat.conversation.options import Model
from desktop_chat.conversation.stream import StreamEvent
from desktop_chat.network.route import Route
from desktop_chat.providers.bedrock.clients import Access, Clients
from desktop_chat.providers.bedrock.exchange import Exchange
from desktop_chat.providers.bedrock.failures import StreamingRefusedError, setup_failure
from desktop_chat.providers.bedrock.jobs import Job
from desktop_chat.providers.bedrock.listing import list_models
from desktop_chat.providers.bedrock.transport import Transport, UnreachableError
from desktop_chat.providers.failures import listing_limit, unreachable
from desktop_chat.providers.protocol import DeafWire, Wire
from desktop_chat.providers.redaction import hide_in_error

__all__ = ["Access", "BedrockProvider"]


CHECK_SECONDS = 60

logger = logging.getLogger(__name__)


class BedrockProvider:
    def __init__(self, access: Access, route: Route) -> None:
        self._access = access
        self._transport = Transport(route)
        self._clients = Clients(access, self._transport)
        self._unstreamed: set[str] = set()
        """The models for which streaming was refused."""

    async def stream(self, body: dict[str, Any], wire: Wire) -> AsyncGenerator[StreamEvent]:
        streams = body["model"] not in self._unstreamed
        secrets: list[str] = []

        def converse(clients: Clients) -> Iterator[StreamEvent]:
            exchange = Exchange(body, wire, self._transport, secrets)
            return exchange.events(clients.runtime(), streams=streams)

        try:
            async with aclosing(self._run(converse)) as events:
                async for event in events:
                    yield event
        except RequestError as error:
            hide_in_error(error, secrets)
            if isinstance(error, StreamingRefusedError):
                self._unstreamed.add(body["model"])
            elif Remedy.SETTINGS in error.notice.remedies and not error.transient:
                # Whoever mends the permissions may well grant streaming too.
                self._unstreamed.discard(body["model"])
            raise

    async def models(self) -> list[Model]:
        listed = self._run(lambda clients: list_models(clients.catalogue()))
        async with listing_limit():
            return list({model.id: model async for model in listed}.values())

    async def check(self, model_id: str) -> list[Model]:
        try:
            await self._greet(model_id)
        except StreamingRefusedError:
            await self._greet(model_id)
            # The first turn finds it out again, and tells the user.
            self._unstreamed.discard(model_id)
        try:
            return await self.models()
        except RequestError as error:
            # The list is on another host, which a company network may block while chatting works.
            logger.warning("Bedrock's models could not be listed: %s", error.notice.text)
            return []

    async def close(self) -> None:
        self._transport.close()

    async def _greet(self, model_id: str) -> None:
        body = {"model": model_id, "max_tokens": 16, "messages": [{"role": "user", "content": "Hi"}]}
        try:
            async with asyncio.timeout(CHECK_SECONDS):
                kinds = [event["type"] async for event in self.stream(body, DeafWire())]
        except TimeoutError as error:
            raise RequestError(f"Bedrock gave no answer within {CHECK_SECONDS} seconds.") from error
        if "message_stop" not in kinds:
            raise RequestError("The server's answer held no complete reply.", "", Remedy.SETTINGS)

    async def _run[T](self, work: Callable[[Clients], Iterable[T]]) -> AsyncGenerator[T]:
        clients = self._clients
        try:
            async with aclosing(Job[T]().run(lambda: self._explained(work, clients))) as items:
                async for item in items:
                    yield item
        except RequestError as error:
            if Remedy.SETTINGS in error.notice.remedies:
                # botocore keeps what it has read, so only new clients see a new login or a mended file.
                self._clients = Clients(self._access, self._transport)
            raise

    def _explained[T](self, work: Callable[[Clients], Iterable[T]], clients: Clients) -> Iterator[T]:
        try:
            yield from work(clients)
        except UnreachableError as error:
            raise _connection_failure(error, clients.region) from error
        except urllib3.exceptions.HTTPError as error:
            raise RequestError("A connection to AWS broke off.", str(error), transient=True) from error
        # botocore reports expired credentials from a command or the environment as a RuntimeError.
        except (BotoCoreError, ClientError, RuntimeError, OSError) as error:
            raise setup_failure(error, self._access.profile_name) from error
        except (
            ParserError,
            ResponseParserError,
            ValueError,
            LookupError,
            TypeError,
            AttributeError,
        ) as error:
            text = "The answer is not in Bedrock's format. Check the endpoint."
            # Not its repr, which can hold the answer, and so part of a credential.
            detail = f"{type(error).__name__}: {error}"[:300]
            raise RequestError(text, detail, Remedy.RETRY, Remedy.SETTINGS) from error


def _connection_failure(error: UnreachableError, region: str) -> RequestError:
    failure = unreachable(error, error.url, error.proxy)
    host = urlsplit(error.url).hostname or ""
    is_unknown = error.__cause__ is not None and isinstance(error.__cause__.__cause__, socket.gaierror)
    if is_unknown and host.startswith(f"bedrock-runtime.{region}."):
        text = f"{failure.notice.text} Bedrock may not exist in the region “{region}”."
        return RequestError(text, failure.notice.detail, *failure.notice.remedies, transient=True)
    return failure
