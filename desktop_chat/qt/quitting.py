"""The last save. If it fails, the user decides what becomes of the unsaved messages."""

import asyncio

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QWidget

from desktop_chat.formats import markdown
from desktop_chat.qt import controls
from desktop_chat.store.database import StoreError
from desktop_chat.workspace.chat import Chat
from desktop_chat.workspace.workspace import Workspace

ADVICE = (
    "If you quit now, the latest messages and changes are lost. "
    "Mend the cause and try again, or copy the messages and paste them somewhere first."
)


async def save_or_ask(workspace: Workspace, shown: Chat, parent: QWidget, insisted: asyncio.Event) -> bool:
    """Returns whether all is saved. `insisted` answers for a user who is not there, as at a shutdown."""
    while True:
        try:
            await workspace.stop_and_save()
        except StoreError as error:
            problem = str(error)
        else:
            return True
        chats = dict.fromkeys([*workspace.unsaved_chats, shown])
        text = "\n\n".join(map(_as_text, chats))
        if await _gives_up(problem, text, parent, insisted):
            return False


def _as_text(chat: Chat) -> str:
    conversation = chat.conversation
    # All that is unsaved is in memory, and the file may be past reading.
    unread = set(conversation.unread(conversation.branch))
    branch = [conversation.message(id_) for id_ in conversation.branch if id_ not in unread]
    unsent = [*(message.text for message in chat.outbox.waiting), conversation.draft]
    return "\n\n".join([markdown.export(conversation.summary.title, branch), *unsent])


async def _gives_up(problem: str, messages: str, parent: QWidget, insisted: asyncio.Event) -> bool:
    dialog = QDialog(parent)
    dialog.setWindowTitle("Not everything is saved")
    dialog.setWindowModality(Qt.WindowModality.ApplicationModal)
    again = controls.button("Try again", dialog.accept)
    buttons = controls.row(
        controls.button("Copy the messages", lambda: controls.copy(messages)),
        controls.button("Quit and lose them", insisted.set),
        again,
    )
    words = controls.label(f"{problem}\n\n{ADVICE}", wrap=True)
    dialog.setLayout(controls.column(words, buttons, margins=(20, 20, 20, 20), spacing=16))
    again.setDefault(True)
    again.setFocus()
    # Escape and the close button try again too, so nothing is lost by a slip.
    closed = asyncio.Event()
    dialog.finished.connect(lambda: closed.set())
    dialog.show()
    answers = [asyncio.create_task(event.wait()) for event in (closed, insisted)]
    await asyncio.wait(answers, return_when=asyncio.FIRST_COMPLETED)
    for answer in answers:
        answer.cancel()
    dialog.hide()
    dialog.deleteLater()
    return insisted.is_set()
