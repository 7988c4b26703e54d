"""Every command on a full or read-only disk, and on a database that cannot be used."""

import asyncio
import json
import re

import pytest
from msgspec.structs import replace

from desktop_chat.config.paths import ConfigError
from desktop_chat.config.profiles import Profile
from desktop_chat.store.database import StoreError
from tests.support.commands import finished, started
from tests.support.driving import DATABASE, database
from tests.support.replies import Hold, Reply


@pytest.fixture
def commands(tmp_path):
    (tmp_path / "log.json").write_text(json.dumps([{"role": "user", "content": "Hi"}]))
    return [
        ("ask", "Go"),
        ("ask", "Go", "--attach", str(tmp_path / "log.json")),
        ("import", str(tmp_path / "log.json")),
        ("search", "First"),
        ("backup",),
    ]


def first_conversation(run):
    assert run("ask", "First").exit_code == 0
    return run("list").stdout.split()[0]


@pytest.mark.parametrize(
    ("fault", "cause"), [("full", "disk is full"), ("read_only", "cannot be written to|Read-only")]
)
def test_each_command_names_the_cause_and_changes_nothing(disk, run, commands, server, fault, cause):
    id_ = first_conversation(run)
    before = run("export", id_).stdout
    with getattr(disk, fault)():
        for command in commands:
            result = run(*command)
            assert result.exit_code == 2 and re.search(cause, result.stderr), result.stderr
            assert "Traceback" not in result.stderr
    assert (len(server.requests), run("export", id_).stdout) == (1, before)
    assert run("ask", "Second", "--continue", id_).exit_code == 0


@pytest.mark.parametrize("everything", [False, True])
def test_an_export_to_a_full_disk_keeps_the_earlier_one(disk, run, tmp_path, monkeypatch, server, everything):
    monkeypatch.setenv("DESKTOP_CHAT_HOME", str(tmp_path))
    server.script(Reply("Long. " * 5000, chunk=5000))
    id_, target = first_conversation(run), disk.path / "export"
    target.write_text("Earlier")
    with disk.full():
        result = run("export", "--all" if everything else id_, "-o", str(target))
    assert result.exit_code == 2 and "No space left" in result.stderr
    assert (target.read_text(), list(disk.path.iterdir())) == ("Earlier", [target])


def test_a_disk_that_fills_during_a_reply_is_not_called_saved(disk, run, server):
    hold = Hold(3)
    server.script(Reply("An answer that cannot be kept", fault=hold))
    with started(server, "ask", "Go") as process:
        assert hold.reached.wait(60)
        with disk.full():
            hold.release()
            code, _, errors = finished(process)
    assert code == 2 and "disk is full" in errors
    assert not re.search("Traceback|is saved|Nothing is lost", errors), errors
    assert run("ask", "Again", "--continue", run("list").stdout.split()[0]).exit_code == 0


async def test_settings_and_keys_on_a_full_disk_stay_as_they_were(disk, workspace, home):
    files = [home / "settings.toml", home / "keys.json"]
    before, profile = [path.read_bytes() for path in files], workspace.accounts.default_profile
    with disk.full():
        with pytest.raises(ConfigError, match="No space left"):
            await workspace.accounts.save_profile(profile, old=profile, key="another-key")
        with pytest.raises(ConfigError, match="No space left"):
            await workspace.accounts.change_settings(lambda settings: replace(settings, theme="dark"))
    assert [path.read_bytes() for path in files] == before


async def test_indexing_catches_up_once_there_is_room(disk, workspace, chat):
    await chat.send("A dodo")
    searcher = workspace.searcher
    with disk.full(), pytest.raises(StoreError, match="disk is full"):
        await searcher.catch_up()
    await searcher.catch_up()
    assert [result.id for result in await searcher.search("dodo")] == [chat.id]


@pytest.mark.parametrize("cause", ["newer", "not a database"])
def test_no_command_touches_a_database_that_it_cannot_use(run, commands, home, cause):
    first_conversation(run)
    if cause == "newer":
        with database(home) as db:
            db.execute("PRAGMA user_version = 999")
    else:
        (home / DATABASE).write_bytes(b"?" * 200 + (home / DATABASE).read_bytes()[200:])
    before = (home / DATABASE).read_bytes()
    for command in commands:
        result = run(*command)
        assert result.exit_code == 2 and cause in result.stderr
    assert (home / DATABASE).read_bytes() == before


async def test_settings_and_keys_that_are_changed_at_once_all_stay(workspace):
    accounts, names = workspace.accounts, [f"Profile {number}" for number in range(8)]
    await asyncio.gather(*(accounts.save_profile(Profile(name), key=name[-1]) for name in names))
    saved = accounts.file.load().profiles[1:]
    assert sorted(accounts.secrets.get(profile.account) for profile in saved) == list("01234567")
