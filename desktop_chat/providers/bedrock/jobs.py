"""Runs boto3's blocking calls in a thread that the event loop never waits for."""

import asyncio
import threading
from collections import deque
from collections.abc import AsyncGenerator, Callable, Iterable
from contextvars import ContextVar
from typing import Any

BATCH = 200
"""After this many items the loop gets a turn, however many are waiting."""
GATHERING_SECONDS = 0.005
"""In a long stream the thread may finish its burst first, rather than fight the loop for the GIL."""


class StoppedError(Exception):
    """Ends the thread of a job that nobody listens to any more."""


class Job[T]:
    """One piece of work. Its items, its calls and its failure reach the loop in their order."""

    def __init__(self) -> None:
        self.stopped = threading.Event()
        self._loop = asyncio.get_running_loop()
        self._lock = threading.Lock()
        self._waiting: deque[tuple[str, Any]] = deque()
        self._arrived = asyncio.Event()
        self._is_announced = False
        self._taken = 0
        self._interrupt: Callable[[], None] | None = None

    async def run(self, work: Callable[[], Iterable[T]]) -> AsyncGenerator[T]:
        # A daemon, as nothing can interrupt a name look-up, and quitting must not wait for one.
        threading.Thread(target=self._work, args=(work,), name="bedrock", daemon=True).start()
        try:
            while True:
                for kind, value in await self._next_batch():
                    if kind == "item":
                        yield value
                    elif kind == "call":
                        value()
                    elif kind == "failure":
                        raise value
                    else:
                        return
        finally:
            self._stop()

    def call_on_loop(self, call: Callable[[], None]) -> None:
        self._put("call", call)

    def on_stop(self, interrupt: Callable[[], None] | None) -> None:
        """Names what frees the thread from its next wait. It is called on the loop, so it must not block."""
        with self._lock:
            if self.stopped.is_set():
                raise StoppedError
            self._interrupt = interrupt

    async def _next_batch(self) -> list[tuple[str, Any]]:
        await self._arrived.wait()
        if self._taken > BATCH > len(self._waiting):
            await asyncio.sleep(GATHERING_SECONDS)
        with self._lock:
            self._arrived.clear()
            batch = [self._waiting.popleft() for _ in range(min(BATCH, len(self._waiting)))]
            self._is_announced = bool(self._waiting)
            if self._waiting:
                self._loop.call_soon(self._arrived.set)
        self._taken += len(batch)
        return batch

    def _work(self, work: Callable[[], Iterable[T]]) -> None:
        current_job.set(self)
        try:
            for item in work():
                self._put("item", item)
            self.on_stop(None)
            self._put("end", None)
        except Exception as error:  # noqa: BLE001 - it is raised again on the loop
            self._put("failure", error)

    def _put(self, kind: str, value: object) -> None:
        with self._lock:
            if self.stopped.is_set():
                return
            self._waiting.append((kind, value))
            if not self._is_announced:
                self._is_announced = True
                self._loop.call_soon_threadsafe(self._arrived.set)

    def _stop(self) -> None:
        with self._lock:
            self.stopped.set()
        if self._interrupt:
            self._interrupt()


current_job: ContextVar[Job[Any]] = ContextVar("current_job")
"""For the hooks that botocore calls, which share one client among all threads."""
