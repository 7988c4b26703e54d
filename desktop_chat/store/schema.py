"""The database's layout, as numbered migrations. A released migration never changes."""

import sqlite3
import time
from contextlib import closing
from pathlib import Path

APPLICATION_ID = 0x44436874

MIGRATIONS: tuple[tuple[str, ...], ...] = (
    (
        f"PRAGMA application_id = {APPLICATION_ID}",
        """CREATE TABLE conversations (
            id TEXT PRIMARY KEY, title TEXT NOT NULL, updated REAL NOT NULL, status TEXT NOT NULL,
            calls INTEGER NOT NULL, failed_calls INTEGER NOT NULL,
            problems INTEGER, cost REAL NOT NULL, unpriced INTEGER NOT NULL, head INTEGER NOT NULL DEFAULT 0,
            revision INTEGER NOT NULL DEFAULT 0, deleted REAL, options BLOB NOT NULL,
            draft BLOB NOT NULL DEFAULT '""', origin BLOB)""",
        "CREATE INDEX conversations_by_date ON conversations (deleted, updated)",
        "CREATE INDEX conversations_running ON conversations (id) WHERE status = 'running'",
        """CREATE TABLE messages (
            conversation TEXT NOT NULL REFERENCES conversations ON DELETE CASCADE,
            id INTEGER NOT NULL, parent INTEGER NOT NULL, has_trim INTEGER NOT NULL, record BLOB NOT NULL,
            PRIMARY KEY (conversation, id))""",
        "CREATE INDEX messages_tree ON messages (conversation, id, parent, has_trim)",
        """CREATE TABLE runs (
            conversation TEXT NOT NULL REFERENCES conversations ON DELETE CASCADE,
            id INTEGER NOT NULL, message INTEGER NOT NULL, step BLOB NOT NULL, record BLOB NOT NULL,
            PRIMARY KEY (conversation, id))""",
        "CREATE INDEX runs_by_message ON runs (conversation, message, id)",
        """CREATE TABLE attempts (
            conversation TEXT NOT NULL REFERENCES conversations ON DELETE CASCADE,
            id INTEGER NOT NULL, parent INTEGER NOT NULL, step BLOB NOT NULL, body BLOB, record BLOB NOT NULL,
            PRIMARY KEY (conversation, id))""",
        "CREATE INDEX attempts_by_parent ON attempts (conversation, parent, id)",
        """CREATE TABLE response_parts (
            conversation TEXT NOT NULL REFERENCES conversations ON DELETE CASCADE,
            attempt INTEGER NOT NULL, raw BLOB NOT NULL, events BLOB)""",
        "CREATE INDEX response_parts_by_attempt ON response_parts (conversation, attempt)",
        """CREATE TABLE blobs (
            conversation TEXT NOT NULL REFERENCES conversations ON DELETE CASCADE,
            hash BLOB NOT NULL, data BLOB NOT NULL, PRIMARY KEY (conversation, hash))""",
        """CREATE TABLE body_links (
            conversation TEXT NOT NULL REFERENCES conversations ON DELETE CASCADE,
            hash BLOB NOT NULL, previous BLOB NOT NULL, blob BLOB NOT NULL,
            PRIMARY KEY (conversation, hash)) WITHOUT ROWID""",
        "CREATE TABLE state (name TEXT PRIMARY KEY, value BLOB NOT NULL)",
    ),
)


class UnknownFormatError(sqlite3.DatabaseError):
    pass


def migrate(db: sqlite3.Connection, path: Path) -> None:
    """Brings the file up to date, after a backup. A file that is not ours, or is too new, is not touched."""
    version = _version(db)
    if version == len(MIGRATIONS):
        return
    if version:
        backup = path.with_name(f"{path.stem}-v{version}-{time.strftime('%Y%m%d-%H%M%S')}.backup")
        backup.touch(mode=0o600)
        with closing(sqlite3.connect(backup)) as copy:
            db.backup(copy)
    db.execute("PRAGMA journal_mode = WAL")
    with db:
        db.execute("BEGIN IMMEDIATE")
        # Asked again under the lock, as another process may have got here first.
        for statements in MIGRATIONS[_version(db) :]:
            for statement in statements:
                db.execute(statement)
        db.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")


def _version(db: sqlite3.Connection) -> int:
    version, application, tables = db.execute(
        "SELECT *, (SELECT count(*) FROM sqlite_schema) FROM pragma_user_version, pragma_application_id"
    ).fetchone()
    if tables and application != APPLICATION_ID:
        raise UnknownFormatError("it belongs to another program")
    if version > len(MIGRATIONS):
        raise UnknownFormatError("a newer Desktop Chat wrote it; update this one to open it")
    return int(version)
