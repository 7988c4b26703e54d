"""Search across conversations, and find within one."""

import asyncio
from collections.abc import Iterable
from functools import partial
from pathlib import Path

from desktop_chat.conversation.folding import Folded, markdown_forms
from desktop_chat.conversation.messages import Message
from desktop_chat.conversation.passages import Passage
from desktop_chat.conversation.readable import passages_of
from desktop_chat.store import indexing, search
from desktop_chat.store.catalogue import DATABASE, NEXT_UNINDEXED, WRITERS_GAP
from desktop_chat.store.database import Database
from desktop_chat.workspace.hits import Result, results_of

MESSAGES_AT_ONCE = 200
"""Each key cancels the find before it, which should lose little of its reading."""


class Searcher:
    """It has a connection and a thread of its own, so that a turn's saves never queue behind it."""

    def __init__(self, folder: Path) -> None:
        self._database = Database(folder / DATABASE)

    async def catch_up(self, batches: int = -1) -> bool:
        """Indexes what is new, in this many batches at most. Whether all is indexed now."""
        while self._database.read(NEXT_UNINDEXED):
            if batches == 0:
                return False
            batches -= 1
            self._database.queue(indexing.index_some)
            await self._database.commit()
            await asyncio.sleep(WRITERS_GAP)
        return True

    async def search(self, query: str, limit: int = -1, each: int = 3) -> list[Result]:
        """Newest first, of what is indexed. `limit` counts conversations, and `each` their hits."""
        return await self._database.read_in_thread(
            lambda db: results_of(search.search(db, query, limit, each), query)
        )

    async def passages(self, conversation_id: str, message_ids: list[int]) -> list[Passage]:
        query = partial(indexing.passages_in, conversation=conversation_id, message_ids=message_ids)
        return await self._database.read_in_thread(query)

    def close(self) -> None:
        self._database.close()


class Finder:
    """Finds text on one conversation's branches. It reads each message once."""

    def __init__(self, searcher: Searcher, conversation_id: str) -> None:
        self._searcher, self._id = searcher, conversation_id
        self._read: dict[int, list[tuple[Passage, list[Folded]]]] = {}

    async def matches(
        self, branch: list[int], query: str, streaming: Message | None
    ) -> list[tuple[Passage, int]]:
        """Each passage that has the text, and how often."""
        unread = [message_id for message_id in branch if message_id not in self._read]
        for start in range(0, len(unread), MESSAGES_AT_ONCE):
            passages = await self._searcher.passages(self._id, unread[start : start + MESSAGES_AT_ONCE])
            self._read |= await asyncio.to_thread(_folded, passages)

        def count() -> list[tuple[Passage, int]]:
            entries = [entry for message_id in branch for entry in self._read.get(message_id, ())]
            entries += _folded(passages_of(streaming, {})).get(streaming.id, []) if streaming else []
            counts = ((passage, max(form.count(query) for form in forms)) for passage, forms in entries)
            return [(passage, count) for passage, count in counts if count]

        return await asyncio.to_thread(count)


def _folded(passages: Iterable[Passage]) -> dict[int, list[tuple[Passage, list[Folded]]]]:
    read: dict[int, list[tuple[Passage, list[Folded]]]] = {}
    for passage in passages:
        forms = (
            markdown_forms(passage.text) if passage.kind in ("reply", "thinking") else [Folded(passage.text)]
        )
        read.setdefault(passage.message, []).append((passage, forms))
    return read
