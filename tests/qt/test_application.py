"""The whole application, in a process of its own."""

import json
import signal
import sys
from concurrent.futures import ThreadPoolExecutor, as_completed

import pytest

from tests.support.commands import finished, started
from tests.support.replies import Hold, Reply

# Types into the real window once it is up.
TYPIST = """
from PySide6.QtCore import Qt, QTimer
from PySide6.QtTest import QTest
from desktop_chat.__main__ import main
from desktop_chat.qt.window import MainWindow

def type_and_send(window):
    QTest.keyClicks(window.page.composer.editor, "Second")
    QTest.keyClick(window.page.composer.editor, Qt.Key.Key_Return)

MainWindow.showEvent = lambda window, event: QTimer.singleShot(0, lambda: type_and_send(window))
main()
"""

# Prints each conversation that the window opens. Finder's event is sent before it exists.
REPORTER = """
import os
from PySide6.QtGui import QFileOpenEvent
from desktop_chat.__main__ import main
from desktop_chat.qt import application
from desktop_chat.qt.window import MainWindow

def tell(conversation):
    print(f"{conversation.summary.title}: {conversation.last.text}", flush=True)

def report(window, event):
    window.navigator.opened.connect(lambda chat: tell(chat.conversation))
    print("shown", flush=True)

def start(app, start=application.Application.__init__):
    start(app)
    if "FROM_FINDER" in os.environ:
        app.sendEvent(app, QFileOpenEvent(os.environ["FROM_FINDER"]))

MainWindow.showEvent, application.Application.__init__ = report, start
main()
"""


def log_of(text):
    return json.dumps([{"role": "user", "content": text}])


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no SIGTERM to handle")
def test_open_shows_a_conversation_and_quitting_mid_turn_saves_it(server):
    hold = Hold(3)
    server.script(Reply("One."), Reply("The start of two, and more", fault=hold))
    with started(server, "ask", "First") as process:
        finished(process)
    with started(server, "list") as process:
        conversation_id = finished(process)[1].split()[0]
    with started(server, "open", conversation_id, program=("-c", TYPIST)) as process:
        assert hold.reached.wait(60)
        process.send_signal(signal.SIGTERM)
        code, _, errors = finished(process)
    assert code == 0 and "Traceback" not in errors
    with started(server, "ask", "Third", "--continue", conversation_id) as process:
        assert finished(process)[0] == 0
    assert b"Second" in server.requests[-1].raw and server.rejections == []


def test_open_refuses_an_unknown_id(server):
    with started(server, "open", "abcdef") as process:
        code, _, errors = finished(process)
    assert code == 2 and "No conversation has the id" in errors


def test_later_launches_hand_over_until_the_window_is_killed(server, tmp_path):
    (tmp_path / "log.json").write_text(log_of("From a file"))
    elsewhere = (
        "-c",
        f"from desktop_chat.__main__ import main; import os; os.chdir({str(tmp_path)!r}); main()",
    )
    with started(server, program=("-c", REPORTER)) as first:
        assert first.stdout.readline() == "shown\n"
        with started(server, "open", "log.json", program=elsewhere) as second:
            assert finished(second) == (0, "", "")
        assert first.stdout.readline() == "log.json: From a file\n"
        with started(server, "open", "-") as second:
            assert finished(second, log_of("From a pipe")) == (0, "", "")
        assert first.stdout.readline().endswith(": From a pipe\n")
        with started(server, "open", "abcdef") as second:
            assert finished(second) == (2, "", "Error: No conversation has the id “abcdef”.\n")
    with started(server, program=("-c", REPORTER)) as successor:
        assert successor.stdout.readline() == "shown\n"


def test_two_launches_at_once_make_one_window(server):
    with (
        ThreadPoolExecutor() as pool,
        started(server, program=("-c", REPORTER)) as one,
        started(server, program=("-c", REPORTER)) as other,
    ):
        ended = next(as_completed([pool.submit(one.wait), pool.submit(other.wait)], timeout=60))
        window, guest = (one, other) if one.returncode is None else (other, one)
        assert ended.result() == 0 and guest.stdout.read() == ""
        assert window.stdout.readline() == "shown\n"


def test_a_file_from_finder_is_opened(server, tmp_path, monkeypatch):
    (tmp_path / "log.json").write_text(log_of("From Finder"))
    monkeypatch.setenv("FROM_FINDER", str(tmp_path / "log.json"))
    with started(server, program=("-c", REPORTER)) as process:
        assert process.stdout.readline() == "shown\n"
        assert process.stdout.readline() == "log.json: From Finder\n"
