"""Brings conversations back from a backup. It only ever adds."""

import asyncio
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from threading import Event
from typing import NamedTuple

from desktop_chat.conversation.tree import Summary
from desktop_chat.store.archive import ArchiveStore, Progress
from desktop_chat.store.backup_folder import Backup
from desktop_chat.store.backups import Backups
from desktop_chat.workspace.archives import withdraw_approvals
from desktop_chat.workspace.batches import Batch
from desktop_chat.workspace.custody import ChatError
from desktop_chat.workspace.threads import in_thread


class Held(NamedTuple):
    """A conversation in a backup."""

    summary: Summary
    is_missing: bool


async def contents(folder: Path, backup: Backup) -> list[Held]:
    """Newest first."""

    def work() -> list[Held]:
        with closing(ArchiveStore(folder)) as store:
            here = {summary.id for summary in store.summaries()}
            return [
                Held(summary, summary.id not in here and not store.copies_of(summary.id))
                for summary in Backups(folder).conversations(backup)
            ]

    return await asyncio.to_thread(work)


async def bring_back(folder: Path, backup: Backup, prefixes: Sequence[str], progress: Progress) -> list[str]:
    """Those with these ids, or else all that are missing. Returns the ids that they have now."""
    held = await contents(folder, backup)
    chosen = [_find(held, prefix) for prefix in prefixes] or [
        each.summary for each in reversed(held) if each.is_missing
    ]

    def work(abandoned: Event) -> list[str]:
        def add(id_: str, advance: Progress) -> str:
            archive = source.read(id_)
            # An approved call may well have run since the backup.
            withdraw_approvals(archive)
            return store.add(archive, abandoned, advance)

        batch = Batch(abandoned, progress)
        with (
            Backups(folder).unpacked(backup) as copy,
            closing(ArchiveStore(copy)) as source,
            closing(ArchiveStore(folder)) as store,
        ):
            batch.run([(summary.title, summary.id) for summary in chosen], add)
        return batch.finish("Brought back")

    return await in_thread(work) if chosen else []


def _find(held: list[Held], prefix: str) -> Summary:
    found = [each.summary for each in held if each.summary.id.startswith(prefix)]
    if len(found) != 1:
        raise ChatError(
            f"{'More than one' if found else 'No'} conversation in that backup has the id “{prefix}”."
        )
    return found[0]
