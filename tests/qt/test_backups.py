"""Backups and the export of everything, in the window."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from desktop_chat.qt.backups import actions
from desktop_chat.workspace.backups import back_up
from tests.support.backups import erase, spoil_header, spoil_table
from tests.support.commands import finished, started
from tests.support.driving import DATABASE, database
from tests.support.long_chats import store_long_chat
from tests.support.window import click, find_button, labels, until

# Prints and answers the message box. If the window then opens, says what it lists, and quits.
ANSWERER = """
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication, QMessageBox
from desktop_chat.__main__ import main
from desktop_chat.qt.window import MainWindow
from tests.support.window import click

def answer(box):
    print(box.text())
    click(box, "CHOICE")

def leave(window):
    count = sum(isinstance(widget, MainWindow) for widget in QApplication.topLevelWidgets())
    print(count, "window:", window.sidebar.listing.items[-1].title)
    window.close()

show = QMessageBox.show
QMessageBox.show = lambda box: (show(box), QTimer.singleShot(0, lambda: answer(box)))
MainWindow.showEvent = lambda window, event: QTimer.singleShot(0, lambda: leave(window))
main()
"""


async def says(dialog, text):
    await until(lambda: text in labels(dialog))


async def test_the_window_backs_up_by_itself(open_window, workspace, chat, home, monkeypatch):
    await chat.send("Hello")
    monkeypatch.setattr(actions, "AFTER_LAUNCH_MILLISECONDS", 0)
    open_window(workspace)
    await until(lambda: list(home.glob("backups/*.db")))


async def test_conversations_come_back_one_or_all(user, workspace, home):
    ids = [await store_long_chat(workspace, count) for count in (4, 8, 12, 16)]
    await user.choose("Backups")
    dialog = await user.dialog()
    await says(dialog, "no backups yet")
    click(dialog, "Back up now")
    await says(dialog, "Backed up")
    click(dialog, "Close")
    for id_ in ids[:3]:
        await erase(workspace, id_)
    await user.choose("Backups")
    dialog = await user.dialog()
    await until(find_button(dialog, "Bring back").isEnabled)
    QTest.keyClick(dialog.table, Qt.Key.Key_Down)
    click(dialog, "Bring back")
    await says(dialog, "Brought back 1 conversation.")
    assert user.chat.id == ids[1]
    await until(find_button(dialog, "Bring back all missing").isEnabled)
    click(dialog, "Bring back all missing")
    await says(dialog, "Brought back 2 conversations.")
    await until(lambda: len(user.titles) == 4 and dialog.table.model().rowCount())
    assert not find_button(dialog, "Bring back all missing").isEnabled()


async def test_a_damaged_backup_is_named(user, home):
    await user.ask()
    backup = await back_up(home)
    spoil_header(backup.path)
    await user.choose("Backups")
    await says(await user.dialog(), f"{backup.path.name}: file is not a database")


async def test_an_export_of_everything_opens_again(user, open_window, workspace, tmp_path):
    id_ = await store_long_chat(workspace, 4)
    user.window.backups.export_to(tmp_path / "all.zip")
    dialog = await user.dialog()
    await says(dialog, "Every conversation is in")
    click(dialog, "Close")
    await workspace.delete(workspace.open(id_))
    user = await open_window.restart(user)
    assert user.titles == []
    user.window.opener.open(tmp_path / "all.zip")
    await user.sees("Answer 0")


async def test_a_cancelled_export_leaves_the_earlier_file(user, workspace, tmp_path):
    await store_long_chat(workspace, 2000)
    target = tmp_path / "all.zip"
    target.write_text("Earlier")
    user.window.backups.export_to(target)
    await until((tmp_path / "all.zip.unfinished").exists)
    click(await user.dialog(), "Cancel")
    await until(lambda: list(tmp_path.iterdir()) == [target])
    assert target.read_text() == "Earlier"


def launch(server, choice):
    with started(server, program=("-c", ANSWERER.replace("CHOICE", choice))) as process:
        code, output, errors = finished(process)
    assert "Traceback" not in errors
    return code, output


@pytest.mark.parametrize("part", ["header", "sqlite_autoindex_state_1", "conversations"])
async def test_a_damaged_database_is_restored_at_launch(launcher, workspace, chat, home, server, part):
    """These fail before there is a store, before there is a workspace, and with the window half built."""
    await chat.send("Hello")
    await back_up(home)
    await launcher.close(workspace)
    spoil_header(home / DATABASE) if part == "header" else spoil_table(home, part)
    assert launch(server, "&Quit")[0] == 2 and not list(home.glob("*damaged*"))
    code, output = launch(server, "&Restore the backup")
    assert code == 0 and output.endswith("1 window: Hello\n") and list(home.glob("*damaged*"))


async def test_a_newer_database_is_not_called_damaged(launcher, workspace, chat, home, server):
    await chat.send("Hello")
    await back_up(home)
    await launcher.close(workspace)
    with database(home) as db:
        db.execute("PRAGMA user_version = 999")
    code, output = launch(server, "&Quit")
    assert code == 2 and "newer" in output and "Restore" not in output
