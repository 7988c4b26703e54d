"""Looks words up in the full-text index.

A row's id holds its conversation's number, its message and a count, so a list of ids says where the hits are.
"""

import re
import sqlite3
import string
import zlib
from bisect import bisect_left
from collections.abc import Iterable
from contextlib import closing
from itertools import islice
from typing import NamedTuple

from desktop_chat.conversation.folding import fold
from desktop_chat.conversation.passages import Passage

MAX_TERMS = 12
MANY_CONVERSATIONS = 200
MESSAGE_SHIFT, SCOPE_SHIFT = 16, 40
# Scripts that join words with no space between them. Each character is a token, as is each symbol.
_UNSPACED = (
    "\u0590-\u06ff\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"
    "\u2e80-\ua4cf\uac00-\ud7af\uf900-\ufaff\U00020000-\U0003ffff"
)
_TOKEN = re.compile(rf"[^\W_{_UNSPACED}]+|[^\s\x00-\x1f\x7f\ud800-\udfff]")
# SQLite's ascii tokenizer keeps all that is not ASCII, and its query syntax gives none of it a meaning.
_WIDENED = {ord(mark): ord(mark) + 0xFEE0 for mark in string.punctuation}
_SELECT_SCOPES = "SELECT number, id, title, updated"
_NEWEST_FIRST = "ORDER BY updated DESC, number DESC"
_Scope = tuple[int, str, str, float]


class Found(NamedTuple):
    conversation: str
    title: str
    updated: float
    matches: int
    passages: list[Passage]
    """The newest few, and first the title if that matches."""


def tokens_of(text: str) -> str:
    return " ".join(_TOKEN.findall(fold(text))).translate(_WIDENED)


def search(db: sqlite3.Connection, query: str, limit: int, each: int = 3) -> list[Found]:
    """The newest conversations with a passage that has every word of the query, or a word that begins so."""
    terms = [tokens for word in query.split()[:MAX_TERMS] if (tokens := tokens_of(word))]
    if not terms:
        return []
    match = " ".join(f'"{term}"*' for term in terms)
    # Most of a search's time goes to listing a common word's hits, though the newest conversations will do.
    with closing(_newest_first(db)) as rows:
        newest = list(islice(rows, max(0, 2 * limit)))
    if newest:
        ids = _hits(db, match, first_scope=min(number for number, *_ in newest))
        if len(found := _found_among(db, newest, ids, limit, each)) == limit:
            return found
    ids = _hits(db, match, first_scope=0)
    with closing(_candidates(db, ids)) as rows:
        return _found_among(db, rows, ids, limit, each)


def _hits(db: sqlite3.Connection, match: str, first_scope: int) -> list[str]:
    """In order, and left as text: of a common word's many hits, few are ever looked at."""
    sql = "SELECT group_concat(rowid) FROM passages WHERE passages MATCH ? AND rowid >= ?"
    (listed,) = db.execute(sql, (match, first_scope << SCOPE_SHIFT)).fetchone()
    return listed.split(",") if listed else []


def _found_among(
    db: sqlite3.Connection, rows: Iterable[_Scope], ids: list[str], limit: int, each: int
) -> list[Found]:
    found: list[Found] = []
    for number, conversation, name, updated in rows:
        if own := range(_start_of(number, ids), _start_of(number + 1, ids)):
            title = own[:1] if int(ids[own[0]]) == number << SCOPE_SHIFT else ()
            shown = (*title, *reversed(own[len(title) :][-each:]))
            passages = {(p.message, p.position): p for at in shown for p in _stored(db, int(ids[at]))}
            found.append(Found(conversation, name, updated, len(own), list(passages.values())))
        if len(found) == limit:
            break
    return found


def _start_of(scope: int, ids: list[str]) -> int:
    return bisect_left(ids, scope << SCOPE_SHIFT, key=int)


def _candidates(db: sqlite3.Connection, ids: list[str]) -> sqlite3.Cursor:
    """Newest first: the conversations with hits, or all if so many have that the first few will do."""
    numbers, start = list[int](), 0
    while start < len(ids) and len(numbers) < MANY_CONVERSATIONS:
        numbers.append(int(ids[start]) >> SCOPE_SHIFT)
        start = _start_of(numbers[-1] + 1, ids)
    if start == len(ids):
        sql = f"""{_SELECT_SCOPES} FROM search_scopes CROSS JOIN conversations ON id = conversation
            WHERE number IN ({", ".join("?" * len(numbers))}) AND deleted IS NULL {_NEWEST_FIRST}"""
        return db.execute(sql, numbers)
    return _newest_first(db)


def _newest_first(db: sqlite3.Connection) -> sqlite3.Cursor:
    # The index is by pin and then by date, so two halves that are merged need no sorting.
    half = f"""{_SELECT_SCOPES} FROM conversations CROSS JOIN search_scopes ON id = conversation
        WHERE deleted IS NULL AND is_pinned = ?"""
    return db.execute(f"{half} UNION ALL {half} {_NEWEST_FIRST}", (0, 1))


def _stored(db: sqlite3.Connection, rowid: int) -> list[Passage]:
    """Empty if another process has just removed it."""
    message = rowid % (1 << SCOPE_SHIFT) >> MESSAGE_SHIFT
    rows = db.execute("SELECT position, kind, written FROM passages WHERE rowid = ?", (rowid,))
    return [Passage(message, position, kind, zlib.decompress(text).decode()) for position, kind, text in rows]
