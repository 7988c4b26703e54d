"""The one way to change a conversation's history: in memory, queued for the store, and announced."""

import asyncio
import time
from collections.abc import Callable
from typing import Any

from msgspec.structs import replace

from desktop_chat.conversation.attempts import Attempt
from desktop_chat.conversation.blocks import text_block
from desktop_chat.conversation.events import (
    AttemptChanged,
    BranchChanged,
    Event,
    MessageAdded,
    RetryScheduled,
    RunChanged,
)
from desktop_chat.conversation.messages import Message, Reply
from desktop_chat.conversation.runs import Outcome, Pause, Run
from desktop_chat.conversation.stream import LiveReply
from desktop_chat.conversation.tree import Conversation
from desktop_chat.store.records import ConversationRecords
from desktop_chat.tools.output import prepare_result

LARGE_READ_AHEAD = 8


class Journal:
    def __init__(
        self, conversation: Conversation, records: ConversationRecords, emit: Callable[[Event], None]
    ) -> None:
        self.conversation = conversation
        self.records = records
        self.emit = emit
        self.live: LiveReply | None = None
        """The reply that is streaming now."""
        self.retry: RetryScheduled | None = None
        """The retry that is being waited for."""
        self.decided = asyncio.Event()
        """Set when the user has decided about a paused call, until the loop has seen it."""
        self.rounds = 0
        """Requests since the user last sent or continued. A decision at a pause does not reset it."""

    def streaming_message(self) -> Message | None:
        """What `live` holds so far, as the message that it will become."""
        conversation = self.conversation
        attempts = conversation.attempts(conversation.head) if self.live else []
        if self.live is None or not attempts:
            return None
        reply = Reply(attempt=attempts[-1].id, fragments=self.live.fragments, short=attempts[-1].short)
        content = [{**block} for block in self.live.content]
        return Message(
            id=conversation.next_id, parent=conversation.head, role="assistant", content=content, reply=reply
        )

    def begin_commit(self) -> None:
        self.records.save_progress(self.conversation)
        self.records.begin_commit()

    async def commit(self) -> None:
        self.records.save_progress(self.conversation)
        await self.records.commit()

    def move_head(self, message_id: int) -> None:
        if message_id != self.conversation.head:
            self.conversation.move_head(message_id)
            self.records.save_progress(self.conversation)
            self.emit(BranchChanged())

    def add_message(self, **fields: Any) -> Message:
        """Adds a message after the head. A reply's calls get their runs in the same change."""
        conversation = self.conversation
        message = Message(id=conversation.next_id, parent=conversation.head, created=time.time(), **fields)
        conversation.append(message)
        conversation.summary.updated = message.created
        self.records.save_message(message)
        for call in message.calls:
            self._store_run(
                Run(
                    id=0,
                    message=message.id,
                    position=call.position,
                    call_id=call.id,
                    tool=call.name,
                    arguments=call.arguments,
                )
            )
        self.records.save_progress(conversation)
        self.emit(MessageAdded(message))
        return message

    def adopt(self, message: Message, runs: list[Run]) -> None:
        """Adds a message of a log as it is, with the runs that it completes. Nothing is announced."""
        conversation = self.conversation
        conversation.append(message)
        self.records.save_message(message)
        is_first_branch = conversation.branch[0] == 1
        for run in runs:
            conversation.last_run = run.id
            conversation.runs(run.message).append(run)
            conversation.summary.calls += is_first_branch
            conversation.summary.failed_calls += is_first_branch and run.is_fault
            self.records.save_run(run)

    def add_run(self, run: Run) -> None:
        """Adds another run of a past call, under a new id."""
        self.emit(RunChanged(self._store_run(run)))

    def _store_run(self, template: Run) -> Run:
        conversation = self.conversation
        conversation.last_run += 1
        conversation.summary.calls += template.copy_of is None and template.left_head is None
        run = replace(template, id=conversation.last_run, created=time.time())
        conversation.runs(run.message).append(run)
        self.records.save_run(run)
        return run

    def save_run(self, run: Run) -> None:
        self.records.save_run(run)
        self.emit(RunChanged(run))

    def hold_run(self, run: Run, pause: Pause) -> None:
        run.state, run.pauses = "held", [*run.pauses, pause]
        self.save_run(run)

    def finish_run(self, run: Run, outcome: Outcome, returned: str) -> None:
        """Ends a run that the tool did not answer."""
        run.outcome, run.returned, run.altered = outcome, [text_block(returned)], None
        if run.started is not None and run.ended is None and outcome != "interrupted":
            run.ended = time.time()
        self.release_run(run)

    def release_run(self, run: Run) -> None:
        """Ends a run that has its result."""
        if run.pause:
            run.pause.ended = time.time()
        run.state = "done"
        self.conversation.summary.failed_calls += run.is_fault and run.copy_of is None
        self.save_run(run)

    def open_runs(self) -> list[Run]:
        return self.conversation.open_runs()

    def add_results_if_complete(self) -> None:
        runs = self.open_runs()
        if runs and all(run.state == "done" for run in runs):
            self.add_message(role="user", content=[run.result for run in runs], runs=[run.id for run in runs])

    def stop_open_runs(self, *, keep_pauses: bool = False) -> None:
        """Gives every open call its result, so that the next request is accepted."""
        if not keep_pauses and self._cancel_edit():
            return
        keeps_waiting = keep_pauses and bool(self.conversation.paused_runs())
        for run in self.open_runs():
            if run.state == "done" or (keeps_waiting and run.state != "running"):
                continue
            if run.outcome:
                prepare_result(run)
                self.release_run(run)
            elif run.state == "running":
                self.finish_run(
                    run, "stopped", "Stopped by the user while running; it may have taken effect."
                )
            else:
                self.finish_run(run, "stopped", "Not run: the user stopped the turn.")
        self.add_results_if_complete()

    def _cancel_edit(self) -> bool:
        """A past call that is being edited has no branch yet, so stopping goes back to the one it left."""
        for run in self.conversation.paused_runs():
            if run.left_head:
                self.finish_run(run, "stopped", "The edit was cancelled.")
                self.move_head(run.left_head)
                return True
        return False

    async def messages(self, message_ids: list[int]) -> list[Message]:
        """Reads those that are not in memory yet on the store's thread."""
        conversation = self.conversation
        conversation.remember(await self.records.messages(conversation.unread(message_ids)))
        return [conversation.message(message_id) for message_id in message_ids]

    def unread_large(self) -> tuple[list[int], list[int]]:
        """The newest few, of messages and of replies' runs."""
        messages, replies = (ids[:LARGE_READ_AHEAD] for ids in self.records.large())
        conversation = self.conversation
        known = [id_ for id_ in messages if id_ < conversation.next_id]
        return conversation.unread(known), [id_ for id_ in replies if not conversation.has_read_runs(id_)]

    async def read_large(self) -> None:
        messages, replies = self.unread_large()
        await self.messages(messages)
        await self._read_runs(replies)

    async def messages_with_runs(self, message_ids: list[int]) -> list[Message]:
        """After it, work on these messages and their runs needs no store, and can be done in a thread."""
        messages = await self.messages(message_ids)
        await self._read_runs([message.id for message in messages if message.role == "assistant"])
        return messages

    async def _read_runs(self, reply_ids: list[int]) -> None:
        conversation = self.conversation
        unread = [id_ for id_ in reply_ids if not conversation.has_read_runs(id_)]
        for reply_id, runs in (await self.records.runs_in_thread(unread)).items():
            conversation.remember_runs(reply_id, runs)

    def begin_attempt(self, **fields: Any) -> Attempt:
        conversation = self.conversation
        conversation.last_attempt += 1
        attempt = Attempt(id=conversation.last_attempt, started=time.time(), **fields)
        conversation.attempts(attempt.parent).append(attempt)
        self.save_attempt(attempt)
        return attempt

    def save_attempt(self, attempt: Attempt) -> None:
        self.records.save_attempt(attempt)
        self.emit(AttemptChanged(attempt))
