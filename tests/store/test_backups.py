"""Making, thinning and restoring backups."""

import asyncio
import signal
import sys
from datetime import UTC, datetime, timedelta
from threading import Event
from types import SimpleNamespace

import pytest

from desktop_chat.store import backup_folder, schema
from desktop_chat.store.backup_folder import Backup, BackupFolder, surplus
from desktop_chat.store.backups import Backups
from desktop_chat.store.database import StoreError
from desktop_chat.workspace.backups import back_up, back_up_if_due, newest_sound, replace_damaged
from desktop_chat.workspace.custody import ChatError
from desktop_chat.workspace.exports import export_text
from desktop_chat.workspace.restoring import bring_back, contents
from tests.support.backups import erase, spoil_header, spoil_table
from tests.support.commands import finished, started
from tests.support.driving import DATABASE, Gate, add_tool, database, outcomes, texts
from tests.support.long_chats import store_long_chat
from tests.support.replies import Reply, call

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="Needs POSIX modes, limits and signals")

KILLED_BEFORE_THE_CHECK = """
import os, signal
from desktop_chat.__main__ import main
from desktop_chat.store import backup_folder
backup_folder.check = lambda db: os.kill(os.getpid(), signal.SIGKILL)
main()
"""
FULL_DISK = """
import resource
from desktop_chat.__main__ import main
resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000))
main()
"""


@pytest.fixture
def clock(monkeypatch):
    """Starts in the past, so that other processes see these backups as old."""

    def advance(**span):
        state.time += timedelta(**span)

    state = SimpleNamespace(time=datetime.now(UTC) - timedelta(days=400), advance=advance)
    monkeypatch.setattr(backup_folder, "now", lambda: state.time)
    return state


@pytest.fixture
def first(runner, chat, home, clock):
    """The backup of one conversation, made an hour ago."""

    async def talk():
        await chat.send("A secret")
        return await back_up(home)

    backup = runner.run(talk())
    clock.advance(hours=1)
    return backup


def files(home):
    return sorted((home / "backups").iterdir())


def ignore(share):
    pass


@posix_only
async def test_a_backup_is_one_private_file_without_keys(first, home, server):
    assert await contents(home, first) and await newest_sound(home) == first
    assert files(home) == [first.path]
    assert (first.path.stat().st_mode & 0o777, first.path.parent.stat().st_mode & 0o777) == (0o600, 0o700)
    assert b"A secret" in first.path.read_bytes() and server.key.encode() not in first.path.read_bytes()


async def test_nothing_is_made_of_nothing(workspace, home):
    assert await back_up(home) is None and files(home) == []


async def test_one_is_due_after_an_hour_with_a_change(first, chat, home, clock):
    await back_up_if_due(home)
    assert files(home) == [first.path]
    await chat.rename("Renamed")
    await back_up_if_due(home)
    await chat.send("More")
    clock.advance(minutes=59)
    await back_up_if_due(home)
    assert len(files(home)) == 2
    clock.advance(minutes=1)
    await back_up_if_due(home)
    assert len(files(home)) == 3


def test_months_of_hourly_backups_thin_to_a_few_of_every_age():
    kept, start = [], datetime(2030, 1, 1, tzinfo=UTC)
    for hour in range(24 * 70):
        time = start + timedelta(hours=hour)
        kept.insert(0, Backup(time, None, 0, is_before_upgrade=hour == 24 * 50 + 3))
        unwanted = surplus(kept, time)
        kept = [backup for backup in kept if backup not in unwanted]
        ages = [(time - backup.made).days for backup in kept]
        assert len(kept) <= 15 + 1 and max(ages) < 30
        assert hour < 24 * 30 or (max(ages) >= 22 and set(ages) >= set(range(6)))
    assert any(backup.is_before_upgrade for backup in kept)


async def test_a_deleted_conversation_leaves_the_backups_after_30_days(first, workspace, chat, home, clock):
    await erase(workspace, chat.id)
    clock.advance(days=29)
    await back_up_if_due(home)
    assert first.path in files(home)
    clock.advance(days=1)
    await back_up_if_due(home)
    (left,) = files(home)
    assert b"A secret" not in left.read_bytes()


async def test_a_long_absence_does_not_cost_the_only_backup(first, workspace, chat, home, clock):
    clock.advance(days=90)
    await back_up_if_due(home)
    await erase(workspace, chat.id)
    clock.advance(hours=1)
    await back_up_if_due(home)
    assert [b"A secret" in path.read_bytes() for path in files(home)] == [True, False]


async def test_one_dated_ahead_does_not_stop_backups(first, chat, home, clock):
    clock.advance(days=-100)
    await back_up_if_due(home)
    assert len(files(home)) == 2


@pytest.mark.parametrize("has_changed", [True, False])
async def test_a_damaged_database_removes_no_backup(
    first, launcher, workspace, chat, home, clock, has_changed
):
    await chat.send("More")
    await back_up(home)
    if has_changed:
        await chat.send("Yet more")
    await launcher.close(workspace)
    spoil_table(home, "messages")
    clock.advance(days=40)
    with pytest.raises(StoreError, match=r"damaged.*restore --damaged"):
        await back_up_if_due(home)
    assert len(files(home)) == 2 and first.path.exists()


