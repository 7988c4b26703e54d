"""Passes on what a worker prints, in batches that cannot swamp the event loop."""

import asyncio
import codecs
from collections.abc import Callable

from desktop_chat.tools.output import appended_log

BATCH_SECONDS = 0.1
MAX_BATCH_BYTES = 1_000_000


class Prints:
    def __init__(self, pipe: asyncio.ReadTransport, listener: Callable[[str], None]) -> None:
        self._pipe = pipe
        self._listener = listener
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._batch = bytearray()
        self._timer: asyncio.Handle | None = None

    def add(self, data: bytes) -> None:
        self._batch += data
        if len(self._batch) > MAX_BATCH_BYTES:
            self._pipe.pause_reading()
        if self._batch and self._timer is None:
            self._timer = asyncio.get_running_loop().call_later(BATCH_SECONDS, self.flush)

    def flush(self) -> None:
        if self._timer:
            self._timer.cancel()
            self._timer = None
        text = self._decoder.decode(bytes(self._batch))
        self._batch.clear()
        self._pipe.resume_reading()
        if text:
            self._listener(appended_log("", text.replace("\r\n", "\n")))

    def send_to(self, listener: Callable[[str], None]) -> None:
        self.flush()
        self._listener = listener
