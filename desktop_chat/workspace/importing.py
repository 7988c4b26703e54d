"""Brings files in as conversations."""

import asyncio
from io import BytesIO
from pathlib import Path

from desktop_chat.formats.files import is_archive, is_zip, is_zip_file, read_input
from desktop_chat.formats.reading import UnreadableLog, read_logs
from desktop_chat.store.archive import Progress
from desktop_chat.workspace.archives import import_archive
from desktop_chat.workspace.custody import ChatError
from desktop_chat.workspace.everything import import_everything
from desktop_chat.workspace.log_import import store_log
from desktop_chat.workspace.workspace import Workspace


async def import_file(workspace: Workspace, path: Path, progress: Progress = lambda share: None) -> list[str]:
    """Returns the ids of the conversations that the file holds. `progress` hears the share that is stored."""
    try:
        if await asyncio.to_thread(is_zip_file, path):
            return await import_everything(workspace, path, str(path), progress)
        data, name = await asyncio.to_thread(read_input, path)
        if is_zip(data):
            return await import_everything(workspace, BytesIO(data), name, progress)
        if is_archive(data):
            return [await import_archive(workspace, data, str(path), progress)]
        logs = await asyncio.to_thread(read_logs, data, name)
    except UnreadableLog as error:
        raise ChatError(str(error)) from error
    total, stored = sum(len(log.body["messages"]) for log in logs), 0

    def count(more: int) -> None:
        nonlocal stored
        stored += more
        progress(stored / max(1, total))

    names = [name] if len(logs) == 1 else [f"{name}, part {number}" for number in range(1, len(logs) + 1)]
    ids = [await store_log(workspace, log, part, count) for log, part in zip(logs, names, strict=True)]
    return list(dict.fromkeys(ids))
