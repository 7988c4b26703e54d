"""One worker process, which answers one request at a time.

Requests and replies are lines of JSON on its stdin and stdout. All that the user's code prints comes on
stderr. A random mark precedes each reply and follows each request's prints, so neither is mistaken.
"""

import asyncio
import json
import secrets
import signal
from collections.abc import Callable
from pathlib import Path
from typing import Any, cast

from desktop_chat.tools.protocol import ToolError
from desktop_chat.tools.python.leash import Leash
from desktop_chat.tools.python.prints import Prints

Json = dict[str, Any]
Listener = Callable[[str], None]

_LAST_WORDS_SECONDS = 0.5


class Worker(asyncio.SubprocessProtocol):
    def __init__(self, idle_log: Listener) -> None:
        self._idle_log = idle_log
        self._mark = f"\x1e{secrets.token_hex(8)}".encode()
        self._leash: Leash | None = None
        self._transport: asyncio.SubprocessTransport | None = None
        self._received = bytearray()
        self._held = b""
        self._has_all_prints = False
        self._settled = asyncio.Event()
        self._closed = asyncio.Event()

    @property
    def is_alive(self) -> bool:
        return self._leash is not None

    async def start(self, python: str, folder: Path, *, cwd: Path, environment: dict[str, str]) -> None:
        self._leash = leash = Leash()
        command = (python, "-u", str(folder), leash.argument, self._mark[1:].decode())
        try:
            await asyncio.get_running_loop().subprocess_exec(
                lambda: self, *command, cwd=cwd, env=environment, **leash.options
            )
        except OSError as error:
            raise ToolError(f"{python} could not be started: {error}") from error

    async def ask(self, request: Json, log: Listener) -> Json:
        """Raises ToolError if the process dies. If this is interrupted, the worker must be closed."""
        if self._transport is None or not self.is_alive:
            raise ToolError("The Python process was stopped.")
        self._received.clear()
        self._has_all_prints = False
        self._settled.clear()
        self._prints.send_to(log)
        requests = cast(asyncio.WriteTransport, self._transport.get_pipe_transport(0))
        requests.write(json.dumps(request).encode() + b"\n")
        await self._settled.wait()
        # Not after an interruption: what is still in the pipe then belongs to this request.
        self._prints.send_to(self._idle_log)
        if not self._has_reply():
            raise ToolError(f"The Python process ended {_how(self._transport.get_returncode())}.")
        reply: Json = json.loads(self._received.partition(self._mark)[2])
        return reply

    async def close(self) -> None:
        self.kill()
        if self._transport:
            await self._closed.wait()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.SubprocessTransport, transport)
        stderr = cast(asyncio.ReadTransport, self._transport.get_pipe_transport(2))
        self._prints = Prints(stderr, self._idle_log)

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        if fd == 1:
            self._received += data
        else:
            self._take_prints(self._held + data)
        if self._has_all_prints and self._has_reply():
            self._settled.set()

    def process_exited(self) -> None:
        assert self._transport
        self.kill()
        # A process that left the group could hold the pipes open for ever.
        self._closing = asyncio.get_running_loop().call_later(_LAST_WORDS_SECONDS, self._transport.close)

    def connection_lost(self, exc: Exception | None) -> None:
        assert self._transport
        self._closing.cancel()
        self._transport.close()
        self._prints.flush()
        self._settled.set()
        self._closed.set()

    def kill(self) -> None:
        if self._leash:
            self._leash.close(self._transport.get_pid() if self._transport else None)
            self._leash = None

    def _has_reply(self) -> bool:
        return self._received.endswith(b"\n") and self._mark in self._received

    def _take_prints(self, data: bytes) -> None:
        if self._mark in data:
            self._has_all_prints = True
            data = data.replace(self._mark, b"")
        # The mark may be split between two reads.
        start = data.rfind(self._mark[:1])
        self._held = data[start:] if start >= 0 and self._mark.startswith(data[start:]) else b""
        self._prints.add(data.removesuffix(self._held))


def _how(code: int | None) -> str:
    if code is not None and code < 0:
        return f"on a signal: {signal.strsignal(-code)}"
    return f"with exit code {code}"
