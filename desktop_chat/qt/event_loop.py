"""An asyncio loop that runs inside Qt's."""

import asyncio
import sys
from collections.abc import AsyncGenerator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

import qasync
from PySide6.QtWidgets import QApplication


@contextmanager
def qt_runner(app: QApplication) -> Iterator[asyncio.Runner]:
    with asyncio.Runner(loop_factory=lambda: qasync.QEventLoop(app)) as runner:
        loop = runner.get_loop()
        # qasync's own executor starts ten threads at once, and hangs on SystemExit.
        loop.set_default_executor(ThreadPoolExecutor(8))

        def close_later(generator: AsyncGenerator[Any, Any]) -> None:
            loop.call_soon_threadsafe(loop.create_task, generator.aclose())

        # Unlike asyncio, qasync does not close the generators that a stopped stream leaves behind.
        hooks = sys.get_asyncgen_hooks()
        sys.set_asyncgen_hooks(finalizer=close_later)
        try:
            yield runner
        finally:
            sys.set_asyncgen_hooks(*hooks)
