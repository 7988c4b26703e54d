"""What the benchmarks do inside the running window. Each scene returns its measurements."""

import asyncio
import importlib
import json
import os
import statistics
import time
import traceback
from contextlib import contextmanager

from PySide6.QtCore import QEvent, Qt, QTimer
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QApplication, QDialog

from tests.support.window import menu_item

_playing = []


def play(name, window, arguments):
    async def run():
        try:
            await asyncio.sleep(0.6)
            module, _, function = name.rpartition(".")
            scene = getattr(importlib.import_module(f"tests.benchmarks.{module or 'scenes'}"), function)
            print(json.dumps(await scene(window, *arguments)), flush=True)
        except Exception:  # noqa: BLE001 - the parent is waiting for a line, so the process must end
            traceback.print_exc()
            os._exit(1)

    _playing.append(asyncio.ensure_future(run()))


@contextmanager
def stalls():
    """Collects the gaps, in milliseconds, between the beats of a timer on the GUI thread."""
    gaps, last = [], time.perf_counter()

    def beat():
        nonlocal last
        now = time.perf_counter()
        gaps.append((now - last) * 1000)
        last = now

    timer = QTimer(interval=2, timerType=Qt.TimerType.PreciseTimer)
    timer.timeout.connect(beat)
    timer.start()
    yield gaps
    beat()
    timer.stop()


def paint_what_changed():
    """What the event loop would do next."""
    for kind in (QEvent.Type.LayoutRequest, QEvent.Type.UpdateRequest):
        QApplication.sendPostedEvents(None, kind)


def painted(window, action):
    """Milliseconds from an action to the end of the paint that shows it."""
    start = time.perf_counter()
    action()
    window.page.transcript.lay_out()
    paint_what_changed()
    return (time.perf_counter() - start) * 1000


async def turn(window, text="Go", rest=0.05):
    """Returns when Enter was pressed."""
    editor = window.page.composer.editor
    editor.insertPlainText(text)
    await asyncio.sleep(4 * rest)
    pressed = time.time()
    QApplication.sendEvent(
        editor, QKeyEvent(QKeyEvent.Type.KeyPress, Qt.Key.Key_Return, Qt.KeyboardModifier.NoModifier)
    )
    await window.page.chat.settled()
    assert window.page.chat.notice is None, window.page.chat.notice
    await asyncio.sleep(rest)
    return pressed


async def first_turn(window):
    with stalls() as gaps:
        await turn(window)
    return {"stall": max(gaps)}


async def stream(window):
    await turn(window, "Warm up")
    await asyncio.sleep(0.3)
    start = time.process_time()
    await turn(window)
    return {"cpu": time.process_time() - start}


async def stream_stalls(window):
    await turn(window, "Warm up")
    return await first_turn(window)


async def inspect(window, conversation_id):
    window.navigator.open(conversation_id)
    await asyncio.sleep(0.2)
    start = time.perf_counter()
    inspector = window.dock.open()
    await inspector._steps.loaded()
    paint_what_changed()
    opening = (time.perf_counter() - start) * 1000
    await asyncio.sleep(0.1)
    with stalls() as gaps:
        inspector.choose(inspector.timeline.steps[-2])
        for tab in range(inspector.tabs.count()):
            inspector.tabs.setCurrentIndex(tab)
            await asyncio.sleep(0.6)
    return {
        "open": opening,
        "stall": max(gaps),
        "calls": sum(s.kind == "call" for s in inspector.timeline.steps),
    }


async def browse(window, conversation_id):
    opening = painted(window, lambda: window.navigator.open(conversation_id))
    frames = []
    for _ in range(300):
        await asyncio.sleep(0.004)
        frames.append(painted(window, lambda: window.page.transcript.scroll_by(-84)))
    expanding = painted(window, lambda: window.page.transcript.set_all_open(True))
    return {"open": opening, "scroll": sorted(frames)[-3], "expand": expanding}


async def commands(window, conversation_id, *names):
    """The longest stall in each menu command, the first time that it is used."""
    window.navigator.open(conversation_id)
    found = {}
    for name in names:
        await asyncio.sleep(0.3)
        action = menu_item(window.menus, name)
        assert action.isEnabled(), name
        with stalls() as gaps:
            action.trigger()
            await asyncio.sleep(0.3)
            await window._tasks.finish(patience=2)
        found[name] = max(gaps)
        for dialog in window.findChildren(QDialog):
            dialog.close()
    return found


async def restyle(window, conversation_id):
    """Milliseconds from each command to the paint of the new look, and then the stall in a crowded window."""
    window.navigator.open(conversation_id)
    found = {}
    for name in ("Zoom in", "Dark"):
        await asyncio.sleep(0.6)
        start = time.perf_counter()
        menu_item(window.menus, name).trigger()
        while not window._restyling.is_done:  # noqa: ASYNC110 - it has no event to wait for
            await asyncio.sleep(0)
        paint_what_changed()
        found[name] = (time.perf_counter() - start) * 1000
    inspector = window.dock.open()
    await asyncio.sleep(0.3)
    inspector.choose(inspector.timeline.steps[-2])
    window.tools.open_bench()
    return found | await commands(window, conversation_id, "Zoom out")


async def _typed(window, field, text):
    """Milliseconds from each key to the paint of what it found."""
    times = []
    for letter in text:
        await asyncio.sleep(0.05)
        start = time.perf_counter()
        field.insert(letter)
        await window._tasks.finish(patience=60)
        paint_what_changed()
        times.append((time.perf_counter() - start) * 1000)

    return times


async def search(window, conversation_id, *queries):
    search, finding = window.sidebar.search, window.page.finding
    window.navigator.open(conversation_id)
    await asyncio.sleep(0.2)
    with stalls() as gaps:
        keys = []
        for query in queries:
            search.field.clear()
            keys += await _typed(window, search.field, query)
        assert search.results.items
        finding.show()
        first, *later = await _typed(window, finding.bar.query, "question 12")
        finding.dismiss()
        finding.bar.query.clear()
        finding.begin()
        for letter in "question 1":
            await asyncio.sleep(0.12)
            finding.bar.query.insert(letter)
        (unwaited,) = await _typed(window, finding.bar.query, "2")
    return {
        "median": statistics.median(keys),
        "slowest": max(keys),
        "keys": len(keys),
        "first_find": first,
        "unwaited": unwaited,
        "find": statistics.median(later),
        "stall": max(gaps),
    }
