"""Imports heavy libraries without freezing the window."""

import asyncio
import gc
import importlib
import sys
import threading
from types import ModuleType

from desktop_chat.collector import collector_paused

_one_at_a_time = threading.Lock()


async def load(name: str) -> ModuleType:
    return await asyncio.to_thread(_load, name)


def is_loading() -> bool:
    return _one_at_a_time.locked()


def _load(name: str) -> ModuleType:
    with _one_at_a_time:
        if name in sys.modules:
            return importlib.import_module(name)
        # A collection during a big import holds the GIL for over 100 ms, and finds nothing to free.
        with collector_paused():
            module = importlib.import_module(name)
            gc.freeze()
        return module
