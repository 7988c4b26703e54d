"""What is told while the window is in the background, and how it reaches the desktop."""

import shutil
import sys
from contextlib import asynccontextmanager
from functools import partial

import pytest
from PySide6.QtGui import QWindow
from PySide6.QtWidgets import QApplication

from desktop_chat.conversation.events import RetryScheduled
from desktop_chat.loop.decisions import Proceed
from desktop_chat.qt.application import present_window
from desktop_chat.qt.notifications.notifier import Notifier
from desktop_chat.qt.notifications.tray import Tray
from desktop_chat.workspace import debugger
from tests.support.driving import Gate, add_tool, attempts, failing_saves, next_event, returning
from tests.support.replies import HttpError, Reply, call
from tests.support.window import until

ASKS = "risky is waiting for your approval."


async def leave(user):
    """A window that is no widget stands for another application's."""
    await until(user.window.isActiveWindow)
    user.elsewhere = QWindow()
    user.elsewhere.show()
    user.elsewhere.requestActivate()
    await until(lambda: QApplication.activeWindow() is None)


async def come_back(user):
    user.window.activateWindow()
    await until(user.window.isActiveWindow)


def notifier_for(user):
    add_tool(user.workspace, "risky", returning("done"), fingerprint="1")
    return Notifier(user.workspace, user.window, partial(present_window, user.window), user.tasks)


@pytest.fixture
def told(monkeypatch):
    """Each title and line, as Windows and macOS would get them."""
    messages = []
    monkeypatch.setattr(Tray, "showMessage", lambda tray, title, line, icon: messages.append((title, line)))
    monkeypatch.setattr(Tray, "show", lambda tray: None)
    monkeypatch.setattr("desktop_chat.qt.notifications.notifier._this_desktop", lambda open_, _: Tray(open_))
    return messages


@pytest.fixture
def notifier(user, told, runner):
    runner.run(leave(user))
    return notifier_for(user)


@pytest.mark.parametrize(
    ("reply", "line"),
    [
        (Reply("It is\n\nsunny."), "It is sunny."),
        (Reply("x" * 500), "x" * 139 + "…"),
        (Reply("It is", stop_reason="max_tokens"), "The reply was cut off at the output limit."),
    ],
)
async def test_the_end_of_a_turn_is_told_once(notifier, told, chat, server, reply, line):
    server.script(Reply("Looking.", call("calculate", {"expression": "1+1"})), reply)
    await chat.send("Weather?")
    await chat.rename("Renamed")
    assert told == [("Weather?", line)]


async def test_a_short_answer_is_told_without_its_tags(notifier, told, chat, server):
    server.script(Reply("Let me see. <answer>1815</answer>"))
    await chat.change_options(short_answers=True)
    await chat.send("When?")
    assert told == [("When?", "1815")]


async def test_a_failure_is_told_once_after_its_retries(notifier, told, chat, server):
    server.respond = lambda body: HttpError(529, "overloaded_error", "Overloaded")
    await chat.send("Go")
    assert len(server.requests) > 1 and told == [("Go", chat.notice.text)]


async def test_a_failure_to_save_is_told(notifier, told, chat, server, home, caplog):
    server.script(Reply("Lost?"))
    with failing_saves(home, condition="NEW.status = 'idle'"):
        await chat.send("Go")
    assert told == [("Go", chat.notice.text)] and chat.notice.is_error
    caplog.clear()
    await chat.resume()


async def test_pauses_are_told_once_while_other_calls_still_run(notifier, told, user, chat, server):
    gate = Gate()
    add_tool(user.workspace, "slow", gate)
    server.script(Reply(call("risky", {}), call("risky", {}), call("slow", {})), Reply(call("risky", {})))
    turn = chat.send("Go")
    await until(lambda: gate.calls and len(chat.conversation.paused_runs()) == 2)
    assert told == [("Go", ASKS)]
    gate.opened.set()
    await turn
    assert len(told) == 1

    await come_back(user)
    await leave(user)
    for run in chat.conversation.paused_runs():
        debugger.decide(chat, run.id, Proceed())
    await chat.settled()
    assert told == [("Go", ASKS)] * 2


async def test_nothing_is_told_while_active_or_switched_off(notifier, told, user, chat, server):
    server.script(Reply("One."), Reply("Two."), Reply("Three."))
    await come_back(user)
    await chat.send("Go")
    await leave(user)
    notifier.is_on = lambda: False
    await chat.send("Again")
    notifier.is_on = lambda: True
    await chat.send("Once more")
    assert told == [("Go", "Three.")]


