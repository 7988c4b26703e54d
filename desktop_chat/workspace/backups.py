"""Backups, the same from the window and the command line. None of this needs a database that opens."""

import asyncio
from pathlib import Path

from desktop_chat.store.backup_folder import Backup, BackupFolder
from desktop_chat.store.backups import Backups
from desktop_chat.workspace.custody import ChatError
from desktop_chat.workspace.threads import in_thread


async def back_up(folder: Path) -> Backup | None:
    """Returns None if nothing has changed since the last."""
    return await in_thread(Backups(folder).make)


async def back_up_if_due(folder: Path) -> None:
    backups = Backups(folder)
    await in_thread(lambda abandoned: backups.is_due() and backups.make(abandoned, waits=False))


async def list_backups(folder: Path) -> list[Backup]:
    """Newest first."""
    return await asyncio.to_thread(BackupFolder(folder).backups)


async def find_backup(folder: Path, name: str) -> Backup:
    for backup in await list_backups(folder):
        if backup.path.name == Path(name).name:
            return backup
    raise ChatError(f"There is no backup named “{name}”.")


async def is_damaged(folder: Path) -> bool:
    return await asyncio.to_thread(Backups(folder).is_database_damaged)


async def newest_sound(folder: Path) -> Backup | None:
    return await asyncio.to_thread(Backups(folder).newest_sound)


async def replace_damaged(folder: Path, backup: Backup) -> Path:
    """Returns where the damaged file is kept."""
    return await asyncio.to_thread(Backups(folder).replace_damaged, backup)
