"""Reads and writes a whole conversation. It has connections of its own, so it can work in a thread."""

import asyncio
import hashlib
import sqlite3
import time
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from itertools import count, islice
from threading import Event

from msgspec.structs import replace

from desktop_chat.conversation.archive import Archive, Traffic, packed, unpacked
from desktop_chat.conversation.attachments import Attachment, Rewrite, Unsent
from desktop_chat.conversation.attempts import Attempt
from desktop_chat.conversation.messages import Message
from desktop_chat.conversation.runs import Run
from desktop_chat.conversation.standing import unfinished_notice
from desktop_chat.conversation.tree import Conversation
from desktop_chat.store import bodies
from desktop_chat.store.records import from_storage
from desktop_chat.store.store import Store

Progress = Callable[[float], None]

BATCH = 500
"""Records in a transaction, so that a running turn never waits long to save."""
LIKELY_IDS = 8
"""How many of a conversation's possible ids are searched for a copy of it."""


class ArchiveStore(Store):
    def read(self, id_: str) -> Archive:
        """Blocks."""
        records = self.records(id_)
        conversation = records.load()
        waiting = records.note("waiting", list[Unsent]) or []
        if edit := records.note("edit", Rewrite):
            waiting.append(Unsent(edit.text, records.note("attached to edit", list[Attachment]) or []))
        with self._database.snapshot():
            rows = self._database.read("SELECT hash, data FROM blobs WHERE conversation = ?", id_)
            blobs = {digest: zlib.decompress(data) for digest, data in rows}
            sql = "SELECT hash, previous, blob FROM body_links WHERE conversation = ?"
            chain = _Chain({link: (previous, blob) for link, previous, blob in self._database.read(sql, id_)})
            sql = "SELECT id, body FROM attempts WHERE conversation = ? ORDER BY id"
            traffic = [
                Traffic(attempt, chain.number(body), packed(self._response(id_, attempt)))
                for attempt, body in self._database.read(sql, id_)
            ]
            return Archive(
                summary=conversation.summary,
                options=conversation.options,
                head=conversation.head,
                draft=conversation.draft,
                attached=records.note("attached", list[Attachment]) or [],
                waiting=[replace(message, behind=0) for message in waiting],
                origin=conversation.origin,
                messages=self._all(id_, "messages", Message),
                runs=self._all(id_, "runs", Run),
                attempts=self._all(id_, "attempts", Attempt),
                traffic=traffic,
                links=chain.links,
                pieces=[blobs.pop(digest).decode() for digest in chain.pieces],
                blobs={name.decode("latin-1"): packed(blobs[name]) for name in sorted(blobs)},
            )

    def _all[T](self, id_: str, table: str, kind: type[T]) -> list[T]:
        rows = self._database.read(f"SELECT record FROM {table} WHERE conversation = ? ORDER BY id", id_)
        return [from_storage(record, kind) for (record,) in rows]

    def _response(self, id_: str, attempt: int) -> bytes:
        sql = "SELECT raw FROM response_parts WHERE conversation = ? AND attempt = ? ORDER BY rowid"
        return b"".join(zlib.decompress(raw) for (raw,) in self._database.read(sql, id_, attempt))

    def add(self, archive: Archive, abandoned: Event, progress: Progress = lambda share: None) -> str:
        """Blocks. Returns the id: its own if free, or that of a conversation that holds it already."""
        with self.lock("archive-import").acquire(blocking=True):
            # Its own id may have come free since a copy was stored under another.
            for id_ in self.copies_of(archive.summary.id):
                if self._holds(id_, archive):
                    return id_
            ids = _possible_ids(archive.summary.id)
            while self._database.read("SELECT 1 FROM conversations WHERE id = ?", id_ := next(ids)):
                if self._holds(id_, archive):
                    return id_
            asyncio.run(
                self._write(replace(archive, summary=replace(archive.summary, id=id_)), abandoned, progress)
            )
            return id_

    def copies_of(self, own_id: str) -> list[str]:
        """The conversations that have this id, or one that `add` gave in its place."""
        ids = list(islice(_possible_ids(own_id), LIKELY_IDS))
        sql = f"SELECT id FROM conversations WHERE id IN ({', '.join('?' * len(ids))}) AND +deleted IS NULL"
        return sorted((id_ for (id_,) in self._database.read(sql, *ids)), key=ids.index)

    def _holds(self, id_: str, archive: Archive) -> bool:
        """History only grows, so a conversation that went on since still counts."""
        if self.records(id_).is_deleted:
            return False
        messages, runs = self._all(id_, "messages", Message), self._all(id_, "runs", Run)
        return (
            messages[: len(archive.messages)] == archive.messages
            and len(runs) >= len(archive.runs)
            and all(run == runs[run.id - 1] for run in archive.runs if run.state == "done")
            and self.records(id_).load().last_attempt >= len(archive.attempts)
        )

    async def _write(self, archive: Archive, abandoned: Event, progress: Progress) -> None:
        records = self.records(archive.summary.id)
        conversation = Conversation(archive.summary, archive.options, records)
        conversation.link([(message.parent, message.trim is not None) for message in archive.messages])
        conversation.move_head(archive.head)
        records.save_new(conversation)
        # Hidden until it is complete. What a crash leaves is purged like any deleted conversation.
        records.save_deleted(time.time())
        total = len(archive.messages) + len(archive.runs) + len(archive.attempts)
        total += len(archive.blobs) + len(archive.pieces) + len(archive.links)
        try:
            for number, _ in enumerate(self._queue_records(archive), 1):
                if number % BATCH == 0:
                    await records.commit()
                    progress(number / total)
                if abandoned.is_set():
                    return
            records.save_draft(archive.draft)
            records.save_note("attached", archive.attached or None)
            # A file never sends anything by itself.
            records.save_note("waiting", [replace(message, behind=0) for message in archive.waiting] or None)
            if archive.origin:
                records.save_origin(archive.origin)
            records.save_progress(conversation)
            await records.commit()
            # Everything that shows a conversation asks this first, so it must have an answer.
            unfinished_notice(records.load())
            records.save_deleted(None)
        finally:
            await records.commit()
            await self.purge([archive.summary.id])

    def _queue_records(self, archive: Archive) -> Iterator[None]:
        """Yields after each."""
        id_, queue = archive.summary.id, self._database.queue
        records = self.records(id_)
        for message in archive.messages:
            records.save_message(message)
            yield
        for run in archive.runs:
            records.save_run(run)
            yield
        for name, data in archive.blobs.items():
            queue(partial(_save_blob, id_, name.encode("latin-1"), unpacked(data)))
            yield
        digests = []
        for piece in map(str.encode, archive.pieces):
            digests.append(bodies.digest_of(piece))
            queue(partial(_save_blob, id_, digests[-1], piece))
            yield
        links: list[bytes] = []
        for before, index in archive.links:
            previous = b"" if before is None else links[before]
            links.append(bodies.digest_of(previous + digests[index]))
            self._database.queue_sql(
                "INSERT OR IGNORE INTO body_links (conversation, hash, previous, blob) VALUES (?, ?, ?, ?)",
                (id_, links[-1], previous, digests[index]),
            )
            yield
        for attempt, traffic in zip(archive.attempts, archive.traffic, strict=True):
            records.save_response_part(attempt.id, unpacked(traffic.response), [])
            records.save_attempt(attempt)
            self._database.queue_sql(
                "UPDATE attempts SET body = ? WHERE conversation = ? AND id = ?",
                (None if traffic.request is None else links[traffic.request], id_, attempt.id),
            )
            yield


def _save_blob(conversation: str, digest: bytes, data: bytes, db: sqlite3.Connection) -> None:
    bodies.save_blob(db, conversation, digest, data)


def _possible_ids(own: str) -> Iterator[str]:
    yield own
    for number in count():
        yield hashlib.sha256(f"{own} {number}".encode()).hexdigest()[:12]


class _Chain:
    """Gives stored links and pieces numbers in place of their hashes, each link after the one before it."""

    def __init__(self, stored: dict[bytes, tuple[bytes, bytes]]) -> None:
        self.links: list[tuple[int | None, int]] = []
        self.pieces: dict[bytes, int] = {}
        self._stored = stored
        self._numbers: dict[bytes | None, int] = {}

    def number(self, last: bytes | None) -> int | None:
        new, link = [], last
        while link and link not in self._numbers:
            new.append(link)
            link = self._stored[link][0]
        for link in reversed(new):
            previous, piece = self._stored[link]
            self._numbers[link] = len(self.links)
            self.links.append((self._numbers.get(previous), self.pieces.setdefault(piece, len(self.pieces))))
        return self._numbers.get(last)
