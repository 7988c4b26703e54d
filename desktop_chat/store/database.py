"""The SQLite file. Reads happen where they are asked for; writes happen in order on one thread.

What only writing needs is imported lazily: it would be a third of the time of a command that only reads.
"""

import os
import sqlite3
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any
lazy import asyncio
lazy import shutil
lazy from concurrent.futures import Executor, Future, ThreadPoolExecutor

lazy from filelock import FileLock

from desktop_chat.store.schema import is_current, migrate

Change = Callable[[sqlite3.Connection], object]


class StoreError(Exception):
    pass


class Database:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._queued: list[Change] = []
        self._unsaved: list[Change] = []
        with self._explained("open"), ExitStack() as connections:
            if not path.exists():
                path.touch(mode=0o600)
            self._writer = connections.enter_context(closing(self._connect()))
            if not is_current(self._writer):
                # SQLite does not wait for others when it turns WAL on.
                with FileLock(path.with_suffix(".lock"), mode=0o600):
                    migrate(self._writer, path)
            self._reader = connections.enter_context(closing(self._connect()))
            self._connections = connections.pop_all()

    @cached_property
    def _thread(self) -> Executor:
        # Entered last, so it ends before the connections close.
        return self._connections.enter_context(ThreadPoolExecutor(1, thread_name_prefix="store"))

    def _connect(self) -> sqlite3.Connection:
        db = sqlite3.connect(self.path, timeout=10, isolation_level=None, check_same_thread=False)
        db.executescript("PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON")
        return db

    @contextmanager
    def _explained(self, verb: str) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError, zlib.error) as error:
            raise StoreError(f"Could not {verb} {self.path}: {self._cause(error)}.") from error

    def _cause(self, error: Exception) -> str:
        """SQLite calls both of these “disk I/O error” or “unable to open database file”."""
        folder = self.path.parent
        if isinstance(error, sqlite3.OperationalError) and folder.is_dir():
            if not os.access(folder, os.W_OK):
                return f"its folder cannot be written to ({error})"
            if "full" not in str(error) and not shutil.disk_usage(folder).free:
                return f"the disk is full ({error})"
        return str(error)

    def read(self, sql: str, *parameters: object) -> list[Any]:
        """For small, indexed reads. In WAL mode a read never waits for a writer."""
        with self._explained("read"):
            return self._reader.execute(sql, parameters).fetchall()

    @contextmanager
    def snapshot(self) -> Iterator[None]:
        """Makes several reads see one state, whatever another process writes meanwhile."""
        self.read("BEGIN")
        try:
            yield
        finally:
            self._reader.rollback()

    def query[T](self, query: Callable[[sqlite3.Connection], T]) -> T:
        """Blocks."""
        with self._explained("read"):
            return query(self._reader)

    async def read_in_thread[T](self, query: Callable[[sqlite3.Connection], T]) -> T:
        with self._explained("read"):
            return await asyncio.wrap_future(self._thread.submit(query, self._writer))

    def queue(self, change: Change) -> None:
        """Everything queued before the next `commit` is saved together or not at all."""
        self._queued.append(change)

    def queue_sql(self, sql: str, parameters: Sequence[object]) -> None:
        self.queue(lambda db: db.execute(sql, parameters))

    def begin_commit(self) -> Future[sqlite3.Error | None]:
        """Saves what is queued. After a failure such as a full disk, the next commit tries it again."""
        changes, self._queued = self._queued, []
        return self._thread.submit(self._write, changes)

    def change_now(self, change: Change) -> None:
        self.queue(change)
        self._raise_any(self.begin_commit().result())

    def _raise_any(self, error: sqlite3.Error | None) -> None:
        with self._explained("save to"):
            if error:
                raise error

    async def commit(self) -> None:
        saving = asyncio.wrap_future(self.begin_commit())
        # Waiting this way lets the write finish even if the caller is cancelled.
        await asyncio.wait([saving])
        self._raise_any(saving.result())

    def _write(self, changes: list[Change]) -> sqlite3.Error | None:
        changes, self._unsaved = self._unsaved + changes, []
        if not changes:
            return None
        try:
            with self._writer as db:
                db.execute("BEGIN IMMEDIATE")
                for change in changes:
                    change(db)
        except sqlite3.Error as error:
            # Dropping them would leave a gap in a tree that later changes build on.
            self._unsaved = changes
            return error
        return None

    def close(self) -> None:
        self._connections.close()
