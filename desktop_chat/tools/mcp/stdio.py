"""The way to a server that is a child process.

The library's own transport hides stray output and the exit code, and leaves a dead server's children running.
"""

import asyncio
import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

import anyio
from anyio.abc import ByteReceiveStream, Process
from anyio.streams.memory import MemoryObjectReceiveStream, MemoryObjectSendStream
from mcp.shared.message import SessionMessage
from mcp_types import jsonrpc_message_adapter

from desktop_chat.tools.mcp.config import ServerConfig
from desktop_chat.tools.mcp.errors import ServerError, in_words
from desktop_chat.tools.mcp.locating import locate
from desktop_chat.tools.mcp.log import ServerLog
from desktop_chat.tools.mcp.process import process_tree

MAX_MESSAGE_BYTES = 64_000_000
_MAX_LOG_LINE_BYTES = 1_000_000
_LAST_WORDS_SECONDS = 0.5
_PIPE_CLOSED = (anyio.BrokenResourceError, anyio.ClosedResourceError, OSError)


class StdioLink:
    def __init__(self, config: ServerConfig, log: ServerLog) -> None:
        self._config = config
        self._log = log
        self._readers: list[asyncio.Task[None]] = []
        self.exit_code: int | None = None
        """Set when the server exited without being asked to."""

    def explain(self, error: BaseException) -> str:
        if self.exit_code is None:
            return in_words(error)
        how = (
            f"exited with code {self.exit_code}"
            if self.exit_code >= 0
            else f"was ended by signal {-self.exit_code}"
        )
        return f"The server {how}. Its log may say why."

    @asynccontextmanager
    async def open(self) -> AsyncIterator[Any]:
        """A transport for the library's client. The block is left with an error when the server ends."""
        self.exit_code = None
        program = await asyncio.to_thread(locate, self._config)
        received, incoming = anyio.create_memory_object_stream[SessionMessage]()
        outgoing, to_send = anyio.create_memory_object_stream[SessionMessage]()
        with received, incoming, outgoing, to_send:
            async with anyio.create_task_group() as tasks, process_tree(program) as process:
                # Outside the group, so that they read on while it stops. They end with the pipes.
                self._readers = [
                    asyncio.create_task(self._read_messages(process, received)),
                    asyncio.create_task(self._read_errors(process)),
                ]
                tasks.start_soon(self._watch, process)
                tasks.start_soon(self._write, process, to_send)
                try:
                    yield incoming, outgoing
                finally:
                    tasks.cancel_scope.cancel()
                    incoming.close()

    async def _watch(self, process: Process) -> None:
        exited = asyncio.create_task(process.wait())
        # A server's children may hold its output open after it exits, or it may close it and live on.
        await asyncio.wait([exited, self._readers[0]], return_when=asyncio.FIRST_COMPLETED)
        await asyncio.wait([exited, *self._readers], timeout=_LAST_WORDS_SECONDS)
        self.exit_code = process.returncode
        raise ServerError("The server closed its output.")

    async def _write(self, process: Process, messages: MemoryObjectReceiveStream[SessionMessage]) -> None:
        assert process.stdin
        async for item in messages:
            line = item.message.model_dump_json(by_alias=True, exclude_unset=True)
            try:
                await process.stdin.send(f"{line}\n".encode())
            except _PIPE_CLOSED as error:
                # Usually it is exiting, and `_watch` has the better explanation.
                await anyio.sleep(2 * _LAST_WORDS_SECONDS)
                raise ServerError("The server closed its input.") from error

    async def _read_errors(self, process: Process) -> None:
        async for lines in _whole_lines(process.stderr, _MAX_LOG_LINE_BYTES):
            self._log.add(lines.decode(errors="replace"))

    async def _read_messages(
        self, process: Process, messages: MemoryObjectSendStream[SessionMessage]
    ) -> None:
        is_heard = True
        async for lines in _whole_lines(process.stdout, MAX_MESSAGE_BYTES):
            found, stray = _sort(lines.decode(errors="replace"))
            if stray:
                self._log.add("\n".join(f"[stdout] {line}" for line in stray))
            try:
                for message in found if is_heard else ():
                    await messages.send(message)
            except _PIPE_CLOSED:
                # Read on while it stops: a full pipe would keep it from exiting.
                is_heard = False


async def _whole_lines(pipe: ByteReceiveStream | None, longest: int) -> AsyncIterator[bytearray]:
    """As many complete lines at a time as have arrived. A line past the limit comes in pieces."""
    assert pipe
    pending = bytearray()
    while chunk := await _receive(pipe):
        lines, newline, rest = chunk.rpartition(b"\n")
        pending += lines + newline
        if newline or len(pending) > longest:
            yield pending
            pending = bytearray()
        pending += rest
        # Buffered data arrives without a pause, which would starve the loop.
        await asyncio.sleep(0)
    if pending:
        yield pending


async def _receive(pipe: ByteReceiveStream) -> bytes:
    try:
        return await pipe.receive(16384)
    except (anyio.EndOfStream, *_PIPE_CLOSED):
        return b""


def _sort(lines: str) -> tuple[list[SessionMessage], list[str]]:
    """The messages, and the stray text. A print without a line end puts both on one line."""
    messages, stray = [], []
    for line in lines.split("\n"):
        before, brace, after = line.partition("{")
        if '"jsonrpc"' in after and (message := _parse(brace + after)):
            messages.append(message)
            line = before
        if line.strip():
            stray.append(line.rstrip())
    return messages, stray


def _parse(line: str) -> SessionMessage | None:
    try:
        # Half an emoji, which JavaScript leaves when it cuts a string, must not cost the whole answer.
        clean = json.dumps(json.loads(line), ensure_ascii=False) if "\\ud" in line.lower() else line
        return SessionMessage(
            jsonrpc_message_adapter.validate_json(clean.encode(errors="replace"), by_name=False)
        )
    except ValueError, RecursionError:
        return None
