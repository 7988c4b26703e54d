"""An MCP server as a source of tools."""

import asyncio
import functools
import hashlib
import json
from collections.abc import Callable
from typing import Any

from desktop_chat.network.route import Route
from desktop_chat.tools.mcp.config import ServerConfig
from desktop_chat.tools.mcp.connection import Connection, NotDelivered
from desktop_chat.tools.mcp.expansion import expanded, secrets_of
from desktop_chat.tools.mcp.listing import Definition
from desktop_chat.tools.mcp.log import ServerLog
from desktop_chat.tools.mcp.remote import HttpLink
from desktop_chat.tools.mcp.results import as_result
from desktop_chat.tools.mcp.stdio import StdioLink
from desktop_chat.tools.mcp.variables import VariableError
from desktop_chat.tools.protocol import Blocks, Report, SourceState, Tool, ToolError

CALL_SECONDS = 300.0


class McpServer:
    """Keeps its tools while it restarts and after it fails; a call to one then starts it again."""

    def __init__(self, config: ServerConfig, route: Callable[[], Route], changed: Callable[[], None]) -> None:
        self.name = config.name
        self.state: SourceState = "stopped"
        self.problem = ""
        self.log = ""
        self.tools: list[Tool] = []
        self._config = config
        self._route = route
        self._changed = changed
        self._log = ServerLog(self._announce)
        self._connection: Connection | None = None
        self._switching = asyncio.Lock()

    async def start(self) -> None:
        await self._restart()

    async def stop(self) -> None:
        await asyncio.shield(self._shut_down())

    async def _shut_down(self) -> None:
        async with self._switching:
            await self._disconnect()
            self.tools = []
            self._enter("stopped")

    async def _restart(self, only_if: Callable[[], bool] = lambda: True) -> None:
        # Shielded, so that a cancelled call does not leave it between two connections.
        await asyncio.shield(self._reconnect(only_if))
        while self._connection and not self._connection.settled.is_set():
            await self._connection.settled.wait()
            # If another restart took over, wait for that one.
            async with self._switching:
                continue

    async def _reconnect(self, only_if: Callable[[], bool]) -> None:
        async with self._switching:
            if not only_if():
                return
            self._enter("starting")
            await self._disconnect()
            try:
                config = expanded(self._config)
                self._log.secrets = secrets_of(self._config)
            except VariableError as error:
                self._enter("failed", str(error))
                return
            link = HttpLink(config, self._route) if config.url else StdioLink(config, self._log)
            failed = functools.partial(self._enter, "failed")
            self._connection = Connection(link, self._log, self._take_tools, failed)

    async def _disconnect(self) -> None:
        if self._connection:
            await self._connection.close()
            self._connection = None

    def _enter(self, state: SourceState, problem: str = "") -> None:
        self.state, self.problem = state, problem
        self._log.announce()

    def _announce(self) -> None:
        self.log = self._log.text
        self._changed()

    def _take_tools(self, definitions: list[Definition]) -> None:
        known = {tool.fingerprint: tool for tool in self.tools}
        tools = [known.get(tool.fingerprint, tool) for tool in map(self._tool, definitions)]
        if tools != self.tools or self.state != "ready":
            self.tools = tools
            self._enter("ready")

    def _tool(self, definition: Definition) -> Tool:
        config = self._config
        identity = json.dumps(
            [definition, config.command, config.args, config.cwd, config.url, config.env], sort_keys=True
        )
        fingerprint = hashlib.sha256(identity.encode()).hexdigest()
        return Tool(
            definition["name"],
            str(definition.get("description") or ""),
            definition["inputSchema"],
            functools.partial(self._run, definition["name"], fingerprint),
            source=self.name,
            timeout=CALL_SECONDS,
            fingerprint=fingerprint,
        )

    async def _run(self, name: str, fingerprint: str, arguments: dict[str, Any], report: Report) -> Blocks:
        if self.state in ("failed", "starting"):
            report.progress(f"Starting {self.name}")
            await self._restart(only_if=lambda: self.state == "failed")
        connection = self._connection_for(name, fingerprint)
        try:
            return as_result(await connection.call(name, arguments, report))
        except NotDelivered:
            await self._restart(only_if=lambda: self._connection is connection)
            return as_result(await self._connection_for(name, fingerprint).call(name, arguments, report))

    def _connection_for(self, name: str, fingerprint: str) -> Connection:
        if self.state != "ready" or not self._connection:
            raise ToolError(f"The MCP server {self.name} is not running. {self.problem}".rstrip())
        # What the user approved is the definition that the call was made with.
        if not any(tool.fingerprint == fingerprint for tool in self.tools):
            raise ToolError(f"The MCP server {self.name} has changed or removed {name}, so it was not run.")
        return self._connection
