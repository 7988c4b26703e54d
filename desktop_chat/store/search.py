"""The full-text index. It follows the messages at a distance, so saving never waits for it.

A row's id holds its conversation's number, its message and a count, so a list of ids says where the hits are.
"""

import json
import re
import sqlite3
import string
import zlib
from bisect import bisect_left
from collections.abc import Iterator
from typing import NamedTuple

import msgspec

from desktop_chat.conversation.folding import fold
from desktop_chat.conversation.jsontext import well_formed
from desktop_chat.conversation.messages import Message
from desktop_chat.conversation.passages import Passage, passages_of
from desktop_chat.conversation.runs import Run
from desktop_chat.store.records import from_storage
from desktop_chat.store.store import NEXT_UNINDEXED

PIECE = 8000
"""Longer passages are cut, so that a snippet costs little. The pieces overlap, or a cut would hide a word."""
OVERLAP = 200
BATCH_BYTES = 300_000
MAX_TERMS = 12
_MESSAGE_SHIFT, _SCOPE_SHIFT = 16, 40
# Scripts that join words with no space between them. Each character is a token, as is each symbol.
_UNSPACED = (
    "\u0590-\u06ff\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"
    "\u2e80-\ua4cf\uac00-\ud7af\uf900-\ufaff\U00020000-\U0003ffff"
)
_TOKEN = re.compile(rf"[^\W_{_UNSPACED}]+|[^\s\x00-\x1f\x7f]")
# SQLite's ascii tokenizer keeps all that is not ASCII, and its query syntax gives none of it a meaning.
_WIDENED = {ord(mark): ord(mark) + 0xFEE0 for mark in string.punctuation}


class Found(NamedTuple):
    conversation: str
    title: str
    updated: float
    matches: int
    passages: list[Passage]
    """The newest few, and first the title if that matches."""


def _tokens(text: str) -> str:
    return " ".join(_TOKEN.findall(fold(text))).translate(_WIDENED)


def is_behind(db: sqlite3.Connection) -> bool:
    return _next_scope(db) is not None


def _next_scope(db: sqlite3.Connection) -> tuple[int, str, int, str] | None:
    return next(iter(db.execute(NEXT_UNINDEXED).fetchall()), None)


def index_some(db: sqlite3.Connection) -> None:
    """One short batch, in the caller's transaction."""
    room = BATCH_BYTES
    while room > 0 and (scope := _next_scope(db)):
        number, conversation, last, title = scope
        db.execute("DELETE FROM passages WHERE rowid = ?", (number << _SCOPE_SHIFT,))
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
                scope << _SCOPE_SHIFT | passage.message << _MESSAGE_SHIFT | count,
                _tokens(text),
                passage.position,
                passage.kind,
                zlib.compress(text.encode(), 1),
            )
            for count, (passage, text) in enumerate(pieces[: 1 << _MESSAGE_SHIFT])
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


def search(db: sqlite3.Connection, query: str, limit: int, each: int = 3) -> list[Found]:
    """The newest conversations with a passage that has every word of the query, or a word that begins so."""
    terms = [tokens for word in well_formed(query).split()[:MAX_TERMS] if (tokens := _tokens(word))]
    if not terms:
        return []
    sql = "SELECT json_group_array(rowid) FROM passages WHERE passages MATCH ?"
    (listed,) = db.execute(sql, (" ".join(f'"{term}"*' for term in terms),)).fetchone()
    ids = msgspec.json.decode(listed, type=list[int])
    scopes, start = {}, 0
    while start < len(ids):
        number = ids[start] >> _SCOPE_SHIFT
        end = bisect_left(ids, (number + 1) << _SCOPE_SHIFT, start)
        scopes[number], start = range(start, end), end
    rows = db.execute(
        """SELECT number, conversations.id, title, updated FROM json_each(?)
           CROSS JOIN search_scopes ON number = value
           CROSS JOIN conversations ON conversations.id = conversation
           WHERE deleted IS NULL ORDER BY updated DESC LIMIT ?""",
        (json.dumps(list(scopes)), limit),
    ).fetchall()
    found = []
    for number, conversation, name, updated in rows:
        own = scopes[number]
        title = [ids[own[0]]] if ids[own[0]] == number << _SCOPE_SHIFT else []
        newest = [ids[index] for index in reversed(own[len(title) :][-each:])]
        passages = {(p.message, p.position): p for id_ in title + newest for p in _stored(db, id_)}
        found.append(Found(conversation, name, updated, len(own), list(passages.values())))
    return found


def _stored(db: sqlite3.Connection, rowid: int) -> list[Passage]:
    """Empty if another process has just removed it."""
    message = rowid % (1 << _SCOPE_SHIFT) >> _MESSAGE_SHIFT
    rows = db.execute("SELECT position, kind, written FROM passages WHERE rowid = ?", (rowid,))
    return [Passage(message, position, kind, zlib.decompress(text).decode()) for position, kind, text in rows]
