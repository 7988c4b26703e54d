"""A conversation to and from an archive file. Nothing here runs a tool or sends a request."""

import asyncio
from contextlib import closing
from pathlib import Path
from threading import Event

from msgspec.structs import replace

from desktop_chat.config.profiles import Profile
from desktop_chat.conversation.archive import Archive
from desktop_chat.conversation.jsontext import well_formed
from desktop_chat.conversation.messages import BEDROCK
from desktop_chat.conversation.options import Options
from desktop_chat.conversation.wording import one_line
from desktop_chat.formats import archive as archive_file
from desktop_chat.formats.files import is_archive
from desktop_chat.store.archive import ArchiveStore, Progress
from desktop_chat.store.database import StoreError
from desktop_chat.workspace.chat import Chat
from desktop_chat.workspace.custody import ChatError
from desktop_chat.workspace.threads import in_thread
from desktop_chat.workspace.workspace import Workspace


async def export_archive(workspace: Workspace, chat: Chat) -> str:
    def work() -> str:
        with closing(ArchiveStore(workspace.folder)) as store:
            return archive_text(store.read(chat.id))

    await chat.journal.records.commit()
    return await asyncio.to_thread(work)


async def import_archive(
    workspace: Workspace, data: bytes, name: str, progress: Progress = lambda share: None
) -> str:
    """Returns the conversation's id. Cancelling leaves nothing behind. `progress` is called on a thread."""
    profile = workspace.accounts.default_profile

    def work(abandoned: Event) -> str:
        archive = read_as_ours(data, profile)
        with closing(ArchiveStore(workspace.folder)) as store:
            return store.add(archive, abandoned, progress)

    try:
        return await in_thread(work)
    except (ValueError, StoreError) as error:
        raise ChatError(f"Could not import {name}: {well_formed(str(error)).rstrip('.')}.") from error


def archived_head(path: Path) -> int | None:
    """The branch that the file shows, as its imported conversation may have moved on. Blocks."""
    data = path.read_bytes() if path.is_file() else b""
    return archive_file.read(data).head if is_archive(data) else None


def archive_text(archive: Archive) -> str:
    return archive_file.export(replace(archive, options=_portable(archive.options)))


def _portable(options: Options) -> Options:
    """Without what is true only on one machine."""
    return replace(options, profile="", approved=(), web_tools=(), fetch_agreed=())


def read_as_ours(data: bytes, profile: Profile | None) -> Archive:
    """Raises ValueError with the cause."""
    archive = archive_file.read(data)
    archive.summary.title = well_formed(one_line(archive.summary.title, 200))
    archive.options = _portable(archive.options)
    if profile:
        replies = [message.reply for message in archive.messages if message.reply]
        was_bedrock = bool(replies) and replies[-1].provider == BEDROCK
        knows_model = was_bedrock == (profile.provider == BEDROCK)
        model = archive.options.model if knows_model else profile.model
        archive.options = replace(archive.options, profile=profile.reference, model=model)
    withdraw_approvals(archive)
    return archive


def withdraw_approvals(archive: Archive) -> None:
    for run in archive.runs:
        # A pause that has ended is an approval: the loop would run the call without asking again.
        if run.outcome is None and run.state == "waiting":
            run.pauses = []
