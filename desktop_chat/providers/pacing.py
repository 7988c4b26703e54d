"""Lets a slow stream pile up in the socket, so the process wakes once a frame and not once a delta."""

import asyncio
import time
from collections.abc import AsyncIterator

FRAME = 1 / 25
UNPACED_CHUNKS = 40
"""Short replies, such as most tool calls, are never held back."""
BACKLOG_BYTES = 32_000
"""More than this in a frame means that the reader is behind, and must not rest."""
NETWORK_WAIT = 0.0005


async def paced(chunks: AsyncIterator[bytes]) -> AsyncIterator[bytes]:
    count = frame_bytes = 0
    asked = frame_start = time.perf_counter()
    async for chunk in chunks:
        now = time.perf_counter()
        # The first read after a rest always touches the network, so only a later wait shows an empty socket.
        has_caught_up = frame_bytes > 0 and now - asked > NETWORK_WAIT
        count += 1
        frame_bytes += len(chunk)
        yield chunk
        if has_caught_up and count > UNPACED_CHUNKS and frame_bytes < BACKLOG_BYTES:
            await asyncio.sleep(FRAME)
            frame_bytes, frame_start = 0, time.perf_counter()
        elif now - frame_start > FRAME and frame_bytes >= BACKLOG_BYTES:
            frame_bytes, frame_start = 0, now
        asked = time.perf_counter()
