"""Drives an `McpServer` as the workspace does."""

import asyncio
import json
import sys
from pathlib import Path

import psutil

from desktop_chat.conversation.blocks import text_of
from desktop_chat.network.route import DIRECT, Route
from desktop_chat.tools.mcp.config import ServerConfig
from desktop_chat.tools.mcp.server import McpServer

SCRIPT = str(Path(__file__).with_name("scripted_server.py"))
NO_PROXY = Route(DIRECT)


def scripted(env=None, **settings):
    return ServerConfig("scripted", sys.executable, ("-S", SCRIPT, json.dumps(settings)), env or {})


def alive(pids):
    return [
        process.pid
        for process in psutil.process_iter(["status"])
        if process.pid in pids and process.info["status"] != psutil.STATUS_ZOMBIE
    ]


class Driven(McpServer):
    """Also the report of its own calls."""

    def __init__(self, config, route=NO_PROXY):
        super().__init__(config, lambda: route, self._note_change)
        self.states = []
        self.steps = []
        self._news = asyncio.Event()

    def _note_change(self):
        self.states.append(self.state)
        self._news.set()

    def progress(self, text):
        self.steps.append(text)
        self._news.set()

    @property
    def names(self):
        return [tool.name for tool in self.tools]

    def tool(self, name):
        return self.tools[self.names.index(name)]

    async def call(self, tool, /, **arguments):
        return await self.tool(tool).run(arguments, self)

    async def text(self, tool, /, **arguments):
        return text_of((await self.call(tool, **arguments)).content)

    async def until(self, condition):
        async with asyncio.timeout(20):
            while not condition():
                self._news.clear()
                await self._news.wait()
