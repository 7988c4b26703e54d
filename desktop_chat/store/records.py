"""One conversation's rows. The `save_` methods queue a change; `commit` makes the queued ones durable."""

import json
import sqlite3
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import date
from typing import Any

import msgspec

from desktop_chat.conversation.attempts import Attempt
from desktop_chat.conversation.blocks import text_of
from desktop_chat.conversation.jsontext import to_storage, to_wire
from desktop_chat.conversation.messages import Message
from desktop_chat.conversation.options import Options, Setup
from desktop_chat.conversation.origins import Origin
from desktop_chat.conversation.runs import Run
from desktop_chat.conversation.stream import StreamEvent
from desktop_chat.conversation.timeline import Step, step_of
from desktop_chat.conversation.tree import Conversation, Summary
from desktop_chat.store import bodies
from desktop_chat.store.database import Database, StoreError
from desktop_chat.store.large_json import PIECE_BYTES, decode_in_pieces

SUMMARY_COLUMNS = "id, title, updated, status, calls, failed_calls, problems, cost, unpriced, is_pinned"
_RUNS = "SELECT record FROM runs WHERE conversation = ? AND message = ? ORDER BY id"


def summary_from(row: Sequence[Any]) -> Summary:
    summary = Summary(*row)
    summary.is_pinned = bool(summary.is_pinned)
    return summary


@contextmanager
def _damage_explained() -> Iterator[None]:
    try:
        yield
    except (ValueError, zlib.error) as error:
        raise StoreError(f"A saved record of this conversation is damaged: {error}.") from error


def from_storage[T](data: bytes | str, kind: type[T]) -> T:
    with _damage_explained():
        try:
            return msgspec.json.decode(data, type=kind)
        except msgspec.DecodeError:
            # The standard parser is slower, but reads escaped lone surrogates.
            return msgspec.convert(json.loads(data), kind, str_keys=True)


def _from_storage_gently[T](data: bytes, kind: type[T]) -> T:
    """For a thread. One call that decodes a large record would hold the GIL, and freeze the window."""
    if len(data) > PIECE_BYTES:
        # `from_storage` reads what this cannot, or says what is wrong.
        with suppress(msgspec.DecodeError, UnicodeError, RecursionError):
            return msgspec.convert(decode_in_pieces(memoryview(data)), kind, str_keys=True)
    return from_storage(data, kind)


