"""Everything in the database that is not inside one conversation."""

import json
import sqlite3
import time
from collections.abc import Callable
from datetime import date
from pathlib import Path
from typing import Any

lazy from filelock import BaseFileLock, FileLock

from desktop_chat.conversation.jsontext import to_storage
from desktop_chat.conversation.tree import Summary
from desktop_chat.store.catalogue import Catalogue
from desktop_chat.store.records import SUMMARY_COLUMNS, ConversationRecords, from_storage, summary_from

UNDO_SECONDS = 24 * 3600
"""How long a deleted conversation outlives a window that crashed before it could purge it."""


class Store(Catalogue):
    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self._locks = folder / "locks"

    def records(self, conversation_id: str) -> ConversationRecords:
        return ConversationRecords(self._database, conversation_id)

    def lock(self, conversation_id: str) -> BaseFileLock:
        """The OS lock that a process holds while it changes a conversation's history."""
        return FileLock(
            self._locks / f"{conversation_id}.lock", mode=0o600, blocking=False, thread_local=False
        )

    def summaries(self, limit: int = -1) -> list[Summary]:
        """The pinned ones first, and then the newest."""
        sql = f"SELECT {SUMMARY_COLUMNS} FROM conversations WHERE deleted IS NULL"
        rows = self._database.read(f"{sql} ORDER BY is_pinned DESC, updated DESC LIMIT ?", limit)
        return list(map(summary_from, rows))

    def spent_since(self, day: date) -> float:
        return float(self._database.read("SELECT total(cost) FROM spending WHERE day >= ?", str(day))[0][0])

    def ids_starting_with(self, prefix: str) -> list[str]:
        sql = "SELECT id FROM conversations WHERE id >= ? AND id < ? AND +deleted IS NULL LIMIT 2"
        return [id_ for (id_,) in self._database.read(sql, prefix, prefix + "\x7f")]

    def running_ids(self) -> list[str]:
        sql = "SELECT id FROM conversations WHERE status = 'running' AND +deleted IS NULL"
        return [id_ for (id_,) in self._database.read(sql)]

    def data_version(self) -> int:
        """Changes whenever anything is committed, by any process."""
        return int(self._database.read("PRAGMA data_version")[0][0])

    def state(self, name: str) -> Any:
        rows = self._database.read("SELECT value FROM state WHERE name = ?", name)
        return json.loads(rows[0][0]) if rows else None

    async def save_state(self, name: str, value: object) -> None:
        self._database.queue_sql("INSERT OR REPLACE INTO state VALUES (?, ?)", (name, to_storage(value)))
        await self._database.commit()

    def queue_state_change[T](self, name: str, kind: type[T], change: Callable[[T], object]) -> None:
        """Reads, changes and writes the value in the next commit, so no other process's change is lost."""

        def apply(db: sqlite3.Connection) -> None:
            row = db.execute("SELECT value FROM state WHERE name = ?", (name,)).fetchone()
            value = from_storage(row[0] if row else "{}", kind)
            change(value)
            db.execute("INSERT OR REPLACE INTO state VALUES (?, ?)", (name, to_storage(value)))

        self._database.queue(apply)

    async def commit(self) -> None:
        await self._database.commit()

    async def purge(self, conversation_ids: list[str]) -> None:
        """Removes these deleted conversations for good, and any that are past their time for undo."""
        rows = self._database.read("SELECT id, deleted FROM conversations WHERE deleted IS NOT NULL")
        due = [
            id_ for id_, deleted in rows if id_ in conversation_ids or deleted < time.time() - UNDO_SECONDS
        ]
        for id_ in due:
            self._database.queue_sql("DELETE FROM conversations WHERE id = ? AND deleted IS NOT NULL", (id_,))
        if due:
            # Deleted words stay in the search index's pages until those are merged.
            self._database.queue_sql("INSERT INTO passages (passages) VALUES ('optimize')", ())
        await self._database.commit()
