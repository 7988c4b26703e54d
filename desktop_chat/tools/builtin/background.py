"""Runs blocking tool code away from the event loop."""

import asyncio
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from threading import Event, Thread
from typing import Any

from desktop_chat.tools.protocol import Report


def in_background(
    work: Callable[[dict[str, Any], Event], object],
) -> Callable[[dict[str, Any], Report], Awaitable[object]]:
    """Makes a tool's `run`. `work` gets the arguments, and an event that is set when nobody waits for it."""

    async def run(arguments: dict[str, Any], report: Report) -> object:
        outcome: Future[object] = Future()
        cancelled = Event()

        def settle() -> None:
            if outcome.set_running_or_notify_cancel():
                try:
                    outcome.set_result(work(arguments, cancelled))
                except BaseException as error:  # noqa: BLE001 - raised again in the awaiting task
                    outcome.set_exception(error)

        # Not an executor: its threads are joined at exit, so a stalled request would hold up quitting.
        Thread(target=settle, name="built-in tool", daemon=True).start()
        try:
            return await asyncio.wrap_future(outcome)
        finally:
            cancelled.set()

    return run
