"""An asyncio loop that runs inside Qt's."""

import asyncio
import gc
import sys
from collections.abc import AsyncGenerator, Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import Context
from typing import Any

import qasync
from PySide6.QtCore import QAbstractEventDispatcher, QTimer
from PySide6.QtWidgets import QApplication

from desktop_chat.collector import collector_paused
from desktop_chat.workspace import preload

LONG_WAIT_SECONDS = 1
YOUNG_OBJECTS = 2000
MOST_YOUNG_OBJECTS = 10_000
"""Waiting for more would make the collection itself a stall."""
LULL_MILLISECONDS = 100
"""Garbage comes from a burst of work, whose last paint or request must not wait for a collection."""


@contextmanager
def _collecting_here() -> Iterator[None]:
    """Python collects garbage on any thread that allocates, and a Qt object freed off its thread crashes."""

    def collect_soon() -> None:
        young = gc.get_count()[0]
        if young > MOST_YOUNG_OBJECTS:
            collect()
        elif young > YOUNG_OBJECTS and not lull.isActive():
            lull.start()

    def collect() -> None:
        young, middle, old = gc.get_count()
        if not preload.is_loading():
            # A large batch goes straight to the old generation, or several would be searched together.
            gc.collect(2 if old > 50 else 1 if middle > 5 or young > MOST_YOUNG_OBJECTS else 0)

    lull = QTimer(singleShot=True, interval=LULL_MILLISECONDS)
    lull.timeout.connect(collect)
    dispatcher = QAbstractEventDispatcher.instance()
    dispatcher.aboutToBlock.connect(collect_soon)
    with collector_paused():
        try:
            yield
        finally:
            dispatcher.aboutToBlock.disconnect(collect_soon)
            lull.stop()
            gc.collect(1)


class _Deadline(asyncio.Handle):
    def start(self, seconds: float) -> None:
        self._timer = QTimer(QApplication.instance(), singleShot=True)
        # PySide holds a method weakly, and nothing else need hold this handle.
        self._timer.timeout.connect(lambda: self._expire())
        self._timer.start(round(seconds * 1000))

    def _expire(self) -> None:
        if not self.cancelled() and not self._loop.is_closed():  # type: ignore[attr-defined]
            self._run()
        self.cancel()

    def cancel(self) -> None:
        if not self.cancelled():
            self._timer.deleteLater()
        super().cancel()


class _EventLoop(qasync.QEventLoop):  # type: ignore[misc]
    def call_later(
        self, delay: float, callback: Callable[..., object], *args: Any, context: Context | None = None
    ) -> Any:
        """qasync keeps a cancelled timer until it is due, and every tool call cancels a long one."""
        if delay < LONG_WAIT_SECONDS:
            return super().call_later(delay, callback, *args, context=context)
        deadline = _Deadline(callback, args, self, context)
        deadline.start(delay)
        return deadline


@contextmanager
def qt_runner(app: QApplication) -> Iterator[asyncio.Runner]:
    with asyncio.Runner(loop_factory=lambda: _EventLoop(app)) as runner, _collecting_here():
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
