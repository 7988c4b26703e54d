"""A later launch and the window that is already there. The launch runs on a thread, with its own lock."""

import asyncio
import json
import os
import stat
import sys
from contextlib import closing
from functools import partial
from pathlib import Path

import pytest
from PySide6.QtCore import QFileSystemWatcher, Qt

from desktop_chat.config.paths import ConfigError
from desktop_chat.qt import handover
from desktop_chat.qt.application import present_window
from desktop_chat.qt.handover import Inbox
from desktop_chat.qt.reception import Reception
from desktop_chat.workspace.custody import ChatError
from tests.support.replies import Reply
from tests.support.window import until


def launch(folder, target=None):
    """A future for whether it would open a window of its own."""

    def claim():
        with closing(Inbox(folder)) as inbox:
            return inbox.claim_or_hand_over(target)

    return asyncio.ensure_future(asyncio.to_thread(claim))


async def request_in(inbox):
    return await until(lambda: next(inbox.folder.glob("*.request"), None))


@pytest.fixture
def inbox(home):
    with closing(Inbox(home)) as first:
        assert first.claim_or_hand_over(None)
        yield first


@pytest.fixture
def reception(user, inbox):
    made = Reception(inbox, partial(present_window, user.window), user.window.closing, user.tasks)
    made.setParent(user.window)
    return made


async def test_a_launch_restores_the_window_as_it_was(user, reception, inbox, home):
    reception.start()
    user.window.setWindowState(Qt.WindowState.WindowMaximized | Qt.WindowState.WindowMinimized)
    assert not await launch(home)
    assert user.window.windowState() & ~Qt.WindowState.WindowActive == Qt.WindowState.WindowMaximized
    assert list(inbox.folder.iterdir()) == []


@pytest.mark.parametrize("action", ["read_bytes", "unlink", "replace"])
async def test_a_file_that_is_busy_for_a_moment_is_waited_for(reception, inbox, home, monkeypatch, action):
    refused, act = set(), getattr(Path, action)

    def refuse_once(path, *arguments, **options):
        if path.parent == inbox.folder and path not in refused:
            refused.add(path)
            raise PermissionError(13, "The file is being used by another process")
        return act(path, *arguments, **options)

    monkeypatch.setattr(Path, action, refuse_once)
    reception.start()
    assert not await launch(home)
    assert len(refused) == 2


async def test_an_id_is_opened_or_refused(user, reception, home, chat, server):
    server.script(Reply("One."))
    await chat.send("Go")
    reception.start()
    with pytest.raises(ChatError, match="No conversation has the id “nosuch”"):
        await launch(home, "nosuch")
    assert not await launch(home, chat.id[:6])
    assert user.chat is chat and user.window.banner.isHidden()


async def test_megabytes_that_came_before_the_window_was_ready_are_opened(user, reception, inbox, home):
    log = json.dumps([{"role": "user", "content": "Piped"}]).encode() + b" " * 20_000_000
    launched = launch(home, log)
    await request_in(inbox)
    reception.start()
    assert not await launched
    await user.sees("Piped")


async def test_a_folder_that_cannot_be_watched_is_polled(reception, home, monkeypatch):
    monkeypatch.setattr(QFileSystemWatcher, "addPath", lambda watcher, path: False)
    monkeypatch.setattr("desktop_chat.qt.reception.UNWATCHED_MILLISECONDS", 10)
    reception.start()
    assert not await launch(home) and not await launch(home)


async def test_a_launch_takes_over_from_a_window_that_is_quitting(user, reception, inbox, home):
    reception.start()
    await user.tasks.finish()  # Or its first look could take the request.
    user.window.closing.set()
    launched = launch(home)
    await request_in(inbox)
    inbox.close()
    assert await launched and list(inbox.folder.iterdir()) == []


async def test_a_hung_window_is_reported_and_gets_nothing_later(inbox, home, monkeypatch):
    monkeypatch.setattr(handover, "PATIENCE_SECONDS", 0)
    with pytest.raises(ConfigError, match="does not respond"):
        await launch(home, b"[]")
    assert inbox.collect() == {}


def test_what_a_killed_launch_left_is_thrown_away(inbox):
    left = inbox.folder / "1.request"
    left.write_bytes(b"old")
    os.utime(left, (0, 0))
    assert inbox.collect() == {} and not left.exists()


async def test_another_data_folder_has_a_window_of_its_own(inbox, tmp_path):
    assert await launch(tmp_path)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no modes, and a short limit on paths")
async def test_the_inbox_is_private_even_in_a_public_folder_with_a_long_path(tmp_path):
    folder = tmp_path.joinpath(*["long" * 30] * 4)
    folder.mkdir(mode=0o755, parents=True)
    with closing(Inbox(folder)) as first:
        assert first.claim_or_hand_over(None)
        assert stat.S_IMODE(first.folder.stat().st_mode) == 0o700
        launched = launch(folder)
        first.answer((await request_in(first)).stem)
        assert not await launched
