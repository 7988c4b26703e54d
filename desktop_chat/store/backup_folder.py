"""The folder of backups: their names, which of them are kept, and how one is written safely."""

import os
import re
import shutil
import sqlite3
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path
from threading import Event
from typing import NamedTuple

from filelock import FileLock

NEWEST_KEPT = 3
DAILY_DAYS = 7
OLDEST_DAYS = 30

_NAME = re.compile(r"conversations-(\d{8}T\d{6}Z)(-before-upgrade)?\.db")
_PAGES_AT_ONCE = 2000
_STEPS_AT_ONCE = 100_000


class DamagedError(sqlite3.DatabaseError):
    pass


class Backup(NamedTuple):
    made: datetime
    path: Path
    size: int
    is_before_upgrade: bool

    @property
    def when(self) -> str:
        return f"{self.made.astimezone():%Y-%m-%d %H:%M}"


def now() -> datetime:
    return datetime.now(UTC)


def stamp(time: datetime) -> str:
    return f"{time:%Y%m%dT%H%M%SZ}"


def surplus(backups: list[Backup], time: datetime) -> list[Backup]:
    """Those that are no longer kept. The list is newest first, and its first always stays."""
    periods: set[tuple[int, ...]] = set()
    unwanted = []
    for position, backup in enumerate(backups):
        age, date = time - backup.made, tuple(backup.made.isocalendar())
        day_or_week = date if age < timedelta(DAILY_DAYS) else date[:2]
        is_wanted = position < NEWEST_KEPT or backup.is_before_upgrade or day_or_week not in periods
        periods.add(day_or_week)
        if position and (age >= timedelta(OLDEST_DAYS) or not is_wanted):
            unwanted.append(backup)
    return unwanted


class BackupFolder:
    def __init__(self, home: Path) -> None:
        self.path = home / "backups"
        self.scratch = self.path / "unfinished"
        self._lock = home / "locks" / "backup-folder.lock"

    def backups(self) -> list[Backup]:
        """Newest first. A file with any other name is never listed, and so never removed."""
        found = []
        for path in self.path.glob("*.db"):
            if match := _NAME.fullmatch(path.name):
                try:
                    made, size = datetime.fromisoformat(match[1]), path.stat().st_size
                except ValueError, FileNotFoundError:
                    continue  # Not a date, or another process has just removed it.
                found.append(Backup(made, path, size, bool(match[2])))
        return sorted(found, reverse=True)

    @contextmanager
    def working(self, *, waits: bool = True) -> Iterator[None]:
        """For one process at a time, with `scratch` empty. Raises filelock's Timeout rather than wait."""
        with FileLock(self._lock, mode=0o600, blocking=waits):
            self.path.mkdir(mode=0o700, exist_ok=True)
            if self.scratch.exists():
                shutil.rmtree(self.scratch)  # A killed process left it.
            self.scratch.mkdir(mode=0o700)
            try:
                yield
            finally:
                shutil.rmtree(self.scratch)

    def checked_copy(self, source: sqlite3.Connection, abandoned: Event) -> Path:
        """Needs `working`."""

        def stop_if_abandoned(*progress: int) -> None:
            if abandoned.is_set():
                raise InterruptedError("it was cancelled")

        path = self.scratch / "conversations.db"
        path.unlink(missing_ok=True)
        path.touch(mode=0o600)
        with closing(sqlite3.connect(path)) as copy:
            source.backup(copy, pages=_PAGES_AT_ONCE, progress=stop_if_abandoned)
            copy.set_progress_handler(abandoned.is_set, _STEPS_AT_ONCE)
            check(copy)
        return path

    def add(self, copy: Path, *, is_before_upgrade: bool = False) -> None:
        """Needs `working`. Once this returns, the backup would outlast a power cut."""
        name = f"conversations-{stamp(now())}{'-before-upgrade' * is_before_upgrade}.db"
        copy.replace(self.path / name)
        if sys.platform != "win32":
            descriptor = os.open(self.path, os.O_RDONLY)
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)


def check(db: sqlite3.Connection) -> None:
    (verdict,) = db.execute("PRAGMA integrity_check(1)").fetchone()
    if verdict != "ok":
        raise DamagedError(verdict.splitlines()[-1])


def back_up_before_upgrade(db: sqlite3.Connection, home: Path) -> None:
    folder = BackupFolder(home)
    with folder.working():
        folder.add(folder.checked_copy(db, Event()), is_before_upgrade=True)
