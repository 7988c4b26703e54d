"""Deadlines on the Qt event loop."""

import asyncio
import gc

import pytest

from tests.support.window import count_timers, until


async def test_a_cancelled_deadline_leaves_no_timer(runner):
    before = count_timers()
    for _ in range(100):
        async with asyncio.timeout(600):
            await asyncio.sleep(0)
    await until(lambda: count_timers() < before + 10, patience=5)


async def test_a_deadline_comes_unless_it_is_cancelled_even_if_nothing_holds_it(runner):
    loop, came = asyncio.get_running_loop(), []
    loop.call_later(1, came.append, "kept")
    loop.call_later(1, came.append, "cancelled").cancel()
    gc.collect()
    with pytest.raises(TimeoutError):
        async with asyncio.timeout(1.2):
            await asyncio.Event().wait()
    assert came == ["kept"]
