"""Drives a real workspace as a front end does, and reads what came of it."""

import asyncio
import sqlite3
import threading
import zlib
from contextlib import closing, contextmanager

from desktop_chat.config.profiles import DEFAULT_BEDROCK_MODEL, Profile
from desktop_chat.conversation.blocks import text_of
from desktop_chat.conversation.events import ReplyGrew
from desktop_chat.tools.protocol import Tool
from desktop_chat.workspace.workspace import Workspace
from tests.support.converse_account import REGION

DATABASE = "conversations.db"


def server_profile(server, name="Test", provider="anthropic"):
    """A Bedrock profile signs with the credentials that the `workspace` fixture puts in the environment."""
    if provider == "bedrock":
        return Profile(name, "bedrock", server.url, DEFAULT_BEDROCK_MODEL, region=REGION)
    return Profile(name, address=server.url)


class Launcher:
    """Stands for starting and quitting the application."""

    def __init__(self):
        self._open = []

    def open(self, folder, tools=None):
        workspace = Workspace(folder)
        workspace.tools.update(tools or {})
        self._open.append(workspace)
        return workspace

    async def close(self, workspace):
        self._open.remove(workspace)
        await workspace.close()

    async def restart(self, workspace):
        await self.close(workspace)
        return self.open(workspace.folder, workspace.tools)

    async def crash(self, workspace):
        """Restarts from what is on disk at this moment, as if the process had been killed."""
        with closing(sqlite3.connect(":memory:")) as moment:
            with database(workspace.folder) as db:
                db.backup(moment)
            await self.close(workspace)
            with database(workspace.folder) as db:
                moment.backup(db)
        return self.open(workspace.folder, workspace.tools)

    async def close_all(self):
        while self._open:
            await self.close(self._open[-1])


def database(folder):
    return closing(sqlite3.connect(folder / DATABASE, isolation_level=None))


@contextmanager
def failing_saves(folder, event="UPDATE ON conversations", condition="1"):
    """Makes SQLite refuse the transactions that hold such a change, as a full disk would."""
    with database(folder) as db:
        db.execute(
            f"CREATE TRIGGER refuse BEFORE {event} WHEN {condition} "
            "BEGIN SELECT RAISE(ABORT, 'the disk is full'); END"
        )
        try:
            yield
        finally:
            db.execute("DROP TRIGGER refuse")


def stored_bytes(folder):
    """Every file but the keys, and the database's compressed values unpacked."""
    files = [path.read_bytes() for path in folder.rglob("*") if path.is_file() and path.name != "keys.json"]
    with database(folder) as db:
        packed = db.execute("SELECT data FROM blobs UNION ALL SELECT raw FROM response_parts").fetchall()
    return b"".join([*files, *(zlib.decompress(value) for (value,) in packed)])


def add_tool(workspace, name, run, schema=None, **fields):
    workspace.tools[name] = Tool(
        name,
        f"The {name} tool.",
        schema or {"type": "object"},
        lambda arguments, report: run(arguments),
        **fields,
    )


def returning(value):
    async def run(arguments):
        return value

    return run


class Gate:
    """A tool that runs until it is let through."""

    def __init__(self):
        self.calls = []
        self.opened = asyncio.Event()
        self._arrivals = asyncio.Queue()

    async def __call__(self, arguments):
        self.calls.append(arguments)
        self._arrivals.put_nowait(arguments)
        await self.opened.wait()
        return "through"

    async def entered(self, count=1):
        for _ in range(count):
            await self._arrivals.get()


def next_event(workspace, kind, matches=lambda event: True):
    """A future for the first such event from now on."""
    future = asyncio.get_running_loop().create_future()

    def listen(chat, event):
        if isinstance(event, kind) and not future.done() and matches(event):
            future.set_result(event)

    workspace.listeners.append(listen)
    return future


def text_streamed(workspace, text):
    return next_event(workspace, ReplyGrew, lambda event: text in text_of(event.reply.content))


async def is_set(event: threading.Event):
    return await asyncio.to_thread(event.wait, 30)


def messages(chat):
    return [chat.conversation.message(message_id) for message_id in chat.conversation.branch]


def texts(chat):
    return [message.text for message in messages(chat)]


def runs(chat):
    return [run for message_id in chat.conversation.branch for run in chat.conversation.runs(message_id)]


def outcomes(chat):
    return [run.outcome for run in runs(chat)]


def result_texts(chat):
    return [text_of(run.sent) for run in runs(chat)]


def attempts(chat):
    conversation = chat.conversation
    found = [
        attempt for parent in range(1, conversation.next_id) for attempt in conversation.attempts(parent)
    ]
    return sorted(found, key=lambda attempt: attempt.id)


def sent_blocks(request, kind):
    return [block for each in request.body["messages"] for block in each["content"] if block["type"] == kind]


def sent_texts(request, kind="text"):
    return [block[kind] for block in sent_blocks(request, kind)]