async def test_stop_is_not_told_even_when_it_leaves_an_error(notifier, told, workspace, chat, server):
    server.script(HttpError(429, "rate_limit_error", "Slow down", {"retry-after": "30"}))
    waiting = next_event(workspace, RetryScheduled)
    turn = chat.send("Go")
    await waiting
    chat.stop()
    await turn
    assert chat.notice.is_error and told == []


async def test_sampling_does_not_tell_the_old_answer_again(notifier, told, chat, server):
    server.respond = lambda body: Reply("One.")
    await chat.send("Go")
    setup = chat.conversation.setup(chat.conversation.last.reply.setup)
    await debugger.sample_request(chat, attempts(chat)[0], setup, 2, lambda attempt: None)
    assert len(server.requests) == 3 and told == [("Go", "One.")]


async def test_a_pause_from_before_the_launch_is_not_told(told, user, open_window, server):
    add_tool(user.workspace, "risky", returning("done"), fingerprint="1")
    server.script(Reply(call("risky", {})))
    await user.ask()
    user = await open_window.restart(user)
    await leave(user)
    notifier_for(user)
    user.workspace.recover()
    await user.chat.rename("Old")
    assert user.chat.is_paused and told == []


@pytest.mark.parametrize("is_deleted", [False, True])
async def test_a_click_on_the_tray_message_opens_what_is_still_there(
    notifier, user, chat, server, is_deleted
):
    server.script(Reply("One."))
    await chat.send("Go")
    if is_deleted:
        await user.workspace.delete(chat)
    notifier._desktop.messageClicked.emit()
    assert (user.chat is chat) != is_deleted


@pytest.fixture
def bus(monkeypatch):
    if sys.platform != "linux" or not shutil.which("dbus-daemon"):
        pytest.skip("Needs Linux with dbus-daemon")
    from tests.support.notifications import private_bus

    with private_bus() as address:
        monkeypatch.setenv("DBUS_SESSION_BUS_ADDRESS", address)
        yield address


@asynccontextmanager
async def on_linux(user, bus):
    from tests.support.notifications import notification_server

    await leave(user)
    async with notification_server(bus) as desktop:
        notifier = notifier_for(user)
        yield desktop
        notifier.stop()
        await until(lambda: desktop.shown[-1] in desktop.closed)


@pytest.mark.parametrize(
    ("abilities", "body"), [(["body-markup"], "&lt;b&gt;a &amp; b&lt;/b&gt; !"), ([], "<b>a & b</b> !")]
)
async def test_markup_stays_text_on_any_server(bus, user, chat, server, abilities, body):
    server.script(Reply("<b>a & b</b>\0!"))
    async with on_linux(user, bus) as desktop:
        desktop.abilities = abilities
        await chat.send("Go")
        assert await until(lambda: desktop.shown) == [("Go", body)]


async def test_a_click_opens_its_own_conversation_and_news_replaces_news(bus, user, server):
    server.script(Reply("One."), Reply("Two."), Reply("Three."))
    first, second = user.workspace.new_chat(), user.workspace.new_chat()
    async with on_linux(user, bus) as desktop:
        for count, chat in enumerate((first, second, second), 1):
            await chat.send("Go")
            await until(lambda count=count: len(desktop.shown) == count)
        assert await until(lambda: desktop.closed) == [("Go", "Two.")]
        await desktop.click(("Go", "One."))
        await until(lambda: user.chat is first)


async def test_news_is_taken_down_even_before_the_desktop_has_numbered_it(bus, user, chat, server):
    server.script(Reply("One."), Reply("Two."))
    async with on_linux(user, bus) as desktop:
        desktop.may_answer.clear()
        await chat.send("Go")
        await until(lambda: desktop.shown)
        await chat.send("Again")
        desktop.may_answer.set()
        await until(lambda: len(desktop.shown) == 2)
        assert await until(lambda: desktop.closed) == [("Go", "One.")]


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux has a bus")
@pytest.mark.parametrize("has_bus", [False, True])
async def test_a_desktop_without_notifications_is_only_logged(request, user, chat, server, caplog, has_bus):
    if has_bus:
        request.getfixturevalue("bus")
    server.script(Reply("One."))
    await leave(user)
    notifier_for(user)
    await chat.send("Go")
    await until(lambda: "Could not show a notification" in caplog.text)
    assert user.window.banner.isHidden()
    caplog.clear()
