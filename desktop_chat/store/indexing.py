"""Fills the full-text index. It follows the messages at a distance, so saving never waits for it."""

import json
import sqlite3
import zlib
from collections.abc import Iterator

from desktop_chat.conversation.jsontext import well_formed
from desktop_chat.conversation.messages import Message
from desktop_chat.conversation.passages import Passage
from desktop_chat.conversation.readable import passages_of
from desktop_chat.conversation.runs import Run
from desktop_chat.store.catalogue import NEXT_UNINDEXED
from desktop_chat.store.records import from_storage
from desktop_chat.store.search import MESSAGE_SHIFT, SCOPE_SHIFT, tokens_of

PIECE = 8000
"""Longer passages are cut, so that a snippet costs little. The pieces overlap, or a cut would hide a word."""
OVERLAP = 200
BATCH_BYTES = 300_000


def index_some(db: sqlite3.Connection) -> None:
    """One short batch, in the caller's transaction."""
    room = BATCH_BYTES
    while room > 0 and (scope := next(iter(db.execute(NEXT_UNINDEXED).fetchall()), None)):
        number, conversation, last, title = scope
        db.execute("DELETE FROM passages WHERE rowid = ?", (number << SCOPE_SHIFT,))
        _insert(db, number, [Passage(0, 0, "title", title)])
        room -= 1000
        sql = "SELECT record FROM messages WHERE conversation = ? AND id = ?"
        while (row := db.execute(sql, (conversation, last + 1)).fetchone()) and room > 0:
            _insert(db, number, list(_passages(db, conversation, row[0])))
            last, room = last + 1, room - len(row[0])
        sql = "UPDATE search_scopes SET indexed_up_to = ?, is_behind = ? WHERE number = ?"
        db.execute(sql, (last, row is not None, number))


def _insert(db: sqlite3.Connection, scope: int, passages: list[Passage]) -> None:
    pieces = [
        (passage, well_formed(passage.text[start : start + PIECE + OVERLAP]))
        for passage in passages
        for start in range(0, len(passage.text), PIECE)
    ]
    db.executemany(
        "INSERT INTO passages (rowid, tokens, position, kind, written) VALUES (?, ?, ?, ?, ?)",
        (
            (
                scope << SCOPE_SHIFT | passage.message << MESSAGE_SHIFT | count,
                tokens_of(text),
                passage.position,
                passage.kind,
                zlib.compress(text.encode(), 1),
            )
            for count, (passage, text) in enumerate(pieces[: 1 << MESSAGE_SHIFT])
        ),
    )


def _passages(db: sqlite3.Connection, conversation: str, record: bytes) -> Iterator[Passage]:
    message = from_storage(record, Message)
    sql = "SELECT record FROM runs WHERE conversation = ? AND id = ?"
    rows = (
        []
        if message.is_imported
        else [db.execute(sql, (conversation, id_)).fetchone() for id_ in message.runs]
    )
    return passages_of(message, {at: from_storage(row[0], Run) for at, row in enumerate(rows) if row})


def passages_in(db: sqlite3.Connection, conversation: str, message_ids: list[int]) -> list[Passage]:
    """Whole, and whether they are indexed yet or not."""
    sql = "SELECT record FROM messages WHERE conversation = ? AND id IN (SELECT value FROM json_each(?))"
    rows = db.execute(f"{sql} ORDER BY id", (conversation, json.dumps(message_ids)))
    return [passage for (record,) in rows for passage in _passages(db, conversation, record)]
