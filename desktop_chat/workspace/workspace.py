"""The application without a face: both front ends drive one of these."""

import asyncio
import os
import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from functools import cached_property
from pathlib import Path
from weakref import WeakValueDictionary

from desktop_chat.config.profiles import SAMPLE, Profile
from desktop_chat.conversation.events import Event
from desktop_chat.conversation.options import Options
from desktop_chat.conversation.tree import Conversation, Summary
from desktop_chat.store.store import Store
from desktop_chat.tools.builtin import builtin_tools
from desktop_chat.workspace.accounts import Accounts, sample_provider
from desktop_chat.workspace.chat import Chat
from desktop_chat.workspace.custody import ChatError
from desktop_chat.workspace.toolbox import Toolbox
lazy from desktop_chat.workspace.searching import Searcher


class Workspace:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.listeners: list[Callable[[Chat, Event], None]] = []
        self.store = Store(folder)
        self.accounts = Accounts(folder, self.store)
        built_in = builtin_tools(os.environ.get("DESKTOP_CHAT_WIKIPEDIA_API"), self.accounts.route)
        self.toolbox = Toolbox(built_in, self.store, self.accounts)
        self.tools = self.toolbox.tools
        self._chats: WeakValueDictionary[str, Chat] = WeakValueDictionary()
        self._busy: set[Chat] = set()
        self._deleted: list[Chat] = []
        self._closing = ExitStack()

    @cached_property
    def searcher(self) -> Searcher:
        return self._closing.enter_context(closing(Searcher(self.folder)))

    def new_chat(self, profile: Profile | None = None) -> Chat:
        """Nothing is stored until its first message."""
        profile = profile or self.accounts.default_profile
        options = Options(profile=profile.reference, model=profile.model) if profile else Options()
        summary = Summary(os.urandom(6).hex(), updated=time.time())
        return self._chat(Conversation(summary, options, self.store.records(summary.id)))

    def start_sample(self) -> Chat:
        chat = self.new_chat(SAMPLE)
        chat.conversation.summary.title = "Sample (scripted)"
        chat.send(sample_provider().prompt)
        return chat

    def open(self, id_or_prefix: str) -> Chat:
        chat = self._chats.get(id_or_prefix)
        if chat is None:
            ids = self.store.ids_starting_with(id_or_prefix) if id_or_prefix.isalnum() else []
            if len(ids) != 1:
                raise ChatError(
                    f"{'More than one' if ids else 'No'} conversation has the id “{id_or_prefix}”."
                )
            chat = self._chats.get(ids[0]) or self._chat(ids[0])
        chat.refresh()
        return chat

    def recover(self) -> None:
        """Mends the conversations that were running when a process died."""
        for conversation_id in self.store.running_ids():
            self.open(conversation_id)

    def summaries(self, limit: int = -1) -> list[Summary]:
        """Pinned ones first, then the newest, with changes that are still on their way to the disk."""
        found = {summary.id: summary for summary in self.store.summaries(limit)}
        found.update((chat.id, chat.conversation.summary) for chat in self._busy if chat.is_saved)
        return sorted(found.values(), key=lambda summary: (not summary.is_pinned, -summary.updated))

    async def delete(self, chat: Chat) -> None:
        """Can be undone until the workspace closes."""
        await chat.mark_deleted(time.time())
        self._deleted.append(chat)

    @property
    def can_undo_delete(self) -> bool:
        return bool(self._deleted)

    async def undo_delete(self) -> Chat:
        chat = self._deleted.pop()
        await chat.mark_deleted(None)
        return chat

    @property
    def unsaved_chats(self) -> list[Chat]:
        return [chat for chat in self._busy if chat.custody.has_unsaved_changes]

    async def stop_and_save(self) -> None:
        """Stops every turn and saves it. Raises StoreError if something could not be saved."""
        chats = list(self._chats.values())
        for chat in chats:
            chat.custody.stop(keep_pauses=True)
        for chat in chats:
            await chat.settled()
        await self.store.commit()

    async def close(self) -> None:
        """Raises StoreError if something could not be saved."""
        try:
            await self.stop_and_save()
            await self.store.purge([chat.id for chat in self._deleted])
        finally:
            await self.toolbox.close()
            await self.accounts.close()
            self._closing.close()
            self.store.close()

    def _chat(self, source: Conversation | str) -> Chat:
        chat = Chat(self.store, self.accounts, self.toolbox, source, self._announce)
        self._chats[chat.id] = chat
        return chat

    def _announce(self, chat: Chat, event: Event) -> None:
        # A chat stays in memory while it has work or unsaved changes, even if nothing shows it.
        (self._busy.add if chat.holds_lock else self._busy.discard)(chat)
        for listener in list(self.listeners):
            try:
                listener(chat, event)
            except Exception as error:  # noqa: BLE001 - raised here, it would leave a change half made
                context = {"message": f"A listener failed on {type(event).__name__}", "exception": error}
                asyncio.get_running_loop().call_exception_handler(context)