class ConversationRecords:
    def __init__(self, database: Database, conversation_id: str) -> None:
        self._database = database
        self._id = conversation_id
        self._revision = 0

    def load(self) -> Conversation:
        """Reads the shape of the tree. Messages and records are read when they are asked for."""
        with self._database.snapshot():
            *summary, head, self._revision, options, draft, origin = self._row(
                f"SELECT {SUMMARY_COLUMNS}, head, revision, options, draft, origin "
                "FROM conversations WHERE id = ?"
            )
            conversation = Conversation(summary_from(summary), from_storage(options, Options), self)
            parents = self._read("SELECT parent, has_trim FROM messages WHERE conversation = ? ORDER BY id")
            (last_run,) = self._row("SELECT max(id) FROM runs WHERE conversation = ?")
            (last_attempt,) = self._row("SELECT max(id) FROM attempts WHERE conversation = ?")
        conversation.link(parents)
        conversation.move_head(head)
        conversation.origin = origin and from_storage(origin, Origin)
        conversation.draft = from_storage(draft, str)
        conversation.last_run, conversation.last_attempt = last_run or 0, last_attempt or 0
        return conversation

    @property
    def is_stale(self) -> bool:
        """Whether another process has changed the history since it was loaded."""
        rows = self._read("SELECT revision FROM conversations WHERE id = ?")
        return bool(rows[0][0] > self._revision if rows else False)

    @property
    def is_deleted(self) -> bool:
        return not self._read("SELECT 1 FROM conversations WHERE id = ? AND deleted IS NULL")

    def message(self, message_id: int) -> Message:
        (record,) = self._row("SELECT record FROM messages WHERE conversation = ? AND id = ?", message_id)
        return from_storage(record, Message)

    def runs(self, reply_id: int) -> list[Run]:
        return [from_storage(record, Run) for (record,) in self._read(_RUNS, reply_id)]

    def large(self) -> tuple[list[int], list[int]]:
        """Messages, and replies with runs, that take too long to read between two frames. Newest first."""
        sql = "SELECT {0} FROM {1} INDEXED BY large_{1} WHERE conversation = ? AND length(record) > 1000000"
        messages, replies = (
            sorted({id_ for (id_,) in self._read(sql.format(*names))}, reverse=True)
            for names in (("id", "messages"), ("message", "runs"))
        )
        return messages, replies

    async def runs_in_thread(self, reply_ids: list[int]) -> dict[int, list[Run]]:
        def query(db: sqlite3.Connection) -> dict[int, list[Run]]:
            return {
                id_: [_from_storage_gently(row[0], Run) for row in db.execute(_RUNS, (self._id, id_))]
                for id_ in reply_ids
            }

        return await self._database.read_in_thread(query) if reply_ids else {}

    def attempts(self, parent_id: int) -> list[Attempt]:
        sql = "SELECT record FROM attempts WHERE conversation = ? AND parent = ? ORDER BY id"
        return [from_storage(record, Attempt) for (record,) in self._read(sql, parent_id)]

    def setup(self, digest: str) -> Setup:
        (data,) = self._row("SELECT data FROM blobs WHERE conversation = ? AND hash = ?", digest.encode())
        with _damage_explained():
            return from_storage(zlib.decompress(data), Setup)

    def note[T](self, name: str, kind: type[T]) -> T | None:
        """Something that a front end keeps with the conversation."""
        rows = self._read("SELECT value FROM notes WHERE conversation = ? AND name = ?", name)
        return from_storage(rows[0][0], kind) if rows else None

    def steps(self) -> list[Step]:
        """Every request and call in brief. No full record is read."""
        return self._database.query(self._steps)

    async def steps_in_thread(self) -> list[Step]:
        return await self._database.read_in_thread(self._steps)

    def _steps(self, db: sqlite3.Connection) -> list[Step]:
        sql = "SELECT CAST(group_concat(step) AS BLOB) FROM {} WHERE conversation = ?"
        lists = [db.execute(sql.format(table), (self._id,)).fetchone()[0] for table in ("attempts", "runs")]
        with _damage_explained():
            return msgspec.json.decode(b"[%b]" % b",".join(filter(None, lists)), type=list[Step])

    async def runs_with_text(self, text: str) -> set[int]:
        """Those whose id, arguments or result hold it, ignoring case."""

        def has_text(run: Run) -> bool:
            fields = (
                run.call_id,
                to_wire(run.arguments).decode(),
                text_of(run.returned),
                text_of(run.content),
            )
            return any(text.casefold() in field.casefold() for field in fields)

        def query(db: sqlite3.Connection) -> set[int]:
            rows = db.execute("SELECT id, record FROM runs WHERE conversation = ?", (self._id,))
            return {id_ for id_, record in rows if has_text(from_storage(record, Run))}

        return await self._database.read_in_thread(query)

    def streamed_events(self, attempt_id: int) -> list[StreamEvent]:
        sql = "SELECT events FROM response_parts WHERE conversation = ? AND attempt = ? ORDER BY rowid"
        return [event for (events,) in self._read(sql, attempt_id) if events for event in json.loads(events)]

    async def messages(self, message_ids: list[int]) -> list[Message]:
        def query(db: sqlite3.Connection) -> list[Message]:
            wanted = "SELECT value FROM json_each(?)"
            sql = f"SELECT record FROM messages WHERE conversation = ? AND id IN ({wanted})"
            return [
                _from_storage_gently(row[0], Message)
                for row in db.execute(sql, (self._id, json.dumps(message_ids)))
            ]

        return await self._database.read_in_thread(query) if message_ids else []

    async def request_bytes(self, attempt_id: int) -> bytes:
        return await self._database.read_in_thread(lambda db: bodies.load_request(db, self._id, attempt_id))

    async def response_bytes(self, attempt_id: int) -> bytes:
        return await self._database.read_in_thread(lambda db: bodies.load_response(db, self._id, attempt_id))

    def save_new(self, conversation: Conversation) -> None:
        self._database.queue_sql(
            f"INSERT INTO conversations ({SUMMARY_COLUMNS}, options) VALUES ({', '.join('?' * 11)})",
            (*msgspec.structs.astuple(conversation.summary), to_storage(conversation.options)),
        )

    def save_progress(self, conversation: Conversation) -> None:
        summary = conversation.summary
        self._revision += 1
        self._update(
            updated=summary.updated,
            status=summary.status,
            calls=summary.calls,
            failed_calls=summary.failed_calls,
            problems=summary.problems,
            cost=summary.cost,
            unpriced=summary.unpriced,
            head=conversation.head,
            revision=self._revision,
        )

    def save_title(self, title: str) -> None:
        self._update(title=title)

    def save_pinned(self, is_pinned: bool) -> None:
        self._update(is_pinned=is_pinned)

    def save_note(self, name: str, value: object) -> None:
        """None removes it. A conversation that is not stored yet keeps no notes."""
        if value is None:
            self._database.queue_sql(
                "DELETE FROM notes WHERE conversation = ? AND name = ?", (self._id, name)
            )
            return
        self._database.queue(
            lambda db: db.execute(
                "INSERT OR REPLACE INTO notes SELECT id, ?, ? FROM conversations WHERE id = ?",
                (name, to_storage(value), self._id),
            )
        )

    def save_spent(self, cost: float) -> None:
        """Counts towards today, whatever becomes of the conversation."""
        sql = "INSERT INTO spending VALUES (?, ?) ON CONFLICT (day) DO UPDATE SET cost = cost + excluded.cost"
        self._database.queue_sql(sql, (str(date.today()), cost))

    def save_options(self, options: Options) -> None:
        self._update(options=to_storage(options))

    def save_draft(self, draft: str) -> None:
        self._update(draft=to_storage(draft))

    def save_origin(self, origin: Origin) -> None:
        self._update(origin=to_storage(origin))

    def erase(self) -> None:
        self._database.queue_sql("DELETE FROM conversations WHERE id = ?", (self._id,))

    def save_deleted(self, when: float | None) -> None:
        self._update(deleted=when)

    def save_message(self, message: Message) -> None:
        row = (self._id, message.id, message.parent, message.trim is not None, to_storage(message))
        self._database.queue_sql("INSERT INTO messages VALUES (?, ?, ?, ?, ?)", row)

    def save_run(self, run: Run) -> None:
        row = (self._id, run.id, run.message, to_wire(step_of(run)), to_storage(run))
        self._database.queue_sql("INSERT OR REPLACE INTO runs VALUES (?, ?, ?, ?, ?)", row)

    def save_attempt(self, attempt: Attempt) -> None:
        self._database.queue_sql(
            "INSERT INTO attempts VALUES (?, ?, ?, ?, NULL, ?) "
            "ON CONFLICT (conversation, id) DO UPDATE SET step = excluded.step, record = excluded.record",
            (self._id, attempt.id, attempt.parent, to_wire(step_of(attempt)), to_storage(attempt)),
        )
        if attempt.ended is not None:
            self._database.queue(lambda db: bodies.compact_response(db, self._id, attempt.id))

    def save_setup(self, setup: Setup) -> None:
        self._database.queue(
            lambda db: bodies.save_blob(db, self._id, setup.digest.encode(), to_storage(setup))
        )

    def save_request(self, attempt_id: int, body: bytes) -> None:
        self._database.queue(lambda db: bodies.save_request(db, self._id, attempt_id, body))

    def save_response_part(self, attempt_id: int, raw: bytes, events: list[StreamEvent]) -> None:
        sql = "INSERT INTO response_parts VALUES (?, ?, ?, ?)"
        self._database.queue(
            lambda db: db.execute(sql, (self._id, attempt_id, bodies.compress(raw), to_storage(events)))
        )

    def begin_commit(self) -> None:
        """Does not wait. The next `commit` does, and reports a failure."""
        self._database.begin_commit()

    async def commit(self) -> None:
        await self._database.commit()

    def _update(self, **columns: object) -> None:
        assignments = ", ".join(f"{name} = ?" for name in columns)
        self._database.queue_sql(
            f"UPDATE conversations SET {assignments} WHERE id = ?", (*columns.values(), self._id)
        )

    def _read(self, sql: str, *parameters: object) -> list[Any]:
        return self._database.read(sql, self._id, *parameters)

    def _row(self, sql: str, *parameters: object) -> Any:
        rows = self._read(sql, *parameters)
        if not rows:
            raise StoreError(f"The conversation {self._id} is no longer in {self._database.path}.")
        return rows[0]
