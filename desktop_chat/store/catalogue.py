"""What can be read from the database without loading the conversations' code, which takes longer."""

import sqlite3
import time
from collections.abc import Callable
from pathlib import Path

from desktop_chat.store.database import Change, Database

DATABASE = "conversations.db"
NEXT_UNINDEXED = """SELECT number, id, indexed_up_to, title FROM search_scopes
    CROSS JOIN conversations ON id = conversation WHERE is_behind AND +deleted IS NULL LIMIT 1"""
WRITERS_GAP = 0.005
"""Between batches. SQLite has no queue for writers, so others get their turn only in a gap."""


class Catalogue:
    def __init__(self, folder: Path) -> None:
        self._database = Database(folder / DATABASE)

    def headings(self) -> list[tuple[str, float, str]]:
        """Each conversation's id, time and title, newest first."""
        sql = "SELECT id, updated, title FROM conversations WHERE +deleted IS NULL ORDER BY updated DESC"
        return self._database.read(sql)

    def has_unindexed(self) -> bool:
        return bool(self._database.read(NEXT_UNINDEXED))

    def query[T](self, query: Callable[[sqlite3.Connection], T]) -> T:
        return self._database.query(query)

    def change_now(self, change: Change) -> None:
        """Blocks."""
        self._database.change_now(change)
        time.sleep(WRITERS_GAP)

    def close(self) -> None:
        self._database.close()
