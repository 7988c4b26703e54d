"""The whole application, in a process of its own."""

import signal
import sys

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