async def test_saves_go_on_during_a_backup(first, workspace, chat, home, monkeypatch):
    """A turn is saved between the copy's first page and its second."""
    await chat.rename("Before")
    loop = asyncio.get_running_loop()

    async def talk():
        await chat.send("Meanwhile")

    class Busy(Event):
        has_talked = False

        def is_set(self):
            if not self.has_talked:
                self.has_talked = True
                asyncio.run_coroutine_threadsafe(talk(), loop).result(60)
            return False

    monkeypatch.setattr(backup_folder, "_PAGES_AT_ONCE", 1)
    backup = await asyncio.to_thread(Backups(home).make, Busy())
    assert "Meanwhile" in texts(chat) and b"Meanwhile" not in backup.path.read_bytes()


async def test_an_abandoned_backup_leaves_nothing(first, chat, home):
    await chat.send("More")
    abandoned = Event()
    abandoned.set()
    with pytest.raises(StoreError, match="cancelled"):
        Backups(home).make(abandoned)
    assert files(home) == [first.path]


async def test_it_does_not_wait_for_another_that_is_at_work(first, chat, home):
    await chat.send("More")
    with BackupFolder(home).working():
        await back_up_if_due(home)
    assert files(home) == [first.path]


@posix_only
async def test_what_a_kill_leaves_is_cleared(first, chat, home, server, clock):
    await chat.send("More")
    with started(server, "backup", program=("-c", KILLED_BEFORE_THE_CHECK)) as process:
        assert finished(process)[0] == -signal.SIGKILL
    assert BackupFolder(home).backups() == [first] and len(files(home)) == 2
    clock.advance(minutes=-30)
    await back_up_if_due(home)
    assert [path.suffix for path in files(home)] == [".db", ".db"]


@posix_only
async def test_a_full_disk_leaves_the_old_backup_and_no_junk(first, workspace, home, server):
    await store_long_chat(workspace, 200)
    with started(server, "backup", program=("-c", FULL_DISK)) as process:
        code, _, errors = finished(process)
    assert code == 2 and "Could not back up" in errors and "damaged" not in errors
    assert files(home) == [first.path]


async def test_what_is_missing_comes_back_equal_and_once(first, workspace, chat, home):
    before = await export_text(workspace, chat.id, "archive")
    await erase(workspace, chat.id)
    assert [each.is_missing for each in await contents(home, first)] == [True]
    assert await bring_back(home, first, [], ignore) == [chat.id]
    assert await bring_back(home, first, [], ignore) == []
    assert await bring_back(home, first, [chat.id[:4]], ignore) == [chat.id]
    assert await export_text(workspace, chat.id, "archive") == before and len(workspace.summaries()) == 1
    with pytest.raises(ChatError, match="No conversation in that backup"):
        await bring_back(home, first, ["zz"], ignore)


async def test_a_call_that_ran_during_the_backup_is_not_run_again(launcher, workspace, chat, home, server):
    add_tool(workspace, "slow", gate := Gate())
    server.script(Reply(call("slow")))
    chat.send("Go")
    await gate.entered()
    backup = await back_up(home)
    await workspace.delete(chat)
    workspace = await launcher.restart(workspace)
    await bring_back(home, backup, [], ignore)
    restored = workspace.open(chat.id)
    await restored.settled()
    assert outcomes(restored) == ["interrupted"] and len(gate.calls) == 1


async def test_one_brought_back_before_its_erasure_is_not_doubled(first, launcher, workspace, chat, home):
    await workspace.delete(chat)
    (new_id,) = await bring_back(home, first, [], ignore)
    workspace = await launcher.restart(workspace)
    assert [each.is_missing for each in await contents(home, first)] == [False]
    assert await bring_back(home, first, [chat.id], ignore) == [new_id]
    assert texts(workspace.open(new_id))[0] == "A secret"


async def test_an_older_backup_is_read_but_not_migrated(first, launcher, workspace, chat, home, monkeypatch):
    await erase(workspace, chat.id)
    before = first.path.read_bytes()
    monkeypatch.setattr(schema, "MIGRATIONS", (*schema.MIGRATIONS, ("CREATE TABLE later (name)",)))
    workspace = await launcher.restart(workspace)
    await bring_back(home, first, [], ignore)
    assert texts(workspace.open(chat.id))[0] == "A secret" and first.path.read_bytes() == before
    assert [backup.is_before_upgrade for backup in BackupFolder(home).backups()] == [True, False]
    assert len(files(home)) == 2


async def test_the_newest_sound_backup_replaces_a_damaged_file(first, launcher, workspace, chat, home):
    await chat.send("More")
    spoil_header((await back_up(home)).path)
    await launcher.close(workspace)
    spoil_header(home / DATABASE)
    damaged = (home / DATABASE).read_bytes()
    assert await newest_sound(home) == first
    assert (await replace_damaged(home, first)).read_bytes() == damaged
    assert texts(launcher.open(home).open(chat.id))[0] == "A secret" and first.path.exists()
    with database(home) as db:
        assert db.execute("PRAGMA journal_mode").fetchone() == ("wal",)


async def test_a_sound_or_open_database_is_never_replaced(first, launcher, workspace, home):
    await launcher.close(workspace)
    with pytest.raises(StoreError, match="not damaged"):
        await replace_damaged(home, first)
    spoil_table(home, "messages")
    launcher.open(home)
    with pytest.raises(StoreError, match="Quit it first"):
        await replace_damaged(home, first)
    assert not list(home.glob("*damaged*"))
