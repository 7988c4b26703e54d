"""Turns files into attachments, and refuses those that a request could not carry."""

import asyncio
from collections.abc import Sequence
from pathlib import Path

from desktop_chat.conversation.attachments import Attachment
from desktop_chat.workspace import preload
from desktop_chat.workspace.chat import Chat
from desktop_chat.workspace.custody import ChatError

Source = Path | tuple[str, bytes]
"""A file, or a name and the bytes from the clipboard."""


async def read_attachment(chat: Chat, source: Source, beside: Sequence[Attachment]) -> Attachment:
    files = await preload.load("desktop_chat.media.files")
    try:
        attachment: Attachment = await (
            asyncio.to_thread(files.read_file, source)
            if isinstance(source, Path)
            else asyncio.to_thread(files.read_bytes, *source)
        )
    except files.AttachmentError as error:
        raise ChatError(str(error)) from error
    # Read here, off the calling thread, for the check below.
    await chat.journal.messages(chat.conversation.branch)
    edit = chat.outbox.edit
    try:
        parent = chat.parent_for(edit.message if edit else None)
        chat.require_room([*beside, attachment], parent, () if edit else chat.queued)
    except ChatError as error:
        raise ChatError(f"{attachment.label.name} was not attached. {error}") from error
    return attachment
