"""Makes backups, reads them, and puts one in place of a damaged database. All of it blocks."""

import hashlib
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import timedelta
from pathlib import Path
from threading import Event

from filelock import FileLock, Timeout

from desktop_chat.conversation.tree import Summary
from desktop_chat.store import backup_folder
from desktop_chat.store.backup_folder import Backup, BackupFolder, DamagedError
from desktop_chat.store.database import StoreError

INTERVAL = timedelta(hours=1)


class Backups:
    def __init__(self, home: Path) -> None:
        self.folder = BackupFolder(home)
        self._database = home / "conversations.db"

    def is_due(self) -> bool:
        """Only lists the folder."""
        past = self._past()
        return not past or backup_folder.now() - past[0].made >= INTERVAL or self.folder.scratch.exists()

    def make(self, abandoned: Event, *, waits: bool = True) -> Backup | None:
        """Returns None if nothing has changed, or if another process is at it and `waits` is off."""
        with _explained(f"back up {self._database}"):
            try:
                with self.folder.working(waits=waits):
                    is_new = self._copy_if_changed(abandoned)
                    past = self._past()
                    surplus = backup_folder.surplus(past, backup_folder.now())
                    # Time alone also ends a backup, but only if the database is there to make another.
                    if surplus and not is_new and self.is_database_damaged():
                        raise DamagedError("its check failed")
                    for backup in surplus:
                        backup.path.unlink()
                    return past[0] if is_new else None
            except Timeout:
                return None
            except sqlite3.Error as error:
                if not _is_damage(error):
                    raise
                raise DamagedError(
                    f"it is damaged ({error}). Earlier backups are kept. To go back to the newest, "
                    "quit and run “desktop-chat restore --damaged”"
                ) from error

    def _past(self) -> list[Backup]:
        """One that a wrong clock dated ahead must not pass for the newest."""
        time = backup_folder.now()
        return [backup for backup in self.folder.backups() if backup.made <= time]

    def _copy_if_changed(self, abandoned: Event) -> bool:
        newest = next(iter(self._past()), None)
        with _reading(self._database) as db:
            # One snapshot throughout, or each save by a running turn would restart the copy.
            db.execute("BEGIN")
            if not newest and not db.execute("SELECT 1 FROM conversations LIMIT 1").fetchone():
                return False
            fingerprint = _fingerprint(db)
            if newest and _fingerprint_of(newest) == fingerprint:
                if backup_folder.now() - newest.made < timedelta(days=1):
                    return False
                if _is_sound(newest):
                    # It is today's state too. With its old date, the next backup could remove it at once.
                    self.folder.add(newest.path)
                    return False
            self.folder.add(self.folder.checked_copy(db, abandoned))
        return True

    def conversations(self, backup: Backup) -> list[Summary]:
        """Newest first. It reads only columns that every version has, so nothing need be migrated."""
        with _explained(f"read {backup.path}"), _reading(backup.path, is_backup=True) as db:
            sql = "SELECT id, title, updated FROM conversations WHERE deleted IS NULL ORDER BY updated DESC"
            return [Summary(*row) for row in db.execute(sql)]

    @contextmanager
    def unpacked(self, backup: Backup) -> Iterator[Path]:
        """A data folder with a copy of the backup, which a store may open and migrate."""
        with _explained(f"restore from {backup.path}"), self.folder.working():
            copy = self.folder.scratch / self._database.name
            copy.touch(mode=0o600)
            # Unchecked, as a backup with a fault may still hold the conversation that is wanted.
            with _reading(backup.path, is_backup=True) as db, closing(sqlite3.connect(copy)) as target:
                db.backup(target)
            yield self.folder.scratch

    def is_database_damaged(self) -> bool:
        """Not so for one that is merely too new, another program's, or missing."""
        with _explained(f"check {self._database}"):
            return self._database.exists() and _is_damaged(self._database)

    def newest_sound(self) -> Backup | None:
        return next((backup for backup in self.folder.backups() if _is_sound(backup)), None)

    def replace_damaged(self, backup: Backup) -> Path:
        """Returns where the damaged file is now."""
        database = self._database
        aside = database.with_name(f"conversations-damaged-{backup_folder.stamp(backup_folder.now())}.db")
        # A process that opens the database takes this lock too, and before the folder's.
        opening = FileLock(database.with_suffix(".lock"), mode=0o600)
        with _explained(f"restore {backup.path.name}"), opening, self.folder.working():
            if not self.is_database_damaged():
                raise StoreError(f"{database} is not damaged, so it was left as it is.")
            _refuse_if_open(database)
            if aside.exists():
                raise FileExistsError(f"{aside} is in the way")
            with _reading(backup.path, is_backup=True) as db:
                copy = self.folder.checked_copy(db, Event())
            # The log goes first: left behind, it would be applied to the restored file.
            Path(f"{database}-shm").unlink(missing_ok=True)
            for suffix in ("-wal", ""):
                if (part := Path(f"{database}{suffix}")).exists():
                    part.rename(f"{aside}{suffix}")
            copy.rename(database)
        return aside


@contextmanager
def _explained(action: str) -> Iterator[None]:
    try:
        yield
    except (sqlite3.Error, OSError) as error:
        raise StoreError(f"Could not {action}: {error}.") from error


def _reading(path: Path, *, is_backup: bool = False) -> closing[sqlite3.Connection]:
    # A backup stays in WAL mode, ready to be put back. `immutable` keeps a log from appearing beside it.
    address = f"{path.absolute().as_uri()}?mode=ro&immutable={int(is_backup)}"
    return closing(sqlite3.connect(address, uri=True, timeout=10, isolation_level=None))


def _fingerprint(db: sqlite3.Connection) -> bytes:
    """Each change to a conversation's history raises the revision in its row, so no history is read."""
    digest = hashlib.sha256()
    queries = ["SELECT * FROM conversations ORDER BY id", "SELECT * FROM state ORDER BY name"]
    # A copy from before an upgrade may have no notes. Where the user has scrolled to is no change.
    if db.execute("SELECT 1 FROM sqlite_schema WHERE name = 'notes'").fetchone():
        queries.append("SELECT * FROM notes WHERE name != 'view' ORDER BY conversation, name")
    for sql in queries:
        for row in db.execute(sql):
            for value in row:
                digest.update(value if isinstance(value, bytes) else repr(value).encode())
    return digest.digest()


def _is_damage(error: sqlite3.Error) -> bool:
    name = getattr(error, "sqlite_errorname", "")
    return isinstance(error, DamagedError) or name.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB"))


def _is_damaged(path: Path) -> bool:
    try:
        with _reading(path) as db:
            backup_folder.check(db)
    except sqlite3.Error as error:
        if not _is_damage(error):
            raise
        return True
    return False


def _is_sound(backup: Backup) -> bool:
    try:
        with _reading(backup.path, is_backup=True) as db:
            backup_folder.check(db)
    except sqlite3.Error:
        return False
    return _fingerprint_of(backup) is not None


def _fingerprint_of(backup: Backup) -> bytes | None:
    """None if it cannot be read."""
    try:
        with _reading(backup.path, is_backup=True) as db:
            return _fingerprint(db)
    except sqlite3.Error:
        return None


def _refuse_if_open(path: Path) -> None:
    """A process that has it open would go on saving to the file that was set aside."""
    try:
        with closing(sqlite3.connect(path, timeout=0)) as db:
            db.executescript("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE")
    except sqlite3.Error as error:
        if error.sqlite_errorname.startswith("SQLITE_BUSY"):
            raise StoreError(f"Desktop Chat still has {path} open. Quit it first.") from error
        if not _is_damage(error):
            raise
