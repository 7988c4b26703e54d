"""What the stress benchmarks do inside the running window."""

import asyncio
import gc
import random
import statistics
import threading
import time

import psutil
from PySide6.QtCore import QEvent, Qt, QTimer
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QApplication

from desktop_chat.qt.transcript.call_widget import CallWidget
from tests.benchmarks.scenes import paint_what_changed, painted, stalls, turn
from tests.support.window import count_timers


async def _latencies(window, action, count=300):
    """The 99th percentile from when an input is due to the end of its paint, waiting included."""
    times, rng = [], random.Random()
    for number in range(count):
        gap = rng.randint(8, 19)
        due, arrived = time.perf_counter() + gap / 1000, asyncio.Event()

        def act(number=number, due=due, arrived=arrived):
            action(number)
            paint_what_changed()
            times.append((time.perf_counter() - due) * 1000)
            arrived.set()

        _after(gap, act)
        await arrived.wait()

    return sorted(times)[-count // 100]


def _after(milliseconds, action):
    timer = QTimer(QApplication.instance(), singleShot=True, timerType=Qt.TimerType.PreciseTimer)
    timer.timeout.connect(action)
    timer.timeout.connect(timer.deleteLater)
    timer.start(milliseconds)


async def busy(window, conversation_id):
    """The long conversation is on screen, and is one of the three that stream."""
    await turn(window, "Warm up")
    chats = [
        window._workspace.new_chat(),
        window._workspace.new_chat(),
        window._workspace.open(conversation_id),
    ]
    window.navigator.show(chats[-1])
    for chat in chats:
        chat.send("Stream")
    while not all(chat.journal.live and chat.journal.live.content for chat in chats):
        assert all(chat.is_running for chat in chats), [chat.notice for chat in chats]
        await asyncio.sleep(0.05)
    editor, transcript = window.page.composer.editor, window.page.transcript

    def key(number):
        event = QKeyEvent(
            QEvent.Type.KeyPress, Qt.Key.Key_A, Qt.KeyboardModifier.NoModifier, "a "[number % 6 == 5]
        )
        QApplication.sendEvent(editor, event)

    size = window.size()
    figures = {
        "key": await _latencies(window, key),
        "scroll": await _latencies(window, lambda number: transcript.scroll_by(-84)),
        "resize": await _latencies(
            window, lambda n: window.resize(size.width() - 60 - 3 * abs(n % 160 - 80), size.height())
        ),
    }
    assert all(chat.is_running for chat in chats), "The streams ended too early"
    return figures


async def large_stream(window, count):
    """Half the length and the whole take turns, as the machine's speed drifts. Every panel is open."""
    await turn(window, "Warm up")
    seconds, longest = [], []
    for _ in range(int(count)):
        window.navigator.new_chat()
        window.page.transcript.set_all_open(True)
        await asyncio.sleep(0.2)
        start = time.process_time()
        with stalls() as gaps:
            await turn(window)
        seconds.append(time.process_time() - start)
        longest.append(max(gaps))
    half, whole = statistics.mean(seconds[::2]), statistics.mean(seconds[1::2])
    return {"half": half, "whole": whole, "stall": max(longest)}


async def large_result(window, conversation_id):
    with stalls() as gaps:
        start, opened = time.perf_counter(), asyncio.Event()
        window.navigator.open(conversation_id, opened.set)
        await opened.wait()
        window.repaint()
        opening = (time.perf_counter() - start) * 1000
        await asyncio.sleep(0.1)
        card = next(widget for _, widget in window.page.transcript.shown if isinstance(widget, CallWidget))
        page = painted(window, card.result.header.click)
        assert card.result.viewer.pages.editor.toPlainText()
        await asyncio.sleep(0.1)
        painted(window, card.result.viewer.pages._expand)
        await asyncio.sleep(0.1)
        start = time.perf_counter()
        card.result.viewer.choose("Tree")
        await window._tasks.finish(patience=30)
        assert card.result.viewer.tree.topLevelItemCount()
        tree = (time.perf_counter() - start) * 1000
    return {"open": opening, "page": page, "tree": tree, "stall": max(gaps)}


async def wire(window, *conversation_id):
    """When Enter was pressed, and when the tool ended, in each of some turns."""
    await turn(window, "Warm up")
    window.navigator.open(*conversation_id) if conversation_id else window.navigator.new_chat()
    moments = []
    for _ in range(7):
        await asyncio.sleep(0.3)
        pressed = await turn(window)
        conversation = window.page.chat.conversation
        moments += [pressed, conversation.runs(conversation.branch[-3])[0].ended]
    return {"moments": moments}


def _resources():
    gc.collect()
    process = psutil.Process()
    return {
        "megabytes": process.memory_info().rss / 1e6,
        "timers": count_timers(),
        "threads": threading.active_count(),
        "descriptors": process.num_fds(),
    }


async def soak(window):
    """Each turn is in one of 40 conversations. Resources are always read in the same one, at rest."""
    ids, samples, rng = [], {}, random.Random()
    for number in range(1, 1001):
        is_sampled = number % 100 == 0
        window.navigator.new_chat() if len(ids) < 40 else window.navigator.open(
            ids[0] if is_sampled else rng.choice(ids)
        )
        await turn(window, rest=0)
        ids += [window.page.chat.id] * (len(ids) < 40)
        if is_sampled:
            await asyncio.sleep(0.6)
            samples[number] = _resources()
    middle, end = ([samples[n] for n in numbers] for numbers in ((400, 500), (900, 1000)))
    return {
        f"{name} {when}": statistics.mean(sample[name] for sample in part)
        for name in samples[100]
        for when, part in (("halfway", middle), ("at the end", end))
    }
