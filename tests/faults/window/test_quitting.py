"""Quitting, and launching, when the disk is full."""

import asyncio
import signal
import sys

import pytest

from desktop_chat.qt.quitting import save_or_ask
from tests.support.commands import finished, started
from tests.support.driving import database, failing_saves, is_set
from tests.support.replies import Hold, Reply
from tests.support.window import click, clipboard, labels


def quitting(user):
    return asyncio.create_task(save_or_ask(user.workspace, user.chat, user.window, asyncio.Event()))


async def test_what_a_full_disk_refused_can_be_copied_and_then_saved(disk, user, server, home, caplog):
    hold = Hold(3)
    server.script(Reply("The start of an answer", fault=hold))
    user.send("A question")
    assert await is_set(hold.reached)
    await user.sees("The start")
    with disk.full():
        quit_ = quitting(user)
        dialog = await user.dialog()
        assert "disk is full" in labels(dialog) and "are lost" in labels(dialog)
        click(dialog, "Copy the messages")
        assert "A question" in clipboard() and "The start" in clipboard()
    click(dialog, "Try again")
    assert await quit_
    with database(home) as db:
        assert db.execute("SELECT count(*) FROM messages").fetchone() == (2,)
    caplog.clear()


async def test_only_the_button_that_says_so_gives_the_messages_up(user, home, caplog):
    with failing_saves(home):
        await user.ask("Unsaved")
        quit_ = quitting(user)
        (await user.dialog()).reject()
        dialog = await user.dialog()
        assert not quit_.done()
        click(dialog, "Quit and lose them")
        assert not await quit_
    caplog.clear()


# Prints the words of each dialog. A message box, which has only Quit to offer, is closed.
TELLER = """
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QDialog, QLabel, QMessageBox
from desktop_chat.__main__ import main
from desktop_chat.qt.window import MainWindow

def show(dialog, show=QDialog.show):
    show(dialog)
    print(repr([label.text() for label in dialog.findChildren(QLabel)]), flush=True)
    if isinstance(dialog, QMessageBox):
        QTimer.singleShot(0, dialog.reject)

def type_draft(window):
    window.page.composer.editor.insertPlainText("A draft")
    print("shown", flush=True)

QDialog.show = QMessageBox.show = show
MainWindow.showEvent = lambda window, event: QTimer.singleShot(0, lambda: type_draft(window))
main()
"""


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no SIGTERM to handle")
def test_the_application_asks_before_it_loses_anything_and_a_second_signal_ends_it(disk, server):
    with started(server, program=("-c", TELLER)) as process:
        assert process.stdout.readline() == "shown\n"
        with disk.full():
            process.send_signal(signal.SIGTERM)
            assert "If you quit now" in process.stdout.readline()
            process.send_signal(signal.SIGTERM)
            code, output, errors = finished(process)
    assert (code, output) == (1, "") and "changes are lost" in errors and "Traceback" not in errors


@pytest.mark.parametrize(("fault", "cause"), [("full", "disk is full"), ("read_only", "Read-only")])
def test_a_launch_that_cannot_save_says_why(disk, server, fault, cause):
    with getattr(disk, fault)(), started(server, program=("-c", TELLER)) as process:
        code, output, errors = finished(process)
    assert code == 2 and output.count(cause) == 1 and "Traceback" not in errors
