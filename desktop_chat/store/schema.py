"""The database's layout, as numbered migrations. A released migration never changes."""

import sqlite3
from pathlib import Path

lazy from desktop_chat.store.backup_folder import back_up_before_upgrade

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
    (
        "CREATE INDEX large_messages ON messages (conversation, id) WHERE length(record) > 1000000",
        "CREATE INDEX large_runs ON runs (conversation, message) WHERE length(record) > 1000000",
        "ALTER TABLE conversations ADD COLUMN is_pinned INTEGER NOT NULL DEFAULT 0",
        "CREATE INDEX conversations_pinned_first ON conversations (deleted, is_pinned, updated)",
        "DROP INDEX conversations_by_date",
        """CREATE TABLE notes (
            conversation TEXT NOT NULL REFERENCES conversations ON DELETE CASCADE,
            name TEXT NOT NULL, value BLOB NOT NULL, PRIMARY KEY (conversation, name))""",
        "CREATE TABLE spending (day TEXT PRIMARY KEY, cost REAL NOT NULL) WITHOUT ROWID",
        """CREATE VIRTUAL TABLE passages USING fts5 (
            tokens, position UNINDEXED, kind UNINDEXED, written UNINDEXED,
            tokenize = ascii, prefix = '1 2', columnsize = 0)""",
        """CREATE TABLE search_scopes (
            number INTEGER PRIMARY KEY,
            conversation TEXT NOT NULL UNIQUE REFERENCES conversations ON DELETE CASCADE,
            indexed_up_to INTEGER NOT NULL DEFAULT 0, is_behind INTEGER NOT NULL DEFAULT 1)""",
        "CREATE INDEX search_scopes_behind ON search_scopes (number) WHERE is_behind",
        "INSERT INTO search_scopes (conversation) SELECT id FROM conversations",
        """CREATE TRIGGER conversation_added AFTER INSERT ON conversations
           BEGIN INSERT INTO search_scopes (conversation) VALUES (new.id); END""",
        """CREATE TRIGGER conversation_renamed AFTER UPDATE OF title ON conversations
           BEGIN UPDATE search_scopes SET is_behind = 1 WHERE conversation = new.id; END""",
        """CREATE TRIGGER message_added AFTER INSERT ON messages
           BEGIN UPDATE search_scopes SET is_behind = 1 WHERE conversation = new.conversation; END""",
        """CREATE TRIGGER scope_removed AFTER DELETE ON search_scopes
           BEGIN DELETE FROM passages WHERE rowid >= old.number << 40 AND rowid < (old.number + 1) << 40;
           END""",
    ),
)


class UnknownFormatError(sqlite3.DatabaseError):
    pass


def is_current(db: sqlite3.Connection) -> bool:
    return _version(db) == len(MIGRATIONS)


def migrate(db: sqlite3.Connection, path: Path) -> None:
    """Brings the file up to date, after a backup. A file that is not ours, or is too new, is not touched."""
    version = _version(db)
    if version == len(MIGRATIONS):
        return
    if version:
        back_up_before_upgrade(db, path.parent)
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
