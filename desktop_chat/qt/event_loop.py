"""An asyncio loop that runs inside Qt's."""

import asyncio
import gc
import sys
from collections.abc import AsyncGenerator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

import qasync
from PySide6.QtCore import QAbstractEventDispatcher
from PySide6.QtWidgets import QApplication

from desktop_chat.collector import collector_paused
from desktop_chat.workspace import preload

YOUNG_OBJECTS = 2000


@contextmanager
def _collecting_here() -> Iterator[None]:
    """Python collects garbage on any thread that allocates, and a Qt object freed off its thread crashes."""

    def collect() -> None:
        young, middle, old = gc.get_count()
        if young > YOUNG_OBJECTS and not preload.is_loading():
            gc.collect(2 if old > 50 else 1 if middle > 5 else 0)

    dispatcher = QAbstractEventDispatcher.instance()
    dispatcher.aboutToBlock.connect(collect)
    with collector_paused():
        try:
            yield
        finally:
            dispatcher.aboutToBlock.disconnect(collect)
            gc.collect(1)


@contextmanager
def qt_runner(app: QApplication) -> Iterator[asyncio.Runner]:
    with asyncio.Runner(loop_factory=lambda: qasync.QEventLoop(app)) as runner, _collecting_here():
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
