"""Long work on a thread, which cancelling alone would not stop."""

import asyncio
from collections.abc import Callable
from threading import Event


async def in_thread[T](work: Callable[[Event], T]) -> T:
    """`work` is given an event that is set once nobody waits for it."""
    abandoned = Event()
    try:
        return await asyncio.to_thread(work, abandoned)
    finally:
        abandoned.set()
