"""Files that must not be touched, and migrations."""

import sqlite3
from contextlib import closing

import pytest

from desktop_chat.store import schema
from desktop_chat.store.database import StoreError
from desktop_chat.store.store import Store
from tests.support.driving import DATABASE, database, texts

ADD_COLUMN = "ALTER TABLE conversations ADD COLUMN pinned INTEGER"


@pytest.fixture
def saved_id(launcher, runner, workspace, chat):
    """The id of a conversation in a closed database."""

    async def talk():
        await chat.send("Go")
        await launcher.close(workspace)

    runner.run(talk())
    return chat.id


def too_new(path):
    with database(path.parent) as db:
        db.execute("PRAGMA user_version = 999")


def foreign(path):
    path.unlink()
    with database(path.parent) as db:
        db.execute("CREATE TABLE recipes (name)")


def overwritten(path):
    path.write_bytes(b"?" * 200 + path.read_bytes()[200:])


def truncated(path):
    path.write_bytes(path.read_bytes()[:6000])


def dump(path):
    with closing(sqlite3.connect(path)) as db:
        return db.execute("PRAGMA user_version").fetchone(), list(db.iterdump())


@pytest.mark.usefixtures("saved_id")
@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (too_new, "newer"),
        (foreign, "another program"),
        (overwritten, "not a database"),
        (truncated, "malformed"),
    ],
)
def test_a_file_that_cannot_be_used_is_named_and_left_untouched(home, spoil, cause):
    path = home / DATABASE
    spoil(path)
    before = path.read_bytes()
    with pytest.raises(StoreError, match=f"{DATABASE}.*{cause}"):
        Store(home)
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    "damage", ["messages SET record = x'ff00'", "messages SET record = '{}'", "blobs SET data = x'00'"]
)
async def test_a_damaged_record_is_an_expected_error(launcher, home, saved_id, damage):
    with database(home) as db:
        db.execute(f"UPDATE {damage}")
    with pytest.raises(StoreError, match="damaged"):
        await launcher.open(home).open(saved_id).request_body()


async def test_a_migration_follows_a_backup(launcher, home, saved_id, monkeypatch):
    before = dump(home / DATABASE)
    monkeypatch.setattr(schema, "MIGRATIONS", (*schema.MIGRATIONS, (ADD_COLUMN,)))
    workspace = await launcher.restart(launcher.open(home))
    (backup,) = home.glob("backups/*-before-upgrade.db")
    assert dump(backup) == before
    assert texts(workspace.open(saved_id))[0] == "Go"
    with database(home) as db:
        assert db.execute("SELECT pinned FROM conversations").fetchall() == [(None,)]


@pytest.mark.usefixtures("saved_id")
def test_a_failed_migration_is_rolled_back(home, monkeypatch):
    before = dump(home / DATABASE)
    monkeypatch.setattr(schema, "MIGRATIONS", (*schema.MIGRATIONS, (ADD_COLUMN,), ("DROP TABLE missing",)))
    with pytest.raises(StoreError, match="no such table"):
        Store(home)
    assert dump(home / DATABASE) == before
