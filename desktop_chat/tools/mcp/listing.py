"""Reads a server's tool definitions, and notices when they change."""

import asyncio
from collections.abc import Callable
from typing import Any

from mcp import Client, MCPError
from mcp.client.subscriptions import ListenNotSupportedError, SubscriptionLost
from mcp.shared.exceptions import ConnectionClosedError
from mcp_types import METHOD_NOT_FOUND

from desktop_chat.tools.mcp.leniency import original

MAX_PAGES = 100
RELISTEN_SECONDS = 2.0

Definition = dict[str, Any]
"""As the server sent it. It has a name, and an object as its inputSchema."""


async def list_definitions(client: Client, log: Callable[[str], None]) -> list[Definition]:
    definitions: dict[str, Definition] = {}
    cursors: list[str | None] = [None]
    while len(cursors) <= MAX_PAGES:
        try:
            page = await client.list_tools(cursor=cursors[-1])
        except MCPError as error:
            if client.server_capabilities.tools is not None or error.code != METHOD_NOT_FOUND:
                raise
            log("This server offers no tools.")
            break
        for item in original(page)["tools"]:
            match item:
                case {"name": str(name)} if name and isinstance(item.get("inputSchema") or {}, dict):
                    schema = item.get("inputSchema") or {"type": "object"}
                    definitions.setdefault(name, item | {"inputSchema": schema})
                case _:
                    log(f"A tool with no name, or whose schema is no object, was left out: {item!s:.200}")
        if not page.next_cursor or page.next_cursor in cursors:
            break
        cursors.append(page.next_cursor)
    else:
        log(f"Only the first {MAX_PAGES} pages of the tool list were read.")
    return list(definitions.values())


async def listen_for_changes(client: Client, stale: asyncio.Event, log: Callable[[str], None]) -> None:
    """From protocol 2026-07-28 on, a server tells only those who ask. Older ones notify unasked."""
    tools = client.server_capabilities.tools
    while tools and tools.list_changed:
        try:
            async with client.listen(tools_list_changed=True) as changes:
                if not changes.honored.tools_list_changed:
                    return
                # The list may have changed while nobody was listening.
                stale.set()
                async for _ in changes:
                    stale.set()
        except ListenNotSupportedError:
            return
        except SubscriptionLost, ConnectionClosedError:
            log("The stream of changes to the tool list broke off.")
        except MCPError as error:
            log(f"Changes to the tool list will not be noticed: {error}")
            return
        # Reading the list also shows whether the server is still there.
        stale.set()
        await asyncio.sleep(RELISTEN_SECONDS)
