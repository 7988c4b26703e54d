"""Lets a slow stream pile up in the socket, so the process wakes once a frame and not once a delta."""

import asyncio
import time
from collections.abc import AsyncIterator

FRAME = 1 / 20
UNPACED_CHUNKS = 40
"""Short replies, such as most tool calls, are never held back."""
BACKLOG_BYTES = 32_000
"""More than this in a frame means that the reader is behind, and must not rest."""
NETWORK_WAIT = 0.0005
LONGEST_TURN = 0.003


class Pacer:
    def __init__(self) -> None:
        self._count = self._frame_bytes = 0
        self._asked = self._frame_start = time.perf_counter()

    def arrived(self, size: int) -> bool:
        """Whether to rest for a frame after this chunk."""
        now = time.perf_counter()
        # The first read after a rest always touches the network, so only a later wait shows an empty socket.
        has_caught_up = self._frame_bytes > 0 and now - self._asked > NETWORK_WAIT
        self._count += 1
        self._frame_bytes += size
        if self._frame_bytes < BACKLOG_BYTES:
            return has_caught_up and self._count > UNPACED_CHUNKS
        if now - self._frame_start > FRAME:
            self._frame_bytes, self._frame_start = 0, now
        return False

    def asking(self, *, has_rested: bool) -> None:
        """Call it just before the next read."""
        self._asked = time.perf_counter()
        if has_rested:
            self._frame_bytes, self._frame_start = 0, self._asked


async def paced(chunks: AsyncIterator[bytes]) -> AsyncIterator[bytes]:
    pacer, last = Pacer(), time.perf_counter()
    async for chunk in chunks:
        must_rest = pacer.arrived(len(chunk))
        yield chunk
        # Reading what has piled up never waits, and so would keep keys and paints waiting.
        if must_rest or time.perf_counter() - last > LONGEST_TURN:
            await asyncio.sleep(FRAME if must_rest else 0)
            last = time.perf_counter()
        pacer.asking(has_rested=must_rest)
