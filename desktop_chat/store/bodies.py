"""Exact request and response bytes.

Each request repeats the history, so a body is cut at its messages and kept as a chain of hash-addressed
pieces. Bodies that begin alike share those links, and the file grows with what is new.
"""

import hashlib
import re
import sqlite3
import zlib

_MESSAGE_START = re.compile(rb'\{"role":')


def digest_of(data: bytes | memoryview) -> bytes:
    return hashlib.sha256(data).digest()[:16]


def compress(data: bytes | memoryview) -> bytes:
    return zlib.compress(data, 1)


def save_blob(db: sqlite3.Connection, conversation: str, digest: bytes, data: bytes | memoryview) -> None:
    db.execute("INSERT OR IGNORE INTO blobs VALUES (?, ?, ?)", (conversation, digest, compress(data)))


def save_request(db: sqlite3.Connection, conversation: str, attempt: int, body: bytes) -> None:
    starts = [0, *(match.start() for match in _MESSAGE_START.finditer(body, 1))]
    links = []
    link = b""
    for start, end in zip(starts, [*starts[1:], len(body)], strict=True):
        piece = memoryview(body)[start:end]
        previous, digest = link, digest_of(piece)
        link = digest_of(previous + digest)
        links.append((link, previous, digest, piece))
    for new_link, previous, digest, piece in reversed(links):
        row = (conversation, new_link, previous, digest)
        if not db.execute("INSERT OR IGNORE INTO body_links VALUES (?, ?, ?, ?)", row).rowcount:
            break
        save_blob(db, conversation, digest, piece)
    db.execute(
        "UPDATE attempts SET body = ? WHERE conversation = ? AND id = ?", (link, conversation, attempt)
    )


def load_request(db: sqlite3.Connection, conversation: str, attempt: int) -> bytes:
    rows = db.execute(
        """WITH RECURSIVE chain (previous, blob, depth) AS (
               SELECT body, NULL, 0 FROM attempts WHERE conversation = :c AND id = :attempt
               UNION ALL
               SELECT link.previous, link.blob, depth + 1 FROM chain
               CROSS JOIN body_links AS link ON link.conversation = :c AND link.hash = chain.previous)
           SELECT data FROM chain CROSS JOIN blobs ON conversation = :c AND hash = chain.blob
           ORDER BY depth DESC""",
        {"c": conversation, "attempt": attempt},
    )
    return b"".join(zlib.decompress(data) for (data,) in rows)


def load_response(db: sqlite3.Connection, conversation: str, attempt: int) -> bytes:
    rows = db.execute(
        "SELECT raw FROM response_parts WHERE conversation = ? AND attempt = ? ORDER BY rowid",
        (conversation, attempt),
    )
    return b"".join(zlib.decompress(raw) for (raw,) in rows)


def compact_response(db: sqlite3.Connection, conversation: str, attempt: int) -> None:
    """Joins the parts of an ended stream, and drops the events that were kept for crash recovery."""
    raw = load_response(db, conversation, attempt)
    db.execute("DELETE FROM response_parts WHERE conversation = ? AND attempt = ?", (conversation, attempt))
    db.execute("INSERT INTO response_parts VALUES (?, ?, ?, NULL)", (conversation, attempt, compress(raw)))
