"""One connection to a server, from its start to its end."""

import asyncio
from collections.abc import Callable
from typing import Any

import anyio
from mcp import Client, MCPError
from mcp.shared.exceptions import ConnectionClosedError, SessionNotFoundError
from mcp_types import Implementation, LoggingMessageNotification, ToolListChangedNotification
from pydantic import ValidationError

from desktop_chat import __version__
from desktop_chat.tools.mcp.errors import first_leaf, in_words
from desktop_chat.tools.mcp.leniency import keep_original, original
from desktop_chat.tools.mcp.listing import Definition, list_definitions, listen_for_changes
from desktop_chat.tools.mcp.log import ServerLog
from desktop_chat.tools.mcp.masking import masked
from desktop_chat.tools.mcp.remote import HttpLink
from desktop_chat.tools.mcp.stdio import StdioLink
from desktop_chat.tools.protocol import Report, ToolError

START_SECONDS = 60.0
"""Generous, because npx and uvx download a server at its first start."""
_RELIST_PAUSE_SECONDS = 0.1

# Imports anyio's backend with this module, which loads in a thread, rather than later on the event loop.
anyio.get_available_backends()


class NotDelivered(ToolError):
    """The connection was over before the call, which is therefore safe to repeat on a new one."""


class Connection:
    """Connects in a task of its own, since the library's client must be left by the task that entered it."""

    def __init__(
        self,
        link: StdioLink | HttpLink,
        log: ServerLog,
        listed: Callable[[list[Definition]], None],
        failed: Callable[[str], None],
    ) -> None:
        self._link = link
        self._log = log
        self._listed = listed
        self._failed = failed
        self._client: Client | None = None
        self._problem = "The server was stopped."
        self._stale = asyncio.Event()
        self._lifetime = anyio.CancelScope()
        self.settled = asyncio.Event()
        """Set once it is ready, or has ended."""
        self._task = asyncio.create_task(self._live())

    async def close(self) -> None:
        self._lifetime.cancel()
        # Waiting this way, a cancelled caller does not cut the clean-up short.
        await asyncio.wait([self._task])

    async def call(self, name: str, arguments: dict[str, Any], report: Report) -> dict[str, Any]:
        async def progress(progress: float, total: float | None, message: str | None) -> None:
            count = f"{progress:,.10g} of {total:,.10g}" if total else f"{progress:,.10g}"
            report.progress(self._masked(f"{message} ({count})" if message else count))

        if not self._client:
            raise NotDelivered("The connection to the server has ended.")
        try:
            return original(await self._client.call_tool(name, arguments, progress_callback=progress))
        except SessionNotFoundError as error:
            raise NotDelivered(self._explain(error)) from error
        except (MCPError, ValidationError) as error:
            is_remote = isinstance(self._link, HttpLink)
            if not self._client or (isinstance(error, ConnectionClosedError) and not is_remote):
                await asyncio.wait([self._task])
                raise ToolError(f"{self._problem} The call may have had an effect.") from error
            if is_remote:
                # Reading the list shows whether only this call failed.
                self._stale.set()
            raise ToolError(self._explain(error)) from error

    async def _live(self) -> None:
        try:
            with self._lifetime, anyio.CancelScope(deadline=anyio.current_time() + START_SECONDS) as start:
                await self._connect(start)
            if not self._lifetime.cancel_called:
                self._fail(f"The server was not ready within {START_SECONDS:g} seconds.")
        except Exception as error:  # noqa: BLE001 - whatever goes wrong is this server's problem only
            self._fail(self._explain(first_leaf(error)))
        finally:
            self.settled.set()

    async def _connect(self, start: anyio.CancelScope) -> None:
        try:
            await self._serve("auto", start)
        except Exception:
            if self.settled.is_set() or isinstance(self._link, HttpLink) or self._link.exit_code is None:
                raise
            # Some older servers exit when they are asked which protocol versions they have.
            self._log.add("The server exited. Trying again with the older handshake.")
            await self._serve("legacy", start)

    async def _serve(self, mode: str, start: anyio.CancelScope) -> None:
        client = Client(
            self._link.open(),
            mode=mode,
            client_info=Implementation(name="desktop-chat", version=__version__),
            message_handler=self._hear,
            middleware=[keep_original],
            # A result that misses its declared schema is what someone debugging a tool needs to see.
            validate_tool_results=False,
        )
        async with client, anyio.create_task_group() as tasks:
            definitions = await list_definitions(client, self._log.add)
            start.deadline = float("inf")
            self._client = client
            try:
                self._listed(definitions)
                self.settled.set()
                tasks.start_soon(listen_for_changes, client, self._stale, self._log.add)
                await self._keep_listed(client)
            finally:
                self._client = None

    async def _keep_listed(self, client: Client) -> None:
        while await self._stale.wait():
            self._stale.clear()
            try:
                self._listed(await list_definitions(client, self._log.add))
            except (MCPError, ValidationError) as error:
                # Over HTTP this is the only sign that a server is gone. A process is watched instead.
                if isinstance(self._link, HttpLink):
                    raise
                self._log.add(f"The changed tool list could not be read: {in_words(error)}")
            # A server may announce a change whenever it is asked for its list.
            await asyncio.sleep(_RELIST_PAUSE_SECONDS)

    async def _hear(self, message: object) -> None:
        if isinstance(message, ToolListChangedNotification):
            self._stale.set()
        elif isinstance(message, LoggingMessageNotification):
            self._log.add(f"[{message.params.level}] {message.params.data}")
        elif isinstance(message, Exception):
            self._log.add(in_words(message))

    def _fail(self, problem: str) -> None:
        if self._lifetime.cancel_called:
            self._log.add(problem)
        else:
            self._problem = problem
            self._failed(problem)

    def _explain(self, error: BaseException) -> str:
        return self._masked(self._link.explain(error))

    def _masked(self, text: str) -> str:
        return masked(text, self._log.secrets)
